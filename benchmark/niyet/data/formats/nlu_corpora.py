"""The NLU Evaluation Corpora of Braun et al., whose entities are counted in tokens."""

from collections.abc import Iterator

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow


def matches(file: InputFile) -> bool:
    return spans.have_offset_key("stop", file.as_object().get("sentences"))


def read(file: InputFile) -> Iterator[RawRow]:
    for place, row in file.objects(file.as_object(), "sentences"):
        text, entities = spans.text_of(row, place), []
        for _, label in file.objects(row, "entities"):
            first, last = spans.offsets(label, place, "start", "stop")
            span = spans.from_tokens(text, first, last, label.get("entity"), label.get("text"))
            entities.append(span)
        split = {"True": "train", "False": "test"}.get(str(row.get("training")))
        yield RawRow(place, {**row, "entities": spans.in_order(entities, place), "split": split})
