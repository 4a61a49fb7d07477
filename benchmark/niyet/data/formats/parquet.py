"""A Parquet file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from niyet.data import limits
from niyet.data.formats import entity_columns
from niyet.data.formats.grid import cell_text
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.objects import object_rows
from niyet.data.formats.rows import RawRow
from niyet.errors import InputError, summarize
from niyet.files import MEGABYTE

# Small, since a few stored bytes can stand for a long text in every row.
BATCH_ROWS = 256


def read(file: InputFile) -> Iterator[RawRow]:
    return object_rows(_objects(file), file)


@contextmanager
def opened(file: InputFile) -> Iterator[Any]:
    """A ParquetFile within the limits. Damage that is met while reading it is bad input."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = file.path
    try:
        table = pq.ParquetFile(pa.BufferReader(file.content()))
        groups = map(table.metadata.row_group, range(table.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups) / MEGABYTE
        limits.refuse_above(limits.MAX_ROWS, table.metadata.num_rows, "rows", path)
        limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", path)
        yield table
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not a sound Parquet file ({summarize(error)})") from None


def _objects(file: InputFile) -> Iterator[tuple[str, dict[str, Any]]]:
    import pyarrow as pa

    path, number = file.path, 0
    with opened(file) as table:
        names, features = table.schema_arrow.names, _features(table.schema_arrow)
        lists = [field.name for field in table.schema_arrow if pa.types.is_nested(field.type)]
        found = entity_columns.find_columns_beside_tags(names, lists, file.options, path).values()
        extra = [name for name in names if entity_columns.column_kind(name) or name == "partition"]
        used = list(dict.fromkeys([names[at] for at in found] + extra))
        for batch in table.iter_batches(BATCH_ROWS, columns=used, use_threads=False):
            limits.refuse_above(limits.MAX_MEGABYTES, batch.nbytes / MEGABYTE, "MB unpacked", path)
            for row in batch.to_pylist():
                number += 1
                named = entity_columns.with_class_names(row, features)
                cells = {name: _value(value) for name, value in named.items()}
                # The first row has every name, so that the columns keep their numbers.
                yield f"{path}: row {number}", dict.fromkeys(names if number == 1 else ()) | cells


def _features(schema: Any) -> dict[str, Any]:
    """Hugging Face's description of the columns, which has the names of their classes."""
    with suppress(TypeError, LookupError, ValueError, RecursionError):
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    return {}


def _value(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    return value if isinstance(value, str | list | dict) else cell_text(value)
