import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import niyet
from niyet.results.schema import JobResult
from niyet.scoring.verdicts import COSTS, LeaderboardRow, judge
from support.results import Simulated, first_choices


def standing(number, score, cost, hardware):
    return LeaderboardRow(
        model=str(number),
        model_written=False,
        language="tr",
        rank=1,
        interval=(0, 1),
        scores={"accuracy": score},
        intervals={},
        ranks={"accuracy": 1},
        costs={"fit_seconds": cost, "texts_per_second": 1 / cost},
        hardware=[hardware],
    )


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4), st.sampled_from("AB")), max_size=9))
def test_pareto_marks_are_for_the_commonest_hardware_and_no_row_seems_to_belie_one(models):
    def is_unbeaten(one, hardware):
        rivals = [other for other in models if other[2] == one[2] or other[0] > one[0]]
        better = [r for r in rivals if r != one and r[0] >= one[0] and r[1] <= one[1]]
        return one[2] == hardware and not better

    table = [standing(number, *model) for number, model in enumerate(models)]
    places = [model[2] for model in models]
    most = max(map(places.count, "AB"))
    for cost in ("fit_seconds", "texts_per_second"):
        verdict = judge(table, "accuracy", cost)
        assert places.count(verdict.hardware) == (most if most > 1 else 0)
        expected = [
            str(n) for n, model in enumerate(models) if is_unbeaten(model, verdict.hardware)
        ]
        assert sorted(verdict.unbeaten) == expected


@given(st.lists(st.tuples(st.integers(0, 4), st.floats(1, 2)), min_size=2, max_size=9))
def test_the_cheapest_is_unbeaten_and_nothing_is_clearly_cheaper(models):
    table = [standing(number, *model, "A") for number, model in enumerate(models)]
    verdict = judge(table, "accuracy", "fit_seconds")
    [cheapest] = verdict.cheapest
    assert cheapest in verdict.unbeaten
    assert models[int(cheapest)][1] <= 1.2 * min(cost for _, cost in models)


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("latencies", [(2.04, 1.96), (1.96, 2.04)])
def test_between_costs_that_cannot_be_told_apart_the_score_decides(cost, latencies):
    data = Simulated()
    data.add("better", 0.903, latency=latencies[0])
    data.add("worse", 0.9, like="better", latency=latencies[1])
    board = niyet.leaderboard(cost=cost)
    verdict = board.verdict(board.results)
    assert verdict.best == ["better", "worse"]
    assert verdict.cheapest == verdict.unbeaten == ["better"]


def test_a_cost_that_is_unknown_is_said_to_be_and_has_no_mean():
    first, second = Simulated("first"), Simulated("second")
    for data in (first, second):
        data.add("a", 0.9)
    first.add("b", 0.9, like="a", latency=3)
    second.add("b", 0.9, like="a", hardware=None, self_reported=False)
    second.add("c", 0.9, like="a", latency=2)
    board = niyet.leaderboard()
    assert [mean.costs["latency_ms"] for mean in board.means] == [1, None]
    assert "is a (1.0 ms) on CPU. No latency is known for b." in niyet.render(board)
    assert "a and b are tied for best. No latency is known for b." in niyet.render(board)


def test_the_sentence_names_those_tied_for_best_and_the_cheapest_of_them():
    data = Simulated()
    data.add("big", 0.902, latency=20)
    data.add("small", 0.9, like="big", latency=2)
    data.add("tiny", 0.5, latency=0.1)
    data.add("pointless", 0.4, latency=5)
    board = niyet.leaderboard()
    tied = "big and small are tied for best among 4 models; the cheapest of them by"
    assert f"{tied} latency is small (2.0 ms)." in niyet.render(board)
    by_fit = niyet.render(niyet.leaderboard(cost="fit_seconds"))
    assert f"{tied} training time is big (5.0 s)." in by_fit
    [verdict] = json.loads(niyet.render(board, "json"))["verdicts"]
    assert verdict["cheapest"] == ["small"]
    assert {"small", "tiny"} <= set(verdict["unbeaten"]) <= {"big", "small", "tiny"}
    marked = [line.split()[1] for line in niyet.render(board).splitlines() if line.endswith("yes")]
    assert marked == verdict["unbeaten"]
    assert "far cheaper models, by latency, is tiny (0.10 ms), " in niyet.render(board)


