"""The intents that a Rasa project declares, which the audit compares with its examples."""

import logging

from niyet.data.formats.input_file import InputFile
from niyet.data.formats.trees import parse_yaml, place_of
from niyet.errors import InputError

logger = logging.getLogger(__name__)


def note_intents(file: InputFile) -> None:
    try:
        documents = parse_yaml(file.text, file.path)
    except InputError as error:
        # The rows don't depend on the domain.
        logger.warning("left out %s", error)
        return
    for document in documents:
        items = document.get("intents") if isinstance(document, dict) else None
        for item in items if isinstance(items, list) else ():
            name = next(iter(item), None) if isinstance(item, dict) else item
            if isinstance(name, str) and name:
                place = place_of(item, file.path, str(file.path))
                file.resources.declared_intents.setdefault(str(name), place)
