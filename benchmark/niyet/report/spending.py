"""What a dry run says of an LLM."""

from niyet.report.text import dollars
from niyet.runs.spending import SpendingEstimate


def spending_sentence(one: SpendingEstimate) -> str:
    if not one.requests:
        return f"{one.model}: no requests, since all {one.cached:,} replies are cached."
    cached = f" ({one.cached:,} more are cached)" if one.cached else ""
    sentence = (
        f"{one.model}: {one.requests:,} requests{cached}, with about {one.input_tokens:,} tokens "
        f"in and {one.output_tokens:,} out."
    )
    if one.price is None or one.price_per_1000 is None:
        return f"{sentence} Set a price to see what they cost."
    sentence += f" About {dollars(one.price)}, or {dollars(one.price_per_1000)} for 1,000 messages."
    if one.limit and one.price > one.limit:
        sentence += f" The spending_limit of ${one.limit:g} would stop it early."
    return sentence
