"""The suite that `niyet init` writes."""

import os
from pathlib import Path

from niyet.data.card import builtin_cards
from niyet.data.dataset import Dataset
from niyet.data.escaping import quoted
from niyet.data.hub import PREFIX
from niyet.data.loading import supplied_folders
from niyet.data.read_options import ReadOptions

_TEMPLATE = """\
# {rows:,} rows and {intents:,} intents. `niyet audit` checks them, and `niyet run` takes this file.
description: {description}

datasets:
  - dataset: {reference}  # a path starts from this file's folder
{reading}
models:  # `niyet list models` shows them all
  - tfidf-svm                               # seconds on a CPU: the baseline to beat
  - {{model: minilm-frozen, optional: true}}  # optional: skipped if it can't be downloaded
  # - diet-fast                             # Rasa's DIET, which learns entities too
  # - {{model: minilm, params: {{epochs: 8}}}}  # fine-tuned; minutes on a CPU
  # - bert                                  # fine-tuned; wants a GPU

split: {split}
folds: 3  # for cv; an intent with fewer distinct texts is trained on, but not scored
seeds: [0]  # with several, scores allow for the luck of training
"""


def starter_suite(dataset: Dataset, reference: str, reading: ReadOptions, path: Path) -> str:
    splits = {row.split for row in dataset.rows}
    official = {"train", "test"} <= splits and None not in splits
    given = reading.settings()
    examples = {
        "text_column": "Cümle",
        "intent_column": "Niyet",
        "sheet": "Sayfa1",
        "encoding": "cp1254",
        "out_of_scope_label": "kapsam_dışı",
    }
    return _TEMPLATE.format(
        rows=len(dataset),
        intents=len(dataset.intents),
        description=quoted(f"Which model suits {dataset.name}?"),
        reference=quoted(_seen_from(path.parent, reference)),
        reading="".join(
            f"    {key}: {quoted(given[key])}\n" if key in given else f"    # {key}: {example}\n"
            for key, example in examples.items()
        ),
        split="official  # the data's own train and test parts; or cv"
        if official
        else "cv  # or official, for data with train and test parts",
    )


def _seen_from(folder: Path, reference: str) -> str:
    names = {*builtin_cards(), *supplied_folders()}
    path = Path(reference).expanduser()
    if reference in names or reference.startswith(PREFIX) or path.is_absolute():
        return reference
    relative = Path(os.path.relpath(path, folder.resolve())).as_posix()
    return f"./{relative}" if relative in names or relative.startswith(PREFIX) else relative
