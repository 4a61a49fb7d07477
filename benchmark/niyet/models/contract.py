"""What the harness counts on from any model, and a check that says which of it a model breaks."""

import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from niyet.data.dataset import Entity, Example
from niyet.data.loading import load_dataset
from niyet.errors import NiyetError, first_few, summarize
from niyet.interface import (
    Closeable,
    Context,
    ExtractsEntities,
    Probabilities,
    Saveable,
    checked_probabilities,
)
from niyet.models.hardware import seed_everything
from niyet.models.identity import fetch, pin, under_one_limit
from niyet.models.spec import read_model

# Unsorted, and easy to take for numbers or missing values. The first and last get no example.
LABELS = ("no", "şifre", "10", "faq/ücret", "2", "NA")
ODD_TEXTS = ("", "👍", "asdfgh", "[SEP] <s>", "kart " * 1500, "ÇOCUK ŞANLIURFA'DAN zürafa")
_LEARNED = 0.9  # of its training rows; below that, a wrong column can't be told from a weak model
_PICKLES = (".bin", ".joblib", ".pickle", ".pkl", ".pt", ".pth")


@dataclass(frozen=True)
class RuleCheck:
    rule: str
    outcome: Literal["kept", "broken", "not checked"]
    detail: str = ""


def check_model(model: str | os.PathLike[str], *, device: str = "cpu") -> list[RuleCheck]:
    """Check a model against the model contract, by fitting it on a few rows.

    Parameters
    ----------
    model : str or path
        A built-in model's name, a model's YAML file, or ``module:Class``.
    device : {"auto", "cpu", "cuda"}, default="cpu"
        Where to train.

    Returns
    -------
    list of RuleCheck
        Each `rule`, with its `outcome` ("kept", "broken" or "not checked") and any `detail`.

    Examples
    --------
    >>> [check.rule for check in niyet.check_model("tfidf-svm") if check.outcome == "broken"]
    []
    """
    spec = pin(under_one_limit([read_model(os.fspath(model))])[0], device)
    fetch(spec)
    demo = load_dataset("bnkd-mini")
    examples = [row.example() for row in demo.rows if row.intent in demo.intents[::7]]
    model_class = spec.load_class()
    with redirect_stdout(sys.stderr):
        return check_contract(lambda: model_class(**spec.params), examples, spec.device)


def check_contract(
    make: Callable[[], Any], examples: Sequence[Example], device: str = "cpu"
) -> list[RuleCheck]:
    """`make` gives an unfitted model. `examples` are of two to four easily learned intents."""
    with ExitStack() as cleanup:
        trial = _Trial(make, examples, device, cleanup)
        basics = _finding("Gives a probability for each text and label", trial.answers_at_all)
        rules = {
            "Columns follow context.labels": trial.columns_follow_labels,
            "Answers empty, odd and long texts": trial.handles_odd_texts,
            "An answer doesn't depend on the batch": trial.ignores_the_batch,
            "The seed fixes the result": trial.follows_the_seed,
            "Fits on one row per intent": trial.fits_two_rows,
            "Instances share no state": trial.shares_no_state,
            "Entities lie inside their texts": trial.entities_are_spans,
            "A saved model loads and answers alike": trial.survives_saving,
        }
        if basics.outcome == "broken":
            return [basics, *(RuleCheck(rule, "not checked") for rule in rules)]
        return [basics, *(_finding(rule, check) for rule, check in rules.items())]


def _finding(rule: str, check: Callable[[], str | None]) -> RuleCheck:
    """A check raises where the rule is broken, and returns a reason where it can't tell."""
    try:
        obstacle = check()
    except (Exception, SystemExit) as error:
        return RuleCheck(rule, "broken", summarize(error))
    return RuleCheck(rule, "not checked", obstacle) if obstacle else RuleCheck(rule, "kept")


def _require_alike(
    first: Probabilities, second: Probabilities, tolerance: float, complaint: str
) -> None:
    if (gap := np.abs(first - second).max()) > tolerance:
        raise NiyetError(f"probabilities differ by up to {gap:.2g} {complaint}")


