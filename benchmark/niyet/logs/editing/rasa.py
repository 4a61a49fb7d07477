"""Edits Rasa's NLU YAML. An example moves as it was written, with its markup and metadata."""

import logging
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from yaml import Node, ScalarNode

from niyet.data.dataset import Row
from niyet.data.escaping import quoted
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rasa_markup import annotate
from niyet.data.formats.writers import fits_a_line, rasa_item
from niyet.errors import InputError
from niyet.logs.changes import Change
from niyet.logs.editing.tables import number_of
from niyet.logs.editing.yaml_file import YamlFile, items_of, member, name_in

logger = logging.getLogger(__name__)

_ESCAPE = re.compile(r"\\[uU]")
"""In a file that is all ASCII, Rasa expands it wherever its backslash isn't doubled."""


class Piece(NamedTuple):
    """An example's lines, from its dash on and not indented."""

    lines: list[str]
    is_item: bool
    """It has the form `- text:`, and is no line under `examples: |`."""


@dataclass
class _Block:
    """An item of `nlu` that holds an intent's examples."""

    node: Node
    name: Node
    intent: str
    is_list: bool
    examples: dict[int, tuple[int, int]]
    """The start and end of each, by the line that the reader gives. Empty if they share lines."""
    taken: set[int] = field(default_factory=set)
    pieces: list[Piece] = field(default_factory=list)


class RasaFile(YamlFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._blocks = list(self._read_blocks())
        if not self._blocks:
            raise InputError(
                f"{self.path}: of YAML, only Rasa's can be edited, with a list under 'nlu'; "
                f"get that with: niyet convert {self.path} --to rasa"
            )
        self._by_line = {line: block for block in self._blocks for line in block.examples}
        self._new: dict[tuple[str, bool], list[Piece]] = defaultdict(list)

    def rename_intents(self, renames: Mapping[str, str]) -> None:
        """A merged intent keeps its two blocks, which Rasa reads as one."""
        for block in self._blocks:
            block.intent = renames.get(block.intent, block.intent)

    def add(self, change: Change, like: Row) -> Row:
        annotated, is_exact = annotate(change.row)
        if is_exact and fits_a_line(annotated) and not _ESCAPE.search(annotated):
            self.put(change.intent, Piece([f"- {annotated}"], is_item=False))
            return change.row
        if not is_exact:
            logger.warning(
                "%s: Rasa would read this text's square brackets as markup, so it gets round "
                "ones, and the example's metadata keeps the text for Niyet",
                change.row.place,
            )
        self.put(change.intent, Piece(rasa_item(change.row), is_item=True))
        return change.row

    def take(self, row: Row) -> Piece:
        line = number_of(row.place)
        if (block := self._by_line.get(line)) is None or line in block.taken:
            raise InputError(
                f"{row.place}: can't move '{row.text:.80}', which has no line of its own; "
                "write its intent's examples one a line, under 'examples: |'"
            )
        block.taken.add(line)
        lines = "\n".join(self.lines(*block.examples[line]))
        return Piece(textwrap.dedent(lines).split("\n"), block.is_list)

    def put(self, intent: str, piece: Piece) -> None:
        """After the intent's last example, or in a new block if none has the piece's form."""
        if intent.count("/") > 1:
            raise InputError(
                f"{self.path}: Rasa allows one / in an intent's name, unlike '{intent}'"
            )
        own = [block for block in self._blocks if block.intent == intent and block.examples]
        if fitting := [block for block in own if block.is_list == piece.is_item]:
            fitting[-1].pieces.append(piece)
        elif own and not piece.is_item:
            text = piece.lines[0][1:].strip()
            own[-1].pieces.append(Piece([f"- text: {quoted(text)}"], is_item=True))
        else:
            self._new[intent, piece.is_item].append(piece)

    def finish(self) -> None:
        for block in self._blocks:
            if block.taken and len(block.taken) == len(block.examples) and not block.pieces:
                self.delete_item(block.node)
                continue
            if block.intent != name_in(block.name):
                self.rename(block.name, block.intent)
            for line in block.taken:
                self.delete_lines(*block.examples[line])
            if block.pieces:
                start, end = block.examples[max(block.examples)]
                self.insert_lines(end, _indented(block.pieces, self.indent(start)))
        for (intent, is_list), pieces in self._new.items():
            own = [block for block in self._blocks if block.intent == intent]
            before = (own or self._blocks)[-1]
            self.insert_lines(
                self.end(before.node), self._new_block(intent, is_list, pieces, before)
            )

    def _new_block(
        self, intent: str, is_list: bool, pieces: list[Piece], like: _Block
    ) -> list[str]:
        dash, keys = self.indent(self.dash(like.node)), self.indent(self.start(like.node))
        first = min(like.examples.values(), default=None)
        inner = self.indent(first[0]) if first and like.is_list == is_list else f"{keys}  "
        # The last block shows whether the file parts its blocks with an empty line.
        above = self.text[: self.line_start(self.dash(self._blocks[-1].node))].splitlines()
        is_spaced = not next(line for line in above[::-1] if line.lstrip()[:1] != "#").strip()
        return [
            *[""] * is_spaced,
            f"{dash}-".ljust(len(keys)) + f"intent: {self.spelt(intent, like.name)}",
            f"{keys}examples:" + ("" if is_list else " |"),
            *_indented(pieces, inner),
        ]

    def _read_blocks(self) -> Iterator[_Block]:
        for _, items in self.sections("nlu"):
            for node in [] if getattr(items, "flow_style", False) else items_of(items):
                if name := member(node, "intent"):
                    examples = (member(node, "examples") or name)[1]
                    is_list = not isinstance(examples, ScalarNode)
                    spans = dict(self._items(examples) if is_list else self._dashed(examples))
                    yield _Block(node, name[1], name_in(name[1]), is_list, spans)

    def _items(self, examples: Node) -> Iterator[tuple[int, tuple[int, int]]]:
        for item in [] if getattr(examples, "flow_style", False) else items_of(examples):
            line = item.start_mark.line + 1 + (getattr(item, "style", None) in ("|", ">"))
            yield line, (self.dash(item), self.end(item))

    def _dashed(self, examples: Node) -> Iterator[tuple[int, tuple[int, int]]]:
        if getattr(examples, "style", None) != "|":
            return
        first = examples.start_mark.line + 1
        lines = self.lines(self.start(examples), self.end(examples))[1:]
        for at, line in enumerate(lines, first):
            if line.lstrip().startswith("-") and at < len(self.starts):
                yield at + 1, (self.starts[at] + line.index("-"), self.starts[at] + len(line))


def _indented(pieces: list[Piece], indent: str) -> list[str]:
    return [line and indent + line for piece in pieces for line in piece.lines]
