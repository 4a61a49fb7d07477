"""A dataset on the Hugging Face Hub."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from niyet.data import limits
from niyet.data.formats.columns import OPTIONAL, candidates, find_columns, reject_row_numbers
from niyet.data.formats.entity_columns import TOKENS, entities_of, slot_columns
from niyet.data.formats.rows import SPLITS, RawRow, plain_name
from niyet.data.read_options import ReadOptions
from niyet.data.sources.card import HubSource
from niyet.errors import InputError, UnavailableError, summarize

logger = logging.getLogger(__name__)

PREFIX = "hf:"
PARQUET_BRANCH = "refs/convert/parquet"


def parse_reference(reference: str) -> HubSource:
    found = re.fullmatch(rf"{PREFIX}([^:@]+)(?::([^:@]+))?(?:@([^:@]+))?", reference)
    if not found:
        raise InputError(f"'{reference}' should be hf:NAME, hf:NAME:CONFIG or either @REVISION")
    return HubSource(id=found[1], config=found[2], revision=found[3])


def read_hub(source: HubSource, options: ReadOptions) -> Iterator[RawRow]:
    parts = _parts(source)
    limits.refuse_above(limits.MAX_ROWS, sum(map(len, parts.values())), "rows", source.id)
    for name, part in parts.items():
        yield from _raw_rows(part, name, source.id, options)


def _parts(source: HubSource) -> Any:
    import datasets

    # That branch has no configs, but a folder for each.
    config = {"data_dir" if source.revision == PARQUET_BRANCH else "name": source.config}
    try:
        return datasets.load_dataset(source.id, revision=source.revision, **config)
    except Exception as error:
        if str(error).startswith("Config name is missing"):
            listed = " ".join(str(error).splitlines()[1:2])
            raise InputError(f"name a config, as in hf:{source.id}:tr. {listed:.600}") from None
        if str(error).startswith("Dataset scripts are no longer supported"):
            raise UnavailableError(
                f"{source.id} is built by a script, which `datasets` no longer runs. Download "
                "its data files and pass their path, or, if the Hub converted it, use "
                f"{PREFIX}{source.id}:{source.config or 'CONFIG'}@{PARQUET_BRANCH}"
            ) from None
        raise UnavailableError(f"can't load {source.id}: {summarize(error)}") from None


def _raw_rows(part: Any, split: str, dataset: str, options: ReadOptions) -> Iterator[RawRow]:
    lists = [name for name, feature in part.features.items() if hasattr(feature, "feature")]
    asked = (options.text_column, options.intent_column)
    slots = [name for name in slot_columns(part.column_names, lists) if name not in asked]
    tokens = next((name for name in lists if plain_name(name) in TOKENS), None)
    # Blanked, so that the other columns keep their numbers.
    names = ["" if name in slots else name for name in part.column_names]
    if tokens and not options.text_column and not candidates("text", names, options):
        options = options.model_copy(update={"text_column": tokens})
    found = find_columns(names, options, dataset)
    columns = {kind: names[at] for kind, at in found.items() if kind not in OPTIONAL}
    used = list(dict.fromkeys(filter(None, [*columns.values(), *slots, tokens])))
    features = part.features
    unread: list[str] = []

    def raw_rows() -> Iterator[RawRow]:
        for number, stored in enumerate(part.select_columns(used), 1):
            place, row = f"{dataset}: {split} row {number}", _with_names(stored, features)
            fields = {kind: row[name] for kind, name in columns.items()}
            if columns["text"] in lists:
                fields["text"] = " ".join(map(str, fields["text"] or []))
            text = str(fields["text"] or "")
            words = (row[tokens] if tokens else None) or text.split()
            try:
                fields["entities"] = entities_of({name: row[name] for name in slots}, text, words)
            except ValueError as error:
                unread.append(f"{place}: {error}")
            yield RawRow(place, {**fields, "split": SPLITS.get(split)})

    yield from reject_row_numbers(raw_rows(), columns, options, dataset)
    if unread:
        logger.warning("%s; rows whose entities were left out: %d", unread[0], len(unread))


def _with_names(value: Any, feature: Any) -> Any:
    """A class is stored as its number, at any depth. A withheld one is -1."""
    if isinstance(value, list):
        return [_with_names(item, getattr(feature, "feature", None)) for item in value]
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _with_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, int) and hasattr(feature, "int2str"):
        return feature.int2str(value) if value >= 0 else None
    return value
