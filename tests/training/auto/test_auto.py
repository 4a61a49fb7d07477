"""What `auto` chooses, writes and says."""

import json
import shlex
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from typer.main import get_command

import niyet
from niyet.cli.app import app
from niyet.inference.manifest import read_manifest
from niyet.models.spec import read_model
from niyet.training import selection
from niyet.training.selection import Candidate
from support.command import niyet_here, write
from support.utterances import TEXTS, WITH_ENTITIES, labelled_texts, write_jsonl

pytestmark = pytest.mark.usefixtures("clock")
ROWS = labelled_texts({"a": 30, "b": 30, "c": 30})
WEAK, STRONG = {"skill": 0.5}, {"skill": 0.9}


def auto(rows=ROWS, **options):
    data = write_jsonl(Path("rows.jsonl"), rows)
    return niyet.auto(data, device="cpu", progress=False, **options)


def said(report):
    return " ".join(report.summary.split())


def test_the_command_ends_with_a_model_a_page_and_commands_that_run(bank, line_up, real_page):
    line_up(tfidf_svm=None)
    bank = bank.rename("my bank's.jsonl")
    done = niyet_here("auto", bank, "--out", "my model", "--text-column", "text")
    assert done.returncode == 0, done.stderr
    assert "my model-results/auto.html" in " ".join(done.stdout.split())
    written = [path for path in Path().glob("my model*/**/*") if path.is_file()]
    assert Path("my model-results/auto.html") in written
    for content in (path.read_bytes() for path in written):
        assert not [
            t for t in TEXTS[-4:] if t.encode() in content or json.dumps(t).encode() in content
        ]
    *commands, serve = (
        shlex.split(line)[1:] for line in done.stdout.split("Next:\n")[1].splitlines()
    )
    assert [niyet_here(*command).returncode for command in commands] == [0] * len(commands)
    assert {"predict", "errors", "export"} <= {command[0] for command in commands}
    get_command(app).commands[serve[0]].make_context(serve[0], serve[1:])


def test_it_says_what_won_by_how_much_and_what_to_fix(line_up):
    line_up(weak=WEAK, close={"skill": 0.89}, strong=STRONG)
    report = auto([*ROWS, replace(ROWS[0], intent="b")])
    scores = {row.model: row.scores["weighted_f1"] for row in report.leaderboard.results}
    assert report.model == max(scores, key=scores.get) != "weak"
    assert f"It is {100 * (scores[report.model] - scores['weak']):.1f} ±" in said(report)
    assert "ahead of weak, which is more than luck would explain" in said(report)
    assert said(report).count("too close to call") == 1
    assert "1 text under more than one intent" in said(report)
    assert report.fallback.threshold == read_manifest(report.out).threshold


def test_the_score_lacks_the_luck_of_winning(line_up):
    line_up(**{f"guesser{n}": {"skill": 0.5 + n / 1e5} for n in range(4)})
    report = auto()
    assert report.score < report.leaderboard.results[0].scores["weighted_f1"]
    assert "not corrected for the luck of coming first" in said(report)


def test_a_test_part_neither_chooses_nor_trains(line_up, fits):
    line_up(weak=WEAK, strong=STRONG)
    # Labels that a wrong answer gets right, on more rows than the rest: by them, `weak` would win.
    test = [{"text": f"a test {n}", "intent": "b", "split": "test"} for n in range(200)]
    report = auto([*test, *(asdict(row) | {"split": "train"} for row in ROWS)])
    assert report.model == "strong"
    assert {text for fit in fits() for text in fit["texts"]} == {row.text for row in ROWS}
    assert report.test_interval[0] < report.test_score < 0.3 < report.score
    mistakes = niyet.mistakes(report.results, "strong").mistakes
    assert all(one.text.startswith(one.intent) for one in mistakes)


def test_out_of_scope_rows_are_learned_as_train_learns_them(bank, line_up):
    line_up(tfidf_svm=None)
    report = niyet.auto(bank, out_of_scope_label="bakiye", progress=False)
    assert niyet.load_model("model").predict("bakiyem ne kadar").reason == "out_of_scope"
    assert niyet.mistakes(report.results, "tfidf-svm", bank).n == len(TEXTS)


def test_a_test_part_alone_is_taken_as_the_data(line_up):
    line_up(weak=WEAK)
    report = auto([asdict(row) | {"split": "test"} for row in ROWS])
    assert (read_manifest(report.out).rows, report.test_score) == (len(ROWS), None)


@pytest.mark.parametrize(("spans", "winner"), [(None, "diet"), (0.1, "diet"), (0.8, "strong")])
def test_a_model_that_loses_the_entities_does_not_win(line_up, spans, winner):
    line_up(plain={"skill": 1}, diet=WEAK | {"spans": 0.9}, strong=STRONG | {"spans": spans})
    report = auto([replace(r, entities=(niyet.Entity(2, len(r.text), "number"),)) for r in ROWS])
    assert report.model == winner
    assert report.passed_over == dict.fromkeys(
        {"plain", "strong"} - {winner}, "the entities would be lost"
    )
    assert "for diet" in said(report)


