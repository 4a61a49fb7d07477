"""A dataset on the Hugging Face Hub."""

import re
from collections.abc import Iterator

from niyet.data import limits
from niyet.data.card import HubSource
from niyet.data.columns import find_columns, refusing_row_numbers
from niyet.data.reading import Reading
from niyet.data.records import SPLITS, Record
from niyet.errors import InputError, UnavailableError, summarize

PREFIX = "hf:"


def parse_reference(reference: str) -> HubSource:
    found = re.fullmatch(rf"{PREFIX}([^:@]+)(?::([^:@]+))?(?:@([^:@]+))?", reference)
    if not found:
        raise InputError(f"'{reference}' should be hf:NAME, hf:NAME:CONFIG or either @REVISION")
    return HubSource(id=found[1], config=found[2], revision=found[3])


def read_hub(source: HubSource, reading: Reading) -> Iterator[Record]:
    import datasets

    try:
        parts = datasets.load_dataset(source.id, source.config, revision=source.revision)
    except Exception as error:
        if str(error).startswith("Config name is missing"):
            listed = " ".join(str(error).splitlines()[1:2])
            raise InputError(f"name a config, as in hf:{source.id}:tr. {listed:.600}") from None
        raise UnavailableError(f"can't load {source.id}: {summarize(error)}") from None
    limits.refuse_above(limits.MAX_ROWS, sum(map(len, parts.values())), "rows", source.id)
    for name, part in parts.items():
        positions = find_columns(part.column_names, reading, source.id)
        columns = {kind: part.column_names[positions[kind]] for kind in ("text", "intent")}
        intents = part[columns["intent"]][:]
        feature = part.features[columns["intent"]]
        if isinstance(feature, datasets.ClassLabel):
            # The Hub marks a withheld label with -1.
            intents = [None if i is None or i < 0 else feature.int2str(i) for i in intents]
        records = (
            Record(
                f"{source.id}: {name} row {number}",
                {"text": text, "intent": intent, "split": SPLITS.get(name)},
            )
            for number, (text, intent) in enumerate(
                zip(part[columns["text"]][:], intents, strict=True), 1
            )
        )
        yield from refusing_row_numbers(records, columns, reading, source.id)
