"""An export against its original: size, one text on one thread, accuracy and a first answer.

A model that is given by name is first trained on the training rows of --data.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # before torch loads

import niyet
from niyet.data.dataset import Example
from niyet.exports.agreement import Agreement
from niyet.runs.costs import hardware
from support.utterances import write_jsonl

_WARM_UP, _TURN = 5, 25


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def latencies(models, texts):
    """Each model's median. They take turns, so that a busy moment slows both."""
    times = [[] for _ in models]
    for start in range(0, len(texts), _TURN):
        for model, own in zip(models, times, strict=True):
            for text in texts[:_WARM_UP]:
                model.predict(text)
            own += [seconds(model.predict, text) for text in texts[start : start + _TURN]]
    return [1000 * statistics.median(own) for own in times]


def first_answer(python, folder, text):
    command = [python, "-m", "niyet", "predict", folder, text]
    return seconds(subprocess.run, command, check=True, capture_output=True)


def trained(name, rows, folder):
    examples = [Example(row.text, row.intent, row.entities) for row in rows if row.split == "train"]
    data = write_jsonl(folder / "train.jsonl", examples)
    niyet.train(name, data, folder / "model", threshold=0.5, progress=False)
    return folder / "model"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="niyet-small", help="a saved model, or one to train")
    parser.add_argument("--data", default="massive-tr-10shot", help="its test rows, if it has any")
    parser.add_argument("--rows", type=int, help="score on about this many")
    parser.add_argument("--timed", type=int, default=300, help="texts to time")
    parser.add_argument("--python", default=sys.executable, help="for the first answer")
    options = parser.parse_args()
    given = niyet.load_dataset(options.data).rows
    rows = [row for row in given if row.split == "test"] or given
    rows = rows[:: max(1, len(rows) // (options.rows or len(rows)))]
    texts = [row.text for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        source, out = Path(options.model), Path(scratch, "export")
        if not source.is_dir():
            source = trained(options.model, given, Path(scratch))
        report = niyet.export(source, out)
        models = [niyet.load_model(folder) for folder in (source, out)]
        found = Agreement.of(*(model.predict(texts) for model in models), [r.intent for r in rows])
        theirs, ours = latencies(models, texts[:: max(1, len(texts) // options.timed)])
        first = statistics.median(first_answer(options.python, out, texts[0]) for _ in range(5))
    print(f"{hardware('cpu')}, {report.precision}, {len(rows):,} rows")
    print(f"size          {report.size / 1e6:.1f} MB against {report.original_size / 1e6:.1f} MB")
    print(f"one text      {ours:.1f} ms against {theirs:.1f} ms: {theirs / ours:.1f}x")
    print(f"accuracy      {found.accuracy:.2%} against {found.original_accuracy:.2%}")
    for name in ("intents", "fallbacks", "entities"):
        if (same := getattr(found, name)) is not None:
            own = getattr(report.agreement, name)
            print(f"{name:13} {same:.2%} the same; {own or 1:.2%} in its own check without data")
    print(f"first answer  {first:.2f} s")


if __name__ == "__main__":
    main()
