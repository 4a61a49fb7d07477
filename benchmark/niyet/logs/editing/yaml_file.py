"""A YAML file that is edited as text, at the places where the parser found its nodes."""

import re
from collections.abc import Iterator

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from niyet.data.escaping import quoted
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import plain_name
from niyet.data.formats.trees import parse_yaml
from niyet.data.formats.writers import yaml_name
from niyet.data.labels import as_read
from niyet.logs.editing.text import TextFile

_YAML_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


def member(node: Node, key: str) -> tuple[Node, Node] | None:
    """A mapping's key, in any letter case, with its value."""
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next(((name, value) for name, value in pairs if plain_name(name.value) == key), None)


def items_of(node: Node) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def name_in(node: Node) -> str:
    return as_read(node.value) if isinstance(node, ScalarNode) else ""


class YamlFile(TextFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        parse_yaml(self.text, self.path)  # for its limits and its messages
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        self.documents: list[Node] = list(yaml.compose_all(self.text, Loader=loader))
        self._yaml_starts = [0, *(found.end() for found in _YAML_BREAK.finditer(self.text))]

    def sections(self, key: str) -> Iterator[tuple[Node, Node]]:
        return filter(None, (member(document, key) for document in self.documents))

    def start(self, node: Node) -> int:
        return self._offset(node.start_mark)

    def end(self, node: Node) -> int:
        """Of its last character. The parser's end lies past the comments that follow."""
        while not isinstance(node, ScalarNode) and not getattr(node, "flow_style", False):
            node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
        start = self.start(node)
        return start + len(self.text[start : self._offset(node.end_mark)].rstrip())

    def dash(self, item: Node) -> int:
        """Where an item of a list begins."""
        return self.text.rfind("-", 0, self.start(item))

    def indent(self, offset: int) -> str:
        """As many spaces as lead up to it."""
        return " " * (offset - self.line_start(offset))

    def rename(self, node: Node, name: str) -> None:
        self.replace(self.start(node), self.end(node), self.spelt(name, node))

    def spelt(self, name: str, like: Node | None) -> str:
        """In the quotes that another name has."""
        style = getattr(like, "style", None)
        if style == "'":
            return "'" + name.replace("'", "''") + "'"
        return quoted(name) if style == '"' else yaml_name(name)

    def delete_item(self, item: Node) -> None:
        """The lines of comments inside it stay."""
        start, end = self.dash(item), self.end(item)
        while start < end:
            if not self.lines(start, start)[0].lstrip().startswith("#"):
                self.delete_lines(start, start)
            start = self.line_end(start)
            start += 2 if self.text.startswith("\r\n", start) else 1

    def _offset(self, mark: yaml.Mark) -> int:
        # At the end of a text that has no last break, the parser counts one.
        if mark.line >= len(self._yaml_starts):
            return len(self.text)
        return self._yaml_starts[mark.line] + mark.column
