"""The time to answer one utterance, as a ratio to Hugging Face's own forward pass."""

import argparse
import statistics
import time

import niyet
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.spec import read_model
from niyet.runs.costs import hardware


def milliseconds(model, text):
    start = time.perf_counter()
    model.predict_proba([text])
    return 1000 * (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["minilm", "distilmbert"])
    parser.add_argument("--data", default="massive-tr-dev")
    options = parser.parse_args()
    rows = niyet.load_dataset(options.data).rows[:200]
    context = niyet.Context(labels=sorted({row.intent for row in rows}), warn=lambda message: None)
    print(hardware("cpu"))
    for name in options.models:
        params = {**read_model(name).params, "epochs": 1}
        pair = [FinetunedEncoder(**params | {"tuned_path": tuned}) for tuned in (True, False)]
        for model in pair:
            model.fit(rows[:8], context)
        times = [[milliseconds(model, row.text) for model in pair] for row in rows]
        ours, theirs = map(statistics.median, zip(*times, strict=True))
        print(f"{name:12} {ours:5.1f} ms against {theirs:5.1f} ms: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
