"""A dataset on the Hugging Face Hub."""

import re
from collections.abc import Iterator
from typing import Any

from niyet.data import limits
from niyet.data.card import HubSource
from niyet.data.formats import entity_columns
from niyet.data.formats.columns import OPTIONAL, reject_row_numbers
from niyet.data.formats.rows import SPLITS, RawRow
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, UnavailableError, summarize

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
    names, features = part.column_names, part.features.to_dict()
    found = entity_columns.find_columns_beside_tags(names, lists, options, dataset)
    columns = {kind: names[at] for kind, at in found.items() if kind not in OPTIONAL}
    taken = {columns["intent"], None if columns["text"] in lists else columns["text"]}
    extra = [name for name in names if entity_columns.column_kind(name) and name not in taken]

    def raw_rows() -> Iterator[RawRow]:
        for number, stored in enumerate(part.select_columns(list({*columns.values(), *extra})), 1):
            row = entity_columns.with_class_names(stored, features)
            fields = {kind: row[name] for kind, name in columns.items()}
            if columns["text"] in lists:
                fields["text"] = " ".join(map(str, fields["text"] or []))
            fields["split"] = SPLITS.get(split)
            place = f"{dataset}: {split} row {number}"
            yield RawRow(place, fields, extra={n: row[n] for n in extra})

    return reject_row_numbers(raw_rows(), columns, options, dataset)
