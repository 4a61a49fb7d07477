import json
from collections import Counter

import pytest

import niyet
from support.command import PRIOR, write


@pytest.fixture
def card():
    sizes = {("a", "train"): 9, ("b", "train"): 2, ("a", "test"): 6, ("b", "test"): 6}
    rows = [
        {"text": f"{intent} {split} {n}", "intent": intent, "split": split}
        for (intent, split), size in sizes.items()
        for n in range(size)
    ]
    write("few/rows.jsonl", "\n".join(map(json.dumps, rows)))
    return write("few/card.yaml", "shots: 3\nlanguage: en")


def test_shots_keeps_so_many_train_rows_an_intent_and_every_test_row(card):
    counts = Counter((row.intent, row.split) for row in niyet.load_dataset(card).rows)
    assert counts == {("a", "train"): 3, ("b", "train"): 2, ("a", "test"): 6, ("b", "test"): 6}


def test_a_few_shot_set_is_never_cross_validated(card):
    report = niyet.run(data=card, models=PRIOR)
    assert len(report.jobs) == 1
    assert "few (12 rows, official split, English control)" in niyet.render(report.leaderboard)


@pytest.mark.parametrize(
    ("name", "train", "rows", "language", "drawn_from", "out_of_scope"),
    [
        ("banking77", 10_003, 13_083, "en", None, 0),
        ("banking77-10shot", 770, 3_850, "en", "banking77", 0),
        ("clinc150", 15_000, 22_500, "en", None, 1_200),
        ("massive-tr-10shot", 594, 5_601, "tr", "massive-tr", 0),
    ],
)
@pytest.mark.slow
def test_the_real_sets(name, train, rows, language, drawn_from, out_of_scope, real_data):
    found = niyet.load_dataset(name)
    assert (sum(row.split == "train" for row in found.rows), len(found)) == (train, rows)
    assert (found.language, found.drawn_from) == (language, drawn_from)
    assert len(found.out_of_scope) == out_of_scope
