"""`niyet serve` beside Rasa's own server, and then a soak of many different texts.

The comparison sends each server in turn the same held-out texts, once each, at /model/parse. Rasa
has its default pipeline, trained on the same rows. Memory is the resident size afterwards.
The soak counts errors, follows the memory, and checks each answer against `predict`.
It exits with 1 if a request failed or an answer differed.
"""

import argparse
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import psutil

import niyet
from niyet.models.families.rasa.environment import rasa_python
from niyet.models.families.rasa.translation import DEFAULT_PIPELINE
from niyet.runs.costs import hardware
from support.command import write
from support.load import send
from support.server import in_a_process
from support.utterances import write_jsonl

WARM_UP, SOAK_STEPS, TOLERANCE = 100, 10, 1e-4


def train_and_export(rows, scratch):
    saved, exported = scratch / "saved", scratch / "exported"
    for arguments in (
        ["train", "--model", "niyet-instant", "--data", rows, "--out", saved],
        ["export", saved, "--out", exported],
    ):
        subprocess.run([sys.executable, "-m", "niyet", *arguments], cwd=scratch, check=True)
    return exported


def rasa_command(scratch, *arguments):
    variables = {"RASA_TELEMETRY_ENABLED": "false", "CUDA_VISIBLE_DEVICES": ""}
    with (scratch / "rasa.log").open("wb") as log:
        return subprocess.Popen(
            [rasa_python(), "-I", "-m", "rasa", *map(str, arguments)],
            cwd=scratch,
            env=os.environ | variables | {"TMPDIR": str(scratch)},
            stdout=log,
            stderr=log,
        )


def rasa_failure(scratch):
    return SystemExit(f"Rasa failed:\n{(scratch / 'rasa.log').read_text()[-3000:]}")


def train_rasa(rows, epochs, archive, scratch):
    pipeline = [c | {"epochs": epochs} if "epochs" in c else c for c in DEFAULT_PIPELINE]
    config = {"recipe": "default.v1", "assistant_id": "a", "language": "tr", "pipeline": pipeline}
    write(scratch / "config.yml", json.dumps(config))
    write(scratch / "nlu.yml", niyet.convert(rows, to="rasa"))
    out = ["--out", archive.parent, "--fixed-model-name", archive.name]
    if rasa_command(scratch, "train", "nlu", "--nlu", "nlu.yml", *out).wait():
        raise rasa_failure(scratch)


