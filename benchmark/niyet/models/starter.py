"""The files that a new model starts from."""

import json
import os
import re
from pathlib import Path

from niyet.errors import InputError, require_choice
from niyet.files import write_files
from niyet.text import turkish

FAMILIES = ("finetune", "frozen", "class")
DEFAULT_CHECKPOINT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_CHECKPOINT_YAML = """\
# Run it with: niyet run --model {name}.yaml --data bnkd-mini
family: {family}
params:
  checkpoint: {checkpoint}  # a name on the Hugging Face Hub, or a folder
  # prefix: "query: "  # put before each text, as E5 expects
  # {example}
"""
_EXAMPLE_PARAMETER = {"finetune": "learning_rate: 5e-5", "frozen": "pooling: mean"}

_CLASS_YAML = """\
# Run it with: niyet run --model {name}.yaml --data bnkd-mini
family: {module}:Classifier
params:  # the constructor's arguments
  smoothing: 0.1
"""

_CLASS = '''\
"""Naive Bayes over character n-grams. Put your own model in the two methods."""

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB


def turkish_lower(text):
    return text.replace("İ", "i").replace("I", "ı").lower()


class Classifier:
    def __init__(self, smoothing=0.1):
        self.vectorizer = CountVectorizer(
            analyzer="char_wb", ngram_range=(2, 4), preprocessor=turkish_lower
        )
        self.bayes = MultinomialNB(alpha=smoothing)

    def fit(self, examples, context):
        """Each example has a text and an intent. Seed all that is random with context.seed."""
        self.labels = list(context.labels)
        counts = self.vectorizer.fit_transform([example.text for example in examples])
        self.bayes.fit(counts, context.targets(examples))

    def predict_proba(self, texts):
        """A row per text and a column per label, even a label that had no example."""
        probabilities = np.zeros((len(texts), len(self.labels)))
        counts = self.vectorizer.transform(texts)
        probabilities[:, self.bayes.classes_] = self.bayes.predict_proba(counts)
        return probabilities
'''


def new_model(name: str, *, family: str = "finetune", checkpoint: str | None = None) -> list[Path]:
    """Write a working model to start from, in the working folder.

    Parameters
    ----------
    name : str
        The name of the model, and of its files.
    family : {"finetune", "frozen", "class"}, default="finetune"
        A fine-tuned encoder, a frozen one, or a Python class that implements `Model`.
    checkpoint : str, optional
        For an encoder, a checkpoint on the Hugging Face Hub, or a folder.

    Returns
    -------
    list of Path
        The new files. The first is the YAML to run.

    Examples
    --------
    >>> niyet.new_model("mine", family="class")[0].name
    'mine.yaml'
    """
    files = {Path(file): text for file, text in _files(name, family, checkpoint).items()}
    for path in filter(os.path.lexists, files):
        raise InputError(f"{path} exists already; choose another name")
    write_files(files)
    return list(files)


def _files(name: str, family: str, checkpoint: str | None) -> dict[str, str]:
    """Each file's name and content. The YAML comes first."""
    require_choice("family", family, FAMILIES)
    name = re.sub(r"\.ya?ml$", "", turkish.compose(name))
    if not re.fullmatch(r"[^\W_][\w.-]{0,59}", name):
        hint = "; a name on the Hub goes after --checkpoint" if "/" in name else ""
        raise InputError(f"'{name}': a model's name is up to 60 letters, digits, . _ and -{hint}")
    if family != "class":
        content = _CHECKPOINT_YAML.format(
            name=name,
            family=family,
            checkpoint=json.dumps(checkpoint or DEFAULT_CHECKPOINT, ensure_ascii=False),
            example=_EXAMPLE_PARAMETER[family],
        )
        return {f"{name}.yaml": content}
    if checkpoint:
        raise InputError("--checkpoint goes with the family finetune or frozen, not with a class")
    # The prefix keeps a name such as `random` or `2gram` from being another module, or none.
    module = "model_" + re.sub(r"[^a-z0-9]", "_", turkish.ascii_fold(name).lower())
    return {f"{name}.yaml": _CLASS_YAML.format(name=name, module=module), f"{module}.py": _CLASS}
