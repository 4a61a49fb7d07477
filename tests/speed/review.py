"""What `niyet review` finds in a log, how much its rows teach, and how long it takes.

In each draw a bot has three quarters of the intents, with 10 rows each, and its log has 3,000 other
training rows of all the intents. A missing intent is found if it has 60% of one of the first 20
groups: of its rows in the file, and, stricter, of all its texts. The bot is then fitted again with
the rows' true labels, and scored on all the intents. The method was chosen on draws from 100 up,
on MASSIVE's dev part.

With --messages, it times `review` and `predict` on a log of that size, each in a fresh process.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import niyet

ROWS_AN_INTENT, LOGGED, GROUPS, PURITY = 10, 3000, 20, 0.6


def encode_once(cache):
    """`instant` without entities reads only a text's mean states, so the draws can share them."""
    from niyet.inference.blend import Embedded
    from niyet.inference.encoding import Encoded
    from niyet.models.nn.encoder import TorchEncoder

    means = {}
    if cache and cache.is_file():
        with np.load(cache) as stored:
            means = dict(zip(stored["texts"].tolist(), stored["means"], strict=True))
    batches = TorchEncoder.batches

    def remembered(encoder, texts, **_):
        if new := [text for text in dict.fromkeys(texts) if text not in means]:
            for batch in batches(encoder, new):
                for at, encoded in batch.items():
                    means[new[at]] = Embedded.of(new[at], encoded, tagged=False).means
        span = np.array([[0, 1]])
        for at, text in enumerate(texts):
            yield {at: Encoded(span, means[text][:, None])}

    TorchEncoder.batches = remembered
    return means


def drawn(dataset, seed):
    """The missing intents, the bot's rows and the log's."""
    draw = random.Random(seed)
    missing = set(draw.sample(dataset.intents, len(dataset.intents) // 4))
    rows = [niyet.Example(row.text, row.intent) for row in dataset.rows if row.split == "train"]
    draw.shuffle(rows)
    sizes, own, others = Counter(), [], []
    for row in rows:
        sizes[row.intent] += 1
        is_own = row.intent not in missing and sizes[row.intent] <= ROWS_AN_INTENT
        (own if is_own else others).append(row)
    return missing, own, draw.sample(others, LOGGED)


def save(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "intent"), *((row.text, row.intent) for row in rows)])
    return path


def trained(model, rows, folder):
    data = save(folder / "rows.csv", rows)
    niyet.train(model, data, folder / "bot", results=folder / "results", progress=False)
    return folder / "bot"


def accuracy(model, rows, scored):
    """Fitted directly, since the calibrator that `train` adds changes no first choice."""
    from niyet.models.registry import builtin_family, import_class
    from niyet.models.spec import read_model

    spec, labels = read_model(model), sorted({row.intent for row in rows})
    fitted = import_class(builtin_family(spec.family).target)(**spec.params)
    fitted.fit(rows, niyet.Context(labels=labels))
    answers = fitted.predict_proba([row.text for row in scored]).argmax(axis=1)
    return 100 * np.mean(
        [labels[at] == row.intent for at, row in zip(answers, scored, strict=True)]
    )


def found(rows, intents, missing):
    groups = defaultdict(Counter)
    for row in rows:
        if row.group and row.group <= GROUPS:
            groups[row.group][intents[row.text]] += 1
    leaders = ((*group.most_common(1)[0], group.total()) for group in groups.values())
    return len({intent for intent, own, size in leaders if own >= PURITY * size} & missing)


def one_draw(dataset, seed, options, folder):
    missing, own, log = drawn(dataset, seed)
    bot = trained(options.model, own, folder)
    intents = {row.text.strip(): row.intent for row in log}
    texts = [row.text for row in log]
    chosen = niyet.review(bot, texts, mask=False).rows
    everything = niyet.review(bot, texts, rows=LOGGED, mask=False).rows
    added = {"review, 200": [niyet.Example(row.text, intents[row.text]) for row in chosen]}
    added |= {f"random, {size}": log[:size] for size in options.random}
    scored = [row for row in dataset.rows if row.split == options.part]
    return {
        "missing": len(missing),
        "found": found(chosen, intents, missing),
        "found, by all texts": found(everything, intents, missing),
        **{name: accuracy(options.model, own + rows, scored) for name, rows in added.items()},
    }


def timed(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-m", "niyet", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"niyet {arguments[0]} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{arguments[0]:8} wall {wall:6.1f} s  CPU {cpu:6.1f} s  {usage.ru_maxrss >> 10} MB")
    return np.array([wall, cpu])


def speed(dataset, options, folder):
    """Each message joins halves of two rows. Few are then copies, which is the slowest case."""
    bot, draw = trained(options.model, drawn(dataset, 0)[1], folder), random.Random(0)
    words = [row.text.split() for row in dataset.rows if row.split == "train"]
    pairs = (draw.sample(words, 2) for _ in range(options.messages))
    texts = (" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]) for a, b in pairs)
    log = save(folder / "log.csv", (niyet.Example(text, "") for text in texts))
    ours = timed("review", bot, "--file", log, "--output", folder / "rows.xlsx")
    wall, cpu = ours / timed("predict", bot, "--file", log, "--output", folder / "answers.csv")
    print(f"review takes {wall:.2f} times as long as predict ({cpu:.2f} by CPU time)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=["massive-tr", "banking77"])
    parser.add_argument("--model", default="niyet-instant", choices=["niyet-instant", "tfidf-svm"])
    parser.add_argument("--part", choices=["test", "dev"], default="test", help="what is scored")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--random", nargs="+", type=int, default=[200, 400, 500], help="rows")
    parser.add_argument("--messages", type=int, help="time a log of so many, such as 100000")
    parser.add_argument("--cache", type=Path, help="an .npz file to keep the encoder's states in")
    options = parser.parse_args()
    os.environ["NIYET_IN_PROCESS"] = "1"
    shares = options.model == "niyet-instant" and not options.messages
    means = encode_once(options.cache) if shares else {}
    for name in options.data:
        dataset, draws = niyet.load_dataset(name), []
        with tempfile.TemporaryDirectory() as scratch:
            if options.messages:
                speed(dataset, options, Path(scratch))
                continue
            for seed in options.seeds:
                draws.append(one_draw(dataset, seed, options, Path(scratch)))
                print(f"  draw {seed}:", *(f"{n:.3g}" for n in draws[-1].values()), flush=True)
        print(f"{name}, {options.model}, the mean of {len(draws)} draws")
        for key in draws[0]:
            print(f"  {key:20} {np.mean([draw[key] for draw in draws]):5.1f}", flush=True)
        if means and options.cache:
            np.savez(options.cache, texts=list(means), means=np.stack(list(means.values())))


if __name__ == "__main__":
    main()
