"""A model that answers as one behind an endpoint does, by a rule on each text's length."""

import sys
from collections import Counter

from niyet.interface import Reply

ENDPOINT = "support.endpoint:Endpoint"


def answer_to(text):
    return {0: "none", 1: "invalid"}.get(len(text) % 7, "intent")


class Endpoint:
    """Always names the first intent, which is all that its shortlist holds."""

    # Niyet imports a model's module afresh, so the count is kept outside it.
    asked = vars(sys).setdefault("texts_asked", Counter())

    def fit(self, examples, context):
        self.labels = context.labels
        for loss in (2.0, 0.5, float("nan")):
            context.log_metric("loss", loss)
        context.log_metric("rows", len(examples))

    def predict_proba(self, texts):
        self.asked.update(texts)
        return [[1] + [0] * (len(self.labels) - 1) for _ in texts]

    def replies(self, texts):
        return [
            Reply(
                answer=answer_to(text),
                latency_ms=10 * len(text),
                input_tokens=len(text),
                output_tokens=3,
                price=len(text) / 1e6,
                shortlist=self.labels[:1],
            )
            for text in texts
        ]
