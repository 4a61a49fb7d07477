"""The published board as it will be once every run is in, with simulated answers."""

from pathlib import Path

from niyet.report.page import builtin
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.store import Store
from niyet.scoring.leaderboard import build_leaderboard
from support.results import Simulated

# Each model's skill with all the rows, and with ten an intent. The two orders differ.
SKILLS = {
    "xlm-r": (0.9, 0.5),
    "niyet-small": (0.897, 0.7),
    "minilm": (0.894, 0.6),
    "niyet-large": (0.86, 0.62),
    "niyet-instant": (0.85, 0.8),
    "mbert": (0.84, 0.48),
    "distilmbert": (0.82, 0.46),
    "tfidf-svm": (0.8, 0.54),
    "diet-minilm": (0.79, 0.55),
    "diet-fast": (0.78, 0.53),
    "diet": (0.76, 0.44),
    "minilm-frozen": (0.74, 0.61),
    "knn": (0.7, 0.52),
}
THESIS_MODELS = ("mbert", "distilmbert", "diet", "diet-minilm")
SYNTHETIC = ("bnkd-synth", "invd-synth", "scld-synth")
_OFFICIAL = {"split": "official", "protocol": "official split"}


def _built_in(name, folder, rows, intents=6):
    """Simulated rows that pass for those of a built-in card."""
    card = builtin.cards()[name]
    data = Simulated(name, rows, intents, folder, card.model_written)
    record = data.store.benchmark(data.id).model_copy(update={"fingerprint": card.fingerprint})
    data.store.benchmark_path(data.id).unlink()
    data.store.save_benchmark(data.id, record)
    return data


def _add(data, model, skill, **fields):
    config = builtin.models().get(model, {"family": model})
    params, latency = config.get("params", {}), 60 / (1 + list(SKILLS).index(model))
    data.add(
        model, skill, like="all", latency=latency, family=config["family"], params=params, **fields
    )


def full_board(folder):
    official, ten, xsid = (
        _built_in(name, folder, rows)
        for name, rows in (("massive-tr", 1200), ("massive-tr-10shot", 1050), ("xsid-tr", 300))
    )
    for model, (skill, few_shot) in SKILLS.items():
        _add(official, model, skill, **_OFFICIAL)
        _add(ten, model, few_shot, drawn_from="massive-tr", **_OFFICIAL)
        _add(xsid, model, skill + 0.08)
    cross_validated = _built_in("massive-tr", folder, 1200, intents=5)
    for model in ("niyet-small", "tfidf-svm"):
        _add(cross_validated, model, SKILLS[model][0])
    for place, name in enumerate(SYNTHETIC):
        data = _built_in(name, folder, 300)
        for model in (*THESIS_MODELS, "niyet-small"):
            _add(data, model, SKILLS[model][0] - place / 20)
    source = ResultSource(Store(Path(folder)), Credit("submitted", "Niyet", "nothing"))
    return build_leaderboard(*gather([source]))
