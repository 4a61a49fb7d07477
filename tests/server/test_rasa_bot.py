"""A real Rasa bot, with the endpoints.yml of the manual, talks through `niyet serve`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import niyet
from support.command import write
from support.pages import blocks
from support.server import in_a_process
from support.utterances import CITIES, OPENINGS

ROWS = {
    "selam": ["merhaba", "selamlar", "iyi günler", "günaydın"],
    "hava": [f"[{city}](sehir) {end}" for city in CITIES for end in ("hava nasıl", "kaç derece")],
    "faq/ucret": ["ücret ne kadar", "fiyatı nedir", "kaç lira öderim", "paralı mı"],
    "faq/saat": ["kaçta açılıyor", "çalışma saatleri", "ne zaman kapanıyor", "açık mısınız"],
}
DOMAIN = {
    "intents": ["selam", "hava", "faq", "sehir_sec"],
    "entities": ["sehir"],
    "slots": {
        "sehir": {
            "type": "text",
            "influence_conversation": False,
            "mappings": [{"type": "from_entity", "entity": "sehir"}],
        }
    },
    "responses": {
        "utter_selam": [
            {
                "text": "Hoş geldiniz",
                "buttons": [{"title": "Muş", "payload": '/sehir_sec{{"sehir": "Muş"}}'}],
            }
        ],
        "utter_hava": [{"text": "{sehir} güneşli"}],
        "utter_sehir_sec": [{"text": "{sehir} seçildi"}],
        "utter_faq/ucret": [{"text": "Ücretsiz"}],
        "utter_faq/saat": [{"text": "Hep açık"}],
        "utter_nlu_fallback": [{"text": "Anlamadım"}],
    },
}
# One process trains and talks, since TensorFlow takes long to import.
TALK = """
import asyncio, json, sys
import rasa.model_training
from rasa.core.agent import load_agent
from rasa.core.utils import AvailableEndpoints

async def talk(model):
    agent = await load_agent(model, endpoints=AvailableEndpoints.read_endpoints("endpoints.yml"))
    turns, button = [], None
    for text in sys.argv[1:]:
        replies = await agent.handle_text(button if text == "PRESS" else text, sender_id="user")
        for reply in replies:
            button = reply["buttons"][0]["payload"] if "buttons" in reply else button
        tracker = await agent.tracker_store.retrieve("user")
        said = " ".join(reply["text"] for reply in replies)
        message = tracker.latest_message
        intent = message.full_retrieval_intent_name or message.intent_name
        turns.append([intent, tracker.get_slot("sehir"), said])
    await agent.http_interpreter.session.close()
    with open("turns.json", "w") as file:
        json.dump(turns, file)

asyncio.run(talk(rasa.model_training.train("domain.yml", "config.yml", ["data"]).model))
"""


def write_bot():
    nlu = [
        {"intent": intent, "examples": "".join(f"- {o} {t}\n" for t in texts for o in OPENINGS)}
        for intent, texts in ROWS.items()
    ]
    rules = [
        {"rule": intent, "steps": [{"intent": intent}, {"action": f"utter_{intent}"}]}
        for intent in [*DOMAIN["intents"], "nlu_fallback"]
    ]
    config = {"recipe": "default.v1", "assistant_id": "bot", "language": "tr", "pipeline": []}
    files = {
        "domain.yml": DOMAIN,
        "config.yml": config | {"policies": [{"name": "RulePolicy"}]},
        "data/nlu.yml": {"nlu": nlu},
        "data/rules.yml": {"rules": rules},
    }
    for name, content in files.items():
        # Rasa tells a file's kind by the keys that start its lines.
        parts = ({"version": "3.1"} | content).items()
        lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in parts)
        write(Path("bot", name), "".join(lines))


@pytest.mark.slow
def test_a_bot_holds_a_conversation(rasa, tmp_path):
    write_bot()
    niyet.train("diet-fast", "bot", "nlu-model", threshold=0.3, device="cpu")
    conversation = {
        "merhaba": ["selam", None, "Hoş geldiniz"],
        "yarın Ankara hava nasıl": ["hava", "Ankara", "Ankara güneşli"],
        "PRESS": ["sehir_sec", "Muş", "Muş seçildi"],
        "bunun fiyatı nedir": ["faq/ucret", "Muş", "Ücretsiz"],
        "şube kaçta açılıyor": ["faq/saat", "Muş", "Hep açık"],
        "asdfghjkl": ["nlu_fallback", "Muş", "Anlamadım"],
        "/restart": [None, None, ""],
    }
    [shown] = [one for one in blocks("docs/rasa.md", "yml") if "nlu:" in one and "url:" in one]
    variables = {"NIYET_TOKEN": "anahtar", "RASA_TELEMETRY_ENABLED": "false"}
    with in_a_process("nlu-model", **variables) as (_, url):
        endpoints = shown.replace("http://127.0.0.1:5006", url) + "  token: ${NIYET_TOKEN}\n"
        assert url in endpoints
        write("bot/endpoints.yml", endpoints)
        done = subprocess.run(
            [rasa, "-I", "-X", "utf8", "-c", TALK, *conversation],
            cwd="bot",
            env=os.environ | variables | {"TMPDIR": str(tmp_path)},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    assert json.loads(Path("bot/turns.json").read_text()) == list(conversation.values())
