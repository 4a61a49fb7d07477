"""A Parquet file."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from niyet.data import limits
from niyet.data.formats.columns import find_columns
from niyet.data.formats.grid import cell_text
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.massive import COLUMNS as MASSIVE_COLUMNS
from niyet.data.formats.objects import object_rows
from niyet.data.formats.rows import RawRow
from niyet.errors import InputError, summarize
from niyet.files import MEGABYTE

# Small, since a few stored bytes can stand for a long text in every row.
BATCH_ROWS = 256


def read(file: InputFile) -> Iterator[RawRow]:
    return object_rows(_objects(file), file)


def _objects(file: InputFile) -> Iterator[tuple[str, dict[str, Any]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path, number = file.path, 0
    try:
        table = pq.ParquetFile(pa.BufferReader(file.content()))
        groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups) / MEGABYTE
        limits.refuse_above(limits.MAX_ROWS, table.metadata.num_rows, "rows", path)
        limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", path)
        names = table.schema_arrow.names
        used = [names[at] for at in find_columns(names, file.options, path).values()]
        used += [name for name in MASSIVE_COLUMNS if name in names and name not in used]
        classes = {name: _class_names(table.schema_arrow, name) for name in used}
        for batch in table.iter_batches(BATCH_ROWS, columns=used, use_threads=False):
            limits.refuse_above(limits.MAX_MEGABYTES, batch.nbytes / MEGABYTE, "MB unpacked", path)
            for row in batch.to_pylist():
                number += 1
                yield f"{path}: row {number}", {n: _value(row[n], classes[n]) for n in used}
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not a sound Parquet file ({summarize(error)})") from None


def _class_names(schema: Any, column: str) -> list[Any] | None:
    """Hugging Face stores labels as numbers, and their names in the metadata."""
    with suppress(TypeError, LookupError, ValueError, RecursionError):
        return list(
            json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]["names"]
        )
    return None


def _value(value: Any, classes: list[Any] | None) -> Any:
    if classes and isinstance(value, int):
        return classes[value] if 0 <= value < len(classes) else None
    if isinstance(value, bytes):
        return value.decode()
    return value if isinstance(value, str | list | dict) else cell_text(value)
