"""A tracker's own process: `python writers.py TRACKER RESULTS`, with a run on each line of input.

There its library can't see the user's code, command line or console, nor stop a job. This file
imports nothing of Niyet's.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypedDict

PROJECT = "niyet"
LEDGER = "logged.txt"
"""In a tracker's folder: a hash for each run that it has."""
# Both libraries report their use to their makers, unless they are told not to.
_NO_TELEMETRY = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "WANDB_ERROR_REPORTING": "false",
    "DO_NOT_TRACK": "true",
}


class TrackedRun(TypedDict):
    id: str
    name: str
    group: str
    params: dict[str, Any]
    series: dict[str, list[float]]
    """Each from step 1."""
    scores: dict[str, float]


class Writer(Protocol):
    place: str
    """Where its runs go. None is logged to one place twice."""
    advice: str
    """How to see them."""

    def write(self, run: TrackedRun) -> None: ...


class TensorBoard:
    def __init__(self, folder: Path) -> None:
        self._folder, self.place = folder, ""
        self.advice = f"to see them, run: tensorboard --logdir {shlex.quote(str(folder))}"

    def write(self, run: TrackedRun) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        summaries = [(0, hparams_pb(run["params"], trial_id=run["name"]))] + [
            (step, Summary(value=[Summary.Value(tag=name, simple_value=value)]))
            for name, step, value in _points(run)
        ]
        shutil.rmtree(self._folder / run["name"], ignore_errors=True)  # of a write that was cut off
        events = EventFileWriter(str(self._folder / run["name"]))
        for step, summary in summaries:
            events.add_event(Event(wall_time=time.time(), step=step, summary=summary))
        events.close()


class MLflow:
    """Its client, unlike `mlflow.start_run`, adds no user, script or commit to a run."""

    def __init__(self, folder: Path) -> None:
        # By default it keeps trying a server that is down for minutes.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        from mlflow import MlflowClient

        chosen = os.environ.get("MLFLOW_TRACKING_URI")
        address = chosen or f"sqlite:///{(folder / 'mlflow.db').as_posix()}"
        self._client = client = MlflowClient(address)
        self._experiment = os.environ.get("MLFLOW_EXPERIMENT_ID", "")
        if not self._experiment:
            name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or PROJECT
            found = client.get_experiment_by_name(name)
            self._experiment = found.experiment_id if found else client.create_experiment(name)
        # One that was made anew, such as after its database was deleted, has another time.
        made = client.get_experiment(self._experiment).creation_time
        self.place = f"{self._experiment} {made}"
        self.advice = f"to see them, run: mlflow ui --backend-store-uri {shlex.quote(address)}"
        if chosen:
            self.advice = f"they are at {address.partition('?')[0]}"

    def write(self, run: TrackedRun) -> None:
        from mlflow.entities import Metric, Param

        run_id = self._client.create_run(self._experiment, run_name=run["name"]).info.run_id
        now = int(1000 * time.time())
        self._client.log_batch(
            run_id,
            metrics=[Metric(name, value, now, step) for name, step, value in _points(run)],
            params=[Param(name, str(value)) for name, value in run["params"].items()],
            synchronous=True,
        )
        self._client.set_terminated(run_id)


class WeightsAndBiases:
    def __init__(self, folder: Path) -> None:
        self._root = Path(os.environ.get("WANDB_DIR") or folder.parent).absolute()
        self._project = os.environ.get("WANDB_PROJECT") or PROJECT
        mode = os.environ["WANDB_MODE"] = os.environ.get("WANDB_MODE") or "offline"
        account = [os.environ.get(f"WANDB_{name}") for name in ("BASE_URL", "ENTITY", "DIR")]
        self.place = json.dumps([mode, self._project, *account])
        self.advice = f"its project is {self._project}, and its mode {mode}"
        if mode == "offline":
            runs = shlex.quote(os.path.relpath(self._root / "wandb"))
            self.advice = f"they are offline; to upload them, run: wandb sync {runs}/offline-run-*"
        os.chdir(folder)  # it would log a config-defaults.yaml of the working folder

    def write(self, run: TrackedRun) -> None:
        import wandb

        settings = wandb.Settings(
            console="off",
            disable_code=True,
            disable_git=True,
            save_code=False,
            host="",
            program=PROJECT,
            silent=True,
            x_disable_machine_info=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        )
        with wandb.init(
            project=self._project,
            dir=self._root,
            id=uuid.uuid4().hex[:12],  # or a WANDB_RUN_ID would name them all
            name=run["name"],
            group=run["group"],
            config=run["params"],
            settings=settings,
        ) as tracked:
            for name, step, value in sorted(_points(run), key=lambda point: point[1]):
                tracked.log({name: value}, step=step)


WRITERS: dict[str, Callable[[Path], Writer]] = {
    "tensorboard": TensorBoard,
    "mlflow": MLflow,
    "wandb": WeightsAndBiases,
}


def _points(run: TrackedRun) -> list[tuple[str, int, float]]:
    """The scores are at the last step."""
    last = max(map(len, run["series"].values()), default=0)
    return [
        *((n, step, v) for n, values in run["series"].items() for step, v in enumerate(values, 1)),
        *((name, last, value) for name, value in run["scores"].items()),
    ]


def _serve(tracker: str, results: str) -> str:
    folder = Path(results, tracker)
    folder.mkdir(exist_ok=True)
    with (folder / LEDGER).open("a+", encoding="utf-8") as ledger:
        ledger.seek(0)
        earlier = set(ledger.read().split())
        writer, new, runs = WRITERS[tracker](folder), 0, 0
        for run in map(json.loads, sys.stdin):
            mark = hashlib.sha256(f"{writer.place} {run['id']}".encode()).hexdigest()[:32]
            runs += 1
            if mark not in earlier:
                writer.write(run)
                print(mark, file=ledger, flush=True)
                earlier.add(mark)
                new += 1
    return f"{new} logged and {runs - new} already there; {writer.advice}"


def main() -> None:
    """Its one line of output says what was logged, or what went wrong."""
    os.environ.update(_NO_TELEMETRY)
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        said, status = _serve(*sys.argv[1:]), 0
    except Exception as error:
        said, status = f"{type(error).__name__}: {error}".splitlines()[0], 1
    # A server's address may hold a password.
    output.write(re.sub(r"(?<=://)[^\s/]*@", "", said).encode(errors="replace"))
    sys.exit(status)


if __name__ == "__main__":
    main()
