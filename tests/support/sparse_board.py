"""A small published board with all that makes the real one hard to show. Its names are Turkish."""

from pathlib import Path
from typing import NamedTuple

from niyet.report.page.building import to_html
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.store import Store
from niyet.scoring.leaderboard import build_leaderboard
from niyet.scoring.rows import Leaderboard
from support.results import Simulated

LONG_MODEL = "çok-uzun-adlı-bir-deneme-modeli-sürüm-2026-son"
INTENTS = [f"kredi_kartı_internet_alışverişi_kapatma_{n}" for n in range(12)]
TEXTS = [f"{n}. cümle" for n in range(1200)]
HERE, ELSEWHERE = "Xeon, 1 of 2 cores", "A100, shared by 2 jobs"


class SparsePage(NamedTuple):
    board: Leaderboard
    html: str
    mistaken: object
    """The predictions of `hızlı` on `banka`, the one dataset with texts."""


def sparse_page(folder):
    bank, chat = Simulated("banka", 1200, INTENTS, folder), Simulated("sohbet", 300, 6, folder)
    written = Simulated("scld-synth", 300, 6, folder, model_written=True)
    for data in (written, chat, bank):
        data.add("büyük", 0.92, latency=30, hardware=HERE, family="frozen", typed=[("plain", 0.91)])
        data.add("etiketçi", 0.7, latency=20, hardware=HERE, span_skill=0.8)
        mistaken = data.add(
            "hızlı", 0.8, latency=1, hardware=HERE, typed=[("plain", 0.6)], out_of_scope=20
        )
    bank.add("hızlı", 0.5, train_size=2)
    # On their own hardware these two would be the whole frontier, and sort first.
    bank.add(LONG_MODEL, 0.6, latency=50, hardware=ELSEWHERE)
    bank.add("yavaş", 0.3, latency=40, hardware=ELSEWHERE)
    for model, family, checkpoint in (
        ("diyet", "diet", None),
        ("albi", "finetune", "albert/albert-base-v2"),
        ("damıtık", "finetune", "distilbert/distilbert-base-multilingual-cased"),
        ("berturk", "finetune", "dbmdz/bert-base-turkish-cased"),
    ):
        written.add(model, 0.5, hardware=HERE, family=family, params={"checkpoint": checkpoint})
    control = Simulated("abd", 1500, 6, folder)  # the first by name, and the largest
    for model, skill in (("yabancı", 0.99), ("hızlı", 0.7)):
        control.add(model, skill, hardware=HERE, language="en")
    source = ResultSource(Store(Path(folder)), Credit("submitted", "Ayşe", "nothing"))
    board = build_leaderboard(*gather([source]))
    return SparsePage(board, to_html(board, {"banka": TEXTS}), mistaken)
