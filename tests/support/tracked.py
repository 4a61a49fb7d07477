"""A model that logs its loss, and a run of it that the real trackers log and read back.

Run as a script, in a network namespace, it prints what their readers found.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support.toy_models import Prior

LOSSES = [2.5, 1.25, 0.625]
PRIVATE = {"api_key": "sk-gizli", "prompt": "gizli istem", "rules": {"gizli ifade": 1}}


class Talker(Prior):
    """It prints what it is given, which a tracker that captured the console would keep."""

    def __init__(self, rate=0.5, **private):
        super().__init__()

    def fit(self, examples, context):
        print(examples)
        for loss in LOSSES:
            context.log_metric("loss", loss)
        context.log_metric("../odd (name)", float("nan"))
        super().fit(examples, context)


def run(*trackers, **variables):
    flags = [f"--track={name}" for name in trackers]
    command = ["niyet", "run", "--data", "bank.jsonl", "--model", "gizli/talker.yaml", *flags]
    done = subprocess.run(
        [sys.executable, "-m", *command], capture_output=True, text=True, env=os.environ | variables
    )
    return [done.returncode, done.stderr]


def tensorboard_runs():
    from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
    from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data as parse

    events = EventMultiplexer().AddRunsFromDirectory("results/tensorboard").Reload()
    for name, tags in events.Runs().items():
        [content] = events.GetAccumulator(name).PluginTagToContent("hparams").values()
        points = {t: [[p.step, p.value] for p in events.Scalars(name, t)] for t in tags["scalars"]}
        yield name, {"rate": parse(content).hparams["rate"].number_value, "points": points}


def mlflow_runs():
    from mlflow import MlflowClient

    client = MlflowClient("sqlite:///results/mlflow/mlflow.db")
    for one in client.search_runs([client.get_experiment_by_name("niyet").experiment_id]):
        assert one.info.status == "FINISHED"
        history = {key: client.get_metric_history(one.info.run_id, key) for key in one.data.metrics}
        points = {key: [[p.step, p.value] for p in found] for key, found in history.items()}
        yield one.info.run_name, {"rate": float(one.data.params["rate"]), "points": points}


def unanswered_packets():
    """The namespace's count of tries to reach the outside, or a name server."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        (names[0], name): value
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        for name, value in zip(names, values, strict=True)
    }
    return int(counts["Ip:", "OutNoRoutes"]) + int(counts["Udp:", "NoPorts"])


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)


if __name__ == "__main__":
    Path("gizli").mkdir()
    model = {"family": "support.tracked:Talker", "params": {"rate": 0.25, **PRIVATE}}
    Path("gizli/talker.yaml").write_text(json.dumps(model))
    Path("config-defaults.yaml").write_text("note: {value: gizli}")
    found = {"first": run("tensorboard", "mlflow", "wandb"), "again": run("tensorboard", "mlflow")}
    found["tries"] = unanswered_packets()
    server = HTTPServer(("127.0.0.1", 0), Refusing)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://ada:parola@127.0.0.1:{server.server_port}"
    found["refused"] = run("mlflow", MLFLOW_TRACKING_URI=address)
    found |= {"tensorboard": list(tensorboard_runs()), "mlflow": list(mlflow_runs())}
    print(json.dumps(found))
