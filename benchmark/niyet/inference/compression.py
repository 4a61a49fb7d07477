"""An export's big files are gzipped where that pays. Readers ask for them by their plain names."""

import gzip
from pathlib import Path

_BIG = 2**20
_WORTHWHILE = 0.8


def read_stored(path: Path) -> bytes:
    if path.exists() or not _gzipped(path).exists():
        return path.read_bytes()
    return gzip.decompress(_gzipped(path).read_bytes())


def compress_file(path: Path) -> None:
    if (size := path.stat().st_size) < _BIG:
        return
    content = gzip.compress(path.read_bytes(), compresslevel=6, mtime=0)
    if len(content) < _WORTHWHILE * size:
        _gzipped(path).write_bytes(content)
        path.unlink()


def _gzipped(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")
