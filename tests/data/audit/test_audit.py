import dataclasses
import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet.data.audit import audit_dataset, warn_of_faults
from niyet.data.audit.findings import CHECKS
from niyet.data.loading import load_datasets
from niyet.data.read_options import ReadOptions
from support.command import PRIOR, niyet_here, write

MINI = [{"text": row.text, "intent": row.intent} for row in niyet.load_dataset("bnkd-mini").rows]


def saved(rows):
    return write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def rows_of(*pairs):
    return [dict(zip(("text", "intent", "split"), pair, strict=False)) for pair in pairs]


def lines(rows, check):
    """The lines of each case, counted from the first row after the clean ones."""
    [found] = [f for f in niyet.audit(saved(MINI + rows)).findings if f.check == check]
    numbers = ([int(row.place.split()[-1]) - len(MINI) for row in c.rows] for c in found.cases)
    return [sorted(case) for case in numbers if max(case) > 0]


A, B = MINI[0]["intent"], MINI[-1]["intent"]
LONG = "dün akşam markette ödeme yaparken kartım birden çalışmamaya başladı"


@pytest.mark.parametrize(
    ("check", "pairs", "expected"),
    [
        ("conflicts", [("IŞIK yandı", A), ("başka", A), ("ışık yandı!", B)], [[1, 3]]),
        ("duplicates", [("İptal et", A), ("iptal et.", A)], [[1, 2]]),
        ("leaks", [("a b", A, "train"), ("A b?", A, "test"), ("c", A, "test")], [[1, 2]]),
        ("near_duplicates", [(LONG, A), (f"{LONG} lütfen", A)], [[1, 2]]),
        ("small_intents", [("bir", "seyrek"), ("iki", "seyrek"), ("İki", "seyrek")], [[1, 2, 3]]),
        ("same_names", [("bir", A.upper().replace("_", " "))], [[1]]),
        ("similar_names", [("bir", "şifre_yenile"), ("iki", "şifre_yenle")], [[2]]),
        ("broken_letters", [("Ã¼cret", A), ("kartým", A), ("þifre", A)], [[1], [2], [3]]),
        ("plain_letters", [("sifremi unuttum", A), ("param yok", A)], [[1]]),
        (
            "plain_letters",
            [
                ("IBAN alır mıyım", A),
                ("IBAN yazar mıyım", A),
                ("iban verir miyim", A),
                ("sifremi ver", A),
            ],
            [[4]],
        ),
        ("imbalance", [("bir", "seyrek")], [[1]]),
    ],
)
def test_each_check_points_at_its_rows(check, pairs, expected):
    assert lines(rows_of(*pairs), check) == expected


def found_in(pairs):
    return {f.check: f for f in niyet.audit(saved(rows_of(*pairs))).findings}


def test_texts_of_punctuation_alone_are_distinct():
    pairs = [("?", "yardım"), ("??", "yardım"), (":)", "onay"), ("-", "ret"), (":(", "ret")]
    assert not found_in(pairs).keys() & {"conflicts", "duplicates", "near_duplicates"}
    assert "conflicts" in found_in([*pairs, (": )", "ret")])


@pytest.mark.parametrize(
    ("texts", "broken"),
    [
        (["kartim nerede?bir haftadir yok", "kartim ne zaman gelir", "bakiyem ne kadar"], []),
        (["where is it?it is late", "my card?any news", "hi"], []),
        (["nas?l öderim", "ödeme yapamad?m", "merhaba"], [0, 1]),
        (["yapamad?m", "ula?amad?k", "ba?vurdum", "merhaba"], [0, 1, 2]),
        (["şifremi unuttum", "?ifremi ver", "ne oldu?bekliyorum"], [1]),
    ],
)
def test_a_question_mark_is_a_lost_letter_only_on_evidence(texts, broken):
    found = found_in((text, "a") for text in texts).get("broken_letters")
    assert [texts.index(case.rows[0].text) for case in (found.cases if found else [])] == broken


