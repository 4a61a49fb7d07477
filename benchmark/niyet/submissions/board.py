"""A leaderboard folder as a whole: its submissions, their status, and its README."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Literal

from niyet.config import Section
from niyet.errors import InputError
from niyet.files import content_digest, is_leftover, real_path, write_files
from niyet.report.leaderboard.notes import leaderboard_notes
from niyet.report.leaderboard.tables import leaderboard_tables
from niyet.report.tables import as_markdown
from niyet.results.groups import Credit, Status
from niyet.results.loading import ResultSource, gather
from niyet.results.store import FOLDERS, Store
from niyet.scoring.leaderboard import build_leaderboard
from niyet.submissions.references import is_among
from niyet.submissions.submission import SUBMISSION, Claims, included_files, json_text, read_json

logger = logging.getLogger(__name__)
RESULTS = "results"
README = "README.md"
REPRODUCED = "reproduced.json"
_GENERATED = "<!-- Written by `niyet submit` and `niyet verify --update`. Don't edit it. -->"
_HEAD = f"""\
{_GENERATED}

# Leaderboard

To add a model, see "Adding a model" in Niyet's manual. `niyet leaderboard DIR --open`, with this
folder as DIR, shows these results in detail.

| Status | Meaning |
|---|---|
| reproduced | A maintainer retrained the model and got these scores, to within a point. |
| submitted | Run with Niyet, by its author's word. Its scores follow from its predictions. |
| self-reported | The predictions were made elsewhere, and Niyet can't rerun them. |

The gold labels are public, so only a rerun shows that a model gave an entry's predictions.

## Results

"""


class Reproduction(Section):
    content: str
    """The hash of the submission that was rerun. Any edit to it voids this record."""
    date: str
    hardware: list[str]
    scores: dict[str, float]
    same_answers: float


class Reproductions(Section):
    """reproduced.json: by each submission's place. It lies apart from what submitters write."""

    format_version: Literal[1] = 1
    reproduced: dict[str, Reproduction] = {}


def sources(folder: Path) -> list[ResultSource]:
    """The submissions in a leaderboard folder or its results/; none for any other folder."""
    root = _root_of(folder)
    submissions = _submissions(root)
    reproductions = read_reproductions(root) if submissions else {}
    found = []
    for place, path in submissions.items():
        claims = read_json(Claims, path / SUBMISSION)
        status = status_of(path, reproductions.get(place))
        entries = Store(path).entries() if claims.trained_on else []
        trained = any(is_among(entry, claims.trained_on or ()) for entry in entries)
        credit = Credit(status, claims.author, claims.pretraining, included_files(path), trained)
        found.append(ResultSource(Store(path), credit))
    return found


def require_outside(output: Path, folder: Path) -> None:
    """Among the results, even a new file would be read as one of them."""
    folder = folder.expanduser()
    own = own_paths(folder) or [folder / name for name in FOLDERS]
    if any(real_path(output).is_relative_to(real_path(path)) for path in own):
        raise InputError(f"{output} is part of the results in {folder}; name another file to write")


def own_paths(folder: Path) -> list[Path]:
    """All that Niyet keeps in a leaderboard folder; nothing for any other folder."""
    root = _root_of(folder)
    return [root / name for name in (README, REPRODUCED, RESULTS)] if _submissions(root) else []


def status_of(submission: Path, reproduction: Reproduction | None) -> Status:
    if any(entry.self_reported for entry in Store(submission).entries()):
        return "self-reported"
    unchanged = reproduction and reproduction.content == content_digest(submission)
    return "reproduced" if unchanged else "submitted"


def leaderboard_root(folder: Path, rewriting: bool) -> Path:
    """Refuses a folder that is in use for something else, whose README must not be replaced."""
    root = _root_of(real_path(folder) if ".." in folder.parts and not folder.exists() else folder)
    if root.is_file():
        raise InputError(f"{root} is a file, not a leaderboard folder")
    visible = [path for path in root.glob("[!.]*") if path != root / RESULTS]
    visible += root.glob(f"{RESULTS}/[!.]*")
    in_use = not all(map(is_leftover, visible))
    is_generated = _GENERATED.encode() in _readme_bytes(root)
    if in_use and not _submissions(root) and not is_generated:
        raise InputError(
            f"{root} is not a leaderboard: it holds other files, and no "
            f"{RESULTS}/MODEL/DATASET/{SUBMISSION}"
        )
    if rewriting and _readme_bytes(root) and not is_generated:
        raise InputError(f"Niyet didn't write {root / README}, and would replace it; move it")
    return root


def read_reproductions(root: Path) -> dict[str, Reproduction]:
    path = root / REPRODUCED
    return read_json(Reproductions, path).reproduced if path.exists() else {}


def write_reproductions(root: Path, reproductions: dict[str, Reproduction]) -> None:
    record = Reproductions(reproduced=dict(sorted(reproductions.items())))
    write_files({root / REPRODUCED: json_text(record)})


def write_readme(root: Path, earlier: bytes = b"") -> None:
    """`earlier` is kept beside it, as it may hold someone's edits."""
    backup = {root / f"{README}.bak": earlier} if earlier else {}
    write_files({**backup, root / README: _readme(root)})
    for path in backup:
        logger.warning("%s was edited or out of date, and is kept as %s", README, path)


def altered_readme(root: Path) -> bytes:
    """Its content, unless that is just what the submissions give."""
    with suppress(InputError):  # a damaged submission, which may be about to be replaced
        if readme_is_current(root):
            return b""
    return _readme_bytes(root)


def readme_is_current(root: Path) -> bool:
    if not (root / README).exists():
        return not _submissions(root)
    return _readme_bytes(root).splitlines() == _readme(root).encode().splitlines()


def _readme(root: Path) -> str:
    listed = sources(root)
    if not listed:
        return f"{_HEAD}None yet.\n"
    board = build_leaderboard(*gather(listed))
    return _HEAD + as_markdown(leaderboard_tables(board), leaderboard_notes(board))


def _readme_bytes(root: Path) -> bytes:
    return (root / README).read_bytes() if (root / README).is_file() else b""


def _root_of(folder: Path) -> Path:
    is_results = folder.name == RESULTS and any(folder.glob(f"*/*/{SUBMISSION}"))
    return folder.parent if is_results else folder


def _submissions(root: Path) -> dict[str, Path]:
    folders = sorted(path.parent for path in root.glob(f"{RESULTS}/*/*/{SUBMISSION}"))
    return {f"{folder.parent.name}/{folder.name}": folder for folder in folders}
