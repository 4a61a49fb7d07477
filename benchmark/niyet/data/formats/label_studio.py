"""Label Studio's JSON and JSON-MIN exports: a choice is the intent, and labels are entities."""

import logging
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.columns import candidates, is_header
from niyet.data.formats.documents import text_in
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow, one_intent
from niyet.data.formats.trees import dicts_in, items_in
from niyet.data.read_options import DEFAULT_READ_OPTIONS
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
Annotation = tuple[str, dict[str, Any], dict[str, Any], list[list[dict[str, Any]]]]
"""Its place, the task's data, the choices by field, and each annotator's labelled spans."""


def matches(file: InputFile) -> bool:
    tasks = dicts_in(file.json) or [file.as_object()]
    if any(
        _is_full(task) and not is_header(list(task), DEFAULT_READ_OPTIONS) for task in tasks[:10]
    ):
        return True
    # JSON-MIN with neither spans nor a taxonomy is an ordinary list of rows.
    flat = (task for task in tasks if "annotation_id" in task)
    nested = (item for task in flat for value in task.values() for item in dicts_in(value))
    return any(_types(item) or "taxonomy" in item for item in nested)


def read(file: InputFile) -> Iterator[RawRow]:
    tasks = file.document if isinstance(file.document, list) else [file.document]
    found = [
        annotation
        for place, task in file.objects({"tasks": tasks}, "tasks")
        for annotation in (_full(task, place, file) if _is_full(task) else [_flat(task, place)])
    ]
    # JSON-MIN mixes a task's data with its choices, so there a field's name has to tell.
    apart = any(map(_is_full, tasks))
    text_key = _field("text", [data for _, data, _, _ in found], apart, file)
    intent_key = _field("intent", [choices for _, _, choices, _ in found], apart, file)
    for place, data, choices, labels in found:
        # A dialogue is a list of paragraphs.
        parts = [{text_key: text_in(item)} for item in dicts_in(data.get(text_key))] or [data]
        paragraphs = [spans.text_of(part, place, text_key) for part in parts]
        text, entities = "\n".join(paragraphs), _merged(labels, paragraphs, place)
        intent = one_intent(choices.get(intent_key), intent_key, place)
        yield RawRow(
            place, {"text": text, "intent": intent, "entities": entities, "id": data.get("id")}
        )


def _is_full(task: dict[str, Any]) -> bool:
    return isinstance(task.get("data"), dict) and ("annotations" in task or "completions" in task)


def _full(task: dict[str, Any], place: str, file: InputFile) -> list[Annotation]:
    """The ground truth, or else a row per distinct annotation, so the audit shows a conflict."""
    key = "annotations" if "annotations" in task else "completions"
    done = [one for _, one in file.objects(task, key) if not one.get("was_cancelled")]
    distinct: dict[str, Annotation] = {}
    labels: list[list[dict[str, Any]]] = []
    for annotation in [one for one in done if one.get("ground_truth")] or done or [{}]:
        choices = {}
        labels.append([])
        for _, result in file.objects(annotation, "result"):
            value = result["value"] if isinstance(result.get("value"), dict) else {}
            if _types(value):
                labels[-1].append(value)
            elif "start" not in value and (chosen := _chosen(value)):
                choices[str(result.get("from_name"))] = chosen
        data = {**task["data"], "id": task.get("id")}
        distinct.setdefault(str(sorted(choices.items())), (place, data, choices, labels))
    return [one for one in distinct.values() if one[2]] or list(distinct.values())


def _flat(task: dict[str, Any], place: str) -> Annotation:
    choices = {name: _chosen(value) for name, value in task.items()}
    labels = [span for value in task.values() for span in dicts_in(value) if _types(span)]
    return place, task, {k: v for k, v in choices.items() if v}, [labels]


def _chosen(value: Any) -> Any:
    """A taxonomy's path is one intent, as in kart/kayip."""
    value = next(iter(dicts_in(value)), value)
    if not isinstance(value, dict):
        return value
    if isinstance(paths := value.get("taxonomy"), list):
        return ["/".join(map(str, path)) for path in paths if isinstance(path, list)]
    return value.get("choices")


def _types(label: dict[str, Any]) -> list[Any]:
    return items_in(label.get("labels") or label.get("paragraphlabels"))


def _field(kind: str, rows: list[dict[str, Any]], apart: bool, file: InputFile) -> str:
    """By its usual name, or the only one there is."""
    names = [name for name in {n: None for row in rows for n in row} if name not in _BOOKKEEPING]
    if not names:
        raise InputError(f"{file.path}: no task has {'a text' if kind == 'text' else 'a choice'}")
    likely = [names[at] for at in candidates(kind, names, file.options)]
    if apart and not likely and not getattr(file.options, f"{kind}_column"):
        likely = names
    if len(likely) != 1:
        raise InputError(
            f"{file.path}: can't tell the field of {kind}s among {first_few(likely or names)}; "
            f"choose with --{kind}-column"
        )
    return likely[0]


def _merged(
    annotators: list[list[dict[str, Any]]], paragraphs: list[str], place: str
) -> list[spans.SpanFields]:
    """Every annotator's entities. Of those who mark the same words differently, the first's."""
    kept: list[spans.SpanFields] = []
    for labels in annotators:
        own = spans.in_order((s for one in labels for s in _spans(one, paragraphs, place)), place)
        earlier = kept.copy()
        for span in own:
            rivals = [s for s in earlier if s["start"] < span["end"] and span["start"] < s["end"]]
            if not rivals:
                kept.append(span)
            elif span not in rivals:
                logger.warning(
                    "%s: annotators differ on an entity; kept the first's, and left out '%.60s'",
                    *(place, span["type"]),
                )
    return spans.in_order(kept, place)


def _spans(
    label: dict[str, Any], paragraphs: list[str], place: str
) -> Iterator[spans.SpanFields | None]:
    start, end = spans.offsets(label, place, "start", "end")
    if "startOffset" in label and "paragraphlabels" in label:
        inside = spans.offsets(label, place, "startOffset", "endOffset")
        start, end = (
            sum(len(text) + 1 for text in paragraphs[:number]) + offset
            for number, offset in zip((start, end), inside, strict=True)
        )
    for kind in _types(label):
        yield spans.from_quote("\n".join(paragraphs), start, end, kind, label.get("text"))
