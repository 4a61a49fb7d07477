"""Which language is read of an export that has several."""

import logging
import re
from collections.abc import Collection, Mapping

from niyet.data.formats.input_file import InputFile
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

_ADVICE = "a card's `language` chooses another"


def is_wanted(locale: object, file: InputFile) -> bool:
    """As tr, tr-TR and tr_TR are by default."""
    return re.split("[-_]", str(locale).lower())[0] == file.language


def choose_language(intents: Mapping[str, Collection[str]], file: InputFile) -> str:
    """`intents` has, for each locale, those with examples in it. Names what is left out."""
    if len(intents) == 1:
        return next(iter(intents))
    chosen = min((locale for locale in intents if is_wanted(locale, file)), default=None)
    others = first_few(sorted(intents.keys() - {chosen}))
    if chosen is None:
        raise InputError(f"{file.path}: has {others}, and no {file.language}; {_ADVICE}")
    missing = sorted({name for names in intents.values() for name in names} - {*intents[chosen]})
    lost = f", with the intents that have no example in {chosen}: {first_few(missing, 30)}"
    logger.warning(
        "%s: reading %s, and left out %s%s; %s",
        *(file.path, chosen, others, lost if missing else "", _ADVICE),
    )
    return chosen