def test_a_tied_model_that_costs_a_little_less_is_named_with_the_cheapest():
    data = Simulated()
    data.add("big", 0.912, latency=11)
    data.add("small", 0.9, like="big", latency=10)
    text = niyet.render(niyet.leaderboard())
    assert (
        "big (11.0 ms) and small (10.0 ms) are the cheapest of them by latency, and about" in text
    )


def test_a_leads_corrected_interval_holds_zero_just_when_the_two_share_a_rank():
    data = Simulated()
    for number in range(8):
        data.add(f"m{number}", 0.9 - number / 100)
    _, *others = niyet.leaderboard().results
    tied = [row.rank == 1 for row in others]
    assert [row.behind["weighted_f1"].corrected[0] <= 0 for row in others] == tied
    assert len(set(tied)) == 2


def test_times_from_different_hardware_are_never_ranked_against_each_other():
    data = Simulated()
    data.add("on-gpu", 0.9, latency=1, hardware="H100")
    data.add("on-cpu", 0.9, like="on-gpu", latency=9, hardware="laptop")
    board = niyet.leaderboard()
    assert vars(board.verdict(board.results))["cheapest"] == []
    assert board.verdict(board.results).unbeaten == []
    assert "their latency wasn't measured on the same hardware" in niyet.render(board)
    assert "H1 is H100; H2 is laptop" in niyet.render(board)
    assert "by size is on-gpu (3.0 MB)." in niyet.render(niyet.leaderboard(cost="size_bytes"))
    data.add("lean", 0.9, like="on-gpu", latency=4, hardware="laptop")
    assert "by latency is lean (4.0 ms) on laptop." in niyet.render(niyet.leaderboard())


def test_a_model_is_not_marked_below_one_that_is_better_and_faster_elsewhere():
    data = Simulated()
    data.add("elsewhere", 0.9, latency=5, hardware="server")
    for model, skill, latency in (("slow", 0.7, 50), ("quick", 0.5, 1), ("poor", 0.3, 9)):
        data.add(model, skill, latency=latency, hardware="laptop")
    board = niyet.leaderboard()
    verdict = board.verdict(board.results)
    assert (verdict.hardware, verdict.unbeaten, verdict.cheaper) == ("laptop", ["quick"], None)
    [marked] = [line for line in niyet.render(board).splitlines() if line.endswith("on H1")]
    assert "quick" in marked


def test_the_verdict_says_what_its_models_give_up_on_a_dataset_and_on_the_mean():
    for data in (Simulated("first"), Simulated("second")):
        data.add("winner", 0.9, typed=[("plain", 0.89), ("upper", 0.5)])
        data.add("tagger", 0.6, span_skill=0.8, typed=[("plain", 0.2)])
    board = niyet.leaderboard()
    text = niyet.render(board)
    for rows in (*board.by_dataset().values(), board.means):
        drop = 100 * rows[0].drops["upper"]["weighted_f1"]
        assert (
            f"winner extracts no entities. winner loses {drop:.1f} points with upper case.\n"
            in text
        )
    assert "tagger loses" not in text


def test_a_tie_that_compare_would_break_is_explained():
    data = Simulated()
    data.add("top", 0.9)
    for model in "abcd":
        data.add(model, 0.895, like="top")
    board = niyet.leaderboard()
    [pair] = niyet.compare("results", "top", "a")
    assert pair.p_value < 0.05
    assert {result.rank for result in board.results} == {1}
    assert "top beats a, b, c and d. They tie here because ranks allow for all 10" in niyet.render(
        board
    )
    assert "Ranks ask" not in niyet.render(niyet.leaderboard(models=["top", "a"]))


def test_a_precision_that_was_not_reached_is_said_not_to_be():
    data = Simulated()
    data.add("sure", 1.0)
    data.add("lost", 0.1)
    table = niyet.render(niyet.leaderboard()).partition("aiming at 95% precision")[2]
    assert "\nlost didn't reach 95%.\n" in table


