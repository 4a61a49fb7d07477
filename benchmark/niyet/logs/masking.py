"""Hides the numbers in a message that could identify a person or an account."""

import re

# A phone number has at least 10 digits, an identity number 11, a card 13 and a Turkish IBAN 24. No
# checksum is asked for, since a mistyped number gives as much away. The second is a local phone.
_LONG_NUMBER = re.compile(r"\d(?:[\W_]*+\d){9,}|(?<!\d)\d{3}[\s.-]+\d\d[\s.-]+\d\d(?!\d)")
_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_DATE = rf"(?:{_DAY}[./-]{_MONTH}[./-]{_YEAR}|{_YEAR}-{_MONTH}-{_DAY})"
# Side by side, dates, times and sums of money have as many digits.
_HARMLESS = re.compile(
    r"(?<!\d)(?<!\d[.,:/-])(?:"
    rf"{_DATE}(?:-{_DATE})?(?![./-]?\d)"
    r"|(?:[01]?\d|2[0-3])(?::[0-5]\d){1,2}(?!:?\d)"
    r"|[1-9]\d{0,2}(?:\.\d{3}){1,2}(?:,\d\d?)?(?=\s*(?:₺|(?i:tl|lira|dolar|euro|avro)))"
    r")"
)
_DIGIT = re.compile(r"\d")


def masked(text: str) -> str:
    """With zeros for their digits, so that the row still teaches what such a number looks like."""
    if not _LONG_NUMBER.search(text):
        return text
    letters = list(text)
    for number in _LONG_NUMBER.finditer(_HARMLESS.sub(lambda found: "x" * len(found[0]), text)):
        letters[number.start() : number.end()] = _DIGIT.sub("0", number[0])
    return "".join(letters)
