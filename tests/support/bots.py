"""A small Rasa project, and labels to apply to it."""

import csv
from pathlib import Path

import niyet
from support.command import write

NLU = """\
version: "3.1"
# Sahibi: NLU ekibi
nlu:
- intent: selam   # en eskisi
  examples: |
    - merhaba
    - iyi günler

# BOT-12
- intent: "bilet_al"
  examples: |
    - [İzmir]{"entity":"sehir"}'e bilet
    - kartım çalındı
    - bilet lazım

- intent: kayip_kart
  examples:
  - text: |
      kartımı kaybettim
    metadata:
      kaynak: çağrı merkezi
  - text: selamlar
    metadata: {kaynak: web}

- synonym: İzmir
  examples: |
    - izmir
"""
DOMAIN = """\
version: "3.1"
intents:
  - selam  # karşılama
  - bilet_al:
      use_entities: [sehir]
  - kayip_kart
entities: [sehir]
responses:
  utter_selam:
  - text: Merhaba
    buttons:
    - {title: Bilet, payload: '/bilet_al{"sehir": "Van"}'}
"""
RULES = """\
version: "3.1"
rules:
- rule: karşıla
  steps:
  - intent: selam
  - action: utter_selam
"""
ODD = [
    *("=1+1", "-5 lira", "- intent: x", "# yorum", "a: b", "[c](d)", "iki\nsatır", "zil\x07"),
    *("_x0041_", 'a, "b"; c', '"açık', "'tek", "007", "<b>&amp;</b>", "C:\\users", "${EV}", "no"),
    "ayrı\u2028satır 🙂",
]


def project():
    for name, text in {"data/nlu.yml": NLU, "domain.yml": DOMAIN, "data/rules.yml": RULES}.items():
        write(f"bot/{name}", text)
    return Path("bot")


def labels(*rows, header=("text", "intent")):
    with Path("labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return Path("labels.csv")


def pairs(data, **reading):
    return sorted((row.text, row.intent) for row in niyet.load_dataset(data, **reading).rows)
