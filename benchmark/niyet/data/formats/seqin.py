"""JointBERT's layout: seq.in, label and perhaps seq.out, line for line, in a folder per split."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from niyet.data import limits
from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import SPLITS, RawRow, plain_name
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

TEXTS = "seq.in"
FILES = (TEXTS, "label.txt")
_LABELS = ("label", "label.txt", "labels", "intent")


def matches_folder(folder: Path) -> bool:
    """A table beside them is the same rows, converted."""
    tables = (next(folder.glob(f"*.{end}"), None) for end in ("csv", "tsv", "jsonl", "conll"))
    return any(chain(folder.glob(TEXTS), folder.glob(f"*/{TEXTS}"))) and not any(tables)


def read(file: InputFile) -> Iterator[RawRow]:
    path = file.path
    if not path.is_dir():
        yield from _raw_rows(file, None)
        return
    found = limits.at_most(limits.MAX_FILES, path.rglob(TEXTS), "files", path)
    names = sorted(each.parent.relative_to(path).as_posix() for each in found)
    names = [name for name in names if not re.search(r"(?:^|/)\..", name)]
    splits = _splits(names)
    outside = [name for name in names if name.partition("/")[0] == "oos"]
    if rest := [f"{name}/{TEXTS}" for name in names if name not in splits and name not in outside]:
        logger.warning(
            "%s: left out %s; a card.yaml can list the files to read", path, first_few(rest)
        )
    for name, split in {**splits, **{name: Path(name).name for name in outside}}.items():
        for raw in _raw_rows(replace(file, path=path / name / TEXTS), split):
            yield raw._replace(out_of_scope=name in outside)


def _splits(folders: list[str]) -> Mapping[str, str | None]:
    """The folders to read. Of a few-shot release's draws, train_5 and train_10, only a lone one."""
    splits = {name: SPLITS[plain_name(name)] for name in folders if plain_name(name) in SPLITS}
    draws = [name for name in folders if name.startswith("train_")]
    if len(draws) == 1 and "train" not in splits.values():
        splits[draws[0]] = "train"
    return splits or dict.fromkeys(
        ["."] if "." in folders else [f for f in folders if "/" not in f]
    )


def _raw_rows(file: InputFile, split: str | None) -> Iterator[RawRow]:
    path = file.path
    label_file = next((p for name in _LABELS if (p := path.with_name(name)).is_file()), None)
    if not label_file:
        raise InputError(f"{path}: no file named 'label' beside it, with an intent a line")
    tag_file = path.with_name("seq.out")
    files = [path, label_file, *([tag_file] if tag_file.is_file() else [])]
    columns = [lines_of(replace(file, path=each).text.rstrip(), each) for each in files]
    for number, lines in enumerate(zip_longest(*columns), 1):
        place = f"{path}: line {number}"
        if None in lines:
            short = files[lines.index(None)].name
            raise InputError(f"{place}: {short} ends before this line, so the files don't line up")
        text, tokens = lines[0], lines[0].split()
        # BIOES marks an entity's last word, which is inside it all the same.
        tags = re.sub(r"(?<!\S)E-", "I-", lines[2]).split() if lines[2:] else ["O"] * len(tokens)
        if len(tags) != len(tokens):
            raise InputError(f"{place}: {len(tokens)} words, but {len(tags)} tags in seq.out")
        entities = spans.from_bio_tags(text, zip(tokens, tags, strict=True))
        if any(map(str.strip, lines)):
            fields = {"text": text, "intent": lines[1], "entities": entities, "split": split}
            yield RawRow(place, fields)
