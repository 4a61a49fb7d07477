"""The NLU Evaluation Corpora of Braun et al., whose entities are counted in tokens."""

from collections.abc import Iterator

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow


def matches(source: InputFile) -> bool:
    return spans.marked_with("stop", source.as_object().get("sentences"))


def read(source: InputFile) -> Iterator[RawRow]:
    for place, row in source.objects(source.as_object(), "sentences"):
        text, entities = spans.text_of(row, place), []
        for _, label in source.objects(row, "entities"):
            first, last = spans.offsets(label, place, "start", "stop")
            entities.append(
                spans.from_tokens(text, first, last, label.get("entity"), label.get("text"))
            )
        split = {"True": "train", "False": "test"}.get(str(row.get("training")))
        yield RawRow(place, {**row, "entities": spans.placed(entities, place), "split": split})
