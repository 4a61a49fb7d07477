import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet import Entity
from niyet.inference.entities.resolver import Symbols


def each_word(texts):
    return [[Entity(*word.span(), "x") for word in re.finditer(r"[a-z5]+", text)] for text in texts]


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("👋 alarm kur", "alarm kur"),
        ("👋🏽alarm kur🙏", "alarm kur"),
        ("alarm 👨‍👩‍👧 🇹🇷 kur ❤️ ❤️", "alarm kur"),
        ("van✈️muş", "van muş"),
        ("van✈️ muş 🚌rize", "van muş rize"),
        ('... "van" mı?', 'van" mı?'),
        ("- ₺50 yolla", "₺50 yolla"),
        ("-3 °C", "-3 °C"),
        ("⭐⭐ verdim", "⭐⭐ verdim"),
        ("alarm kur!!! ❤️ :)", "alarm kur"),
        ("C# kursu 50₺.", "C# kursu 50₺"),
        ("👍", ""),
    ],
)
def test_the_tagger_reads_a_text_without_emoji_or_stray_symbols(text, bare):
    read = []
    Symbols("⭐", usual="?").ignoring(lambda texts: read.extend(texts) or [[]], [text])
    assert read == [bare]


@given(st.lists(st.sampled_from(["van", "5", " ", "👋", "🇹🇷", "❤️", "-", ".", "\n"])).map("".join))
def test_offsets_are_those_of_the_typed_text(text):
    assert Symbols("", "").ignoring(each_word, [text]) == each_word([text])
