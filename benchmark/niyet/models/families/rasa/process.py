"""The subprocess that Rasa runs in."""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from niyet.errors import NiyetError
from niyet.models.custom import OwnCode
from niyet.models.families.rasa.environment import rasa_python
from niyet.threads import chosen_threads

BRIDGE = Path(__file__).with_name("bridge.py")
# TensorFlow ignores OMP_NUM_THREADS, and would take every core from the other workers.
_THREAD_POOLS = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")


class RasaProcess:
    def __init__(self, folder: Path, log: Path, code: OwnCode, seed: int, device: str) -> None:
        """`code` holds the user's own components."""
        self.log = log
        variables = {
            "RASA_TELEMETRY_ENABLED": "false",
            "RASA_CACHE_DIRECTORY": str(folder / "cache"),
            "RASA_MAX_CACHE_SIZE": "0",
            "TMPDIR": str(folder),
            "PYTHONPATH": "",
            "PYTHONHASHSEED": str(seed),
            "PYTHONUTF8": "1",
            **({"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}),
        }
        if threads := chosen_threads():
            variables |= dict.fromkeys(_THREAD_POOLS, str(threads))
        # Through runpy, so that the bridge's neighbours can't shadow one of Rasa's imports.
        start = f"import runpy; runpy.run_path({str(BRIDGE)!r}, run_name='__main__')"
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [rasa_python(), "-c", start, folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                cwd=folder,
                env=os.environ | variables,
                text=True,
            )
        modules = {}
        for file in code.files:  # Latin-1 carries any bytes through JSON
            source = None if file.content is None else file.content.decode("latin-1")
            modules[file.module] = [file.path, file.is_package, source]
        self.ask("use_code", modules=modules)

    def ask(
        self, do: str, progress: Callable[[float, int], None] | None = None, **arguments: Any
    ) -> Any:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps({"do": do, **arguments}), file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            reply = json.loads(line)
            if "result" in reply:
                return reply["result"]
            if "error" in reply:
                raise NiyetError(f"Rasa failed: {reply['error'][:400]}; its log is {self.log}")
            if progress:
                progress(*reply["progress"])
        raise NiyetError(f"Rasa ended with status {self._process.wait()}; its log is {self.log}")

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass
