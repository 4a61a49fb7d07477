"""Fits the entity tagger that the families with an encoder share."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from niyet.data.dataset import Entity, Example
from niyet.errors import first_few
from niyet.inference.entities.patterns import as_phrase
from niyet.inference.entities.resolver import overlap
from niyet.inference.entities.tagger import (
    EntityTagger,
    TaggerFeatures,
    WordVectors,
    matched,
    terms,
)
from niyet.interface import Context
from niyet.models.entities.resolving import fit_resolver, without_slow_regexes
from niyet.text.normalizer import Normalizer, Unchanged
from niyet.text.tokens import Token, folded_words

_MOST_TERMS = 12_000


def fit_tagger(
    examples: Sequence[Example],
    vectors: Sequence[WordVectors],
    normalizer: Normalizer,
    context: Context,
    typed: Sequence[Example] = (),
) -> EntityTagger | None:
    """`examples` are `typed`, normalised, and `vectors` their `word_vectors`."""
    if not any(example.entities for example in examples):
        return None
    # Imported here, so that data without entities doesn't wait for torch.
    from niyet.models.entities.training import TaggedRow, train

    vectors = [own for own, example in zip(vectors, examples, strict=True) if example.annotated]
    examples = without_overlaps([example for example in examples if example.annotated], context)
    types = sorted({entity.type for example in examples for entity in example.entities})
    context = without_slow_regexes(context, examples)
    resolver = fit_resolver(examples, normalizer, context, typed=typed)
    words = [folded_words(example.text) for example in examples]
    gold = [word_spans(own, x.entities, types) for own, x in zip(words, examples, strict=True)]
    texts_with: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for example in examples:
        for entity in example.entities:
            phrase = as_phrase(example.text[entity.start : entity.end])
            texts_with[phrase, types.index(entity.type)].add(example.text)
    values: dict[str, list[int]] = {}
    for phrase, kind in sorted(texts_with):
        values.setdefault(phrase, []).append(kind)
    counts = Counter(term for own in words for word in own for term in terms(word.text))
    features = TaggerFeatures([term for term, _ in counts.most_common(_MOST_TERMS)], values)
    rows = []
    for example, own, dense, intent, spans in zip(
        examples, words, vectors, context.targets(examples).tolist(), gold, strict=True
    ):
        # A row's own values are left out, or being on the list would look like proof.
        candidates = [
            one
            for phrase, one in features.candidates(own)
            if len(texts := texts_with[phrase, one.type]) > 1 or example.text not in texts
        ]
        matches = resolver.matches(Unchanged().aligned(example.text), example.text, own)
        candidates += sorted(matched(matches, types))
        rows.append(TaggedRow(dense, features.rows(own), intent, candidates, spans))
    weights = train(rows, len(features.vocabulary), len(types), context)
    return EntityTagger(types, features, weights, resolver)


def word_spans(
    words: Sequence[Token], entities: Sequence[Entity], types: Sequence[str]
) -> list[tuple[int, int, int]]:
    """An entity claims every word that it touches, unless an earlier one has any of them."""
    spans: list[tuple[int, int, int]] = []
    for entity in entities:
        own = [i for i, w in enumerate(words) if w.start < entity.end and entity.start < w.end]
        if own and all(last < own[0] or own[-1] < first for first, last, _ in spans):
            spans.append((own[0], own[-1], types.index(entity.type)))
    return spans


def without_overlaps(examples: Sequence[Example], context: Context) -> list[Example]:
    """A tagger's spans can't overlap, so the shortest stays, such as the city in an address."""
    flat = []
    dropped: Counter[str] = Counter()
    for example in examples:
        kept: list[Entity] = []
        for one in sorted(dict.fromkeys(example.entities), key=lambda one: one.end - one.start):
            if any(overlap(one, other) for other in kept):
                dropped[one.label] += 1
            else:
                kept.append(one)
        flat.append(replace(example, entities=tuple(sorted(kept, key=example.entities.index))))
    if dropped:
        counts = first_few([f"{count:,} of '{label}'" for label, count in dropped.most_common()])
        context.warn(f"where entities overlap, only the shortest is learned; left out: {counts}")
    return flat
