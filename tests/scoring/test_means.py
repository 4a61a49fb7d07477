import pytest

import niyet
from support.results import Simulated

DATASETS = {
    "whole": {},
    "other": {},
    "renamed": {"data": {"dataset": "whole"}},
    "part": {"drawn_from": "whole"},
    "draw": {"drawn_from": "whole"},
    "en1": {"language": "en"},
    "en2": {"language": "en"},
}


@pytest.mark.parametrize(
    ("present", "averaged"),
    [
        ("whole other en1", [["other", "whole"]]),
        ("whole other en1 en2", [["other", "whole"], ["en1", "en2"]]),
        ("whole other part draw", [["other", "whole"]]),
        ("other renamed part", [["other", "renamed"]]),
        ("other part draw", [["other", "part"]]),
        ("whole draw en1", []),
    ],
)
def test_a_mean_holds_one_language_and_no_rows_twice(present, averaged):
    for number, name in enumerate(present.split()):
        Simulated(name, rows=120 - 18 * number).add("m", 0.8, **DATASETS[name])
    board = niyet.leaderboard("results")
    assert [table[0].datasets for table in board.mean_tables()] == averaged
    assert ("Mean over en1, en2 (English control)" in niyet.render(board)) == ("en2" in present)


def test_of_a_datasets_two_splits_the_one_with_more_models_counts():
    folds, official, other = Simulated("d"), Simulated("d", intents=5), Simulated("e")
    folds.add("a", 0.9)
    for model in ("a", "b"):
        official.add(model, 0.8, split="official", protocol="official split")
        other.add(model, 0.8)
    assert [mean.datasets for mean in niyet.leaderboard().means] == [["d+official", "e"]] * 2
