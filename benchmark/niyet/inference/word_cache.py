"""A cache for a function of a word, which stays small whatever a server is sent."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

from niyet.text.normalizer import LONGEST_WORD

Value = TypeVar("Value")


def word_cache(size: int) -> Callable[[Callable[[str], Value]], Callable[[str], Value]]:
    """As `lru_cache`, but without long words, which could fill hundreds of megabytes."""

    def decorate(function: Callable[[str], Value]) -> Callable[[str], Value]:
        cached = lru_cache(size)(function)

        @wraps(function)
        def call(word: str) -> Value:
            return function(word) if len(word) > LONGEST_WORD else cached(word)

        return call

    return decorate
