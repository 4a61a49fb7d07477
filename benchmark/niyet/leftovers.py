"""The files that a desktop, Python or a killed write leaves in a folder. None is anyone's work."""

import re
from pathlib import Path

_LEFTOVER = re.compile(
    r"\.DS_Store|\.localized|Icon\r|(eh)?thumbs\.db|desktop\.ini|\.directory|.+:Zone\.Identifier"
    r"|\.(nfs|fuse_hidden)[0-9a-f]+|\.[0-9a-f]{32}\.partial",
    re.IGNORECASE,
)


def is_leftover(path: Path) -> bool:
    if path.is_dir():
        return path.name == "__pycache__" and all(map(is_leftover, path.iterdir()))
    # On a disk that isn't its own, macOS keeps the attributes of NAME in ._NAME.
    is_attributes = path.name.startswith("._") and (path.parent / path.name[2:]).exists()
    is_bytecode = path.parent.name == "__pycache__" and ".pyc" in path.suffixes
    return is_attributes or is_bytecode or bool(_LEFTOVER.fullmatch(path.name))
