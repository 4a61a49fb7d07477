"""What becomes of the rows that belong to no intent: which are scored, and which are learned."""

from collections.abc import Sequence
from dataclasses import replace

from niyet.data.dataset import Dataset, Row, with_unique_ids

INTENT = "out_of_scope"
"""Rasa's name for them. A saved model that predicts it falls back."""


def set_aside(dataset: Dataset, rows: Sequence[Row]) -> Dataset:
    return replace(
        dataset,
        out_of_scope=(*dataset.out_of_scope, *(row.text for row in rows)),
        out_of_scope_rows=(*dataset.out_of_scope_rows, *rows),
    )


def only_part(dataset: Dataset, split: str) -> Dataset:
    """Less the out-of-scope texts that belong to another part."""
    rows = tuple(row for row in dataset.out_of_scope_rows if row.split in (split, None))
    others = {row.text for row in dataset.out_of_scope_rows} - {row.text for row in rows}
    texts = tuple(text for text in dataset.out_of_scope if text not in others)
    return replace(dataset, out_of_scope=texts, out_of_scope_rows=rows)


def scored_texts(dataset: Dataset, split: str | None) -> tuple[str, ...]:
    """The official split takes its test part's, as published figures do, if that has any."""
    if split == "official" and any(row.split == "test" for row in dataset.out_of_scope_rows):
        dataset = only_part(dataset, "test")
    return dataset.out_of_scope


def as_an_intent(dataset: Dataset) -> Dataset:
    """For a model that is to be shipped, which learns the out-of-scope rows as one more intent.

    Texts from a card's `out_of_scope` file aren't rows, so they still only test it.
    """
    if not (aside := dataset.out_of_scope_rows):
        return dataset
    rows = with_unique_ids([*dataset.rows, *(replace(row, intent=INTENT) for row in aside)])
    learned = {row.text for row in aside}
    texts = tuple(text for text in dataset.out_of_scope if text not in learned)
    return replace(dataset, rows=rows, out_of_scope=texts, out_of_scope_rows=())
