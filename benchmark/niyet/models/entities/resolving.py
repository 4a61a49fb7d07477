"""Learns from the training rows where entities end, and how far lookups and regexes hold."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from niyet.data.dataset import Entity, Example
from niyet.inference.entities.patterns import Match, Pattern, Patterns, has_digit
from niyet.inference.entities.resolver import EntityResolver
from niyet.inference.entities.symbols import Symbols, symbols_in
from niyet.interface import Context
from niyet.models.entities.roles import fit_roles
from niyet.models.entities.synonyms import fit_synonyms, pairs, scoped
from niyet.text import turkish
from niyet.text.cleaning import Aligned, clean
from niyet.text.normalizer import Normalizer, Unchanged
from niyet.text.places import CITIES, COUNTRIES, PLACES
from niyet.text.suffixes import Annotations, SuffixStripper, known_stem
from niyet.text.tokens import Token, folded_words

TRUSTED_PRECISION = 0.75
_PLACE_FRACTION = 0.25
_Row = tuple[Example, Aligned, Sequence[Token]]


def fit_resolver(
    examples: Sequence[Example],
    normalizer: Normalizer,
    context: Context,
    synonyms_only: bool = False,
    typed: Sequence[Example] = (),
) -> EntityResolver:
    """`examples` are `typed`, normalised. Rasa's default pipeline applies `synonyms_only`."""
    examples = [example for example in examples if example.annotated]
    spans = [(entity, example.text) for example in examples for entity in example.entities]
    context = scoped(context, typed or examples)
    synonyms = fit_synonyms(typed or examples, normalizer, context)
    if synonyms_only or not spans:
        roles = list(fit_roles(examples, context, ()))
        return EntityResolver(normalizer, synonyms, {}, Patterns(), roles)
    by_type: dict[str, list[tuple[str, str]]] = {}
    named: dict[str, set[str]] = {}
    for entity, text in spans:
        value, after = text[entity.start : entity.end], text[entity.end :]
        by_type.setdefault(entity.type, []).append((turkish.folded(value), turkish.folded(after)))
        named.setdefault(entity.type, set()).add(turkish.folded(entity.value or value))
    rows = [(x, Unchanged().aligned(x.text), folded_words(x.text)) for x in examples]
    places = [kind for kind, own in by_type.items() if _are_places({value for value, _ in own})]
    listed = [(name if name in by_type else None, one) for name, one in _listed(context, named)]
    listed += [(None, Pattern(entries=names)) for names in (CITIES, COUNTRIES) if places]
    # A pattern that fits no type is there for the intents.
    patterns = [one for name, plain in listed if (one := _checked(plain, name, rows)).types]
    overall = Annotations.of(span for own in by_type.values() for span in own)
    strippers = {}
    for kind, own in sorted(by_type.items()):
        entries = [entry for one in patterns if kind in one.types for entry in one.entries]
        values = {*map(turkish.folded, entries), *named[kind] - {value for value, _ in own}}
        values.update(PLACES if kind in places else ())
        strippers[kind] = SuffixStripper.fit(Annotations.of(own, values), overall)
    written = [value for own in by_type.values() for value, _ in own]
    symbols = Symbols(symbols_in([*written, *(e for one in patterns for e in one.entries)]))
    resolver = EntityResolver(normalizer, synonyms, strippers, Patterns(patterns), (), symbols)
    return replace(resolver, roles=list(fit_roles(examples, context, resolver.stems)))


def _are_places(values: Collection[str]) -> bool:
    known = sum(known_stem(value, PLACES) is not None for value in values)
    return known >= _PLACE_FRACTION * len(values)


def _listed(context: Context, named: Mapping[str, set[str]]) -> Iterator[tuple[str, Pattern]]:
    """The synonyms of a type's values are one more lookup for it."""
    for name, regexes in context.regexes.items():
        yield from ((name, Pattern(regex)) for regex in regexes)
    for name, entries in context.lookups.items():
        yield name, _lookup(entries)
    for kind, annotated in named.items():
        values = annotated | {turkish.folded(clean(one)) for one in context.lookups.get(kind, ())}
        groups = ([value, *words] for value, words in context.synonyms.items())
        own = (g for g in groups if any(turkish.folded(clean(word)) in values for word in g))
        typed = [word for word, _ in pairs(context.entity_values.get(kind, {}))]
        if words := [word for group in own for word in group] + typed:
            yield kind, _lookup(words)


def _lookup(entries: Iterable[str]) -> Pattern:
    lowered = {turkish.lower(clean(entry)).strip() for entry in entries}
    return Pattern(entries=sorted(lowered - {""}))


def _checked(pattern: Pattern, name: str | None, rows: Sequence[_Row]) -> Pattern:
    """A pattern that is named for a type counts as right until the rows show otherwise."""
    hits: list[tuple[bool, str]] = []
    contained: list[tuple[bool, str]] = []
    # A match that recurs is one piece of evidence, for or against.
    votes: Counter[str] = Counter()
    for example, aligned, tokens in rows:
        for match in pattern.find(aligned, example.text, tokens):
            words = turkish.folded(example.text[match.start : match.end])
            if same := [e.type for e in example.entities if _is_same(match, e)]:
                hits.append((has_digit(words), same[0]))
                votes[words] += 1
            elif around := [e.type for e in example.entities if match.is_inside(e)]:
                contained.append((has_digit(words), around[0]))
            elif match.sure:
                votes[words] -= 1
    trusted = []
    for digits in (False, True):
        right = [n > 0 for words, n in votes.items() if has_digit(words) == digits]
        trusted.append((sum(right) + bool(name)) / (len(right) + 1) >= TRUSTED_PRECISION)
    types = Counter(kind for digits, kind in hits if trusted[digits])
    usual = (kind for kind, count in types.items() if count >= TRUSTED_PRECISION * types.total())
    return replace(
        pattern,
        types=sorted({*types, name} if name else types),
        default=name or next(usual, None),
        inside=sorted({kind for digits, kind in contained if trusted[digits]}),
        trusted=trusted,
        exceptions=sorted(words for words, n in votes.items() if n < 0),
    )


def _is_same(match: Match, entity: Entity) -> bool:
    return match.start == entity.start and match.start + len(match.stem) <= entity.end <= match.end
