import csv
import json
import shutil
import subprocess
from pathlib import Path
from statistics import fmean, stdev

import pytest
from sklearn.metrics import f1_score

import niyet
from support.command import niyet_here
from support.results import Simulated, first_choices

HOSTILE = "[x] \\input{y} & $z^2$ --#~<|>"


def table_of(*flags):
    """The Markdown table's cells, by model and header, and the text around it."""
    done = niyet_here("leaderboard", "--format", "markdown", *flags)
    assert done.returncode == 0, done.stderr
    lines = [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("|")]
    (_, *headers), _, *rows = lines
    return {model: dict(zip(headers, row, strict=True)) for model, *row in rows}, done.stdout


def weighted_f1(predictions):
    return f1_score(*first_choices(predictions)[:2], average="weighted")


@pytest.fixture
def two_datasets():
    for data in (Simulated("bank"), Simulated("shop")):
        data.add("big", 0.902, latency=20)
        data.add("small", 0.9, like="big")
        data.add("weak", 0.5)


def test_one_table_has_the_best_in_bold_and_its_ties_marked(two_datasets):
    Simulated("a-synth", model_written=True).add("weak", 0.7)
    cells, text = table_of()
    assert list(cells) == ["big", "small", "weak"]
    assert list(cells["big"]) == ["bank", "shop", "Mean", "a-synth"]
    score = niyet.leaderboard().means[0].scores["weighted_f1"]
    assert cells["big"]["Mean"] == f"**{100 * score:.1f}**"
    assert cells["small"]["Mean"].endswith("†")
    assert all(float(cell) < 80 for cell in cells["weak"].values())
    assert cells["big"]["a-synth"] == "\N{EN DASH}"
    assert "† marks a tie" in text
    assert "a-synth: 600 test rows, 3-fold cv, model-written." in text
    assert "*" not in text.replace("**", "")
    assert "*" not in niyet.render(niyet.leaderboard())


def test_seeds_give_a_mean_and_an_sd_and_the_exports_have_each_one():
    skills, each = (0.6, 0.8, 0.85), []
    for data in (Simulated("bank"), Simulated("shop")):
        each.append([weighted_f1(data.add("m", skill)) for skill in skills])
        data.add("m", skills[0], seeds=skills[1:])
        data.add("once", 0.4)
    cells, text = table_of()
    means = list(map(fmean, zip(*each, strict=True)))
    for column, scores in (("bank", each[0]), ("Mean", means)):
        assert cells["m"][column] == f"**{100 * fmean(scores):.1f} ± {100 * stdev(scores):.1f}**"
    assert "±" not in cells["once"]["bank"]
    assert "mean ± SD over 3 seeds. A dataset's score without ± is of one seed." in text
    board = niyet.leaderboard()
    found = json.loads(niyet.render(board, "json"))["results"][0]["seed_scores"]
    assert [scores["weighted_f1"] for scores in found] == pytest.approx(each[0])
    row = next(csv.DictReader(niyet.render(board, "csv").splitlines()))
    assert [float(row[f"weighted_f1_seed_{n}"]) for n in range(3)] == pytest.approx(each[0])


def test_models_datasets_and_columns_come_as_picked(two_datasets):
    picks = ["--model=weak", "--model=small", "--dataset=shop", "--column=accuracy"]
    cells, _ = table_of(*picks, "--column=latency_ms")
    assert list(cells) == ["weak", "small"]
    assert list(cells["small"]) == ["shop: Accuracy", "shop: Latency"]
    assert cells["small"]["shop: Accuracy"].startswith("**")
    assert cells["small"]["shop: Latency"] == "1.0 ms"
    title, headers, *_ = niyet_here("leaderboard", *picks).stdout.splitlines()
    assert (title.split()[0], headers.split()) == ("shop", ["Rank", "Model", "Accuracy"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model smal", "unknown model 'smal'; did you mean 'small'?"),
        ("--dataset bnak", "unknown dataset 'bnak'; did you mean 'bank'?"),
        ("--column acuracy", "unknown column 'acuracy'; did you mean 'accuracy'?"),
        ("--baseline week", "unknown baseline 'week'; did you mean 'weak'?"),
        ("--column gain", "needs --baseline"),
        ("--column span_f1", "no result here has span_f1"),
        ("--column accuracy --format json", "not with json"),
        ("--model lone --model big --dataset bank", "lone has no results on bank"),
        ("--model big --dataset other", "other has no results of big"),
    ],
)
def test_a_pick_that_cannot_be_met_is_refused(two_datasets, flags, message):
    Simulated("other").add("lone", 0.5)
    done = niyet_here("leaderboard", *flags.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_results_on_other_rows_get_a_column_of_their_own():
    Simulated("bank", rows=300).add("before", 0.9)
    Simulated("bank", rows=600).add("after", 0.8)
    cells, _ = table_of()
    filled = [[name for name, cell in row.items() if cell[0].isdigit()] for row in cells.values()]
    assert sorted(map(len, filled)) == [1, 1]
    assert filled[0] != filled[1]


def test_times_from_several_machines_say_where_each_was_measured():
    data = Simulated()
    data.add("a", 0.9, hardware="H100")
    data.add("b", 0.8, latency=9, hardware="laptop")
    cells, text = table_of("--column=latency_ms")
    assert cells == {"a": {"d": "1.0 ms (H1)"}, "b": {"d": "9.0 ms (H2)"}}
    assert "H1 is H100; H2 is laptop." in text


def test_latex_keeps_names_as_text():
    Simulated("50%_a").add(HOSTILE + " İ\N{COMBINING CEDILLA}s\N{COMBINING CEDILLA} 模", 0.8)
    latex = niyet.render(niyet.leaderboard(), "latex")
    assert r"Model & 50\%\_a \\" in latex
    assert (
        r"{[}x{]} \textbackslash{}input\{y\} \& \$z\textasciicircum{}2\$ "
        r"-{}-\#\textasciitilde{}\textless{}\textbar{}\textgreater{} "
    ) in latex
    assert r"ş \textless{}U+6A21\textgreater{} & " in latex
    assert latex.count(r"\begin{tabular}") == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles():
    latin = "".join(map(chr, [*range(1, 0x250), *range(0x2010, 0x2030), 0x20AC, 0x2212]))
    names = [HOSTILE, "ığüşöç İĞÜŞÖÇ âîû", "*模型 😀 Ж\n\n\\par", "\\end{document}^^M"]
    names += [latin[start : start + 80] for start in range(0, len(latin), 80)]
    for data in (Simulated("şikâyet_%#]"), Simulated("\\bye}")):
        for number, name in enumerate(names):
            data.add(name, 0.9 - number / 200, like="all", typed=[("plain", 0.5)] * (not number))
    board = niyet.leaderboard(baseline=HOSTILE)
    options = [{}, {"columns": ["macro_f1", "latency_ms"]}, {"details": True}]
    tables = "\n\\clearpage\n".join(niyet.render(board, "latex", **one) for one in options)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\usepackage[T1]{fontenc}"
    body = f"\\begin{{document}}\n{tables}\\typeout{{reached the end}}\\end{{document}}"
    Path("paper.tex").write_text(preamble + body, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper.tex"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    log = Path("paper.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert "reached the end" in log
    assert "Missing character" not in log
    assert "ığüşöç İĞÜŞÖÇ âîû & " in tables
