"""The rest of a Rasa project: the intents that its domain lists, and its stories and rules."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node

from niyet.data.folders import domain_files
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.trees import Object, Scalar, items_in, parse_yaml
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import real_path
from niyet.logs.editing.yaml_file import YamlFile, items_of, name_in

logger = logging.getLogger(__name__)

_PAYLOAD = re.compile(r"/([^{@]+)")
"""A button sends an intent as /name{"slot": "value"}."""


class DomainFile(YamlFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        section = next(self.sections("intents"), None)
        self._key, self._list = section[0] if section else None, section[1] if section else None
        self._items = items_of(self._list) if self._list else []
        self.intents = {name_in(_name_of(item)): item for item in self._items}
        self.removed: list[str] = []
        self.added: list[str] = []

    def rename_intent(self, old: str, new: str) -> None:
        self.rename(_name_of(self.intents[old]), new)

    def finish(self) -> None:
        like = _name_of(self._items[-1]) if self._items else None
        names = [self.spelt(name, like) for name in self.added]
        removed = [item for item in self._items if name_in(_name_of(item)) in self.removed]
        if self._key is None or self._list is None:
            lines = ["", "intents:", *(f"  - {name}" for name in names)]
            self.insert_lines(len(self.text.rstrip()), lines if names else [])
        elif getattr(self._list, "flow_style", False):
            self._finish_in_brackets(self._list, names, removed)
        elif not self._items:
            self.insert_lines(self.start(self._key), [f"  - {name}" for name in names])
        else:
            for item in removed:
                self.delete_item(item)
            indent = self.indent(self.dash(last := self._items[-1]))
            self.insert_lines(self.end(last), [f"{indent}- {name}" for name in names])

    def _finish_in_brackets(self, node: Node, names: list[str], removed: list[Node]) -> None:
        kept = [item for item in self._items if item not in removed]
        end = self.end(kept[-1]) if kept else self.start(node) + 1
        for item, following in zip(self._items, [*self._items[1:], None], strict=False):
            if item in removed and following and self.start(item) < end:
                self.replace(self.start(item), self.start(following), "")
        last = self.end(self._items[-1]) if self._items else end
        self.replace(end, last, ", ".join([""] * bool(kept) + names))


def _name_of(item: Node) -> Node:
    """An intent with settings is a mapping of one key."""
    return item.value[0][0] if isinstance(item, MappingNode) and item.value else item


class Project:
    """The one that the NLU files lie in, even if only one of them was named."""

    def __init__(self, data: Path, nlu_files: Iterable[Path], options: ReadOptions) -> None:
        around = [data, *map(_root_of, nlu_files)] if nlu_files else []
        roots = {real_path(root): root for root in around[::-1] if root.is_dir()}
        self._roots, self._options = list(roots.values())[::-1], options
        paths = (path for root in self._roots for path in domain_files(root))
        self.domains = [DomainFile(InputFile(path, options)) for path in paths]

    @property
    def declared(self) -> dict[str, str]:
        return {name: str(domain.path) for domain in self.domains for name in domain.intents}

    def update(
        self, intents: Sequence[str], renames: Mapping[str, str], remaining: Collection[str]
    ) -> set[str]:
        """Returns what the domain then lists. `remaining` are the intents that have examples."""
        listed, needed = set(self.declared), set(map(_head, remaining))
        for old, new in ((_head(old), _head(new)) for old, new in renames.items()):
            if old in needed or old == new:
                continue
            for domain in (domain for domain in self.domains if old in domain.intents):
                if new not in listed:
                    domain.rename_intent(old, new)
                    listed.add(new)
                    continue
                domain.removed.append(old)
                if isinstance(domain.intents[old], MappingNode):
                    message = "%s: the settings of '%s' go with it, and '%s' keeps its own"
                    logger.warning(message, domain.path, old, new)
            listed.discard(old)
        if not self.domains:
            return listed
        new_names = [name for name in dict.fromkeys(map(_head, intents)) if name not in listed]
        max(self.domains, key=lambda domain: len(domain.intents)).added += new_names
        return {*listed, *new_names}

    def uses(self, names: Collection[str], edited: Collection[Path]) -> list[tuple[str, str, str]]:
        """The name, the place and the user, for each use outside the `edited` files' examples."""
        folders = (root / name for root in self._roots for name in ("data", "tests"))
        paths = [path for folder in folders for path in sorted(folder.rglob("*.y*ml"))]
        found = []
        for path in [*paths, *(domain.path for domain in self.domains)] if names else ():
            try:
                documents = parse_yaml(InputFile(path, self._options).text, path)
            except InputError as error:
                logger.warning("not searched for the old names: %s", error)
                continue
            for document in filter(lambda document: isinstance(document, dict), documents):
                for key, value in document.items():
                    if key != "nlu" or real_path(path) not in edited:
                        for name, line, user in _uses(value, key, key, names):
                            found.append((name, f"{path}: line {line}", user))
        return found


def _root_of(nlu: Path) -> Path:
    """Rasa keeps its examples under data/. A path is given as the user gave theirs."""
    whole = Path(os.path.abspath(nlu))  # noqa: PTH100 (a link's own place counts)
    data = next((folder for folder in whole.parents[:3] if folder.name == "data"), None)
    if data is None:
        return nlu.parent if nlu.stem == "nlu" else nlu
    return data.parent if nlu.is_absolute() else Path(os.path.relpath(data.parent))


def _head(intent: str) -> str:
    """A domain lists the retrieval intent faq/ücret as faq."""
    return intent.partition("/")[0]


def _uses(
    value: Any, key: str, user: str, names: Collection[str]
) -> Iterator[tuple[str, int, str]]:
    for item in items_in(value):
        if isinstance(item, Object):
            own = next((f"{k} '{item[k]}'" for k in ("story", "rule") if k in item), user)
            for inner, content in item.items():
                if "/" in (answered := inner.removeprefix("utter_")) and answered in names:
                    yield answered, item.line, own
                yield from _uses(content, inner, own, names)
        elif isinstance(item, Scalar):
            payload = _PAYLOAD.match(item) if key == "payload" else None
            name = payload[1] if payload else item if key in ("intent", "not_intent") else ""
            if name.strip() in names:
                yield name.strip(), item.line, user
