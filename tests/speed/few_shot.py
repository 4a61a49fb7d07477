"""Accuracy and training time with few rows an intent: Niyet's models beside SetFit and AutoIntent.

All get the same training rows, encoder and thread count, on the CPU, in a fresh process each. None
gets the dev part or entities. The time is that of loading the encoder and training, less imports.
Each peer is installed into an environment of its own in Niyet's cache folder, on first use.

SetFit has 5 iterations and writes no checkpoints, and otherwise has its defaults. AutoIntent has
its preset classic-light, which chooses on a fifth of the training rows and fits on the rest.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path

import numpy as np
from huggingface_hub import constants, snapshot_download

import niyet
from niyet.files import cache_folder
from niyet.models.identity import fetch
from niyet.models.spec import read_model
from niyet.runs.costs import hardware
from support import few_shot_fit

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REQUIREMENTS = {
    "setfit": "setfit==1.2.0 sentence-transformers==6.3.0 transformers==5.27.1 datasets==5.2.0",
    "autointent": "autointent[sentence-transformers]==0.4.0 sentence-transformers==3.4.1 "
    "transformers==4.57.6 datasets==4.8.5",
}
OURS = ["tfidf-svm", "niyet-instant", "niyet-small"]
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "WANDB_MODE": "disabled"}
THREAD_COUNTS = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]


def without_our_path():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def environment_of(peer):
    """Its Python. torch goes in first, so that every contestant has the same release of it."""
    folder = cache_folder() / "peers" / peer
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    steps = [[f"torch=={version('torch').partition('+')[0]}"], REQUIREMENTS[peer].split()]
    installed = folder / "installed.json"
    if not installed.is_file() or json.loads(installed.read_text()) != steps:
        print(f"installing {peer} in {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        for step in steps:
            install = [python, "-m", "pip", "install", "--quiet", "--no-compile", *steps[0], *step]
            subprocess.run(install, check=True, env=without_our_path())
        installed.write_text(json.dumps(steps))
    return python


def prepare(name):
    """The contestant's Python, with all that it needs downloaded."""
    if name in few_shot_fit.PEERS:
        return environment_of(name)
    spec = read_model(name)
    if (checkpoint := spec.params.get("checkpoint", ENCODER)) != ENCODER:
        sys.exit(f"{name} has the encoder {checkpoint}, and the others have {ENCODER}")
    fetch(spec)
    return sys.executable


def measure(python, task, threads):
    with tempfile.TemporaryDirectory() as scratch:
        variables = dict(os.environ)
        if python != sys.executable:
            # A home of its own, since AutoIntent would find an earlier run's embeddings there.
            variables = without_our_path() | {"HOME": scratch, "XDG_CACHE_HOME": scratch}
        variables |= OFFLINE | dict.fromkeys(THREAD_COUNTS, str(threads))
        variables |= {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "CUDA_VISIBLE_DEVICES": ""}
        Path(scratch, "task.json").write_text(json.dumps(task))
        command = [python, "-P", few_shot_fit.__file__]
        done = subprocess.run(command, cwd=scratch, env=variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{task['name']} failed:\n{done.stderr[-3000:]}")
        return json.loads(Path(scratch, "answer.json").read_text())


def compare(answers):
    """Each of ours against each other contestant. The interval is of the paired difference."""
    hits = {name: np.mean([run["hits"] for run in runs], axis=0) for name, runs in answers.items()}
    for ours in [name for name in answers if name.startswith("niyet")]:
        for other in [name for name in answers if not name.startswith("niyet")]:
            gap = 100 * (hits[ours] - hits[other])
            margin = 1.96 * gap.std(ddof=1) / len(gap) ** 0.5
            wall, cpu = (mean(answers[other], c) / mean(answers[ours], c) for c in ("wall", "cpu"))
            print(
                f"{ours} against {other}: {gap.mean():+.1f} ±{margin:.1f} points, "
                f"{wall:.3g}x as fast ({cpu:.3g}x by CPU time)"
            )


def mean(runs, key):
    return np.mean([run[key] for run in runs])


def summary(runs):
    accuracy, wall, cpu = (mean(runs, key) for key in ("hits", "wall", "cpu"))
    return f"accuracy {100 * accuracy:5.1f}  wall {wall:7.1f} s  CPU {cpu:7.1f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=[*OURS, *few_shot_fit.PEERS])
    parser.add_argument("--data", default="massive-tr-10shot")
    parser.add_argument("--part", choices=["test", "dev"], default="test", help="what is scored")
    parser.add_argument("--intents", type=int, help="only the first so many, for a quicker run")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="their mean is given")
    options = parser.parse_args()
    dataset = niyet.load_dataset(options.data)
    labels = list(dataset.intents[: options.intents])
    rows = [row for row in dataset.rows if row.intent in labels]
    train, test = ([r for r in rows if r.split == part] for part in ("train", options.part))
    gold = [labels.index(row.intent) for row in test]
    pythons = {name: prepare(name) for name in options.models}
    task = {
        "encoder": ENCODER,
        "folder": snapshot_download(ENCODER, allow_patterns=["*.json", "*.model", "*.safetensors"]),
        "labels": labels,
        "texts": [row.text for row in train],
        "targets": [labels.index(row.intent) for row in train],
        "test": [row.text for row in test],
    }
    print(
        f"{hardware('cpu')}; threads: {options.threads}; {options.data}: {len(labels)} intents, "
        f"{len(train)} training rows, {len(test)} {options.part} rows",
        flush=True,
    )
    answers = {name: [] for name in options.models}
    for name, runs in answers.items():
        for seed in options.seeds:
            run = measure(pythons[name], task | {"name": name, "seed": seed}, options.threads)
            runs.append(run | {"hits": np.equal(run["predicted"], gold).astype(float)})
            if len(options.seeds) > 1:
                print(f"  {name} seed {seed}: {summary(runs[-1:])}", file=sys.stderr)
        print(f"{name:14} {summary(runs)}", flush=True)
    compare(answers)


if __name__ == "__main__":
    main()
