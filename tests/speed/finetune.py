"""Training throughput and peak memory, as a ratio to `transformers.Trainer`.

Every contestant gets the same checkpoint, rows, batch size, precision and threads, and a fresh
process for each round. It is given the whole training set, and timed over a stretch of steps.
Its threads wait as those of a run's worker do.
"""

# ruff: noqa: E402
import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

from niyet.runs.backends import spinning

OPENMP = spinning.load_openmp()  # before torch loads

import torch
import transformers

import niyet
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.hardware import resolve_precision
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.kernels import without_cudnn_attention
from niyet.models.spec import read_model
from niyet.runs.costs import PeakMemory, hardware
from support.checkpoints import SHAPES, with_random_weights
from support.trainer import stock_trainer

CONTESTANTS = ("niyet", "Trainer, length-grouped", "Trainer")
# On a GPU, the first epochs record the graphs that the others replay.
WARM_UP_STEPS = {"cpu": 2, "cuda": 200}
BATCH = 32
# Trainer's length grouping sorts so many batches at a time, so only a multiple is fair to it.
GROUP = 50


class Enough(Exception):
    pass


class Stopwatch(transformers.TrainerCallback):
    """Stops after the steps that were asked for, or with the group in which the time ran out."""

    def __init__(self, options):
        self.options, self.steps = options, -WARM_UP_STEPS[options.device]

    def on_step_end(self, *_, **__):
        self.steps += 1
        if self.steps < 0 or (self.steps % GROUP and self.steps != self.options.steps):
            return
        if self.options.device == "cuda":
            torch.cuda.synchronize()
        if not self.steps:
            self.start = time.perf_counter()
            return
        seconds = time.perf_counter() - self.start
        self.rows_a_second = self.steps * BATCH / seconds
        if self.steps == self.options.steps or seconds > self.options.seconds:
            raise Enough


def training_rows(data):
    return [row for row in niyet.load_dataset(data).rows if row.split in ("train", None)]


def measure(contestant, folder, precision, options):
    if OPENMP:
        spinning.spin_while_cores_are_free(OPENMP)
    rows = training_rows(options.data)
    labels = sorted({row.intent for row in rows})
    model = FinetunedEncoder(
        checkpoint=str(folder), preset="thesis", precision=precision, casing="keep"
    )
    watch = Stopwatch(options)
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
            # cuDNN's attention plans anew for each shape of batch, which would slow Trainer too.
            with without_cudnn_attention(torch.device(options.device)):
                trainer.train()
    peak = torch.cuda.max_memory_reserved() if options.device == "cuda" else memory.host
    return watch.rows_a_second, peak / 2**20


def folder_of(name, options, scratch):
    if not options.random_weights:
        return checkpoint_folder(read_model(name).params["checkpoint"], None)
    texts = [row.text for row in training_rows(options.data)]
    return with_random_weights(scratch / name, name, texts, options.tiny)


def race(name, folder, precision, options):
    """Prints each contestant's result as soon as it has one, and then the medians."""
    measured = {contestant: [] for contestant in CONTESTANTS[: options.contestants]}

    def show(contestant, rounds=slice(None)):
        speeds, peaks = zip(*measured[contestant][rounds], strict=True)
        ours = (speed for speed, _ in measured["niyet"][rounds])
        ratios = [one / theirs for one, theirs in zip(ours, speeds, strict=True)]
        speed, ratio = statistics.median(speeds), statistics.median(ratios)
        spread = f" ({min(ratios):.2f}-{max(ratios):.2f})" if len(ratios) > 1 else ""
        print(
            f"{name:12} {precision}  {contestant:24} {speed:7.0f} rows/s "
            f"{1000 * BATCH / speed:7.2f} ms a step {max(peaks):6.0f} MB   "
            f"niyet is {ratio:.2f}x{spread}",
            flush=True,
        )

    for _ in range(options.rounds):
        for contestant, rounds in measured.items():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rounds.append(pool.submit(measure, contestant, folder, precision, options).result())
            show(contestant, slice(-1, None))
            if options.json:
                steps = {one: 1000 * BATCH / own[-1][0] for one, own in measured.items() if own}
                options.json.write_text(json.dumps(steps))
    if options.rounds > 1:
        print(f"The medians of {options.rounds} rounds:")
        for contestant in measured:
            show(contestant)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["minilm", "distilmbert"])
    parser.add_argument("--precisions", nargs="+", default=["auto", "fp32"])
    parser.add_argument("--data", default="massive-tr")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--steps", type=int, default=GROUP)
    parser.add_argument("--seconds", type=float, default=600, help="for one contestant's steps")
    parser.add_argument("--contestants", type=int, default=3, help="the first so many")
    parser.add_argument("--random-weights", action="store_true", help=f"for {', '.join(SHAPES)}")
    parser.add_argument("--tiny", action="store_true", help="tiny random weights, to try this")
    parser.add_argument("--json", type=Path, help="keeps each one's last milliseconds a step")
    options = parser.parse_args()
    print(
        f"{hardware(options.device)}, {torch.get_num_threads()} threads, {options.data}, ", end=""
    )
    print(f"torch {torch.__version__}, transformers {transformers.__version__}", flush=True)
    precisions = dict.fromkeys(resolve_precision(p, options.device) for p in options.precisions)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.models:
            folder = folder_of(name, options, Path(scratch))
            for precision in precisions:
                race(name, folder, precision, options)


if __name__ == "__main__":
    main()