def test_diet_is_tried_early_for_rasas_data_and_for_entities(bank):
    def order(data):
        return [(one.model, one.early) for one in selection.line_up(niyet.load_dataset(data))]

    rasa = write("nlu.yml", niyet.convert(bank, "rasa"))
    tagged = write_jsonl(Path("tagged.jsonl"), WITH_ENTITIES)
    assert order(rasa)[1] == order(tagged)[1] == ("diet-fast", True)
    assert order(bank)[3] == order("bnkd-mini")[3] == ("diet-fast", False)
    assert order(bank)[4:] == [("instant-mpnet", False), ("niyet-large", False)]


def test_offline_it_says_what_it_left_out(bank, no_hub, monkeypatch):
    usual = [one for one in selection.line_up(niyet.load_dataset(bank)) if "diet" not in one.model]
    monkeypatch.setattr(selection, "line_up", lambda _: usual)
    report = niyet.auto(bank, progress=False)
    assert report.model == "tfidf-svm"
    assert "Passed over niyet-instant and niyet-small: can't get" in said(report)


@pytest.mark.parametrize("most_rows", [0, 60])
def test_a_model_that_fails_gives_way(line_up, most_rows):
    line_up(weak=WEAK, strong=STRONG | {"most_rows": most_rows})
    report = auto()
    assert report.passed_over == {"strong": "it failed: RuntimeError: too many rows"}
    assert niyet.load_model("model", trust_code=True).labels == ("a", "b", "c")


def test_if_every_model_fails_nothing_is_saved(line_up):
    line_up(weak=WEAK | {"most_rows": 0})
    with pytest.raises(niyet.NiyetError, match="no model could be saved: weak: RuntimeError"):
        auto()
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("sizes", "scored"),
    [
        ({"a": 9, "b": 9, "c": 1, "d": 2}, 18),
        ({"a": 2, "b": 2, "c": 1}, 4),
        ({"a": 1, "b": 1}, None),
    ],
)
def test_intents_with_a_row_or_two_do_not_stop_it(line_up, sizes, scored):
    line_up(weak=WEAK, strong={"skill": 1, "best_guess": True})
    report = auto(labelled_texts(sizes))
    assert (report.leaderboard and report.leaderboard.results[0].n) == scored
    assert read_manifest(report.out).labels == list(sizes)
    assert scored or (report.model, "too few rows" in said(report)) == ("strong", True)


def test_a_run_without_a_score_removes_the_page_of_an_earlier_one(line_up):
    line_up(weak=WEAK)
    page = auto().page
    shutil.rmtree("model")
    line_up(tfidf_svm=None)
    auto(labelled_texts({"x": 1, "y": 1}))
    assert niyet.load_model("model").labels == ("x", "y")
    assert not page.exists()


@pytest.mark.parametrize("rows", ["data/nlu.yml", "rows.jsonl"])
def test_its_outputs_are_not_read_as_the_data_around_them(bank, line_up, rows):
    write(f"bot/{rows}", niyet.convert(bank, "rasa" if rows.endswith("yml") else "jsonl"))
    write("bot/domain.yml", "intents: [bakiye]") if rows.endswith("yml") else None
    line_up(tfidf_svm=None)
    before = niyet.load_dataset("bot")
    niyet.auto("bot", out="bot/model", progress=False)
    assert niyet.load_dataset("bot") == before


@pytest.mark.parametrize("taken", ["model/notes.txt", "model-results/auto.html", "model-results"])
def test_a_folder_that_is_not_ours_is_refused_before_any_training(bank, taken):
    write(taken, "mine")
    before = set(Path().rglob("*"))
    done = niyet_here("auto", bank)
    assert (done.returncode, done.stdout, Path(taken).read_text()) == (2, "", "mine")
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize(
    "flags",
    [("--results", "model/results"), ("--out", "."), ("--budget", "soon"), ("--device", "tpu")],
)
def test_a_wrong_flag_is_one_line(bank, flags):
    done = niyet_here("auto", bank, *flags)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.slow
def test_each_real_candidate_extracts_entities_if_it_says_so(checkpoint, monkeypatch):
    def tiny(candidate: Candidate):
        spec = read_model(candidate.model)
        own = {"checkpoint": str(checkpoint())} if "checkpoint" in spec.params else {}
        config = json.dumps({"family": spec.family, "params": {**spec.params, **own}})
        return replace(candidate, model=str(write(f"{spec.name}.yaml", config)), early=True)

    data = write_jsonl(Path("tagged.jsonl"), WITH_ENTITIES)
    real = selection.line_up(niyet.load_dataset(data))
    monkeypatch.setattr(selection, "line_up", lambda _: list(map(tiny, real)))
    report = niyet.auto(data, device="cpu", progress=False)
    extracts = {row.model: "span_f1" in row.scores for row in report.leaderboard.results}
    assert extracts == {one.model: one.entities for one in real}
    assert niyet.load_model("model").predict(WITH_ENTITIES[0].text).entities
