"""Fits the classifiers of roles and groups."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from niyet.data.dataset import Example
from niyet.inference.entities.roles import Features, RoleClassifier, base_features, role_features
from niyet.interface import Context

_C = 10.0


def fit_roles(
    examples: Sequence[Example], context: Context, stems: Container[str]
) -> Iterator[RoleClassifier]:
    """`examples` are normalised. Having no role is one more label."""
    entities = [one for example in examples for one in example.entities]
    wanted = {
        (one.type, name) for one in entities for name in ("role", "group") if getattr(one, name)
    }
    pairs = []
    for example, intent in zip(examples, context.targets(examples).tolist(), strict=True):
        spans = sorted(example.entities, key=lambda span: span.start) if wanted else []
        pairs += zip(spans, role_features(spans, example.text, intent, stems), strict=True)
        # Spans that have a case also show the usual order, which their own features leave out.
        pairs += [(span, base_features(span, spans, intent, ordered=True)) for span in spans]
    for kind, name in sorted(wanted):
        own = [(getattr(span, name), features) for span, features in pairs if span.type == kind]
        labels = list(dict.fromkeys(label for label, _ in own))
        targets = [labels.index(label) for label, _ in own]
        weights = _weights([features for _, features in own], targets) if labels[1:] else {}
        yield RoleClassifier(kind, name, labels, weights)


def _weights(features: list[Features], targets: list[int]) -> dict[str, list[float]]:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    columns = DictVectorizer()
    model = LogisticRegression(C=_C, fit_intercept=False, max_iter=1000)
    weights = model.fit(columns.fit_transform(features), targets).coef_
    # For two labels it gives only the second one's.
    weights = np.vstack([-weights, weights]) if len(weights) == 1 else weights
    return dict(zip(columns.feature_names_, weights.T.round(4).tolist(), strict=True))
