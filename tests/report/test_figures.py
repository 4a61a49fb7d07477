import csv
import json
import logging
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.metrics import confusion_matrix

import niyet
from niyet.report.figures import canvas
from niyet.report.file_names import name_part
from niyet.report.page.content import page_content
from niyet.results.schema import JobResult
from support.command import niyet_here, write
from support.results import Simulated, first_choices

KINDS = ["scores", "confidence", "confusion", "reliability", "learning", "loss", "cost"]
LOSSES = {"loss": [2.5, 1.0, None, 0.25], "dev loss": [3.0, 2.0], "rate": [0.1]}


def log(data, model, history):
    [entry] = [e for e in data.store.entries() if e.model == model and not e.train_size]
    for key in entry.jobs[0]:
        job = data.store.job(key)
        record = job.record.model_copy(update={"history": history})
        data.store.save_job(JobResult(record, job.predictions))


def numbers(name):
    with Path(f"figures/{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(name, header):
    return [float(row[header]) for row in numbers(name)]


@pytest.fixture
def whole():
    """Results that give every kind of figure. It returns the test rows' predictions."""
    data = Simulated()
    predictions = data.add("a", 0.8)
    data.add("a", 0.6, train_size=5)
    log(data, "a", LOSSES)
    return predictions


@pytest.fixture
def drawn(monkeypatch):
    """For each figure that is saved: its size, and the texts that show, each with its box."""
    figures = []

    def look(figure, *_, **__):
        shown = []
        with monkeypatch.context() as patch:
            patch.setattr(Text, "draw", lambda text, _: shown.append(text))
            figure.draw_without_rendering()
        shown = [text for text in dict.fromkeys(shown) if text.get_visible() and text.get_text()]
        boxes = [(text.get_text(), text.get_window_extent().padded(-0.5)) for text in shown]
        assert min(text.get_size() for text in shown) >= 7.5
        assert not any(text.get_parse_math() or text.get_usetex() for text in shown)
        figures.append((figure.bbox, boxes))

    monkeypatch.setattr(Figure, "savefig", look)
    return figures


def texts(figure):
    return [text for text, _ in figure[1]]


def assert_legible(figure):
    page, boxes = figure
    assert page.width == pytest.approx(240 / 72 * 100) and page.height < 9.5 * 100
    for text, box in boxes:
        assert page.contains(*box.min) and page.contains(*box.max), text
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


def test_the_command_writes_every_kind_with_the_numbers_of_the_tables_and_the_page(whole):
    done = niyet_here("plot", "results", "--output", "figures", "--format", "svg")
    names = ["scores", "confidence_d_a", "confusion_d_a", "reliability_d_a"]
    names += ["learning_d", "loss_d_a", "cost_d"]
    assert done.stdout.split() == [f"figures/{name}.svg" for name in names]
    assert len(list(Path("figures").iterdir())) == 14
    board = niyet.leaderboard("results")
    [result] = board.results
    for name in ("scores", "cost_d"):
        found = [column(name, header)[0] for header in ("weighted_f1", "low", "high")]
        assert found == [result.scores["weighted_f1"], *result.interval]
    assert column("cost_d", "latency_ms") == [1.0]
    assert column("learning_d", "training_rows") == [30, 400]
    assert column("learning_d", "weighted_f1") == [p.scores["weighted_f1"] for p in board.curves]

    page = page_content(board, {})["datasets"][0]["rows"][0]["confidence"]
    assert column("confidence_d_a", "right") == page["hits"]
    assert column("confidence_d_a", "wrong") == page["misses"]
    rows, accuracy, sure = (
        np.array(column("reliability_d_a", header)) for header in ("rows", "accuracy", "confidence")
    )
    error = result.fallback.calibration_error
    assert set(column("reliability_d_a", "calibration_error")) == {error}
    assert rows @ abs(accuracy - sure) / 600 == pytest.approx(error)

    gold, predicted, _ = first_choices(whole)
    cells = {(r["intent"], r["predicted"]): int(r["rows"]) for r in numbers("confusion_d_a")}
    assert cells == Counter(zip(gold, predicted, strict=True))
    first = [(r["name"], r["epoch"], r["value"]) for r in numbers("loss_d_a") if r["fold"] == "1"]
    assert first == [
        *[("loss", "1", "2.5"), ("loss", "2", "1.0"), ("loss", "3", ""), ("loss", "4", "0.25")],
        *[("dev loss", "1", "3.0"), ("dev loss", "2", "2.0")],
    ]


def test_uncalibrated_confidences_are_the_models_own(whole, drawn):
    assert not niyet_here("plot", "--kind", "confidence", "--uncalibrated").returncode
    gold, predicted, confidence = first_choices(whole)
    expected, _ = np.histogram(confidence[gold != predicted], 20, (0, 1))
    assert column("confidence_d_a", "wrong") == expected.tolist()
    assert "Confidence" in texts(drawn[0])


def test_a_small_matrix_is_drawn_whole(whole, drawn):
    niyet.plot(kinds="confusion")
    counts = confusion_matrix(*first_choices(whole)[:2]).ravel()
    # Three texts name each of the six intents, and two name the axes.
    assert texts(drawn[0])[18:-4] == [str(count) for count in counts if count]


@pytest.mark.parametrize("language", [pytest.param("en", marks=pytest.mark.slow), "tr"])
def test_16_models_and_419_intents_stay_legible_whatever_their_names(drawn, language, recwarn):
    intents = [f"kredi_kartı_{'ekstre_borcu_' * (n % 5)}{n}" for n in range(419)]
    data = Simulated("$x^$ 日本", 3771, intents, model_written=True)
    for number in range(16):
        model = {0: "W" * 99, 1: "_$a$"}.get(number, f"model-{number}")
        data.add(model, 0.7, like="all equal", latency=1 + number % 3)
        data.add(model, 0.5, train_size=2)
    log(data, "_$a$", LOSSES)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        niyet.plot(language=language, kinds=["scores", "learning", "loss", "cost"])
        niyet.plot(language=language, kinds=KINDS[1:4], models="_$a$")
    assert len(drawn) == 7 and not recwarn.list
    for figure in drawn:
        assert_legible(figure)
        assert any("$x^$ <U+65E5><U+672C>" in text for text in texts(figure))
    for figure in (drawn[0], drawn[1], drawn[3]):
        assert {"_$a$", *(f"model-{n}" for n in range(2, 16))} <= set(texts(figure))
    said = " ".join(text for figure in drawn for text in texts(figure))
    english = ["Weighted F1", "model-written", "of 419 intents", "0.2", "Epoch", "Latency"]
    turkish = ["Ağırlıklı F1", "modelin yazdığı", "419 niyetin", "0,2", "Epok", "Gecikme"]
    assert all(word in said for word in (english if language == "en" else turkish))
    assert not any(word in said for word in (turkish if language == "en" else english))


def test_models_differ_without_their_colours():
    styles = [canvas.line_style(number) for number in range(16)]
    assert len({(style["marker"], style["linestyle"]) for style in styles}) == 16


def test_names_stay_text_in_the_numbers_and_in_the_files_names(drawn):
    data = Simulated("../=d", intents=["=1+1", "@b", "c"])
    for model in ("Bert", "bert", "-/x"):
        data.add(model, 0.8)
    paths = niyet.plot(kinds="confusion")
    assert {path.parent for path in paths} == {Path("figures")}
    assert len({path.name.lower() for path in paths}) == 3
    for path in paths:
        assert re.fullmatch(r"[\w-]+\.pdf", path.name, re.ASCII)
        cells = {cell for row in numbers(path.stem) for cell in row.values()}
        assert "'=1+1" in cells and not any(cell[0] in "=+-@" for cell in cells)


@given(st.text(max_size=300))
def test_any_name_gives_a_safe_file_name_and_a_label_that_fits(name):
    assert re.fullmatch(r"[A-Za-z0-9_+][A-Za-z0-9_+-]{0,66}", name_part(name))
    label = canvas.fitted(name)
    assert canvas.width_of(label) <= canvas.NAME_WIDTH + 1e-6 and canvas.lines_in(label) <= 2


def test_scores_come_by_dataset_with_their_mean_and_in_pages(drawn):
    for number in range(7):
        data = Simulated(f"d{number}", rows=60)
        for model in "abcdef":
            data.add(model, 0.8)
    assert [path.stem for path in niyet.plot(kinds="scores")] == ["scores", "scores-2"]
    assert len(numbers("scores") + numbers("scores-2")) == 8 * 6
    niyet.plot(kinds="scores", datasets=["d3", "d1"], models="b")
    assert [(row["dataset"], row["model"]) for row in numbers("scores")] == [
        ("d3", "b"),
        ("d1", "b"),
        ("mean of d3 d1", "b"),
    ]
    for figure in drawn:
        assert_legible(figure)


def test_times_on_other_hardware_get_their_own_figure_and_what_is_lacking_is_said(drawn, caplog):
    data = Simulated()
    for model, hardware in {"a": "CPU", "b": "CPU", "c": "GPU", "imported": None}.items():
        data.add(model, 0.8, hardware=hardware)
    with caplog.at_level(logging.INFO, "niyet"):
        niyet.plot(kinds=["cost", "loss", "learning"])
    found = [sorted(row["model"] for row in numbers(name)) for name in ("cost_d", "cost_d-2")]
    assert found == [["a", "b"], ["c"]]
    assert "Hardware: GPU" in " ".join(texts(drawn[1]))
    for said in ("lacks imported", "no loss figure", "--train-size"):
        assert said in caplog.text
    assert len(niyet.plot(kinds="cost", cost="size_bytes")) == 1


@pytest.mark.parametrize(
    ("stored", "turkish"),
    [
        ("EPYC 7763, 1 of 2 cores", "EPYC 7763, 2 çekirdekten 1 tanesi"),
        ("EPYC 7763, 16 cores", "EPYC 7763, 16 çekirdek"),
        ("H100, shared by 3 jobs", "H100, 3 iş paylaşıyor"),
    ],
)
def test_a_turkish_figure_names_the_hardware_in_turkish(drawn, stored, turkish):
    data = Simulated()
    for model, hardware in {"a": stored, "b": stored, "c": "GPU"}.items():
        data.add(model, 0.8, hardware=hardware)
    niyet.plot(kinds="cost", language="tr")
    assert f"Donanım: {turkish}." in " ".join(" ".join(texts(drawn[0])).split())


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_a_second_run_gives_the_same_bytes_and_spares_an_edited_file(whole, suffix, start):
    [path] = niyet.plot(kinds="scores", format=suffix)
    first = path.read_bytes()
    assert first.startswith(start) and b"/Type3" not in first and b"CreationDate" not in first
    assert niyet.plot(kinds="scores", format=suffix)[0].read_bytes() == first
    write("figures/cost_d.csv", "mine")
    with pytest.raises(niyet.InputError, match=r"cost_d\.csv has been edited"):
        niyet.plot(format=suffix)
    assert len(list(Path("figures").iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "jpg"], "unknown format 'jpg'"),
        (["--language", "de"], "unknown language 'de'"),
        (["--kind", "confusions"], "did you mean 'confusion'?"),
        (["--model", "b"], "unknown model 'b'"),
        (["--dataset", "e"], "unknown dataset 'e'"),
        (["--kind", "loss"], "no loss figure"),
        (["--kind", "scores", "--metric", "span_f1"], "no finished model has span_f1"),
        (["--output", "scores.pdf"], "name a folder"),
        (["--output", "results/jobs"], "is part of the results"),
        (["nowhere"], "no results in nowhere"),
    ],
)
def test_bad_input_is_one_line(arguments, message):
    Simulated(rows=60).add("a", 0.8)
    done = niyet_here("plot", *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr and not Path("figures").exists()


@pytest.mark.slow
def test_the_published_leaderboard_is_drawn_with_its_tables_scores(drawn):
    folder = Path(__file__).parents[2] / "leaderboard"
    niyet.plot(folder, datasets="xsid-tr", language="tr")
    table = json.loads(niyet.render(niyet.leaderboard(folder, datasets="xsid-tr"), "json"))
    assert column("scores", "weighted_f1") == [r["weighted_f1"] for r in table["results"]]
    for figure in drawn:
        assert_legible(figure)
