"""The figures' words and numbers, in English and Turkish."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from niyet.results.schema import TURKISH
from niyet.scoring.metrics import METRICS

LANGUAGES = ("en", TURKISH)
_WORDS = {
    "calibrated": ("Calibrated confidence", "Kalibre edilmiş güven"),
    "uncalibrated": ("Confidence", "Güven"),
    "right": ("Right", "Doğru"),
    "wrong": ("Wrong", "Yanlış"),
    "rows": ("Test rows", "Test satırı"),
    "training_rows": ("Training rows", "Eğitim satırı"),
    "epoch": ("Epoch", "Epok"),
    "loss": ("Loss", "Kayıp"),
    "predicted": ("Predicted intent", "Tahmin edilen niyet"),
    "gold": ("True intent", "Gerçek niyet"),
    "other": ("other", "diğer"),
    "mean": ("Mean of {}", "{} ortalaması"),
    "model_written": ("model-written", "modelin yazdığı veri"),
    "english": ("English", "İngilizce"),
    "fit_seconds": ("Training time (s)", "Eğitim süresi (sn)"),
    "latency_ms": ("Latency (ms)", "Gecikme (ms)"),
    "latency_p95_ms": ("Latency p95 (ms)", "Gecikme p95 (ms)"),
    "texts_per_second": ("Throughput (texts/s)", "İşleme hızı (metin/sn)"),
    "size_bytes": ("Size (MB)", "Boyut (MB)"),
    "peak_memory_bytes": ("Peak memory (MB)", "En yüksek bellek (MB)"),
    "note.intervals": ("Bars are 95% intervals.", "Çubuklar %95 aralığıdır."),
    "note.first": ("Filled points have the first rank.", "Dolu noktalar birinci sıradadır."),
    "note.pareto": ("Filled points are Pareto-optimal.", "Dolu noktalar Pareto-optimaldir."),
    "note.trained_on": (
        "{} Trained on the dataset's text, so not ranked.",
        "{} Veri kümesinin metniyle eğitildiği için sıralanmadı.",
    ),
    "note.shared": (
        "{} Measured while other jobs shared the machine.",
        "{} Makinede başka işler çalışırken ölçüldü.",
    ),
    "note.hardware": ("Hardware: {}.", "Donanım: {}."),
    "note.reliability": (
        "Expected calibration error: {} points. A larger point has more rows.",
        "Beklenen kalibrasyon hatası: {} puan. Büyük noktalarda daha çok satır vardır.",
    ),
    "note.cut": ("The {0} most confused of {1} intents.", "{1} niyetin en çok karışan {0} tanesi."),
    "note.cells": (
        "Cells count test rows, and are shaded by their share of the true intent.",
        "Hücreler test satırlarını sayar; koyuluk, gerçek niyet içindeki payı gösterir.",
    ),
    "note.jobs": ("A line for each fold and seed.", "Her kat ve tohum için bir çizgi."),
}
# Results store the hardware in English, after the chip's own name.
_STORED_HARDWARE = {
    "cores.some": r"(?P<used>\d+) of (?P<count>\d+) cores$",
    "cores": r"(?P<count>\d+) cores$",
    "gpu.shared": r"shared by (?P<count>\d+) jobs$",
}


@dataclass(frozen=True)
class Words:
    language: str

    def __call__(self, key: str, *values: object) -> str:
        return _WORDS[key][LANGUAGES.index(self.language)].format(*values)

    def metric(self, name: str) -> str:
        """As the page calls it."""
        return f"{_page_words(self.language).get(f'score.{name}', METRICS[name].label)} (%)"

    def dataset(self, name: str, model_written: bool, language: str) -> str:
        """With what sets it apart from Turkish text that people wrote."""
        foreign = self("english") if language == "en" else language
        marks = [foreign] * (language != TURKISH) + [self("model_written")] * model_written
        return f"{name} ({', '.join(marks)})" if marks else name

    def hardware(self, stored: str) -> str:
        """As the page words it."""
        for key, pattern in _STORED_HARDWARE.items():
            if found := re.search(pattern, stored):
                return stored[: found.start()] + _page_words(self.language)[key].format_map(found)
        return stored

    def number(self, value: float) -> str:
        return self.digits(f"{value:z,.8g}")

    def digits(self, english: str) -> str:
        return english.translate(str.maketrans(",.", ".,")) if self.language == TURKISH else english


@cache
def _page_words(language: str) -> dict[str, str]:
    path = files("niyet.report.page").joinpath(f"words/{language}.json")
    return dict(json.loads(path.read_text(encoding="utf-8")))
