"""Keys struck at random: a fixed list, and hands simulated on a keyboard."""

import random
from pathlib import Path

# Each row starts further right than the one above it.
_OFFSETS = (0, 0.25, 0.75)
KEYBOARDS = {
    "q": ("qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç"),
    "f": ("fgğıodrnhpqw", "uieaütkmlyşx", "jövcçzsb"),
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
}


def listed(name, half):
    """A file's texts by kind. Half 0 chose the detector's constants, and half 1 didn't."""
    kinds = {}
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            kind, texts = line.split(": ")
            kinds.setdefault(kind, []).extend(texts.split("|")[half::2])
    return kinds


def _key_at(keyboard, x, y):
    row = min(max(round(y), 0), 2)
    return keyboard[row][min(max(round(x - _OFFSETS[row]), 0), len(keyboard[row]) - 1)]


def thumbs(rng, keyboard):
    """Two thumbs drift over a phone, and mostly take turns."""
    places = [[rng.uniform(0.5, 3.5), rng.gauss(1, 0.5)], [rng.uniform(5, 8), rng.gauss(1, 0.5)]]
    side = rng.randrange(2)
    while True:
        side ^= rng.random() < 0.85
        places[side] = [at + rng.gauss(0, 0.35) for at in places[side]]
        yield _key_at(keyboard, *places[side])


def fingers(rng, keyboard):
    """Each hand drums three or four fingers at a pace of its own, so their keys interleave."""
    strokes = []
    for x, inwards in ((rng.uniform(0, 1.5), 1), (rng.uniform(7.5, 9.5), -1)):
        y, pace, time = rng.gauss(1, 0.5), rng.uniform(0.8, 1.25), rng.random()
        for _ in range(8):
            for finger in range(rng.randint(3, 4)):
                key = _key_at(keyboard, rng.gauss(x + inwards * finger, 0.4), rng.gauss(y, 0.3))
                strokes.append((rng.gauss(time + 0.15 * finger, 0.06), key))
            time += pace
    yield from (key for _, key in sorted(strokes))


def mashed(count, seed, keyboard="q", hands=(thumbs, fingers)):
    """Texts of one to three words, each of 5 to 14 keys."""
    rng = random.Random(seed)

    def word(hand):
        keys = hand(rng, KEYBOARDS[keyboard])
        return "".join(next(keys) for _ in range(rng.randint(5, 14)))

    return [
        " ".join(word(hand) for _ in range(rng.choice([1, 1, 1, 2, 3])))
        for hand in rng.choices(hands, k=count)
    ]
