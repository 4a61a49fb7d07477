"""The model-written sets have the promised shape, and don't repeat themselves."""

import functools
import json
import random
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

import niyet
from niyet.data.card import builtin_cards, read_card
from niyet.data.contrast import scored_pairs
from niyet.data.folds import cross_validation
from niyet.models.families.tfidf_svm import TfidfSvm
from niyet.scoring.metrics.intents import IntentScorer
from niyet.text import turkish

SHAPES = {"bnkd-synth": (6500, 419, 6), "invd-synth": (3900, 134, 2), "scld-synth": (2400, 122, 4)}
each_set = pytest.mark.parametrize("name", SHAPES)
load = functools.cache(niyet.load_dataset)


def words_of(dataset):
    """Split at spaces alone, so that a suffix after an apostrophe is no word."""
    rows = (map(turkish.duplicate_key, row.text.split()) for row in dataset.rows)
    return [tuple(filter(None, words)) for words in rows]


def beside_the_card(name, file):
    lines = builtin_cards()[name].with_name(file).read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def one_word_apart(rows):
    """The share of rows that become another by changing, adding or dropping one word."""
    known, gaps, close = set(rows), defaultdict(set), set()
    for row in rows:
        for position in range(len(row)):
            rest = row[:position] + row[position + 1 :]
            gaps[position, rest].add(row)
            if rest in known:
                close |= {row, rest}
    close.update(*(alike for alike in gaps.values() if len(alike) > 1))
    return sum(row in close for row in rows) / len(rows)


def variety(rows):
    """The share of word triples, and of two-word openings, that are distinct."""
    triples = [row[start : start + 3] for row in rows for start in range(len(row) - 2)]
    return len(set(triples)) / len(triples), len({row[:2] for row in rows}) / len(rows)


def test_the_measures_notice_templates():
    templated = [("kartımı", "hemen", "iptal", "et", str(number)) for number in range(10)]
    assert one_word_apart([*templated, templated[0][1:], ("başka", "söz")]) == 11 / 12
    assert variety(templated) == (12 / 30, 1 / 10)


@each_set
def test_shape(name):
    dataset, (rows, intents, shortest) = load(name), SHAPES[name]
    sizes = Counter(row.intent for row in dataset.rows)
    assert (len(dataset), len(sizes), min(map(len, words_of(dataset)))) == (rows, intents, shortest)
    assert 6 <= min(sizes.values()) < max(sizes.values()) / 5
    taxonomy = beside_the_card(name, "intents.jsonl")
    assert sorted(entry["intent"] for entry in taxonomy) == sorted(sizes)
    assert len({entry["definition"] for entry in taxonomy if entry["group"]}) == intents
    distances = Counter(row["distance"] for row in beside_the_card(name, "out_of_scope.jsonl"))
    assert distances == {"near": 150, "far": 150}


@each_set
def test_no_duplicates_and_few_near_ones(name):
    dataset = load(name)
    texts = [*(row.text for row in dataset.rows), *dataset.out_of_scope]
    assert len(set(map(turkish.duplicate_key, texts))) == len(dataset) + 300
    print(name, f"one word apart: {one_word_apart(words_of(dataset)):.2%}")
    assert one_word_apart(words_of(dataset)) < 0.05


@pytest.mark.parametrize("name", [*SHAPES, "bnkd-mini"])
def test_the_card_starts_with_what_the_set_is_not(name):
    assert builtin_cards()[name].read_text(encoding="utf-8").startswith("description:")
    assert read_card(builtin_cards()[name]).description.startswith(
        "Model-written and model-labelled. This is not the thesis's data, "
        "and its scores can't be compared with the thesis's."
    )
    assert load(name).model_written


def test_the_demo_set_is_a_slice_of_the_banking_set():
    demo, whole = (
        {row.example() for row in load(name).rows} for name in ("bnkd-mini", "bnkd-synth")
    )
    assert demo < whole
    assert list(Counter(example.intent for example in demo).values()) == [15] * 20


@pytest.mark.slow
@each_set
def test_as_varied_as_massives_rows_of_the_same_lengths(name, real_data):
    samples, picker = ([], []), random.Random(0)
    both = words_of(load(name)), words_of(load("massive-tr"))
    for length in range(2, 30):
        pools = [[row for row in rows if len(row) == length] for rows in both]
        for sample, pool in zip(samples, pools, strict=True):
            sample += picker.sample(pool, min(map(len, pools)))
    ours, theirs = map(variety, samples)
    print(name, len(samples[0]), "rows; triples and openings:", ours, "MASSIVE:", theirs)
    assert all(mine > 0.95 * other for mine, other in zip(ours, theirs, strict=True))


@pytest.mark.slow
@each_set
def test_learnable_but_not_trivial(name):
    """On one fold, since each takes a minute with 419 intents."""
    dataset = load(name)
    fold = cross_validation(dataset, 3, 0).folds[0]
    train, test = ([dataset.rows[i] for i in part] for part in (fold.train, fold.test))
    model, context = TfidfSvm(), niyet.Context(labels=list(dataset.intents))
    model.fit(train, context)
    answers = model.predict_proba([row.text for row in test]).argmax(axis=1)
    assert (
        10 / len(dataset.intents)
        < IntentScorer().score(context.targets(test), answers)["weighted_f1"]
        < 0.93
    )


def test_every_contrast_pair_is_scored_and_the_small_set_has_those_of_its_intents():
    whole, mini = load("bnkd-synth"), load("bnkd-mini")
    assert len(set(scored_pairs(whole))) == len(whole.contrast_pairs) == 116
    assert scored_pairs(mini) == tuple(
        pair if pair.contrast_intent in mini.intents else replace(pair, contrast_intent=None)
        for pair in whole.contrast_pairs
        if pair.intent in mini.intents
    )
