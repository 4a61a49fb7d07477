"""Whether fine-tuning ever collapses: a model's accuracy over seeds, beside `tfidf-svm`'s.

The rows are a dataset's official train and test parts, for a seeded draw of its intents.
"""

import argparse
import csv
import random
import statistics
import tempfile
from pathlib import Path

import niyet


def write_draw(data, count, path):
    dataset = niyet.load_dataset(data)
    drawn = set(random.Random(0).sample(dataset.intents, count))
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [(row.text, row.intent, row.split) for row in dataset.rows if row.intent in drawn]
        csv.writer(file).writerows([("text", "intent", "split"), *rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="albert-en")
    parser.add_argument("--data", default="banking77-10shot")
    parser.add_argument("--intents", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "draw.csv"), Path(folder, "results")
        write_draw(options.data, options.intents, data)
        models, seeds = [options.model, "tfidf-svm"], list(range(options.seeds))
        niyet.run(models=models, data=data, split="official", seeds=seeds, out=out)
        for result in niyet.leaderboard(out).results:
            scores = sorted(100 * one["accuracy"] for one in result.seed_scores)
            each = " ".join(f"{score:.1f}" for score in scores)
            print(f"{result.model:12} median {statistics.median(scores):.1f}  seeds {each}")


if __name__ == "__main__":
    main()
