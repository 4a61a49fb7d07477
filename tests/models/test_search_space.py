import pytest

from niyet.models.identity import pin
from niyet.models.search_space import Range, propose
from niyet.models.spec import read_model
from support.command import NOISY, niyet_here, write


def spec(keys, family="tfidf-svm", name="m.yaml"):
    return read_model(str(write(name, f"family: {family}\n{keys}")))


def tried(keys, family="tfidf-svm"):
    return [tuple(values.values()) for values in spec(keys, family).search.values]


def test_a_small_grid_is_run_whole_with_the_models_own_values_first():
    grid = "search: {c: [2, 1, 2], normalize: [false, true]}"
    assert tried(grid) == tried(f"{grid}\ntrials: 50")
    assert tried(grid) == [(1, True), (2, False), (2, True), (1, False)]
    assert len(set(tried(f"{grid}\ntrials: 3"))) == 3
    assert tried("search: {c: [3, 2]}") == [(3,), (2,)]


def test_more_trials_continue_the_same_draws_within_the_range():
    space = "search: {c: {low: 0.01, high: 100, log: true}}"
    many = tried(f"{space}\ntrials: 40")
    assert many[:10] == tried(space) and many[0] == (1.0,) and len(set(many)) == 40
    assert all(0.01 <= c <= 100 for (c,) in many) and 10 < sum(c < 1 for (c,) in many) < 30


def test_whole_ends_mean_integers_unless_the_parameter_is_a_float():
    assert tried("search: {salt: {low: 1, high: 3}}", NOISY) == [(1,), (2,), (3,)]
    assert len(tried("search: {skill: {low: 0, high: 1}}", NOISY)) == 10


def test_a_required_parameter_can_come_from_the_search_alone():
    assert tried("search: {parts: [1, 2]}", "support.toy_models:Hungry") == [(1,), (2,)]


def test_the_space_and_the_trials_are_in_the_identity_and_paths_are_not():
    ranged = "search: {c: {low: 1, high: %d}}\ntrials: %d"
    different = ["", "search: {c: [1]}", ranged % (2, 1), ranged % (3, 1), ranged % (3, 2)]
    identities = [pin(spec(keys), "cpu").identity for keys in different]
    assert len(set(identities)) == len(different)
    assert pin(spec("search: {}"), "cpu").identity == identities[0]

    def with_table(folder, content):
        write(f"{folder}/t.txt", content)
        found = spec(
            "search: {table: [t.txt, null]}", "support.toy_models:Prior", f"{folder}/m.yml"
        )
        return pin(found, "cpu").identity

    assert with_table("a", "1") == with_table("b", "1") != with_table("c", "2")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("search: {cc: [1]}", "search.cc: unknown key"),
        ("search: {c: [1, -1]}\ntrials: 1", "search.c: should be greater than 0"),
        ("search: {c: {low: 0, high: 1}}", "search.c: should be greater than 0"),
        ("search: {c: {low: 2, high: 1}}", "search.c: low (2) is above high (1)"),
        ("search: {c: {low: 0, high: 1, log: true}}", "low should be above 0"),
        ("search: {c: {low: 1}}", "search.c.high: missing"),
        ("search: {c: {low: a, high: 2}}", "search.c.low: should be a"),
        ("search: {c: {low: 1, high: .inf}}", "search.c"),
        ("search: {c: []}", "search.c: expected a list of values, or a range"),
        ("search: {c: 3}", "search.c: expected a list of values, or a range"),
        ("search: {word_ngrams: [null], char_ngrams: [[1, 2], null]}", "needs word_ngrams"),
        ("search: {c: [1]}\ntrials: 0", "trials: should be greater"),
        ("search: {c: [1]}\ntrials: 1000000", "trials: should be less"),
        ("trials: 3", "trials: there is no 'search'"),
    ],
)
def test_a_bad_space_is_one_line_before_any_training(keys, cause, bank):
    done = niyet_here(
        "run", "--data", bank, "--model", write("m.yaml", f"family: tfidf-svm\n{keys}")
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "m.yaml: " in done.stderr and cause in done.stderr


def test_the_trials_stay_as_released_since_keys_rest_on_them():
    ranges = [Range(low=1e-5, high=0.01, log=True), Range(low=1, high=64, log=True)]
    space = dict(zip("abcd", [*ranges, Range(low=0, high=9), ["x", "y", "z"]], strict=True))
    drawn = [tuple(trial.values()) for trial in propose(space, 3, {})]
    assert drawn == [(0.0003162, 6, 5, "y"), (0.001778, 2, 2, "x"), (5.623e-05, 19, 7, "z")]
