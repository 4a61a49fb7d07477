"""Trains one contestant of speed/few_shot.py, in an environment that may lack Niyet.

It reads task.json from the working folder, and writes answer.json there.
"""

import json
import os
import threading
import time
from importlib import _bootstrap
from pathlib import Path


def setfit(task):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(task["folder"], device="cpu")
    arguments = TrainingArguments(
        num_iterations=5, seed=task["seed"], report_to="none", save_strategy="no"
    )
    rows = Dataset.from_dict({"text": task["texts"], "label": task["targets"]})
    Trainer(model=model, args=arguments, train_dataset=rows).train()
    return lambda texts: model.predict(texts).tolist()


def autointent(task):
    from autointent import Dataset, Pipeline
    from autointent.configs import SentenceTransformerEmbeddingConfig

    pairs = zip(task["texts"], task["targets"], strict=True)
    rows = Dataset.from_dict({"train": [{"utterance": u, "label": label} for u, label in pairs]})
    pipeline = Pipeline.from_preset("classic-light", seed=task["seed"] + 1)  # it refuses 0
    # By name: given a folder, it hashes the weights each time that it looks in its cache.
    pipeline.set_config(
        SentenceTransformerEmbeddingConfig(model_name=task["encoder"], device="cpu")
    )
    pipeline.fit(rows)
    return pipeline.predict


def ours(task):
    import niyet
    from niyet.models.hardware import seed_everything
    from niyet.models.spec import read_model

    spec, labels = read_model(task["name"]), task["labels"]
    pairs = zip(task["texts"], task["targets"], strict=True)
    examples = [niyet.Example(text, labels[target]) for text, target in pairs]
    model = spec.load_class()(**spec.params)
    seed_everything(task["seed"])
    model.fit(examples, niyet.Context(labels=labels, seed=task["seed"], device="cpu"))
    return lambda texts: model.predict_proba(texts).argmax(axis=1).tolist()


PEERS = {"setfit": setfit, "autointent": autointent}


class Clocks:
    """Wall and CPU seconds, which stand still during an import. Libraries import on first use."""

    def __init__(self):
        self.seconds, self._importing = [0.0, 0.0], False
        self._load, _bootstrap._find_and_load = _bootstrap._find_and_load, self._paused
        self._add(-1)

    def stop(self):
        self._add(1)
        _bootstrap._find_and_load = self._load
        return self.seconds

    def _add(self, sign):
        self.seconds[0] += sign * time.perf_counter()
        self.seconds[1] += sign * (time.process_time() + sum(os.times()[2:4]))

    def _paused(self, *arguments):
        if self._importing or threading.current_thread() is not threading.main_thread():
            return self._load(*arguments)
        self._importing = True
        self._add(1)
        try:
            return self._load(*arguments)
        finally:
            self._add(-1)
            self._importing = False


def main():
    task = json.loads(Path("task.json").read_text())
    clocks = Clocks()
    predict = PEERS.get(task["name"], ours)(task)
    wall, cpu = clocks.stop()
    answer = {"wall": wall, "cpu": cpu, "predicted": predict(task["test"])}
    Path("answer.json").write_text(json.dumps(answer, default=int))


if __name__ == "__main__":
    main()
