"""Runs a dataset's regexes with a timeout, as one may backtrack for hours on a few words."""

import logging

import regex

logger = logging.getLogger(__name__)

_SECONDS = 0.05


class Regex:
    def __init__(self, pattern: str, any_case: bool = False) -> None:
        self._compiled = regex.compile(pattern, regex.IGNORECASE if any_case else 0)
        self._warned = False

    def spans(self, text: str) -> list[tuple[int, int]]:
        """No matches where it runs out of time."""
        try:
            return self.spans_or_timeout(text)
        except TimeoutError:
            if not self._warned:
                message = "the regex '%s' takes too long on some texts, and so matches none of them"
                logger.warning(message, self._compiled.pattern)
            self._warned = True
            return []

    def spans_or_timeout(self, text: str) -> list[tuple[int, int]]:
        # It keeps the GIL, or other threads' work would count as its own time.
        found = self._compiled.finditer(text, concurrent=False, timeout=_SECONDS)
        return [match.span() for match in found]