def test_labels_that_all_look_right_get_no_note():
    pairs = [(f"{word} {n}", word) for word in ("bakiye", "havale") for n in range(9)]
    audit = niyet.audit(saved(rows_of(*pairs)))
    assert (audit.suspects, audit.notes) == ([], [])
    assert niyet.audit(saved(rows_of(*pairs[:10]))).notes


def test_an_intent_that_only_the_domain_has_is_found():
    examples = "- intent: {}\n  examples: |\n    - {}\n".format
    write("bot/data/nlu.yml", f"nlu:\n{examples('selam', 'slm')}{examples('faq/ücret', 'kaç')}")
    write("bot/domain.yml", "intents:\n- selam\n- faq\n- nlu_fallback\n- iade: {use_entities: []}")
    [found] = [f for f in niyet.audit("bot").findings if f.check == "empty_intents"]
    [case] = found.cases
    assert "domain.yml" in case.note
    assert case.note.endswith("  iade")


@pytest.mark.parametrize("typo", ["alarm_kru", "alarm_kurr", "alarm_ku", "larm_kur", "alarm_kür_"])
def test_a_rare_name_may_be_a_typo_in_any_letter(typo):
    names = ["alarm_kur", "kart_aç", "kart_al", "kayıp", "ayıp"]
    pairs = [(f"{name} {number}", name) for name in names for number in range(4)]
    found = found_in([*pairs, ("yeni", typo)])
    checks = found.keys() & {"same_names", "similar_names"}
    notes = [case.note for check in checks for case in found[check].cases]
    assert notes == [f"'alarm_kur' (4 rows), '{typo}' (1 row)"]


@pytest.fixture
def bot_and_fixes():
    texts = {"alarm_set": "yediye alarm kur", "weather_query": "hava nasıl", "diger": "bilmem"}
    examples = "".join(f"- intent: {n}\n  examples: |\n    - {t}\n" for n, t in texts.items())
    write("bot/data/nlu.yml", f"nlu:\n{examples}")
    write("bot/domain.yml", f"intents: [{', '.join(texts)}, alarm_remove]")
    fixes = ["uyandır,Alarm_Set", "kaldır,alarm set", "yağar mı,weather_qeury"]
    fixes += ["Hava nasıl?,alarm_set", "bilmem,alarm_set"]
    return ["bot", write("fixes.csv", "\n".join(["text,intent", *fixes]))]


def test_several_sources_are_audited_and_converted_as_one(bot_and_fixes):
    content = json.loads(niyet_here("audit", *bot_and_fixes, "--format", "json").stdout)
    cases = {finding["check"]: finding["cases"] for finding in content["findings"]}
    assert {"same_names", "similar_names"} <= cases.keys()
    files = {row["place"].split(":")[0] for row in cases["conflicts"][0]["rows"]}
    assert files == {str(Path("bot/data/nlu.yml")), "fixes.csv"}
    converted = niyet_here("convert", *bot_and_fixes).stdout
    assert len(converted.splitlines()) == content["rows"] == 8
    assert converted == niyet.convert(bot_and_fixes)


def test_the_faults_that_a_model_would_learn_are_named(bot_and_fixes, caplog):
    warn_of_faults(load_datasets(bot_and_fixes, ReadOptions(out_of_scope_label="diger")))
    conflicts, spellings, empty, typos = caplog.messages
    assert "'hava nasıl' under weather_query and alarm_set" in conflicts
    assert "'bilmem' under alarm_set and diger" in conflicts
    assert "'Alarm_Set' (1 row), 'alarm set' (1 row)" in spellings
    assert ("alarm_remove" in empty, "diger" in empty) == (True, False)
    assert "'weather_qeury' (1 row)" in typos


def test_train_says_what_audit_would(bot_and_fixes):
    sources = [word for source in bot_and_fixes for word in ("--data", source)]
    done = niyet_here("train", "--model=tfidf-svm", *sources, "--out=model", "--threshold=0")
    named = ("'Alarm_Set'", "'alarm set'", "'weather_qeury'", "'hava nasıl' under", "alarm_remove")
    assert (done.returncode, [name for name in named if name not in done.stderr]) == (0, [])


