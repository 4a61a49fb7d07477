import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from niyet.text import turkish

LOWER, UPPER = "abcçdefgğhıijklmnoöprsştuüvyz", "ABCÇDEFGĞHIİJKLMNOÖPRSŞTUÜVYZ"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [("IŞIK", "ışık"), ("İPTAL İzmir", "iptal izmir"), ("İptal".lower(), "iptal"), (UPPER, LOWER)],
)
def test_lower(text, expected, form):
    assert turkish.lower(unicodedata.normalize(form, text)) == expected


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_ascii_fold(form):
    text = unicodedata.normalize(form, f"{LOWER} {UPPER} kâğıt Millî mahkûm 👍")
    assert turkish.ascii_fold(text) == (
        "abccdefgghiijklmnooprsstuuvyz ABCCDEFGGHIIJKLMNOOPRSSTUUVYZ kagit Milli mahkum 👍"
    )


def test_words_keep_emoji_and_split_at_apostrophes():
    assert turkish.words("İzmir'DE, 100₺ 👍!") == ["izmir", "de", "100", "₺", "👍"]


def test_duplicate_key():
    key = turkish.duplicate_key
    assert key("Kartımı iptal et") == key("KARTIMI  İPTAL ET!") == key("“kartımı, iptal\u200b et…”")
    assert key("sınır") != key("sinir")
    assert key("👍") != key("👎")


def test_a_text_of_punctuation_alone_is_its_own_key():
    texts = ["?", "??", ":)", ":(", "-", "+"]
    assert [turkish.duplicate_key(f" {text}\u200b") for text in texts] == texts


def test_invisible_characters_leave_a_name_and_stay_in_an_emoji():
    assert turkish.visible("\ufeffia\u00adde\u200d\ufe0f \u200b") == "iade"
    family = "👨\u200d👩\u200d👧"
    assert turkish.visible(f"{family} ❤\ufe0f\u2060") == f"{family} ❤\ufe0f"


@given(st.text(LOWER + " ").filter(str.strip))
def test_case_and_unicode_form_never_change_the_key(text):
    shouted = unicodedata.normalize("NFD", text.translate(str.maketrans(LOWER, UPPER)))
    assert turkish.duplicate_key(shouted + "?") == turkish.duplicate_key(text)
