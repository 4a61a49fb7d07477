"""Runs inside Rasa's environment, on Python 3.10, and imports nothing of Niyet.

It answers a JSON request a line. All that Rasa prints goes to standard error.
"""

import importlib.machinery
import importlib.util
import json
import logging
import os
import queue
import random
import re
import shutil
import sys
import threading
import traceback
from typing import Any

# Started before Rasa can print, so that nothing but replies reaches the real standard output.
_replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def reply(**fields: Any) -> None:
    print(json.dumps(fields, default=float), file=_replies, flush=True)


class OwnModules(importlib.machinery.SourceFileLoader):
    """Imports the user's modules from the source that Niyet read, and never from their files."""

    def __init__(self, modules: dict[str, list[Any]]) -> None:
        super().__init__("", "")
        self.modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.modules:
            return None
        file, is_package, source = self.modules[name]
        folder = file if source is None else os.path.dirname(file)  # noqa: PTH120
        return importlib.util.spec_from_file_location(
            name, file, loader=self, submodule_search_locations=[folder] if is_package else None
        )

    def get_filename(self, name: Any = None) -> str:
        return str(self.modules[name][0])

    def get_code(self, name: str) -> Any:
        file, _, source = self.modules[name]
        return compile((source or "").encode("latin-1"), file, "exec", dont_inherit=True)


class Rasa:
    def __init__(self) -> None:
        self.processor: Any = None

    def use_code(self, modules: dict[str, list[Any]]) -> None:
        sys.meta_path.insert(0, OwnModules(modules))

    def train(self, config: str, data: str, folder: str, seed: int) -> dict[str, Any]:
        import numpy
        import tensorflow
        from rasa.model_training import train_nlu
        from rasa.utils.tensorflow.callback import RasaTrainingLogger

        log_epoch = RasaTrainingLogger.on_epoch_end
        losses: dict[Any, list[float]] = {}  # by logger: a pipeline may train several networks

        def report_epoch(logger: Any, epoch: int, logs: Any = None) -> None:
            log_epoch(logger, epoch, logs)
            if "t_loss" in (logs or {}):
                losses.setdefault(logger, []).append(float(logs["t_loss"]))
            reply(progress=[epoch + 1, logger.params["epochs"]])

        RasaTrainingLogger.on_epoch_end = report_epoch
        random.seed(seed)
        numpy.random.seed(seed)
        if not train_nlu(config, data, folder, fixed_model_name="model"):
            raise RuntimeError("Rasa trained no model")
        gpus = len(tensorflow.config.list_physical_devices("GPU"))
        return {"gpus": gpus, "losses": next(iter(losses.values()), [])}

    def parse(self, model: str, texts: list[str]) -> list[dict[str, Any]]:
        from rasa.core.agent import Agent
        from rasa.core.channels import UserMessage
        from rasa.engine.constants import PLACEHOLDER_MESSAGE, PLACEHOLDER_TRACKER

        self.processor = self.processor or Agent.load(model).processor
        # Stops before the graph's last node, which takes a text that starts with / for a command.
        metadata = self.processor.model_metadata
        target = metadata.predict_schema.nodes[metadata.nlu_target].needs["messages"]
        inputs = {
            PLACEHOLDER_MESSAGE: [UserMessage(text) for text in texts],
            PLACEHOLDER_TRACKER: None,
        }
        messages = self.processor.graph_runner.run(inputs=inputs, targets=[target])[target]
        wanted = ("text", "intent", "intent_ranking", "entities")
        return [{key: message.get(key) for key in wanted} for message in messages]


def listen(requests: "queue.Queue[str]", scratch: str) -> None:
    """Standard input closes when Niyet ends, however it ends, and this process goes with it."""
    for line in sys.stdin:
        requests.put(line)
    shutil.rmtree(scratch, ignore_errors=True)  # it holds the user's texts
    os._exit(0)


def main() -> None:
    logging.basicConfig(level=logging.INFO)
    # Rasa relies on this cache: with more regexes than its 512, it compiles all for each text.
    vars(re)["_MAXCACHE"] = 100_000
    requests: queue.Queue[str] = queue.Queue()
    threading.Thread(target=listen, args=(requests, sys.argv[1]), daemon=True).start()
    rasa = Rasa()
    while True:
        request = json.loads(requests.get())
        try:
            reply(result=getattr(rasa, request.pop("do"))(**request))
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            reply(error=f"{type(cause).__name__}: {cause}")


if __name__ == "__main__":
    main()
