"""Training throughput and peak memory, as a ratio to `transformers.Trainer`.

Every contestant gets the same checkpoint, rows, batch size, precision and threads, and a fresh
process for each round. It is given the whole training set, and timed over a stretch of steps.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import torch
import transformers

import niyet
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.hardware import resolve_precision
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.spec import read_model
from niyet.runs.costs import PeakMemory, hardware
from support.checkpoints import build, vocabulary
from support.trainer import stock_trainer

CONTESTANTS = ("niyet", "Trainer", "Trainer, length-grouped")
WARM_UP_STEPS = 2
BATCH = 32
# For machines without the Hub: the real architectures and vocabulary sizes, with random weights.
RANDOM_WEIGHTS = {
    "minilm": ("bert", {"vocab_size": 250037, "hidden_size": 384, "intermediate_size": 1536}),
    "distilmbert": ("distilbert", {"vocab_size": 119547}),
    "mbert": ("bert", {"vocab_size": 119547}),
    "bert": ("bert", {"vocab_size": 32000}),
}


class Enough(Exception):
    pass


class Stopwatch(transformers.TrainerCallback):
    def __init__(self, steps, device):
        self.steps, self.device, self.seen, self.times = steps, device, 0, []

    def on_step_end(self, *_, **__):
        self.seen += 1
        if self.seen in (WARM_UP_STEPS, WARM_UP_STEPS + self.steps):
            if self.device == "cuda":
                torch.cuda.synchronize()
            self.times.append(time.perf_counter())
        if len(self.times) == 2:
            raise Enough


def training_rows(data):
    return [row for row in niyet.load_dataset(data).rows if row.split in ("train", None)]


def measure(contestant, folder, precision, options):
    rows = training_rows(options.data)
    labels = sorted({row.intent for row in rows})
    model = FinetunedEncoder(
        checkpoint=str(folder), preset="thesis", precision=precision, casing="keep"
    )
    watch = Stopwatch(options.steps, options.device)
    with PeakMemory(options.device) as memory, suppress(Enough):
        if contestant == "niyet":
            context = niyet.Context(
                labels=labels, device=options.device, progress=watch.on_step_end
            )
            model.fit(rows, context)
        else:
            order = "group_by_length" if "grouped" in contestant else "random"
            setup = (folder, rows, labels, model.params, options.device, precision)
            trainer = stock_trainer(*setup, train_sampling_strategy=order)
            trainer.add_callback(watch)
            trainer.train()
    peak = torch.cuda.max_memory_reserved() if options.device == "cuda" else memory.host
    return options.steps * BATCH / (watch.times[1] - watch.times[0]), peak / 2**20


def folder_of(name, options, scratch):
    if not options.random_weights:
        return checkpoint_folder(read_model(name).params["checkpoint"], None)
    architecture, config = RANDOM_WEIGHTS[name]
    vocab = vocabulary([row.text for row in training_rows(options.data)])
    return build(scratch / name, architecture, vocab=vocab, tiny=False, **config)


def race(name, folder, precision, options):
    measured = {contestant: [] for contestant in CONTESTANTS}
    for _ in range(options.rounds):
        for contestant in CONTESTANTS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                run = pool.submit(measure, contestant, folder, precision, options)
                measured[contestant].append(run.result())
    for contestant, rounds in measured.items():
        speeds, peaks = zip(*rounds, strict=True)
        ratios = [
            ours / theirs for (ours, _), theirs in zip(measured["niyet"], speeds, strict=True)
        ]
        print(
            f"{name:12} {precision}  {contestant:24} {statistics.median(speeds):7.0f} rows/s "
            f"{max(peaks):6.0f} MB   niyet is {statistics.median(ratios):.2f}x "
            f"({min(ratios):.2f}-{max(ratios):.2f})",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["minilm", "distilmbert"])
    parser.add_argument("--precisions", nargs="+", default=["auto", "fp32"])
    parser.add_argument("--data", default="massive-tr")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=2)
    # Trainer's length grouping sorts 50 batches at a time, so only a multiple of 50 is fair to it.
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--random-weights", action="store_true")
    options = parser.parse_args()
    print(
        f"{hardware(options.device)}, {torch.get_num_threads()} threads, {options.data}, ", end=""
    )
    print(f"torch {torch.__version__}, transformers {transformers.__version__}")
    precisions = dict.fromkeys(resolve_precision(p, options.device) for p in options.precisions)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.models:
            folder = folder_of(name, options, Path(scratch))
            for precision in precisions:
                race(name, folder, precision, options)


if __name__ == "__main__":
    main()
