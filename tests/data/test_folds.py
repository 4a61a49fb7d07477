from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from niyet import Dataset, Example, InputError
from niyet.data.dataset import Row
from niyet.data.folds import cross_validation, official_split, stratify
from niyet.text import turkish
from support.utterances import labelled_texts


def dataset(examples, **columns):
    rows = (
        Row(e.text, e.intent, id=str(i), **{name: values[i] for name, values in columns.items()})
        for i, e in enumerate(examples)
    )
    return Dataset(name="set", rows=tuple(rows))


def test_folds_are_pinned():
    """Stored results depend on this: a change here would disown them all."""
    examples = labelled_texts({"a": 5, "b": 4})
    assert stratify(examples, 3, 0) == [1, 1, 0, 0, 2, 1, 2, 2, 0]
    assert stratify(examples, 3, 1) == [0, 1, 1, 0, 2, 1, 2, 2, 0]


def test_rare_intents_are_trained_on_but_not_scored(caplog):
    data = dataset(labelled_texts({"bir": 1, "iki": 2, "dört": 4, "yirmi": 20}))
    partition = cross_validation(data, 3, 0)
    assert partition.unscored_intents == ("bir", "iki")
    assert "bir, iki" in caplog.text
    for fold in partition.folds:
        assert {data.rows[i].intent for i in fold.train} == set(data.intents)
        assert {data.rows[i].intent for i in fold.test} == {"dört", "yirmi"}


def test_copies_of_one_text_do_not_make_an_intent_scorable():
    copies = [Example(text, "iptal") for text in ("Kartımı iptal et", "KARTIMI İPTAL ET!") * 3]
    data = dataset(copies + labelled_texts({"a": 3, "b": 3}))
    assert cross_validation(data, 3, 0).unscored_intents == ("iptal",)


examples = st.lists(
    st.builds(Example, st.text("aAıIb! ", min_size=1, max_size=4), st.sampled_from("wxyz")),
    min_size=25,
    max_size=60,
)


@given(examples, st.integers(2, 4), st.integers(0, 9))
def test_no_text_is_on_both_sides_and_each_scorable_row_is_tested_once(rows, count, seed):
    try:
        partition = cross_validation(dataset(rows), count, seed)
    except InputError:
        assume(False)
    for fold in partition.folds:
        train, test = (
            {turkish.duplicate_key(rows[i].text) for i in p} for p in (fold.train, fold.test)
        )
        assert not train & test
    tested = sorted(i for fold in partition.folds for i in fold.test)
    assert tested == [
        i for i, row in enumerate(rows) if row.intent not in partition.unscored_intents
    ]


@given(examples, st.randoms())
def test_the_order_of_the_rows_moves_none(rows, random):
    shuffled = random.sample(rows, len(rows))
    before, after = (dict(zip(r, stratify(r, 3, 0), strict=True)) for r in (rows, shuffled))
    assert before == after


@given(
    st.dictionaries(st.sampled_from("abcdef"), st.integers(5, 30), min_size=2), st.integers(2, 5)
)
def test_folds_are_even_within_each_intent_and_overall(sizes, count):
    rows = labelled_texts(sizes)
    assigned = stratify(rows, count, 0)
    for intents in [*sizes, "".join(sizes)]:
        held = Counter(
            fold for row, fold in zip(rows, assigned, strict=True) if row.intent in intents
        )
        assert len(held) == count
        assert max(held.values()) - min(held.values()) <= 1


def test_a_fold_column_sets_the_folds():
    rows = labelled_texts({"a": 4, "b": 4})
    partition = cross_validation(dataset(rows, fold=["10", "9"] * 4), 3, 0)
    assert [fold.test for fold in partition.folds] == [(1, 3, 5, 7), (0, 2, 4, 6)]
    with pytest.raises(InputError, match="a value in every row"):
        cross_validation(dataset(rows, fold=["1", "2", "1", None] * 2), 3, 0)


def test_the_official_split_reports_its_leaks(caplog):
    texts = ["Kartımı iptal et", "bakiye", "dev", "KARTIMI İPTAL ET!", "yeni"]
    rows = [Example(text, intent) for text, intent in zip(texts, "ababc", strict=True)]
    partition = official_split(dataset(rows, split=["train", "train", "dev", "test", "test"]))
    [fold] = partition.folds
    assert (fold.train, fold.dev, fold.test, partition.leaked_rows) == ((0, 1), (2,), (3, 4), 1)
    assert "at least 1 of 2 test rows have a copy or near copy in training" in caplog.text
    assert "no model can get them right: c" in caplog.text


def test_impossible_splits_are_refused_with_the_reason():
    rows = labelled_texts({"a": 3, "b": 1})
    with pytest.raises(InputError, match=r"no train part \(it has only dev and test rows"):
        official_split(dataset(rows, split=["dev", "test"] * 2))
    with pytest.raises(InputError, match="at least two intents with 3 or more"):
        cross_validation(dataset(rows), 3, 0)