def test_the_drop_on_retyped_rows_is_in_every_format():
    data = Simulated()
    predictions = data.add("brittle", 0.9, typed=[("plain", 0.6), ("upper", 0.9)])
    data.add("not-retyped", 0.7)
    before, after = (
        f1_score(*first_choices(predictions, name)[:2], average="weighted")
        for name in ("test", "typed:plain")
    )
    board = niyet.leaderboard()
    assert board.results[0].scores["weighted_f1"] == pytest.approx(before)
    drop = json.loads(niyet.render(board, "json"))["results"][0]["drops"]["plain"]["weighted_f1"]
    assert drop == pytest.approx(before - after)
    assert str(drop) in niyet.render(board, "csv")
    for format in ("table", "markdown", "latex"):
        assert f"-{100 * drop:.1f}" in niyet.render(board, format, details=True)
    assert board.results[1].drops == {}


def test_smaller_training_sets_make_a_curve_and_are_never_ranked():
    data = Simulated()
    for size, skill in ((None, 0.8), (20, 0.95), (2, 0.5)):
        data.add("m", skill, train_size=size)
    Simulated("only-small").add("m", 0.6, train_size=2)
    board = niyet.leaderboard()
    [ranked] = board.results
    assert board.superseded == 0
    curve = [(p.model, p.train_size, p.training_rows) for p in board.curves if p.dataset == "d"]
    assert curve == [("m", 2, 12), ("m", 20, 120), ("m", None, 400)]
    assert board.curves[2].scores == ranked.scores
    text = niyet.render(board)
    assert "2 per intent  20 per intent   all rows" in text
    assert "only-small: Weighted F1 by the rows trained on" in text


def test_a_curve_never_joins_other_settings_under_one_name():
    data = Simulated()
    data.add("m", 0.5, train_size=2, identity="0ld0ld")
    data.add("m", 0.8)
    assert [(point.model, point.train_size) for point in niyet.leaderboard().curves] == [
        ("m@0ld0ld", 2)
    ]


def rewrite(data, change):
    job = data.store.job(data.store.entries()[-1].jobs[0][0])
    data.store.save_job(JobResult(job.record, change(job.predictions)))


def test_answers_count_in_any_order_but_not_with_a_row_missing_or_relabelled(caplog):
    data = Simulated()
    data.add("first", 0.8)
    data.add("second", 0.7, typed=[("plain", 0.5)])
    before = niyet.leaderboard().results
    rewrite(data, lambda rows: rows[::-1])
    assert niyet.leaderboard().results == before
    rewrite(
        data, lambda rows: rows.set_column(2, "gold", pa.array(["banking_intent_0"] * len(rows)))
    )
    with pytest.raises(niyet.InputError, match="other gold labels"):
        niyet.leaderboard()
    rewrite(data, lambda rows: rows[:-1])
    assert [missing.model for missing in niyet.leaderboard().incomplete] == ["second"]
    assert "not for the rows of its folds" in caplog.text


def test_a_models_interval_is_the_same_whoever_else_is_on_the_board():
    data = Simulated()
    data.add("m", 0.8)
    [alone] = niyet.leaderboard().results
    data.add("rival", 0.5)
    assert niyet.leaderboard().results[0].intervals == alone.intervals
    assert alone.intervals.keys() == alone.scores.keys()


def test_the_thesis_stands_apart_and_only_beside_its_stand_ins():
    Simulated("tickets").add("m", 0.8)
    assert "thesis" not in niyet.render(niyet.leaderboard())
    Simulated("scld-synth", model_written=True).add("m", 0.8)
    board = niyet.leaderboard()
    assert "on private data" in niyet.render(board).partition("DIET  ")[0].split("\n\n")[-1]
    assert {result.model for result in board.results} == {"m"}
    reported = json.loads(niyet.render(board, "json"))["reported_on_private_data"]
    assert reported["f1_percent"]["DIET"] == {"Mean": 85, "BNKD": 81.4, "INVD": 89.5, "SCLD": 84.2}
