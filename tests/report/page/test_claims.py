"""The page says no more than is true, and the same as the terminal."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest

import niyet
from niyet.report.labels import COSTS
from niyet.report.page.building import to_html
from niyet.report.text import percent
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.predictions import PREDICTIONS
from niyet.scoring.leaderboard import build_leaderboard
from support.browser import cells, column, go, sort_by
from support.command import NOISY, niyet_here
from support.results import Simulated
from support.utterances import labelled_texts, write_jsonl

pytestmark = pytest.mark.slow


def own_page(**options):
    return niyet.render(niyet.leaderboard(**options), "html")


def test_the_cheapest_is_never_named_alone_beside_a_lower_cost(show):
    data = Simulated()
    data.add("larger", 0.903, latency=532 / 3)
    data.add("smaller", 0.9, like="larger", latency=495 / 3)
    said = show("#cost=size_bytes", own_page()).inner_text(".verdict").replace("\xa0", " ")
    assert said.endswith("are smaller (495 MB) and larger (532 MB), which cost about the same.")


def test_the_interval_that_is_shown_decides_whether_a_lead_is_real(show):
    for name, rivals in (("pair", "a"), ("crowd", "abcd")):
        data = Simulated()  # the same rows and luck, so the same gap
        data.name = name
        for model in ("top", *rivals):
            skill = 0.9 if model == "top" else 0.892
            data.add(model, skill, like="top", typed=[("slips", 0.5)])
    page, lows = show(html=own_page()), {}
    for name, verdict in (("pair", "is real"), ("crowd", "could be luck")):
        go(page, f"data={name}")
        lead = page.locator(".cards .card").first.inner_text()
        lows[name] = float(re.search(r": (\S+) to ", lead)[1].replace("\N{MINUS SIGN}", "-"))
        assert f"The lead {verdict}." in lead
    assert lows["crowd"] < 0 < lows["pair"]


def test_ones_own_files_get_no_origin_and_no_language(show):
    for name in ("one", "xsid-tr"):  # a built-in name doesn't make them its rows
        Simulated(name).add("mbert", 0.8)
    page = show(html=own_page())
    assert page.inner_text("h1") == "Your datasets"
    assert not re.search("Turkish|People|BERT|xSID|pip install", page.inner_text("#app"))


def test_the_gain_over_the_baseline_leads_and_has_the_only_bold_verdict(show):
    data = Simulated()
    for model, skill in (("new", 0.9), ("close", 0.897), ("today", 0.67)):
        data.add(model, skill, like="new")
    page = show(html=own_page(baseline="today"))
    [gain] = niyet.compare("results", "new", "today")
    said = page.inner_text(".verdict")
    assert said.startswith(f"new gains {percent(gain.difference)} points over the baseline, today")
    verdicts = page.locator(".answer b", has_text=re.compile("real|luck"))
    assert verdicts.all_inner_texts() == ["The gain is real."]
    assert show(html=own_page(baseline="new")).inner_text(".gain").startswith("No model scores")


def test_with_texts_finds_them_from_another_folder_or_says_why_not(show, monkeypatch):
    project, elsewhere = Path("project").resolve(), Path("elsewhere").resolve()
    for folder in (project, elsewhere):
        folder.mkdir()
    monkeypatch.chdir(project)
    write_jsonl(Path("d.jsonl"), labelled_texts({"alpha": 30, "beta": 30}))
    niyet.run(data="d.jsonl", models=NOISY)
    monkeypatch.chdir(elsewhere)

    def opened():
        done = niyet_here("leaderboard", project / "results", "--with-texts", "--format", "html")
        assert str(project) not in done.stdout
        return show("#model=Noisy", done.stdout)

    wrong = {mistake.text for mistake in niyet.mistakes(project / "results", "Noisy").mistakes}
    assert {line[0] for line in cells(opened(), "mistakes")} == wrong
    write_jsonl(project / "d.jsonl", labelled_texts({"alpha": 31, "beta": 30}))
    assert "this dataset has changed since the run" in opened().inner_text("main")
    (project / "d.jsonl").unlink()
    assert "couldn't be read where the run found it" in opened().inner_text("main")


def test_a_click_keeps_the_metric_and_a_sort_makes_no_note_false(show):
    page = show("#data=banka")
    span_f1 = next(filter(None, column(page, "ranking", "Span F1")))
    page.locator("#ranking").get_by_role("link", name=re.compile(span_f1[:4])).last.click()
    assert f"Span F1{span_f1}" in page.text_content(".tiles")
    assert page.input_value("#metric") == "weighted_f1" and "metric=" not in page.url
    assert page.text_content("#intents [aria-sort=ascending]") == "F1"
    assert page.text_content("#mistakes [aria-sort=descending]") == "Confidence"
    for table, header in (("intents", "Rows"), ("mistakes", "Text")):
        sort_by(page, table, header)
        assert page.text_content(f"#{table} [aria-sort]") == header
    assert not re.search("(worst|confident) first", page.inner_text("main"))


def test_numbers_are_rounded_as_the_terminal_rounds_them(show):
    page = show()
    fractions = [right / rows for rows in (16, 80, 400, 2000) for right in range(rows + 1)]
    assert percent(13 / 16) == "81.2"
    assert page.evaluate("all => all.map(points)", fractions) == list(map(percent, fractions))
    for cost, values in {
        "latency_ms": [0.125, 17.25, 99.9, 1250.5],
        "fit_seconds": [6.25, 45.5, 4404, 5760],
        "size_bytes": [900, 2.25e6, 532.5e6, 1.25e9],
    }.items():
        written = page.evaluate("([c, all]) => all.map((v) => costText(c, v))", [cost, values])
        assert [w.replace("\xa0", " ") for w in written] == list(map(COSTS[cost].written, values))


def test_a_score_reaches_the_page_unrounded(show):
    Simulated().add("m", 0.8)
    board = niyet.leaderboard()
    board.results[0].scores["weighted_f1"] = 0.81250001
    assert show(html=to_html(board)).inner_text(".cards strong").startswith("81.3")


def test_a_model_that_saw_the_text_is_marked_and_has_no_rank(show):
    sources = []
    for model, skill, saw in (("peeked", 0.99, True), ("fair", 0.8, False), ("weak", 0.5, False)):
        for data in (Simulated("one", folder=model), Simulated("two", folder=model)):
            data.add(model, skill)
        credit = Credit("submitted", "Ayşe", "nothing", trained_on_dataset=saw)
        sources.append(ResultSource(data.store, credit))
    page = show(html=to_html(build_leaderboard(*gather(sources))))
    for view, table in (("", "mean-tr"), ("data=one", "ranking")):
        go(page, view)
        rank, model, score, *_ = cells(page, table)[-1]
        assert (rank, model.split()[0]) == ("", "peeked") and score.endswith("saw this text")
        said = page.inner_text(".verdict")
        assert said.startswith("fair is the best of 2 models")
        assert said.endswith("trained on this text: peeked.")
    go(page, "data=one&model=peeked")
    assert "saw this text" in page.inner_text(".facts") and "Rank" not in page.inner_text(".tiles")


def test_tokens_a_price_and_a_shared_machine_show_wherever_costs_do(show):
    data = Simulated()
    data.add("local", 0.6)
    data.add("remote", 0.9, latency=300)
    [entry] = (entry for entry in data.store.entries() if entry.model == "remote")
    for job in map(data.store.job, entry.jobs[0]):
        reported = {"input_tokens": 1200, "output_tokens": 8, "price": 0.0001234}
        columns = job.predictions.to_pydict()
        columns |= {name: [value] * len(job.predictions) for name, value in reported.items()}
        table = pa.table(columns, schema=PREDICTIONS)
        data.store.save_job(replace(job, predictions=table, record=job.record.shared()))
    page = show(html=own_page())
    assert cells(page, "usage")[0][:4] == ["remote", "1,200", "8", "$0.123"]
    assert column(page, "ranking", "Price of 1,000 messages") == ["$0.123", ""]
    assert column(page, "ranking", "Latency") == ["300\xa0ms*", "1.0\xa0ms"]
    for view, part in (("", ".cards"), ("model=remote", ".tiles")):
        go(page, view)
        assert re.search(r"300.ms\*.*\$0\.123", page.text_content(part))
        assert "measured while other jobs shared the machine" in page.inner_text("main")
