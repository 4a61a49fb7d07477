"""Puts the page together: its data, its scripts, and plotly.js from the plotly package."""

import base64
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files

from niyet.report import thesis
from niyet.report.leaderboard.notes import leaderboard_notes
from niyet.report.leaderboard.tables import leaderboard_tables
from niyet.report.page import builtin
from niyet.report.page.content import is_published, page_content
from niyet.results.texts import Texts
from niyet.scoring.metrics import METRICS
from niyet.scoring.rows import Leaderboard

_SCRIPTS = (
    *("text", "address", "elements", "tables", "charts", "labels", "ranking", "verdict"),
    *("tradeoffs", "dataset", "overview", "thesis", "mistakes", "model", "controls"),
    *("about", "printing", "main"),
)
_LANGUAGES = ("en", "tr")


def to_html(board: Leaderboard, texts: Mapping[str, Texts] | None = None) -> str:
    """`texts` has the utterances of each dataset whose mistakes are to be shown, or why not."""
    from jinja2 import Template

    # A metric that a language has no word for goes by its label.
    labels = {f"score.{name}": metric.label for name, metric in METRICS.items()}
    words = {lang: labels | json.loads(_asset(f"words/{lang}.json")) for lang in _LANGUAGES}
    words["en"] |= builtin.descriptions()
    words["tr"] |= json.loads(_asset("words/builtin.tr.json"))
    content = {**page_content(board, texts or {}), "words": words}
    script = '"use strict";\n' + "\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
    page: Template = Template(_asset("page.html"), autoescape=True, keep_trailing_newline=True)
    tables = leaderboard_tables(board)
    if not is_published(board):
        tables = [table for table in tables if thesis.SOURCE not in " ".join(table.notes)]
    return page.render(
        # With no < in it, no name can end the element that holds the data.
        content=json.dumps(content, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        plotly=plotly,
        script_hashes=" ".join(map(_hash, [script, plotly])),
        tables=tables,
        notes=leaderboard_notes(board),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """For the content security policy, under which nothing else runs and nothing is fetched."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
