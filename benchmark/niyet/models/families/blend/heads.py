"""The three linear classifiers of a blend, and their weights in it."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from niyet.inference.calibration import Floats
from niyet.inference.encoding import Vectors
from niyet.inference.heads import NEVER, LinearHead, fit_linear

Targets = NDArray[np.int64]
# These were chosen on MASSIVE's dev part, and on inner folds of other datasets and of bots' files.
USUAL_WEIGHTS = np.array([12.0, 0.3, 0.8])
"""Of the prototypes, the regression and the SVM. Held-out rows move them as far as they justify."""
_NOISE = 6.0
_C = 10.0
_STEPS = 40


def fit_heads(
    dense: Vectors, ngrams: Any, targets: Targets, width: int, seed: int, shrinkage: float
) -> list[LinearHead]:
    """The first two read `dense`, and the last `ngrams`."""
    regression = LogisticRegression(C=_C, max_iter=_STEPS)
    svm = LinearSVC(dual=True, tol=0.01, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early only regularises
        return [
            _prototypes(dense, targets, width, shrinkage),
            fit_linear(regression, dense, targets, width),
            fit_linear(svm, ngrams, targets, width),
        ]


def mixed(heads: Sequence[LinearHead], weights: Floats) -> LinearHead:
    trained = heads[0].bias > NEVER / 2
    pairs = list(zip(heads, weights.astype(np.float32), strict=True))
    bias = np.where(trained, sum(head.bias * weight for head, weight in pairs), np.float32(NEVER))
    return LinearHead(np.asarray(sum(head.weights * weight for head, weight in pairs)), bias)


def mixed_scores(scores: Floats, weights: Floats) -> Floats:
    """`scores` has a last axis of heads."""
    return np.where(scores[..., 0] > NEVER / 2, scores @ weights, NEVER)


def best_weights(scores: Floats, golds: Targets, usual: Floats) -> Floats:
    """Stacking: the weights at which held-out rows are likeliest, under a prior at `usual`."""
    rows = np.arange(len(golds))
    # The scale that the heads share is less certain than their proportions.
    precision = np.array([4.0, *[8.0] * len(usual)])

    def weights_at(logs: Floats) -> Floats:
        return np.asarray(usual * np.exp(logs[0] + logs[1:]))

    def loss(logs: Floats) -> tuple[float, Floats]:
        weights = weights_at(logs)
        likely = log_softmax(mixed_scores(scores, weights), axis=1)
        expected = np.einsum("ri,rih->h", np.exp(likely), scores)
        slopes = (expected - scores[rows, golds].sum(axis=0)) * weights
        value = precision @ logs**2 / 2 - likely[rows, golds].sum()
        return value, np.append(slopes.sum(), slopes) + precision * logs

    start, bounds = np.zeros(len(precision)), [(-4, 2)] * len(precision)
    return weights_at(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)


def _prototypes(dense: Vectors, targets: Targets, width: int, shrinkage: float) -> LinearHead:
    """The cosine with each intent's mean, in a space that favours what tells intents apart.

    As in linear discriminant analysis, the spread within intents is partly whitened away. As in
    its probabilistic form (Ioffe, 2006), a direction then counts for less the less the means vary
    along it, since that is mostly the noise of their few rows. The means are unit vectors, which
    keeps an intent with few or varied rows from losing to a compact one.
    """
    counts = np.bincount(targets, minlength=width)
    means = np.zeros((width, dense.shape[1]), dtype=np.float32)
    np.add.at(means, targets, dense)
    means /= counts.clip(min=1)[:, None]
    within = dense - means[targets]
    covariance = within.T @ within / len(dense)
    covariance[np.diag_indices_from(covariance)] += shrinkage * covariance.diagonal().mean() + 1e-6
    root = linalg.cholesky(covariance, lower=True)
    whitened = normalize(linalg.solve_triangular(root, means.T, lower=True), axis=0)
    directions, spreads, coordinates = linalg.svd(whitened, full_matrices=False)
    # The gain is 1 at a spread of 1, which is the mean.
    gains = spreads * np.sqrt((1 + _NOISE) / (spreads**2 + _NOISE))
    prototypes = directions * gains @ normalize((gains * spreads)[:, None] * coordinates, axis=0)
    sample = linalg.solve_triangular(root, dense[:: len(dense) // 100 + 1].T, lower=True)
    length = max(float(np.linalg.norm(sample, axis=0).mean()), 1e-6)
    weights = linalg.solve_triangular(root, prototypes, lower=True, trans="T") / length
    seen = counts > 0
    return LinearHead(weights * seen, np.where(seen, 0, NEVER).astype(np.float32))