class _Trial:
    def __init__(
        self, make: Callable[[], Any], examples: Sequence[Example], device: str, cleanup: ExitStack
    ) -> None:
        intents = dict.fromkeys(example.intent for example in examples)
        renamed = dict(zip(intents, LABELS[1:-1], strict=False))
        self.examples = [replace(example, intent=renamed[example.intent]) for example in examples]
        self.texts = [example.text for example in examples]
        self.make, self.device, self.cleanup = make, device, cleanup

    def answers_at_all(self) -> None:
        self.model = self._fitted(self.examples)
        self.probabilities = self._ask(self.model, self.texts)

    def columns_follow_labels(self) -> str | None:
        predicted = [LABELS[column] for column in self.probabilities.argmax(axis=1)]
        pairs = Counter(zip((e.intent for e in self.examples), predicted, strict=True))
        usual = dict(pair for pair, _ in reversed(pairs.most_common()))
        steady = sum(pairs[pair] for pair in usual.items()) / len(predicted)
        if steady < _LEARNED or len(set(usual.values())) < len(usual):
            return "it doesn't tell the intents of its training rows apart"
        if moved := [f"'{gold}' as '{given}'" for gold, given in usual.items() if gold != given]:
            raise NiyetError(f"it answers {first_few(moved)}; use context.targets(examples)")
        return None

    def handles_odd_texts(self) -> None:
        for text in ODD_TEXTS:
            try:
                self._ask(self.model, [text])
            except Exception as error:
                raise NiyetError(f"on {text[:20]!r}: {summarize(error)}") from None

    def ignores_the_batch(self) -> str | None:
        texts = [*ODD_TEXTS, self.texts[0], self.texts[-1]]
        try:
            alone = np.vstack([self._ask(self.model, [text]) for text in texts])
        except Exception:
            return "it doesn't answer every text on its own"
        _require_alike(alone, self._ask(self.model, texts), 1e-4, "between alone and among others")
        return None

    def follows_the_seed(self) -> str | None:
        if self.device != "cpu":
            return "GPU kernels aren't deterministic"
        again = self._ask(self._fitted(self.examples), self.texts)
        _require_alike(self.probabilities, again, 1e-9, "between two fits; use context.seed")
        return None

    def fits_two_rows(self) -> None:
        first = self.examples[0]
        other = next(example for example in self.examples if example.intent != first.intent)
        self._ask(self._fitted([first, other]), [first.text, other.text])

    def shares_no_state(self) -> None:
        later = self._ask(self.model, self.texts)
        _require_alike(self.probabilities, later, 1e-4, "once other instances have been fitted")

    def entities_are_spans(self) -> str | None:
        found = (
            self.model.predict_entities(self.texts)
            if isinstance(self.model, ExtractsEntities)
            else None
        )
        if found is None:
            return "it extracts none"
        if len(found) != len(self.texts):
            raise NiyetError(
                f"predict_entities gave {len(found)} lists for {len(self.texts)} texts"
            )
        for text, spans in zip(self.texts, found, strict=True):
            for span in spans:
                if not (isinstance(span, Entity) and 0 <= span.start < span.end <= len(text)):
                    raise NiyetError(f"{span!r} is no niyet.Entity inside {text!r}")
        return None

    def survives_saving(self) -> str | None:
        if not isinstance(self.model, Saveable):
            return "it lacks save or load"
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="niyet-")))
        self.model.save(folder)
        if pickles := [path.name for path in folder.rglob("*") if path.suffix in _PICKLES]:
            raise NiyetError(
                f"{first_few(pickles)} looks like a pickle, which runs code on loading"
            )
        loaded = self._closed_later(type(self.model).load(folder))
        if list(getattr(loaded, "labels", LABELS)) != list(LABELS):
            raise NiyetError(f"its labels come back as {loaded.labels}, not {list(LABELS)}")
        texts = [*self.texts, ODD_TEXTS[-1]]
        _require_alike(self._ask(self.model, texts), self._ask(loaded, texts), 1e-5, "once loaded")
        return None

    def _fitted(self, examples: Sequence[Example]) -> Any:
        context = Context(labels=list(LABELS), seed=1, device=self.device, warn=lambda _: None)
        seed_everything(context.seed)
        model = self._closed_later(self.make())
        model.fit(list(examples), context)
        return model

    def _closed_later(self, model: Any) -> Any:
        if isinstance(model, Closeable):
            self.cleanup.callback(model.close)
        return model

    def _ask(self, model: Any, texts: Sequence[str]) -> Probabilities:
        return checked_probabilities(model, texts, len(LABELS))
