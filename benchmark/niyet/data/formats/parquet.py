"""A Parquet file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from niyet.data import limits
from niyet.data.formats import entity_columns
from niyet.data.formats.documents import object_rows
from niyet.data.formats.grid import Cell
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.errors import InputError, summarize
from niyet.files import MEGABYTE

# Small, since a few stored bytes can stand for a long text in every row.
_BATCH_ROWS = 256


def read(file: InputFile) -> Iterator[RawRow]:
    return object_rows(read_objects(file, labelled=True), file)


def read_objects(file: InputFile, labelled: bool = False) -> Iterator[tuple[str, dict[str, Any]]]:
    """If `labelled`, only the columns of examples are unpacked, and classes get their names."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path, number, unpacked = file.path, 0, 0.0
    try:
        table = pq.ParquetFile(pa.BufferReader(file.content()))
        groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups) / MEGABYTE
        limits.refuse_above(limits.MAX_ROWS, table.metadata.num_rows, "rows", path)
        limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", path)
        names, features = table.schema_arrow.names, _features(table.schema_arrow)
        used = _used_columns(table.schema_arrow, file) if labelled else None
        for batch in table.iter_batches(_BATCH_ROWS, columns=used, use_threads=False):
            unpacked += batch.nbytes / MEGABYTE
            limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, unpacked, "MB unpacked", path)
            for row in batch.to_pylist():
                number += 1
                if labelled:
                    named = entity_columns.with_class_names(row, features)
                    row = {name: _value(value) for name, value in named.items()}
                # The first row has every name, so that the columns keep their numbers.
                yield f"{path}: row {number}", dict.fromkeys(names) | row if number == 1 else row
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not a sound Parquet file ({summarize(error)})") from None


def _used_columns(schema: Any, file: InputFile) -> list[str]:
    import pyarrow as pa

    names, lists = schema.names, [field.name for field in schema if pa.types.is_nested(field.type)]
    found = entity_columns.find_columns_beside_tags(names, lists, file.options, file.path)
    extra = [name for name in names if entity_columns.column_kind(name) or name == "partition"]
    return list(dict.fromkeys([names[at] for at in found.values()] + extra))


def _features(schema: Any) -> dict[str, Any]:
    """Hugging Face's description of the columns, which has the names of their classes."""
    with suppress(TypeError, LookupError, ValueError, RecursionError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _value(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    return value if value is None or isinstance(value, (str, list, dict)) else Cell(value)
