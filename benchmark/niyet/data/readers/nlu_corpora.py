"""The NLU Evaluation Corpora of Braun et al., whose entities are counted in tokens."""

from collections.abc import Iterator

from niyet.data.readers import spans
from niyet.data.readers.source import Source
from niyet.data.records import Record


def matches(source: Source) -> bool:
    return spans.marked_with("stop", source.as_object().get("sentences"))


def read(source: Source) -> Iterator[Record]:
    for place, row in source.objects(source.as_object(), "sentences"):
        text, entities = spans.text_of(row, place), []
        for _, label in source.objects(row, "entities"):
            first, last = spans.offsets(label, place, "start", "stop")
            entities.append(
                spans.from_tokens(text, first, last, label.get("entity"), label.get("text"))
            )
        split = {"True": "train", "False": "test"}.get(str(row.get("training")))
        yield Record(place, {**row, "entities": spans.placed(entities, place), "split": split})
