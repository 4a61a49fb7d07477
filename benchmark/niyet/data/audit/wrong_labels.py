"""Labels that a model trained on the other rows disagrees with.

The model is naive Bayes on character n-grams, since one pass over the rows trains it for all folds.
It is calibrated together with the share of wrong labels, under the usual model of uniform label
noise, and Bayes' rule then says how likely each label is to be wrong. On clean rows that share
comes out near zero, so a row that is merely hard isn't listed.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from scipy.stats import rankdata
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer

from niyet.data.audit.findings import Case, Found, IndexedDataset, Suspect, counted
from niyet.text import turkish

# tests/data/audit/test_wrong_labels.py measures the precision and recall of these settings.
FOLDS = 10
SMOOTHING = 0.03
NGRAMS = (2, 5)
MIN_TEXTS = 3
"""Of an intent, so that two are left to learn from when one is held out."""
# These three bound the memory.
MAX_INTENTS = 5_000
BATCH_ROWS = 2_000
BATCH_INTENTS = 128
PRIOR_WRONG, PRIOR_RIGHT = 1, 100
"""Labels added to the count of each kind, so that a few hard rows of a small set aren't noise."""
MIN_CONFUSED_FRACTION, MIN_CONFUSED_ROWS = 0.25, 3
"""Of two intents' rows. Fewer are stray mistakes, and no reason to merge the two."""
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

    batches = _scores(features, labels, folds)
    first = list(islice(batches, math.ceil(FOLDS * BATCH_ROWS / len(labels))))
    sample, sample_scores = map(np.concatenate, zip(*first, strict=True))
    noise, suspects = _Noise.fit(_evidence(sample_scores), labels[sample]), {}
    for held, scores in chain(first, batches):
        logs = noise.log_probabilities(_evidence(scores))
        best, top, own = logs.argmax(1), logs.max(1), logs[np.arange(len(held)), labels[held]]
        right, wrong = noise.likelihoods(own, len(names))
        figures = np.column_stack([top - own, np.exp(top), wrong / (right + wrong)]).tolist()
        for i in np.flatnonzero(top > own):
            at = used[held[i]]
            suspects[at] = Suspect(rows[at], names[best[i]], *figures[i])
    return [suspects[at] for at in sorted(suspects, key=lambda at: (-suspects[at].score, at))]


def likely_wrong(suspects: list[Suspect]) -> Found:
    """Those whose label is more likely wrong than right."""
    likely = sorted((s for s in suspects if s.mislabelled > 0.5), key=lambda s: -s.mislabelled)
    cases = [Case([suspect.row], f"reads like {suspect.suggested}") for suspect in likely]
    return f"{counted(len(cases), 'row')} whose label is probably wrong", cases


def overlaps(data: IndexedDataset, suspects: list[Suspect]) -> Found:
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
    title = f"{counted(len(fractions), 'pair')} of intents that overlap"
    return title, [
        Case(
            confused[one, other] + confused[other, one],
            f"{one} and {other}: {fraction:.0%} of their rows are taken for the other",
        )
        for (one, other), fraction in sorted(fractions.items(), key=lambda item: -item[1])
    ]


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
        # Shuffled, so that the first batch is a fair sample.
        held = np.random.default_rng(0).permutation(np.flatnonzero(folds == fold))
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


def _evidence(scores: Any) -> Any:
    """Each intent's score and rank. A hard row's own intent may be far behind, but comes second."""
    return np.stack([scores, -np.log(rankdata(-scores, "min", axis=1))])


class _Noise(NamedTuple):
    weights: NDArray[np.float64]
    """Of the two kinds of evidence. The first is an inverse temperature."""
    rate: float
    """The share of labels that are another intent's, drawn at random."""

    @classmethod
    def fit(cls, evidence: Any, labels: NDArray[np.int64]) -> "_Noise":
        """The maximum a posteriori."""

        def unpacked(values: Any) -> "_Noise":
            return cls(values[:2], np.exp(values[2]))

        def loss(values: Any) -> float:
            noise = unpacked(values)
            logs = noise.log_probabilities(evidence)
            right, wrong = noise.likelihoods(logs[np.arange(len(labels)), labels], logs.shape[1])
            prior = PRIOR_WRONG * np.log(noise.rate) + PRIOR_RIGHT * np.log1p(-noise.rate)
            return float(-(np.log(right + wrong).sum() + prior) / len(labels))

        bounds = [(0.02, 5), (0, 5), np.log([1e-4, 0.5])]
        return unpacked(minimize(loss, [0.4, 0.4, np.log(0.05)], bounds=bounds).x)

    def log_probabilities(self, evidence: Any) -> Any:
        """Of each row's true intent."""
        return log_softmax(np.tensordot(self.weights, evidence, 1), axis=1)

    def likelihoods(self, own: Any, intents: int) -> tuple[Any, Any]:
        """Of a row having its label rightly, and wrongly. `own` is that label's log-probability."""
        return (1 - self.rate) * np.exp(own), self.rate * -np.expm1(own) / (intents - 1)
