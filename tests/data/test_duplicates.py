import base64
import random
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Dataset, Entity, Example
from niyet.data import duplicates
from niyet.data.dataset import Row
from niyet.data.duplicates import Duplicates, has_near_copy, near_hashes
from niyet.data.folds import cross_validation, exact_duplicates, held_out_folds
from niyet.text import turkish
from support.utterances import write_jsonl

OTHERS = [Example(text, "a") for text in ("bambaşka bir soru", "şubeniz nerede", "iyi akşamlar")]
LONG = " ".join(f"söz{number}" for number in range(300))
MINI = niyet.load_dataset("bnkd-mini")


def marked(text):
    """The part between the bars is a place."""
    before, value, after = text.split("|")
    span = Entity(len(before), len(before + value), "place")
    return Example(before + value + after, "a", (span,))


def example(text):
    return marked(text) if "|" in text else Example(text, "a")


def dataset(examples):
    rows = (Row(e.text, e.intent, e.entities, id=str(i)) for i, e in enumerate(examples))
    return Dataset(name="set", rows=tuple(rows))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Şifremi unuttum", "SIFREMI UNUTTUM!", True),
        ("saat kaç", "saaaat kaçççç", True),
        ("kartım kayıp", "kar\u200btım\u00a0ｋａｙıｐ", True),
        ("İzmir'e e-posta", "izmire eposta", True),
        ("bakiye", "bakiye lütfen", True),
        ("kartımı kapat", "merhaba kartimi hemen kapat", True),
        ("lütfen kartımı kapat", "kartımı kapat 🙏", True),
        ("yarın ankara'da hava nasıl", "yarın van'da hava nasıl", True),
        ("|Van|'a git", "|Afyon Kara Hisar|'ya git", True),
        (LONG, f"merhaba {LONG} lütfen", True),
        ("kartımı kapat", "kartımı dondur", False),
        ("kart", "kart borcum var", False),
        ("kartım çalındı hemen kapatın", "kartım gelmedi hemen yollayın", False),
        ("|Van|", "|Muş|", False),
        ("?", ":)", False),
        (LONG, LONG.replace("söz1", "laf"), False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_folds_and_saved_models_agree_on_what_is_the_same_text(one, other, same):
    one, other = example(one), example(other)
    groups = Duplicates.of([one, other, *OTHERS]).groups
    assert (groups[0] == groups[1]) == same
    for trained, asked in [(one, other), (other, one)]:
        assert has_near_copy([asked], near_hashes([trained])) == [same]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("oldu", "öldü"),
        ("kart istiyorum", "kart istemiyorum"),
        ("bu adres doğru", "bu adres doğru değil"),
    ],
)
def test_a_minimal_pair_under_two_intents_is_two_texts(one, other, tmp_path):
    rows = [Example(one, "a"), Example(other, "b"), *OTHERS]
    assert len(set(Duplicates.of(rows).groups)) == len(rows)
    assert has_near_copy(rows[1:2], near_hashes(rows[:1])) == [False]
    found = niyet.audit(write_jsonl(tmp_path / "rows.jsonl", rows)).findings
    assert not {one.check for one in found} & {"conflicts", "duplicates", "near_duplicates"}


def test_one_text_under_two_intents_is_one_group_with_the_copies_of_both():
    rows = [Example("iptal et", "a"), Example("İPTAL ETTT!", "b"), Example("iptal et hadi", "b")]
    groups = Duplicates.of([*rows, *OTHERS, Example("vazgeçtim", "b")]).groups
    assert len(set(groups[:3])) == 1
    assert len(set(groups)) == 5


def test_the_audit_finds_the_same_copies(tmp_path):
    texts = {"şifremi yenile": "train", "sifremi yenile": "train", "şifremi yenile lütfen": "test"}
    rows = [{"text": text, "intent": "a", "split": split} for text, split in texts.items()]
    rows += [{"text": row.text, "intent": "a", "split": "train"} for row in OTHERS]
    found = niyet.audit(write_jsonl(tmp_path / "rows.jsonl", rows)).findings
    sizes = {one.check: [len(case.rows) for case in one.cases] for one in found}
    assert [sizes[check] for check in ("leaks", "duplicates", "near_duplicates")] == [[3], [2], [2]]


def test_texts_that_each_resemble_the_next_do_not_chain():
    rows = [Example(" ".join(f"w{n}" for n in range(at, at + 6)), "a") for at in range(200)]
    assert max(Counter(Duplicates.of(rows).groups).values()) <= 5


