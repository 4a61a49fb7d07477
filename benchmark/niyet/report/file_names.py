"""Users' names, as parts of a file's name."""

import re

from niyet.files import digest
from niyet.text.turkish import ascii_fold, compose

_LONGEST = 60  # three of them stay within the 255 bytes that a file's name may have


def name_part(name: str) -> str:
    """Safe in a shell, a URL and LaTeX. A name that loses a character gets a hash of the whole."""
    plain = ascii_fold(compose(name)).replace(" ", "-")
    kept = re.sub(r"[^A-Za-z0-9_+]+", "-", plain)[:_LONGEST].strip("-")
    return kept if kept == plain and kept else f"{kept}-{digest(name)[:6]}".lstrip("-")
