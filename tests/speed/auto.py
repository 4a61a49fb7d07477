"""`niyet auto` against its budget, and its model against `tfidf-svm` on rows that neither saw.

Both get the same rows, drawn from a dataset's training part with an even number from each intent as
far as it has them. The time is that of the whole command, in a new process, after the downloads.
It exits with 1 if the command overran by more than a ninth, or the gain is under `--gain`.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

import niyet
from niyet.runs.costs import hardware
from niyet.training.budget import parse_duration

OVERRUN = 200 / 180


def drawn(rows, count, seed):
    rows, seen = random.Random(seed).sample(rows, len(rows)), Counter()

    def place_in_its_intent(row):
        seen[row.intent] += 1
        return seen[row.intent]

    return sorted(rows, key=place_in_its_intent)[:count]


def write(path, rows, with_entities):
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            spans = {"entities": [span.fields() for span in row.entities]} if with_entities else {}
            print(json.dumps({"text": row.text, "intent": row.intent, **spans}), file=file)


def scores(folder, rows):
    """Accuracy and weighted F1, in points."""
    with niyet.load_model(folder) as model:
        chances = model.predict_proba([row.text for row in rows])
        predicted = [model.labels[column] for column in chances.argmax(axis=1)]
    gold = [row.intent for row in rows]
    f1 = f1_score(gold, predicted, average="weighted", zero_division=0)
    return 100 * np.array([accuracy_score(gold, predicted), f1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="massive-tr")
    parser.add_argument("--rows", type=int, default=700)
    parser.add_argument("--budget", default="3m")
    parser.add_argument("--seed", type=int, default=0, help="of the draw")
    parser.add_argument("--part", default="dev", help="the part to score on")
    parser.add_argument("--scored-rows", type=int, help="only so many of it, for a quicker run")
    parser.add_argument("--gain", type=float, default=8, help="the least, in points")
    parser.add_argument("--no-entities", action="store_true", help="leave the rows' entities out")
    options = parser.parse_args()
    dataset = niyet.load_dataset(options.data)
    train = drawn([row for row in dataset.rows if row.split == "train"], options.rows, options.seed)
    seen = {row.text for row in train}
    test = [row for row in dataset.rows if row.split == options.part and row.text not in seen]
    test = random.Random(0).sample(test, options.scored_rows or len(test))
    intents = len({row.intent for row in train})
    print(
        f"{hardware('cpu')}; {len(train)} rows and {intents} intents of {options.data}", flush=True
    )
    with tempfile.TemporaryDirectory() as temporary:
        data, ours, baseline = (Path(temporary, name) for name in ("rows.jsonl", "auto", "svm"))
        write(data, train, not options.no_entities)
        niyet.fetch(data=data, models="niyet-instant")
        command = ["auto", data, "--budget", options.budget, "--out", ours, "--device", "cpu"]
        start = time.perf_counter()
        subprocess.run([sys.executable, "-P", "-m", "niyet", *command], check=True)
        seconds = time.perf_counter() - start
        niyet.train("tfidf-svm", data, baseline, threshold=0, progress=False)
        found = {"auto": scores(ours, test), "tfidf-svm": scores(baseline, test)}
    found["gain"] = found["auto"] - found["tfidf-svm"]
    budget = parse_duration(options.budget)
    print(
        f"\n{seconds:.0f} s for a budget of {budget:.0f} s; on {len(test):,} {options.part} rows:"
    )
    for name, (accuracy, f1) in found.items():
        print(f"{name:10} accuracy {accuracy:5.1f}  weighted F1 {f1:5.1f}")
    sys.exit(bool(seconds > OVERRUN * budget or found["gain"].min() < options.gain))


if __name__ == "__main__":
    main()