def test_an_intent_of_one_template_is_scored_with_a_warning_and_its_copies_stay_together(caplog):
    rows = [
        Example(f"{number} lira {verb}{ending}", verb)
        for verb, number, ending in product(["gönder", "çek"], range(12), ["", " lütfen"])
    ]
    partition = cross_validation(dataset(rows), 3, 0)
    assert (partition.unscored_intents, [len(f.test) for f in partition.folds]) == ((), [16] * 3)
    assert partition.groups[::2] == partition.groups[1::2]
    assert "mostly near copies of one another" in caplog.text


def test_an_intent_of_two_templates_is_scored_on_each_without_the_other():
    templates = ["|{}| şubesi nerede", "en yakın ATM |{}|"]
    rows = [marked(one.format(city)) for one in templates for city in ("Van", "Muş", "Rize")]
    partition = cross_validation(dataset([*rows, *MINI.rows[:15]]), 3, 0)
    held = sorted([at for at in fold.test if at < 6] for fold in partition.folds)
    assert held == [[], [0, 1, 2], [3, 4, 5]]


sentences = st.lists(st.sampled_from(["a", "b", "c", "ç", "d", "e"]), min_size=1, max_size=6)
examples = st.lists(st.builds(Example, sentences.map(" ".join), st.sampled_from("xy")), max_size=40)


@given(examples, st.randoms())
def test_the_order_of_the_rows_changes_no_group_and_no_hash(rows, random):
    shuffled = random.sample(rows, len(rows))
    before, after = (dict(zip(r, Duplicates.of(r).groups, strict=True)) for r in (rows, shuffled))
    assert (before, near_hashes(rows)) == (after, near_hashes(shuffled))
    assert all(has_near_copy(rows, near_hashes(rows)))


def test_too_many_hashes_are_cut_and_added_words_are_still_found(monkeypatch):
    monkeypatch.setattr(duplicates, "_MOST_HASHES", 700)
    [packed] = hashes = near_hashes(MINI.rows)
    assert len(base64.b64decode(packed)) <= 5 * 700
    short = [row for row in MINI.rows if len(row.text.split()) < 10]
    assert all(has_near_copy([Example(f"{r.text} lütfen", r.intent) for r in short], hashes))


TWINS = {
    "plain": lambda text: [text, turkish.ascii_fold(text)],
    "polite": lambda text: [text, f"{text} lütfen", f"lütfen {text}", f"merhaba {text}"],
}


def twins(kind):
    return [Example(t, r.intent) for r in MINI.rows[::3] for t in TWINS[kind](r.text)]


@pytest.mark.parametrize("kind", TWINS)
def test_twins_do_not_flatter_the_cross_validated_score(kind, tmp_path):
    unseen = write_jsonl(tmp_path / "unseen.jsonl", [r.example() for r in MINI.rows[1::3]])
    data = write_jsonl(tmp_path / "twins.jsonl", twins(kind))
    niyet.train("tfidf-svm", data, out="bot", threshold=0, progress=False)
    truth = niyet.evaluate("bot", unseen).weighted_f1

    def lower_bound(out):
        report = niyet.run(data=data, models="tfidf-svm", out=tmp_path / out, progress=False)
        return report.leaderboard.results[0].intervals["weighted_f1"][0]

    assert lower_bound("near") <= truth
    with exact_duplicates():
        assert lower_bound("exact") > truth


@pytest.mark.parametrize("most_rows", [None, 30])
def test_held_out_rows_have_no_copy_among_the_others(most_rows):
    rows = twins("polite")
    masks = held_out_folds(rows, 0, most_rows)
    assert sum(mask.sum() for mask in masks) == (32 if most_rows else len(rows))
    assert all(len(set(four)) == 1 for mask in masks for four in mask.reshape(-1, 4))


@pytest.mark.parametrize(("each", "folds"), [(1, 0), (2, 2), (4, 4), (9, 5)])
def test_small_intents_are_held_out_in_fewer_folds(each, folds):
    rows = [*MINI.rows[:each], *MINI.rows[-each:]]
    assert len(held_out_folds(random.Random(0).sample(rows, len(rows)), 0)) == folds


def test_a_built_in_dataset_keeps_its_published_folds():
    published = niyet.load_dataset("scld-synth")
    with exact_duplicates():
        exact = cross_validation(published, 3, 0)
    assert (
        cross_validation(published, 3, 0)
        == exact
        != cross_validation(dataset(published.rows), 3, 0)
    )
