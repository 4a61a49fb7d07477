"""Fits an `EntityResolver`: where entities end, how far patterns hold, synonyms and roles."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from niyet.data.dataset import Entity, Example
from niyet.inference.entities.patterns import Match, Pattern, Regex, has_digit
from niyet.inference.entities.resolver import (
    EntityResolver,
    Symbols,
    Synonyms,
    spelling,
    symbols_in,
    usual_symbols,
)
from niyet.inference.entities.roles import Features, RoleClassifier, base_features, role_features
from niyet.interface import Context
from niyet.text import turkish
from niyet.text.cleaning import Aligned, clean
from niyet.text.normalizer import Normalizer, Unchanged
from niyet.text.suffixes import CITIES, COUNTRIES, PLACES, Annotations, SuffixStripper, known_stem
from niyet.text.tokens import Token, folded_words

TRUSTED_PRECISION = 0.75
_PLACE_FRACTION = 0.25
_Row = tuple[Example, Aligned, Sequence[Token]]
_UNITS = ("a", "1", " ", "a ", "1 ", "a.", "1.", "1,", "a-", "1-")
_ROLE_C = 10.0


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
    context = _scoped(context, typed or examples)
    synonyms = _fit_synonyms(typed or examples, normalizer, context)
    if synonyms_only or not spans:
        roles = list(_fit_roles(examples, context, ()))
        return EntityResolver(normalizer, synonyms, {}, (), roles)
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
    known = symbols_in([*written, *(e for one in patterns for e in one.entries)])
    symbols = Symbols(known, usual_symbols(example.text for example in examples))
    resolver = EntityResolver(normalizer, synonyms, strippers, patterns, (), symbols)
    return replace(resolver, roles=list(_fit_roles(examples, context, resolver.stems)))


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
        typed = [word for word, _ in _pairs(context.entity_values.get(kind, {}))]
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


def without_slow_regexes(context: Context, examples: Sequence[Example]) -> Context:
    """Leaves out the regexes that time out, since each text would wait for them."""
    regexes: dict[str, list[str]] = {}
    for name, patterns in context.regexes.items():
        for pattern in patterns:
            compiled = Regex(pattern, any_case=True)
            # Near matches. They end in the pattern, or its missing literals would rule them out.
            probes = [f"{unit * 40}\0{pattern}" for unit in _UNITS]
            try:
                for text in [*probes, *(example.text for example in examples)]:
                    compiled.spans_or_timeout(text)
                regexes.setdefault(name, []).append(pattern)
            except TimeoutError:
                context.warn(
                    f"left out the regex '{pattern}' of '{name}': a text of a few words can keep "
                    "it busy for hours. Rewrite it without one repetition inside another"
                )
    return replace(context, regexes=regexes)


def _scoped(context: Context, examples: Sequence[Example]) -> Context:
    """With the spans' values among `entity_values`, and only untyped ones among `synonyms`."""
    listed = {pair for own in context.entity_values.values() for pair in _pairs(own)}
    untyped = {
        value: others
        for value, words in context.synonyms.items()
        if (others := [word for word in words if (word, value) not in listed])
    }
    given = [(e.type, words, e.value) for e, words in _spans(examples) if e.value != words]
    given += [(kind, *pair) for kind, own in context.entity_values.items() for pair in _pairs(own)]
    typed: dict[str, dict[str, list[str]]] = {}
    for kind, word, value in given:
        if value:
            typed.setdefault(kind, {}).setdefault(value, []).append(word)
    return replace(context, synonyms=untyped, entity_values=typed)


def _fit_synonyms(
    examples: Sequence[Example], normalizer: Normalizer, context: Context
) -> Synonyms:
    """`examples` are as they were typed, and `context` is `_scoped`."""
    untyped = {spelling(word): value for word, value in _pairs(context.synonyms)}
    typed: dict[str, dict[str, str | None]] = {
        kind: {spelling(word): value for word, value in _pairs(own)}
        for kind, own in context.entity_values.items()
    }
    valued = Synonyms(normalizer, untyped, typed)
    # Whoever wrote kas beside Turkish letters didn't mean kaş, so it must not get that value.
    apart = [
        (entity.type, spelling(words))
        for entity, words in _spans([one for one in examples if not one.text.isascii()])
        if turkish.folded(valued.value(entity.type, words)) != turkish.folded(words)
    ]
    for kind, words in apart:
        if words not in untyped:
            typed.setdefault(kind, {}).setdefault(words, None)
    return Synonyms(normalizer, untyped, typed)


def _pairs(synonyms: Mapping[str, Sequence[str]]) -> list[tuple[str, str]]:
    """Each way to say a value, with the value."""
    others = [(word, value) for value, words in synonyms.items() for word in words]
    return [(value, value) for value in synonyms] + others


def _spans(examples: Sequence[Example]) -> Iterator[tuple[Entity, str]]:
    return ((e, one.text[e.start : e.end]) for one in examples for e in one.entities)


def _fit_roles(
    examples: Sequence[Example], context: Context, stems: Container[str]
) -> Iterator[RoleClassifier]:
    """`examples` are normalised. Having no role is one more label."""
    entities = [one for example in examples for one in example.entities]
    wanted = {
        (one.type, name) for one in entities for name in ("role", "group") if getattr(one, name)
    }
    pairs: list[tuple[Entity, Features]] = []
    for example, intent in zip(examples, context.targets(examples).tolist(), strict=True):
        spans = sorted(example.entities, key=lambda span: span.start) if wanted else []
        pairs += zip(spans, role_features(spans, example.text, intent, stems), strict=True)
        # Spans that have a case also show the usual order, which their own features leave out.
        pairs += [(span, base_features(span, spans, intent, ordered=True)) for span in spans]
    for kind, name in sorted(wanted):
        own = [(getattr(span, name), features) for span, features in pairs if span.type == kind]
        labels = list(dict.fromkeys(label for label, _ in own))
        targets = [labels.index(label) for label, _ in own]
        weights = _weights([features for _, features in own], targets) if labels[1:] else {}
        yield RoleClassifier(kind, name, labels, weights)


def _weights(features: list[Features], targets: list[int]) -> dict[str, list[float]]:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    columns = DictVectorizer()
    model = LogisticRegression(C=_ROLE_C, fit_intercept=False, max_iter=1000)
    weights = model.fit(columns.fit_transform(features), targets).coef_
    # For two labels it gives only the second one's.
    weights = np.vstack([-weights, weights]) if len(weights) == 1 else weights
    return dict(zip(columns.feature_names_, weights.T.round(4).tolist(), strict=True))
