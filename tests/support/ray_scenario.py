"""A real Ray head and a second node. test_ray.py runs this, cut off from the network."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from support.command import diary, niyet_process, start_niyet, wait_until

ADDRESS = "127.0.0.1:6399"
CLIENT = "ray://127.0.0.1:10001"


def start_node(name, *flags):
    """A node sees an empty folder in place of the driver's `project`."""
    ray = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=1"]
    flags = [*flags, "--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none project && exec "$@"', "sh"]
    log = Path(f"{name}.log")
    with log.open("w") as output:
        node = subprocess.Popen(
            [*hide, *ray, *flags],
            stdout=output,
            stderr=output,
            env=os.environ
            | {"NIYET_CACHE_DIR": str(Path(name).resolve()), "PYTHONUNBUFFERED": "1"},
        )
    wait_until(lambda: "block forever" in log.read_text() or node.poll() is not None)
    assert node.poll() is None, log.read_text()
    return psutil.Process(node.pid)


def start_head(*flags):
    assert [name for _, name in socket.if_nameindex() if psutil.net_if_stats()[name].isup] == ["lo"]
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    head = ["--head", "--port=6399", "--include-dashboard=false", "--disable-usage-stats"]
    return start_node("head", *head, *flags, f"--temp-dir={tempfile.mkdtemp(dir='/tmp')}")


def kill_first_client_server(head):
    """As a race in Ray's own code does now and then."""

    def killed():
        for process in head.children(recursive=True):
            with suppress(psutil.Error):
                if "--mode=specific-server" in process.cmdline():
                    process.kill()
                    return True
        return False

    wait_until(killed)


def short_of_memory():
    """The one node that takes jobs has a memory monitor that kills them all."""
    start_head("--num-cpus=0")
    os.environ["RAY_memory_usage_threshold"] = "0.001"  # noqa: SIM112
    start_node("second", f"--address={ADDRESS}")
    done = niyet_process("run", "project/slow.yaml", "--ray", ADDRESS)
    print(json.dumps([done.returncode, done.stderr]))


def crowded():
    start_head()
    done = niyet_process("run", "project/crowded.yaml", "--ray", ADDRESS, "--workers", 2)
    print(json.dumps([done.returncode, done.stderr]))


def main():
    head = start_head("--ray-client-server-port=10001")
    second = start_node("second", f"--address={ADDRESS}")
    seen = {}
    for name, flags in {
        "real": ["project/real.yaml", "--out", "ray"],
        "cuda": ["project/real.yaml", "--device", "cuda"],
    }.items():
        done = niyet_process("run", *flags, "--ray", ADDRESS)
        seen[name] = [done.returncode, done.stderr]

    run = start_niyet("run", "project/costs.yaml", "--out", "client", "--ray", CLIENT)
    kill_first_client_server(head)
    seen["client"] = [run.communicate(timeout=240)[1], run.returncode][::-1]
    # In a process namespace of its own, the driver finds no node on its machine.
    apart = ["unshare", "--pid", "--fork", "--mount-proc", sys.executable, "-m", "niyet"]
    done = subprocess.run(
        [*apart, "run", "quick", "--ray", ADDRESS], capture_output=True, text=True
    )
    seen["off a node"] = [done.returncode, done.stderr]

    run = start_niyet("run", "project/slow.yaml", "--out", "disturbed", "--ray", ADDRESS)

    def busy():
        family = {str(process.pid) for process in second.children(recursive=True)}
        return [job for process, job, *_ in diary() if process in family]

    wait_until(busy)
    seen["interrupted"] = busy()[-1]
    for process in [*second.children(recursive=True), second]:
        process.kill()
    seen["disturbed"] = [run.communicate(timeout=180)[1], run.returncode][::-1]
    print(json.dumps(seen))


if __name__ == "__main__":
    {"short-of-memory": short_of_memory, "crowded": crowded}.get(sys.argv[-1], main)()
