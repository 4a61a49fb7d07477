"""A dataset whose rows here aren't those that a submission ran on."""

import json
from pathlib import Path

import pytest

import niyet
from support.command import PRIOR, niyet_here, write
from support.submissions import rejection

ROWS = [{"id": f"r{n}", "text": f"hesap {n} lira", "intent": "ab"[n % 2]} for n in range(12)]
SPAN = {"start": 0, "end": 5, "type": "product"}


def save(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def submit(data):
    niyet.run(data=data, models=PRIOR, progress=False)
    niyet.submit("results", PRIOR, author="A")


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (ROWS[1:], "1 missing here: r0"),
        ([*ROWS, ROWS[0] | {"id": "new"}], "1 only here: new"),
        ([ROWS[0] | {"intent": "b"}, *ROWS[1:]], "1 with another intent: r0 ('b' for 'a')"),
        ([ROWS[0] | {"entities": [SPAN]}, *ROWS[1:]], "1 with other entities: r0"),
        ([ROWS[1], ROWS[0], *ROWS[2:]], "2 in another order: r0, r1"),
        ([ROWS[0] | {"text": "başka"}, *ROWS[1:]], "what differs isn't stored, such as a text"),
    ],
)
def test_verify_says_which_rows_differ(rows, said):
    submit(save("own.jsonl", ROWS))
    assert said in rejection("--data", save("own.jsonl", rows))


@pytest.mark.parametrize("downloaded", [True, False])
def test_a_copy_that_differs_from_its_card_holds_up_nothing_else(monkeypatch, downloaded):
    rows = save("cache/datasets/rows.jsonl" if downloaded else "rows.jsonl", ROWS).resolve()
    pinned = niyet.load_dataset(rows).fingerprint
    card = write("public/card.yaml", f"files: [{rows}]\nfingerprint: '{pinned}'").resolve()
    for module in ("data.loading", "submissions.references"):
        monkeypatch.setattr(f"niyet.{module}.builtin_cards", lambda: {"public": card})
    submit("public")
    save(rows, [ROWS[0] | {"intent": "b"}, *ROWS[1:]])
    said = rejection()
    assert "0 passed, 1 partly checked, 0 failed" in said
    assert "rows of public that differ: 1 with another intent: r0" in said
    niyet.run(data=save("own.jsonl", ROWS[2:]), models=PRIOR, progress=False)
    niyet.submit("results", PRIOR, author="A", data="own")
    Path("leaderboard/README.md").unlink()
    assert niyet_here("verify", "--allow-unchecked", "--update").returncode == 0
    assert "own" in Path("leaderboard/README.md").read_text(encoding="utf-8")
    assert niyet.verify(data=["own.jsonl", save("copy.jsonl", ROWS)]).ok