@contextmanager
def rasa_server(archive, scratch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--enable-api", "--model", archive, "--interface", "127.0.0.1", "--port", port]
    with rasa_command(scratch, "run", *flags) as process:
        try:
            while "server is up and running" not in (scratch / "rasa.log").read_text():
                if process.poll() is not None:
                    raise rasa_failure(scratch)
                time.sleep(0.5)
            time.sleep(1)  # it says so just before it accepts connections
            yield psutil.Process(process.pid), port
        finally:
            process.kill()


@contextmanager
def niyet_server(folder):
    with in_a_process(folder, NIYET_TOKEN="") as (process, url):
        yield psutil.Process(process.pid), int(url.rpartition(":")[2])


def megabytes(process):
    return sum(p.memory_info().rss for p in (process, *process.children(recursive=True))) / 2**20


def measure(name, server, texts, clients):
    """Requests a second, megabytes, and errors."""
    with server as (process, port):
        send(port, "/model/parse", texts[:WARM_UP], clients)
        before = sum(process.cpu_times()[:2])
        load = send(port, "/model/parse", texts[WARM_UP:], clients)
        cpu_seconds, memory = sum(process.cpu_times()[:2]) - before, megabytes(process)
    count, errors = len(load.bodies), load.bodies.count(None)
    rate, centiles = (count - errors) / load.seconds, statistics.quantiles(load.latencies, n=100)
    print(
        f"{name:6}{rate:7.1f} requests/s  {memory:5.0f} MB  {errors} errors  "
        f"median {1000 * centiles[49]:.0f} ms, p99 {1000 * centiles[98]:.0f} ms  "
        f"CPU a request {1000 * cpu_seconds / count:.2f} ms, "
        f"and the clients' {1000 * load.cpu_seconds / count:.2f} ms",
        flush=True,
    )
    return rate, memory, errors


def different_texts(texts, count):
    """A text's start, a made-up word and another's end, so that new words never stop coming."""
    draw, found = random.Random(0), {}
    while len(found) < count:
        first, second = (draw.choice(texts).split() for _ in range(2))
        word = draw.choice(first)[:4] + draw.choice(second)[-3:]
        found[" ".join([*first[: len(first) // 2], word, *second[len(second) // 2 :]])] = None
    return list(found)


def soak(folder, texts, clients):
    """Whether every request got the answer of `predict`."""
    bodies, size = [], -(-len(texts) // SOAK_STEPS)
    with niyet_server(folder) as (process, port):
        print(f"{0:7,} texts  {megabytes(process):6.1f} MB")
        for start in range(0, len(texts), size):
            load = send(port, "/predict", texts[start : start + size], clients)
            bodies += load.bodies
            print(
                f"{len(bodies):7,} texts  {megabytes(process):6.1f} MB  "
                f"{len(load.bodies) / load.seconds:.0f} requests/s  {bodies.count(None)} errors",
                flush=True,
            )
    with niyet.load_model(folder) as classifier:
        expected = classifier.predict(texts)
    pairs = [(json.loads(body), one) for body, one in zip(bodies, expected, strict=True) if body]
    gaps = [abs(got["confidence"] - one.confidence) for got, one in pairs]
    same = sum(
        [got[key] for key in ("text", "intent", "fallback", "reason", "entities")]
        == [one.text, one.intent, one.fallback, one.reason, list(map(asdict, one.entities))]
        for got, one in pairs
    )
    print(
        f"{same:,} of {len(texts):,} have the intent, fallback and entities of predict; "
        f"confidences differ by at most {max(gaps, default=0):.1e}"
    )
    return same == len(texts) and max(gaps) <= TOLERANCE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a folder; by default, niyet-instant exported")
    parser.add_argument("--data", default="massive-tr-10shot", help="with a train and a test part")
    parser.add_argument("--only", choices=["compare", "soak"])
    parser.add_argument("--requests", type=int, default=2000, help="for each server")
    parser.add_argument("--texts", type=int, default=100_000, help="for the soak")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--rasa-model", type=Path, help="a .tar.gz to reuse, or to train and keep")
    parser.add_argument("--rasa-epochs", type=int, default=100, help="they don't change its speed")
    options = parser.parse_args()
    rows = niyet.load_dataset(options.data).rows
    held_out = list(dict.fromkeys(row.text for row in rows if row.split != "train"))
    random.Random(0).shuffle(held_out)
    threads = os.environ.get("OMP_NUM_THREADS", "unset")
    print(hardware("cpu"), f"{options.clients} clients, OMP_NUM_THREADS {threads}", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        scratch, passed = Path(temporary), True
        train = [niyet.Example(r.text, r.intent, r.entities) for r in rows if r.split == "train"]
        train = write_jsonl(scratch / "train.jsonl", train)
        folder = options.model or train_and_export(train, scratch)
        if options.only != "soak":
            archive = (options.rasa_model or scratch / "diet.tar.gz").absolute()
            if not archive.exists():
                train_rasa(train, options.rasa_epochs, archive, scratch)
            texts = held_out[: WARM_UP + options.requests]
            ours = measure("niyet", niyet_server(folder), texts, options.clients)
            rasas = measure("rasa", rasa_server(archive, scratch), texts, options.clients)
            print(
                f"{ours[0] / rasas[0]:.1f}x Rasa's requests a second, "
                f"in {ours[1] / rasas[1]:.2f} of its memory"
            )
            passed = not (ours[2] or rasas[2])
        if options.only != "compare":
            passed &= soak(folder, different_texts(held_out, options.texts), options.clients)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
