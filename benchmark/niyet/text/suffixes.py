"""Finds where an entity ends inside a word: konyada is the city konya, with a suffix."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

# Place names, ASCII-folded. Only a list can tell that kanada is whole and that konyada isn't.
_PROVINCES = """
adana adiyaman afyon afyonkarahisar agri aksaray amasya ankara antalya antep ardahan artvin aydin
balikesir bartin batman bayburt bilecik bingol bitlis bolu burdur bursa canakkale cankiri corum
denizli diyarbakir duzce edirne elazig erzincan erzurum eskisehir gaziantep giresun gumushane
hakkari hatay igdir isparta istanbul izmir kahramanmaras karabuk karaman kars kastamonu kayseri
kilis kirikkale kirklareli kirsehir kocaeli konya kutahya malatya manisa maras mardin mersin mugla
mus nevsehir nigde ordu osmaniye rize sakarya samsun sanliurfa siirt sinop sirnak sivas tekirdag
tokat trabzon tunceli urfa usak van yalova yozgat zonguldak
"""
_TOWNS = """
adapazari alacati alanya antakya atasehir avcilar ayvalik bagcilar bakirkoy bandirma bergama
besiktas beykoz beylikduzu beyoglu bodrum bornova bozcaada buca buyukada cankaya cesme cizre corlu
dalaman datca didim edremit eminonu eregli esenler esenyurt fatih fethiye foca gebze gelibolu
gokceada iskenderun izmit kadikoy kapadokya karsiyaka kartal kecioren kemer kizilay kusadasi
luleburgaz maltepe manavgat marmaris mudanya nazilli pamukkale pendik safranbolu sapanca sariyer
silifke silivri sisli taksim tarsus tuzla umraniye urla uskudar yenimahalle zeytinburnu
"""
_COUNTRIES = """
afganistan almanya amerika andorra angola arabistan arjantin arnavutluk avustralya avusturya
azerbaycan bahreyn banglades belarus belcika bolivya bosna botsvana brezilya bulgaristan burundi
butan cekya cezayir cibuti cin danimarka ekvador endonezya eritre ermenistan estonya etiyopya fas
fiji filipinler filistin finlandiya fransa gambiya gana gine grenada guatemala gurcistan haiti
hindistan hirvatistan hollanda ingiltere irak iran irlanda iskocya ispanya israil isvec isvicre
italya izlanda jamaika japonya kambocya kamerun kanada karadag katar kazakistan kenya kibris
kirgizistan kolombiya kongo kore kosova kostarika kuba kuveyt letonya liberya libya litvanya lubnan
luksemburg macaristan makedonya maldivler malezya mali malta meksika misir mogolistan moldova monako
moritanya namibya nepal nijerya nikaragua norvec ozbekistan pakistan panama peru polonya portekiz
romanya ruanda rusya senegal sili singapur sirbistan slovakya slovenya somali sudan suriye
tacikistan tanzanya tayland tayvan tunus turkiye turkmenistan uganda ukrayna umman urdun venezuela
vietnam yemen yunanistan zambiya zelanda zimbabve
"""
_ABROAD = """
amsterdam atina atlanta baku barselona belgrad berlin bruksel budapeste bukres
cenevre cidde doha dresden dubai dublin floransa florida frankfurt girne granada hamburg helsinki
kahire kopenhag lefkosa lizbon londra madrid marsilya medine mekke miami milano moskova munih napoli
nevada oslo paris pekin prag roma saraybosna selanik sofya tahran tiflis tokyo toronto uskup varsova
venedik viyana zurih
"""
# These are also ordinary words, people or clubs, alone or with a suffix.
_AMBIGUOUS = """
afyon agri avcilar aydin batman besiktas bolu butan cesme cin fas fatih gana gine kars karsiyaka
kartal kemer kizilay kuba mali medine misir mus ordu sili sisli sudan taksim tokat umman usak van
yemen
"""
PLACES = frozenset((_PROVINCES + _TOWNS + _ABROAD + _COUNTRIES).split())
CITIES = sorted(PLACES.difference(_COUNTRIES.split(), _AMBIGUOUS.split()))
COUNTRIES = sorted(PLACES.difference(CITIES, _AMBIGUOUS.split()))

# Plural, possessive and case, and what may follow them, ASCII-folded.
SUFFIXES = re.compile(
    r"(l[ae]r)?([iu]?m([iu]z)?|[iu]?n([iu]z)?|s?[iu])?"
    r"([yn]?[aeiu]|n?[dt][ae](n|ki)?|n?[iu]n|y?l[ae]|l[iu])?"
    r"(y?[iu][mz]|y?[dt][iu][mkr]?)?"
)
_REST_OF_WORD = re.compile(r"'[^\W\d_]+|" + f"(?=[a-z])(?:{SUFFIXES.pattern})(?![a-z])")
_LAST_WORD = re.compile(r"(?<![\w'])[^\W\d_]+$")
_SHORTEST_STEM = 3
_LONGEST_SUFFIX = 16
VOWELS = tuple("aeiou")
_HARD = {"b": "p", "d": "t", "g": "k"}
_HARMONY = str.maketrans("eut", "aid")
# Few words end like these unless they have the suffix.
_TELLING_ENDINGS = ("dan", "daki", "Vya", "Vyi", "Vyla", "Vnin")


def known_stem(span: str, known: Container[str]) -> str | None:
    """The longest of `known` that `span` is, with or without a suffix: ekmek for ekmegi."""
    return span if span in known else _shorter_stem(span, known)


def _shorter_stem(span: str, known: Container[str]) -> str | None:
    if (end := _before_apostrophe(span)) < len(span):
        return span[:end] if span[:end] in known else None
    start = span.rfind(" ") + 1
    longest = len(span) - (1 if len(span) - start > _SHORTEST_STEM else 2)
    for end in range(longest, max(start + 1, len(span) - _LONGEST_SUFFIX), -1):
        stem = span[:end]
        if stem not in known and stem[-1] in _HARD and span[end] in VOWELS:
            stem = stem[:-1] + _HARD[stem[-1]]
        if stem in known and SUFFIXES.fullmatch(span, end):
            return stem
    return None


class Annotations(NamedTuple):
    """How annotators treated suffixes."""

    annotated: set[str]
    listed: set[str]
    cuts: set[tuple[str, str]]
    """Values that end inside a word, each with the rest of it."""
    inflected: set[str]
    """Values that have a suffix inside the span, as MASSIVE's do."""

    @classmethod
    def of(cls, spans: Iterable[tuple[str, str]], listed: Iterable[str] = ()) -> Self:
        """`spans` are training values, each with the text after it; `listed` are further values."""
        rests = [(value, _REST_OF_WORD.match(after)) for value, after in spans]
        annotated = {value for value, _ in rests}
        listed = set(listed)
        values = annotated | listed
        inflected = {
            value
            for value in annotated - listed
            if _before_apostrophe(value) < len(value) or _shorter_stem(value, values)
        }
        cuts = {(value, rest[0]) for value, rest in rests if rest}
        return cls(annotated, listed, cuts, inflected)