def test_a_swapped_label_is_the_first_suspect():
    rows = rows_of(
        *((f"{word} {n}", word) for word in ("bakiye", "havale", "şifre") for n in range(20))
    )
    rows[7]["intent"] = "havale"
    audit = niyet.audit(saved(rows))
    assert [(s.row.text, s.suggested) for s in audit.suspects] == [("bakiye 7", "bakiye")]
    [found] = [f for f in audit.findings if f.check == "wrong_labels"]
    assert [case.rows[0].text for case in found.cases] == ["bakiye 7"]


def test_an_intent_cut_in_two_overlaps():
    pairs = [(f"{word} {n}", word) for word in ("bakiye", "havale", "şifre") for n in range(40)]
    rows = rows_of(*pairs[:20], *((text, "twin") for text, _ in pairs[20:40]), *pairs[40:])
    random.Random(0).shuffle(rows)
    for number, row in enumerate(rows):
        row["text"] = f"{row['text'].split()[0]} {number}"
    [found] = [f for f in niyet.audit(saved(rows)).findings if f.check == "overlapping_intents"]
    assert [{row.intent for row in case.rows} for case in found.cases] == [{"bakiye", "twin"}]


def test_strict_fails_on_faults_but_not_on_hints():
    assert niyet_here("audit", saved(MINI), "--strict").returncode == 0
    faulty = saved([*MINI, MINI[0], MINI[1] | {"intent": B}, {"text": "etiketsiz"}])
    assert niyet_here("audit", faulty).returncode == 0
    done = niyet_here("audit", faulty, "--strict", "--format", "json")
    checks = [finding["check"] for finding in json.loads(done.stdout)["findings"]]
    assert done.returncode == 1
    assert checks[:3] == ["conflicts", "skipped_rows", "duplicates"]
    ignoring = [word for check in checks[:3] for word in ("--ignore", check)]
    assert niyet_here("audit", faulty, "--strict", *ignoring).returncode == 0


def test_texts_cannot_drive_the_terminal():
    rows = rows_of(("\x1b[2Jsil", A), ("\x1b[2Jsil", B))
    for form in ("table", "json"):
        out = niyet_here("audit", saved(rows), "--format", form).stdout
        assert "2Jsil" in out
        assert "\x1b" not in out


def test_a_run_sums_up_the_cheap_checks():
    done = niyet_here("run", "--data", saved([*MINI, MINI[0]]), "--model", PRIOR, "--dry-run")
    assert "rows: 301 rows, 20 intents; 1 duplicate row (see niyet audit)" in done.stderr


@given(st.lists(st.tuples(st.text("aı ?😀", min_size=1), st.sampled_from("ab-")), max_size=30))
def test_any_rows_can_be_audited(pairs):
    audit = niyet.audit(saved(rows_of(("x", "a"), *pairs)))
    places = [list(CHECKS).index(finding.check) for finding in audit.findings]
    assert places == sorted(places)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_flipped_labels_are_among_the_top_suspects(real_data, seed):
    massive, chance = niyet.load_dataset("massive-tr"), random.Random(seed)
    rows = [row for row in massive.rows if row.split == "train"]
    flipped = chance.sample(range(len(rows)), round(0.03 * len(rows)))
    for at in flipped:
        others = [intent for intent in massive.intents if intent != rows[at].intent]
        rows[at] = dataclasses.replace(rows[at], intent=chance.choice(others))
    audit = audit_dataset(dataclasses.replace(massive, rows=tuple(rows)), folds=3)
    top = {suspect.row.id for suspect in audit.suspects[: round(0.06 * len(rows))]}
    found = sum(rows[at].id in top for at in flipped) / len(flipped)
    print(f"{found:.1%} of {len(flipped)} flips")
    assert found >= 0.8
