import os
import subprocess
from pathlib import Path

import pytest

import niyet
from support.bots import DOMAIN, NLU, ODD, labels, project
from support.command import niyet_here, write

MARKUP = ("text", "intent", "markup")


def changed(applied):
    lines = applied.diff.splitlines()
    return [line for line in lines if line[0] in "+-" and line[:3] not in ("+++", "---")]


@pytest.mark.parametrize(("mark", "newline", "end"), [("", "\n", "\n"), ("\ufeff", "\r\n", "")])
def test_only_the_lines_of_the_change_differ(mark, newline, end):
    def saved(text):
        return (mark + text.rstrip("\n") + end).replace("\n", newline).encode()

    nlu = project() / "data/nlu.yml"
    nlu.write_bytes(saved(NLU))
    file = labels(
        ("Van'a uçak", "bilet_al", "[Van](sehir)'a uçak"),
        ("kartım çalındı", "kayip_kart", ""),
        ("selamlar", "selam", ""),
        ("kargom nerede", "kargo", ""),
        header=MARKUP,
    )
    niyet.apply(file, "bot")
    selamlar = "  - text: selamlar\n    metadata: {kaynak: web}\n"
    expected = (
        NLU.replace("    - kartım çalındı\n", "")
        .replace("bilet lazım\n", "bilet lazım\n    - [Van](sehir)'a uçak\n")
        .replace(
            selamlar,
            '  - text: "kartım çalındı"\n\n- intent: kargo\n  examples: |\n    - kargom nerede\n',
        )
        .replace(
            "günler\n",
            "günler\n\n- intent: selam\n  examples:\n"
            "    - text: selamlar\n      metadata: {kaynak: web}\n",
        )
    )
    assert nlu.read_bytes() == saved(expected)
    domain = DOMAIN.replace("- kayip_kart\n", "- kayip_kart\n  - kargo\n")
    assert Path("bot/domain.yml").read_text("utf-8") == domain


def test_an_example_moves_to_its_intents_file_as_written_and_an_empty_block_goes(caplog):
    project()
    other = write("bot/data/more/veda.yml", "nlu:\n  - intent: veda\n    examples: |\n      - bay")
    moved = ["İzmir'e bilet", "kartım çalındı", "bilet lazım"]
    niyet.apply(labels(*((text, "veda") for text in moved)), "bot")
    assert other.read_text("utf-8").splitlines()[3:5] == [
        "      - bay",
        """      - [İzmir]{"entity":"sehir"}'e bilet""",
    ]
    assert "# BOT-12\n\n- intent: kayip_kart" in Path("bot/data/nlu.yml").read_text("utf-8")
    assert "no row is left for bilet_al" in caplog.text


def test_a_rename_changes_the_names_alone_and_tells_what_still_uses_them():
    applied = niyet.apply(
        to=project(), rename={"bilet_al": "bilet", "selam": "kayip_kart"}, dry_run=True
    )
    assert changed(applied) == [
        *("-- intent: selam   # en eskisi", "+- intent: kayip_kart   # en eskisi"),
        *('-- intent: "bilet_al"', '+- intent: "bilet"'),
        *("-  - selam  # karşılama", "-  - bilet_al:", "+  - bilet:"),
    ]
    assert applied.old_names == (
        "bot/data/rules.yml: line 5: 'selam' in rule 'karşıla'",
        "bot/domain.yml: line 12: 'bilet_al' in responses",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("intents: [selam, 'kayip_kart']", "intents: ['kayip_kart', 'faq']"),
        ("intents: [kayip_kart, selam] # hepsi", "intents: [kayip_kart, faq] # hepsi"),
        ("intents: []", "intents: [faq, kayip_kart]"),
        ("intents:\n- kayip_kart\n- selam\n\n# son", "intents:\n- kayip_kart\n- faq\n\n# son"),
        ("intents:\nentities: []", "intents:\n  - faq\n  - kayip_kart\nentities: []"),
        ("entities: []\n", "entities: []\n\nintents:\n  - faq\n  - kayip_kart\n"),
    ],
)
def test_a_domain_keeps_its_form_even_if_only_the_nlu_file_is_named(before, after):
    domain = write(project() / "domain.yml", before)
    niyet.apply(
        labels(("ücret ne", "faq/ücret")), "bot/data/nlu.yml", rename={"selam": "kayip_kart"}
    )
    assert domain.read_text("utf-8") == after


def test_an_old_name_stays_in_the_domain_while_another_file_has_its_examples():
    write(project() / "data/more.yml", "nlu:\n- intent: selam\n  examples: |\n    - sa\n")
    done = niyet_here("apply", "--to", "bot/data/nlu.yml", "--rename", "selam=hey")
    assert "bot/data/more.yml: line 2: 'selam' in nlu" in done.stdout
    assert {"selam", "hey"} <= set(niyet.load_dataset("bot").declared_intents)


def test_a_retrieval_intents_response_is_named_as_using_it():
    write(project() / "data/faq.yml", "nlu:\n- intent: faq/a\n  examples: |\n    - ne\n")
    write("bot/data/answers.yml", "responses:\n  utter_faq/a:\n  - text: Şu\n")
    applied = niyet.apply(to="bot", rename={"faq/a": "faq/b"})
    assert applied.old_names == ("bot/data/answers.yml: line 2: 'faq/a' in responses",)


def test_a_text_under_two_intents_is_left_once_under_the_right_one():
    nlu = write("nlu.yml", NLU.replace("- bilet lazım", "- bilet lazım\n    - merhaba"))
    niyet.apply(labels(("merhaba", "selam")), nlu)
    assert nlu.read_text("utf-8") == NLU


def test_a_row_that_is_there_keeps_its_own_entities(caplog):
    file = labels(("İzmir'e bilet", "selam", "İzmir'e [bilet](urun)"), header=MARKUP)
    niyet.apply(file, project())
    assert [e.type for row in niyet.load_dataset("bot").rows for e in row.entities] == ["sehir"]
    assert "keeps its own entities" in caplog.text


@pytest.mark.slow
def test_real_rasa_accepts_the_edited_project(rasa):
    bot = project()
    write(bot / "config.yml", "recipe: default.v1\nassistant_id: a\nlanguage: tr\n")
    file = labels(
        *((text, "tuhaf", "") for text in ODD),
        ("Van'a uçak", "bilet_al", "[Van](sehir)'a uçak"),
        *(("selamlar", "selam", ""), ("kartım çalındı", "kayip_kart", "")),
        *(("maç kaç kaç", "out of scope", ""), ("hayır", "no", "")),
        header=MARKUP,
    )
    niyet.apply(file, bot, rename={"kayip_kart": "kart"})
    # Warnings count, so that an intent which the domain lacks fails, as does one in no rule.
    rules = "".join(
        f"- rule: {name}\n  steps:\n  - intent: '{name}'\n  - action: utter_selam\n"
        for name in ("bilet_al", "kart", "tuhaf", "no")
    )
    write(bot / "data/more.yml", f'version: "3.1"\nrules:\n{rules}')
    done = subprocess.run(
        [rasa, "-I", "-m", "rasa", "data", "validate", "--fail-on-warnings"],
        cwd=bot,
        capture_output=True,
        text=True,
        env=os.environ | {"RASA_TELEMETRY_ENABLED": "false", "HOME": str(Path.cwd())},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Validating intents" in done.stderr
    assert "will be skipped" not in done.stderr
