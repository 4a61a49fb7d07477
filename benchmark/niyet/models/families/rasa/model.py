"""The family that trains and asks a real Rasa pipeline."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from niyet.collocations.lexicon import Lexicon, as_expressions, mine
from niyet.data.dataset import Entity, Example
from niyet.inference.manifest import CODE
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.custom import OwnCode, save_code
from niyet.models.custom.search import Search
from niyet.models.families.rasa import RasaParameters, translation
from niyet.models.families.rasa.process import RasaProcess
from niyet.models.families.rasa.project import (
    ARCHIVE,
    RasaProject,
    archived_components,
    read_project,
)


class RasaPipeline:
    _project: RasaProject | None = None

    @classmethod
    def of(cls, project: RasaProject) -> type[Self]:
        """The family, with the config and components that a key was made from."""
        return type(cls.__name__, (cls,), {"_project": project})

    def __init__(self, **params: Any) -> None:
        self.params = RasaParameters(**params)
        self._rasa: RasaProcess | None = None

    def prepare(self) -> None:
        self._config(seed=0)

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        config = self._config(context.seed)
        rasa = self._start(context, self._project.code if self._project else OwnCode())
        texts = [example.text for example in examples]
        self.lexicon = mine(self.params.collocations, texts, context.warn)
        data = translation.training_data(examples, context, as_expressions(self.lexicon, texts))
        # JSON is YAML too.
        files = {"config.yml": config, "nlu.json": data}
        for name, content in files.items():
            (self._folder / name).write_text(
                json.dumps(content, ensure_ascii=False), encoding="utf-8"
            )
        trained = rasa.ask(
            "train",
            context.progress,
            config="config.yml",
            data="nlu.json",
            folder=".",
            seed=context.seed,
        )
        for loss in trained["losses"]:
            context.log_metric("loss", loss)
        if context.device == "cuda" and not trained["gpus"]:
            context.warn("Rasa's TensorFlow found no GPU, and trained on the CPU")
        self._extracts = any(example.entities for example in examples) and any(
            "Extractor" in c["name"] or ("DIET" in c["name"] and c.get("entity_recognition", True))
            for c in config["pipeline"]
        )

    def parse(self, texts: Sequence[str]) -> list[dict[str, Any]]:
        assert self._rasa
        return list(self._rasa.ask("parse", model=ARCHIVE, texts=list(texts)))

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        return translation.probabilities(self.parse(texts), self.labels)

    def predict_entities(self, texts: Sequence[str]) -> list[list[Entity]] | None:
        return list(map(translation.entities, self.parse(texts))) if self._extracts else None

    def save(self, folder: Path) -> None:
        config = self.params.config and Path(self.params.config).name
        params = self.params.model_dump() | {"config": config}
        write_description(
            folder,
            params=params,
            labels=self.labels,
            extracts=self._extracts,
            collocations=asdict(self.lexicon),
        )
        shutil.copy(self._folder / ARCHIVE, folder)
        save_code(self._code, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(**description["params"])
        model._extracts = description["extracts"]
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model._start(Context(labels=description["labels"]), model._saved_code(folder))
        shutil.copy(folder / ARCHIVE, model._folder)
        return model

    def close(self) -> None:
        if self._rasa:
            self._rasa.close()
            self._scratch.cleanup()
            self._rasa = None

    def _config(self, seed: int) -> dict[str, Any]:
        if self.params.config and not self._project:
            self._project = read_project(Path(self.params.config))
        own = self._project.config if self._project else {}
        return translation.rasa_config(self.params, own, seed)

    def _saved_code(self, folder: Path) -> OwnCode:
        components, config = archived_components(folder), Path(self.params.config or "")
        if components and config.is_absolute():
            # Earlier releases saved the project's path in place of its code.
            search = Search([str(config.parent)], other_python=True)
            search.follow(components)
            return search.code()
        return OwnCode.in_folder(folder / CODE) if components else OwnCode()

    def _start(self, context: Context, code: OwnCode) -> RasaProcess:
        self.labels, self._code = list(context.labels), code
        self._scratch = tempfile.TemporaryDirectory(prefix="niyet-rasa-")
        self._folder = Path(self._scratch.name)
        log = context.log or self._folder / "rasa.log"
        self._rasa = RasaProcess(self._folder, log, code, context.seed, context.device)
        return self._rasa