@dataclass(frozen=True)
class SuffixStripper:
    """For one entity type, and for ASCII-folded lower case. `asdict` makes JSON of it."""

    values: Sequence[str]
    """Empty where the type's spans keep their suffixes."""
    endings: Sequence[str]
    """Suffixes to cut from an unknown value, as `_ending` writes them."""
    apostrophes: bool = False
    """A span ends before an apostrophe."""

    @classmethod
    def fit(cls, own: Annotations, overall: Annotations) -> Self:
        """A type whose rows show no suffix follows the other types."""
        _, _, cuts, inflected = own if own.cuts or own.inflected else overall
        if len(cuts) < len(inflected):
            marked = sum(rest[0] == "'" for _, rest in cuts)
            return cls([], [], marked > sum("'" in value for value in inflected))
        cut = Counter(_ending(value, rest) for value, rest in own.cuts if rest[0] != "'")
        # English has no such cuts, and so keeps its Sweden.
        if any(SUFFIXES.fullmatch(rest.lstrip("'")) for _, rest in overall.cuts):
            cut.update(_TELLING_ENDINGS)
        # The places come with Niyet, and say nothing of how common an ending is in this data.
        whole = (own.annotated - own.inflected) | (own.listed - PLACES)
        kept = Counter(_ending(*s) for value in whole for s in _splits(value) if _is_regular(*s))
        endings = [ending for ending in cut if cut[ending] > kept[ending]]
        return cls(sorted(own.annotated | own.listed), sorted(endings), True)

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.values)

    def stem(self, span: str) -> str:
        """The entity in a span of whole words."""
        if known := known_stem(span, self._known):
            return known
        if self.apostrophes and (end := _before_apostrophe(span)) < len(span):
            return span[:end]
        regular = (split for split in _splits(span) if _is_regular(*split))
        return next((stem for stem, end in regular if _ending(stem, end) in self.endings), span)


def _before_apostrophe(span: str) -> int:
    head, _, tail = span.rpartition("'")
    return len(head) if head and head[-1] != " " and tail.isalpha() else len(span)


def _splits(span: str) -> Iterator[tuple[str, str]]:
    if word := _LAST_WORD.search(span):
        first = max(word.start() + _SHORTEST_STEM, len(span) - _LONGEST_SUFFIX)
        for end in range(first, len(span)):
            if SUFFIXES.fullmatch(span, end):
                yield span[:end], span[end:]


def _is_regular(stem: str, suffix: str) -> bool:
    """By the rules of sound, malta isn't mal-ta, nor is antalya antal-ya."""
    vowels = [[letter for letter in part if letter in VOWELS] for part in (stem, suffix)]
    if {*vowels[0][-1:], *vowels[1][:1]} == {"a", "e"}:
        return False
    if suffix[0] in "dt":
        # A folded c may have been either letter.
        return stem[-1] == "c" or (suffix[0] == "t") == (stem[-1] in "fhkpst")
    return suffix[0] == "l" or stem.endswith(VOWELS) != suffix.startswith(VOWELS)


def _ending(stem: str, suffix: str) -> str:
    """One name for da, de, ta and te. Others follow a vowel or a consonant: bursa-ya, van-a."""
    form = suffix.translate(_HARMONY)
    return form if form[0] == "d" else ("V" if stem.endswith(VOWELS) else "C") + form
