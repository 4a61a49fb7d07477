"""Labels that a model trained on the other rows disagrees with.

The model is naive Bayes on character n-grams, since one pass over the rows trains it for all folds.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer

from niyet.data.audit.findings import Case, Finding, IndexedDataset, Suspect, counted
from niyet.text import turkish

FOLDS = 10
SMOOTHING = 0.03
NGRAMS = (3, 5)
MIN_TEXTS = 3
MAX_INTENTS = 5_000
BATCH_ROWS = 2_000
BATCH_INTENTS = 128
MIN_ODDS = 50
MIN_CONFIDENCE = 0.5
MIN_CONFUSED_FRACTION = 0.25
MIN_CONFUSED_ROWS = 3
NOT_CHECKED = (
    "Wrong labels and overlapping intents weren't looked for: that takes "
    f"2 to {MAX_INTENTS:,} intents with {MIN_TEXTS} or more distinct texts each."
)


def find_suspects(data: IndexedDataset) -> list[Suspect] | None:
    """The rows that are predicted out of fold as another intent, the most doubtful first."""
    rows, keys = data.dataset.rows, data.duplicates.groups
    distinct = sorted({(row.intent, key) for row, key in zip(rows, keys, strict=True)})
    names = [name for name, size in Counter(i for i, _ in distinct).items() if size >= MIN_TEXTS]
    if not 2 <= len(names) <= MAX_INTENTS:
        return None
    number = {name: at for at, name in enumerate(names)}
    used = np.array([at for at, row in enumerate(rows) if row.intent in number])
    labels = np.array([number[rows[at].intent] for at in used])
    # Dealt out intent by intent. Copies share a fold, or they would vouch for each other.
    fold_of = {key: at % FOLDS for at, (_, key) in enumerate(distinct)}
    folds = np.array([fold_of[keys[at]] for at in used])
    features = _features([rows[at].text for at in used])

    scale, suspects = None, {}
    for held, scores in _scores(features, labels, folds):
        scale = scale or _best_scale(scores, labels[held])
        logs = log_softmax(scores * scale, axis=1)
        best, top = logs.argmax(axis=1), logs.max(axis=1)
        odds = top - logs[np.arange(len(held)), labels[held]]
        for i in np.flatnonzero(odds > 0):
            at = used[held[i]]
            suspects[at] = Suspect(rows[at], names[best[i]], float(odds[i]), float(np.exp(top[i])))
    return [suspects[at] for at in sorted(suspects, key=lambda at: (-suspects[at].score, at))]


def wrong_labels(suspects: list[Suspect]) -> Finding:
    cases = [
        Case([suspect.row], f"reads like {suspect.suggested} ({suspect.probability:.0%})")
        for suspect in suspects
        if suspect.score >= np.log(MIN_ODDS) and suspect.probability >= MIN_CONFIDENCE
    ]
    return Finding(
        "wrong_labels",
        f"{counted(len(cases), 'row')} whose label may be wrong",
        "A model trained on the other rows is sure of another intent. Read them from the top; "
        "some are only hard.",
        cases,
    )


def overlaps(data: IndexedDataset, suspects: list[Suspect]) -> Finding:
    """Pairs of intents that are each taken for the other."""
    confused = defaultdict(list)
    for suspect in suspects:
        confused[suspect.row.intent, suspect.suggested].append(suspect.row)
    fractions = {}
    for (one, other), there in confused.items():
        if one < other and (back := confused.get((other, one))):
            size = len(data.by_intent[one]) + len(data.by_intent[other])
            if len(there) + len(back) >= max(MIN_CONFUSED_ROWS, MIN_CONFUSED_FRACTION * size):
                fractions[one, other] = (len(there) + len(back)) / size
    return Finding(
        "overlapping_intents",
        f"{counted(len(fractions), 'pair')} of intents that overlap",
        "Merge the two, or add examples that tell them apart.",
        [
            Case(
                confused[one, other] + confused[other, one],
                f"{one} and {other}: {fraction:.0%} of their rows are taken for the other",
            )
            for (one, other), fraction in sorted(fractions.items(), key=lambda item: -item[1])
        ],
    )


def _features(texts: list[str]) -> Any:
    """Each distinct word is cut into n-grams once, however many rows have it."""
    words = CountVectorizer(analyzer=_words, dtype=np.float32)
    uses = words.fit_transform(texts)
    ngrams = HashingVectorizer(
        analyzer="char_wb", ngram_range=NGRAMS, alternate_sign=False, norm=None, dtype=np.float32
    )
    counts = uses @ ngrams.transform(words.get_feature_names_out())
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, counts.getnnz(axis=0) > 0])


def _words(text: str) -> list[str]:
    return turkish.words(turkish.ascii_fold(turkish.lower(text))) or [text]


def _scores(
    features: Any, labels: NDArray[np.int64], folds: NDArray[np.int64]
) -> Iterator[tuple[NDArray[np.int64], Any]]:
    """Rows, with their log-likelihood under each intent as the other folds describe it.

    The smoothing is taken out of the logarithm, so that the weights stay sparse.
    """
    members = sparse.csr_matrix((np.ones(len(labels), np.float32), (range(len(labels)), labels)))
    totals = features.T.tocsr() @ members
    for fold in np.unique(folds):
        held = np.flatnonzero(folds == fold)
        counts = (totals - features[held].T.tocsr() @ members[held]).maximum(0)
        sizes = np.asarray(counts.sum(axis=0)).ravel()
        unseen = -np.log(sizes / SMOOTHING + features.shape[1])
        weights = (counts / SMOOTHING).log1p()
        for rows in np.split(held, range(BATCH_ROWS, len(held), BATCH_ROWS)):
            part = features[rows]
            yield rows, _product(part, weights) + np.asarray(part.sum(axis=1)) * unseen


def _product(rows: Any, weights: Any) -> Any:
    """With the weights in use made dense, since common n-grams occur under nearly every intent."""
    used = np.flatnonzero(rows.getnnz(axis=0))
    rows, weights = rows[:, used], weights[used]
    starts = range(0, weights.shape[1], BATCH_INTENTS)
    return np.hstack([rows @ weights[:, at : at + BATCH_INTENTS].toarray() for at in starts])


def _best_scale(scores: Any, labels: NDArray[np.int64]) -> float:
    """Naive Bayes is overconfident. This inverse temperature calibrates it."""

    def loss(scale: float) -> float:
        return float(-log_softmax(scores * scale, axis=1)[np.arange(len(labels)), labels].mean())

    return float(minimize_scalar(loss, bounds=(0.02, 5), method="bounded").x)
