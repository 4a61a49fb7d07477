"""What the pending jobs of a run would send to endpoints, and what that would cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from niyet.data.perturbations import perturb
from niyet.models.registry import builtin_family
from niyet.runs.fitting import training_inputs
from niyet.runs.jobs import Job

# The tokenizers of XLM-R and SmolLM2 gave 2.7 to 3.4 on prompts in Turkish and in English.
_BYTES_A_TOKEN = 3.3
_AROUND_AN_ANSWER = len('{"intent": ""}')


@dataclass(frozen=True)
class SpendingEstimate:
    """For all of one LLM's pending jobs. Prices are in dollars, and None where none is set."""

    model: str
    requests: int
    """Those that would be sent."""
    cached: int
    input_tokens: int
    output_tokens: int
    price: float | None
    limit: float | None

    @property
    def price_per_1000(self) -> float | None:
        return (
            None if self.price is None or not self.requests else 1000 * self.price / self.requests
        )


def estimate_spending(pending: Sequence[Job]) -> list[SpendingEstimate]:
    """From the very prompts that would be sent. It sends nothing, and reads no key."""
    remote = [job for job in pending if (one := builtin_family(job.model.family)) and one.remote]
    names = dict.fromkeys(job.model.name for job in remote)
    return [_estimate([job for job in remote if job.model.name == name]) for name in names]


def _estimate(jobs: Sequence[Job]) -> SpendingEstimate:
    seen: set[bytes] = set()
    cached, read, written, prices = 0, 0.0, 0.0, []
    for job in jobs:
        model, intents = _fitted(job), job.benchmark.dataset.intents
        answer = _AROUND_AN_ANSWER + len("".join(intents).encode()) / len(intents)
        for key, request, is_cached in model.planned(list(dict.fromkeys(_texts(job)))):
            if key not in seen and is_cached:
                cached += 1
            elif key not in seen:
                tokens = len(request.prompt.encode()) / _BYTES_A_TOKEN, answer / _BYTES_A_TOKEN
                read, written = read + tokens[0], written + tokens[1]
                prices += [model.params.price.of(*tokens)] if model.params.price else []
            seen.add(key)
    price = sum(prices) if model.params.price else None
    counts = len(seen) - cached, cached, _rounded(read), _rounded(written)
    return SpendingEstimate(jobs[0].model.name, *counts, price, model.params.spending_limit)


def _fitted(job: Job) -> Any:
    """Without any encoder, which a dry run doesn't download. Other neighbours are as long."""
    model = job.model.load_class()(**{**job.model.params, "checkpoint": None})
    examples, context = training_inputs(job, lambda *_: None, lambda _: None, Path(), 1)
    model.fit(examples, context)
    return model


def _texts(job: Job) -> Iterator[str]:
    for text in (job.benchmark.dataset.rows[i].text for i in job.rows.test):
        yield from (text, *(perturb(text, name) for name in job.styles))
    yield from (*job.benchmark.out_of_scope, *job.contrast_texts)


def _rounded(tokens: float) -> int:
    return int(float(f"{tokens:.2g}"))
