import random
import re

import pytest

from niyet.logs.masking import masked

NUMBERS = ["330006100519786457841326", "4543600212345671", "05321234567", "5321234567"]
NUMBERS += ["905321234567", "10000000146"]
GAPS = [" ", "  ", "-", " - ", ".", "/", ", ", ") ", "_", "\u00a0", "\u200b", "\n", "\t", "\u2013"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TR33 0006 1005 1978 6457 8413 26'ya", "TR00 0000 0000 0000 0000 0000 00'ya"),
        ("+90 (532) 123 45 67", "+00 (000) 000 00 00"),
        ("tc:10000000146dır", "tc:00000000000dır"),
        ("10.000.000.146 TL", "00.000.000.000 TL"),
        ("4543 60** **** 5671", "0000 00** **** 0000"),
        ("０５３２１２３４５６７", "00000000000"),
        ("evi ara 345 67 89", "evi ara 000 00 00"),
        ("12.03.2024 05321234567", "12.03.2024 00000000000"),
        ("05321234567 1.500 TL yükle", "00000000000 1.500 TL yükle"),
        ("0532-12-03-2024", "0000-00-00-0000"),
    ],
)
def test_a_number_keeps_its_shape_and_loses_its_digits(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "12.03.2024 14:30 uçağı",
        "01.02.2024 - 05.02.2024 arası",
        "01/02/2024-05/02/2024",
        "2024-03-12 09:15:00",
        "12.500.000,00 TL kredi",
        "sipariş 12345678 nerede",
        "3 kişi 2 gece 1500 lira",
    ],
)
def test_dates_sums_and_short_numbers_stay(text):
    assert masked(text) == text


def test_no_spacing_lets_a_digit_through():
    draw = random.Random(0)
    for _ in range(3000):
        gaps, chance = draw.sample(GAPS, draw.randint(1, 2)), draw.random()
        digits = draw.choice(NUMBERS)
        typed = "".join(d + draw.choice(gaps) * (draw.random() < chance) for d in digits)
        text = f"no{draw.choice(['', ' ', ':'])}{typed}bu"
        assert masked(text) == re.sub(r"\d", "0", text)
