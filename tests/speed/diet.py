"""Quality, training time and peak memory of the DIET models, beside real Rasa's.

Each fold runs in a fresh process. Its time runs from that process's start to the trained model,
so imports count for every contestant.
"""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import niyet
from niyet.data.folds import cross_validation
from niyet.models.spec import Overrides, read_model
from niyet.runs.costs import PeakMemory, hardware
from niyet.scoring.metrics.intents import IntentScorer

# A line per fold: the ids of its test rows in MASSIVE's dev part.
DEV_FOLDS = Path(__file__).with_name("massive_dev_folds.txt")


def folds_of(data):
    """Each fold's training and test rows."""
    if data == "massive-wide":
        # The same training rows under a far larger test, which shows smaller differences.
        test = [row for row in niyet.load_dataset("massive-tr").rows if row.split == "train"]
        return [(train, test) for train, _ in folds_of("massive-dev")]
    if data == "massive-dev":
        rows = {row.id: row for row in niyet.load_dataset("massive-tr").rows}
        parts = [[rows[i] for i in line.split()] for line in DEV_FOLDS.read_text().splitlines()]
        return [
            ([r for other in parts if other is not part for r in other], part) for part in parts
        ]
    dataset = niyet.load_dataset(data)
    folds = cross_validation(dataset, 3, 0).folds
    return [[[dataset.rows[i] for i in part] for part in (fold.train, fold.test)] for fold in folds]


def measure(name, params, train, test, seed, started):
    context = niyet.Context(labels=sorted({row.intent for row in [*train, *test]}), seed=seed)
    spec = read_model(name, overrides=Overrides(params, "", ""))
    model = spec.load_class()(**spec.params)
    with ExitStack() as cleanup:
        cleanup.callback(getattr(model, "close", lambda: None))
        with PeakMemory("cpu") as memory:
            model.fit(train, context)
        seconds = time.time() - started
        columns = model.predict_proba([row.text for row in test]).argmax(axis=1)
    return [context.labels[column] for column in columns], seconds, memory.host / 2**20


def weighted_f1(rows, answers):
    _, numbers = np.unique([*(row.intent for row in rows), *answers], return_inverse=True)
    return 100 * IntentScorer().score(numbers[: len(rows)], numbers[len(rows) :])["weighted_f1"]


def contest(name, folds, seeds, precision):
    """The mean over seeds of the pooled F1, a fold's median seconds, and the peak megabytes."""
    params = {"entity_recognition": False} | ({"precision": precision} if name == "diet" else {})
    pooled, times, peaks = [], [], []
    for seed in seeds:
        tested, answered = [], []
        for number, (train, test) in enumerate(folds, 1):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                run = pool.submit(measure, name, params, train, test, seed, time.time())
                answers, seconds, peak = run.result()
            print(
                f"  {name} seed {seed} fold {number}: F1 {weighted_f1(test, answers):.1f}, "
                f"{seconds:.1f} s, {peak:.0f} MB",
                flush=True,
            )
            tested, answered = [*tested, *test], [*answered, *answers]
            times, peaks = [*times, seconds], [*peaks, peak]
        pooled.append(weighted_f1(tested, answered))
    return statistics.fmean(pooled), statistics.median(times), max(peaks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["rasa-diet", "diet", "diet-fast"])
    parser.add_argument("--data", default="massive-dev", help="or massive-wide, or a dataset")
    parser.add_argument("--folds", type=int, default=3, help="how many of the three to run")
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[1, 2, 3], help="Rasa gets the first"
    )
    parser.add_argument("--precision", default="auto", help="diet's")
    options = parser.parse_args()
    print(hardware("cpu"), options.data, flush=True)
    folds, first = folds_of(options.data)[: options.folds], None
    for name in options.models:
        seeds = options.seeds[:1] if name == "rasa-diet" else options.seeds
        f1, seconds, peak = contest(name, folds, seeds, options.precision)
        first = first or (seconds, peak)
        print(
            f"{name:10} weighted F1 {f1:.2f}  {seconds:6.1f} s ({first[0] / seconds:.1f}x faster)  "
            f"{peak:5.0f} MB ({peak / first[1]:.2f}x)",
            flush=True,
        )


if __name__ == "__main__":
    main()
