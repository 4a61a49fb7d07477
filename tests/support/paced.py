"""A model whose skill and pace are given, for tests of a time budget."""

import json
import os
import random
import time
from pathlib import Path

import numpy as np

from niyet import Entity

_STEP_SECONDS = 0.25


class Paced:
    """Reads the intent off the start of the text, and is right `skill` of the time."""

    def __init__(self, skill=0.5, seconds_a_row=0.0, spans=None, silent=False, most_rows=10**9):
        self.skill, self.seconds_a_row, self.spans = skill, seconds_a_row, spans
        self.silent, self.most_rows = silent, most_rows

    def fit(self, examples, context):
        self.labels = list(context.labels)
        if examples[0].text.endswith("deneme"):  # a warm-up
            return
        with Path("fits.jsonl").open("a") as log:
            fit = {"skill": self.skill, "pid": os.getpid(), "texts": [e.text for e in examples]}
            print(json.dumps(fit), file=log)
        if len(examples) > self.most_rows:
            raise RuntimeError("too many rows")
        seconds = self.seconds_a_row * len(examples)
        steps = max(round(seconds / _STEP_SECONDS), 1)
        for step in range(steps):
            time.sleep(seconds / steps)
            if not self.silent:
                context.progress(step + 1, steps)

    def predict_proba(self, texts):
        columns = []
        for text in texts:
            wrong = random.Random(f"{self.skill} {text}").random() > self.skill
            columns.append((self.labels.index(text.split()[0]) + wrong) % len(self.labels))
        return np.eye(len(self.labels))[columns]

    def predict_entities(self, texts):
        """The second character onwards, for `spans` of the texts."""
        if self.spans is None:
            return None
        found = (random.Random(text).random() < self.spans for text in texts)
        return [[Entity(2, len(t), "number")] * hit for t, hit in zip(texts, found, strict=True)]

    def save(self, folder):
        (folder / "paced.json").write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, folder):
        model = cls()
        vars(model).update(json.loads((folder / "paced.json").read_text()))
        return model
