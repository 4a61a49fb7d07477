"""Seeded imitations of keys struck at random."""

import random

_ROWS = ["qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç"]


def _any_keys(rng, length):
    return "".join(
        rng.choices(rng.choice(["".join(_ROWS), "abcdefghijklmnopqrstuvwxyz"]), k=length)
    )


def _home_row(rng, length):
    return "".join(rng.choices(_ROWS[1], k=length))


def _slides(rng, length):
    text = ""
    while len(text) < length:
        row = rng.choice(_ROWS)[:: rng.choice([1, 1, -1])]
        start = rng.randrange(len(row) - 3)
        text += row[start : start + rng.randint(3, 7)]
    return text[:length]


def _two_thumbs(rng, length):
    spots = [(rng.randrange(3), rng.randrange(4)), (rng.randrange(3), rng.randrange(4, 9))]
    keys = []
    for position in range(length):
        y, x = spots[position % 2]
        row = _ROWS[min(max(round(rng.gauss(y, 0.5)), 0), 2)]
        keys.append(row[min(max(round(rng.gauss(x, 1)), 0), len(row) - 1)])
    return "".join(keys)


def _repeats(rng, length):
    return (_slides(rng, rng.randint(2, 4)) * length)[:length]


KINDS = [_any_keys, _home_row, _slides, _two_thumbs, _repeats]


def mashed(count, seed, kinds=KINDS):
    """Texts of one to three words, each of 5 to 14 keys."""
    rng = random.Random(seed)
    return [
        " ".join(kind(rng, rng.randint(5, 14)) for _ in range(rng.choice([1, 1, 1, 2, 3])))
        for kind in rng.choices(kinds, k=count)
    ]
