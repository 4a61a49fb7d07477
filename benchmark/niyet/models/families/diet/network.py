"""DIET's network: one transformer under the intent, entity and mask tasks, and their losses."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from niyet.models.families.diet import DietParameters
from niyet.models.families.diet.batching import Inputs
from niyet.models.families.diet.transformer import GlorotLinear, Transformer
from niyet.models.nn.kernels import dropout

MASKED_FRACTION = 0.15
_LABEL_WIDTH = 20
_IMPOSSIBLE = -1e9


class Sizes(NamedTuple):
    sparse: int
    dense: int
    labels: int
    tags: int
    """0 where entities are not learned."""


class DietNetwork(nn.Module):
    def __init__(self, sizes: Sizes, params: DietParameters) -> None:
        super().__init__()
        self.sizes, self.params = sizes, params
        size, embedding = params.transformer_size, params.embedding_dimension
        width = params.dense_dimension + sizes.dense
        # The tokens' layer, with the sentences' below it unless they share one.
        tables = [
            torch.empty(sizes.sparse, params.dense_dimension)
            for _ in range(2 - params.share_sparse_layer)
        ]
        self.sparse_weight = nn.Parameter(torch.cat(list(map(nn.init.xavier_uniform_, tables))))
        self.sparse_bias = nn.Parameter(torch.zeros(2, params.dense_dimension))
        self.transformer = Transformer(width, params)
        self.text_embedding = GlorotLinear(size, embedding)
        self.label_input = GlorotLinear(sizes.labels, max(_LABEL_WIDTH, embedding))
        self.label_embedding = GlorotLinear(max(_LABEL_WIDTH, embedding), embedding)
        self.regularized = [
            self.transformer.entry,
            self.text_embedding,
            self.label_input,
            self.label_embedding,
        ]
        if sizes.tags:
            self.tag_logits, self.crf = GlorotLinear(size, sizes.tags), Crf(sizes.tags)
            self.regularized.append(self.tag_logits)
        if params.use_masked_language_model:
            self.mask_vector = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, width)))
            self.guess_embedding = GlorotLinear(size, embedding)
            self.token_embedding = GlorotLinear(width, embedding)
            self.regularized += [self.guess_embedding, self.token_embedding]

    def regularized_weights(self) -> list[Tensor]:
        crf = [self.crf.transitions] if self.sizes.tags else []
        return [self.sparse_weight, *(layer.weight for layer in self.regularized), *crf]

    def intent_scores(self, inputs: Inputs) -> Tensor:
        sentences = self.transformer(self._embed(inputs), inputs.packed.grid, _sentences(inputs))
        scores: Tensor = self.text_embedding(sentences) @ self._labels().T
        return scores

    def entity_tags(self, inputs: Inputs) -> list[list[int]]:
        states = self.transformer(self._embed(inputs), inputs.packed.grid)
        return self.crf.decode(self._emissions(states, inputs), inputs.lengths)

    def loss(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The tasks' losses added up, and how many intents were right."""
        params, targets = self.params, inputs.packed.targets
        device, mixed = targets.device.type, params.precision == "bf16"
        original = embedded = self._embed(inputs)
        if params.use_masked_language_model:
            embedded, masked = self._masked(original, inputs)
        needs_tokens = self.sizes.tags or params.use_masked_language_model
        with torch.autocast(device, torch.bfloat16, enabled=mixed):
            wanted = None if needs_tokens else _sentences(inputs)
            states = self.transformer(embedded, inputs.packed.grid, wanted).float()
        sentences = states.index_select(0, _sentences(inputs)) if needs_tokens else states
        texts, labels = self.text_embedding(sentences), self._labels()
        scores = texts @ labels.T
        real = targets >= 0 if inputs.extent.padded else None
        if params.number_of_negative_examples is None:
            loss = functional.cross_entropy(scores, targets, label_smoothing=params.label_smoothing)
        else:
            every = torch.arange(len(labels), device=targets.device)
            own = labels.index_select(0, targets.clamp(min=0))
            loss = self._similarity(texts, own, labels, every, targets, real)
        if inputs.tags is not None:
            tags = inputs.tags[_tokens(inputs)]
            emissions = self._emissions(states, inputs)
            each = self.crf.negative_log_likelihood(emissions, tags.clamp(min=0), inputs.lengths)
            loss = loss + _mean(each * (tags[:, 0] >= 0), real)  # an unannotated row's tags are -1
        if params.use_masked_language_model and len(masked):
            guesses = self.guess_embedding(states.index_select(0, masked))
            truths, words = (
                self.token_embedding(original.index_select(0, masked)),
                inputs.words[masked],
            )
            loss = loss + self._similarity(guesses, truths, truths, words, words)
        return loss, (scores.argmax(dim=1) == targets).sum()

    def _similarity(
        self,
        texts: Tensor,
        targets: Tensor,
        pool: Tensor,
        pool_ids: Tensor,
        ids: Tensor,
        real: Tensor | None = None,
    ) -> Tensor:
        negatives = self.params.number_of_negative_examples or 20
        return sampled_loss(
            texts, targets, pool, pool_ids, ids, negatives, self.params.constrain_similarities, real
        )

    def _labels(self) -> Tensor:
        embedded: Tensor = self.label_embedding(self.label_input.weight.T + self.label_input.bias)
        return embedded

    def _embed(self, inputs: Inputs) -> Tensor:
        params = self.params
        columns, values, offsets = inputs.columns, inputs.values, inputs.offsets
        if self.training and params.use_sparse_input_dropout:
            rate = params.drop_rate if params.sparse_drop_rate is None else params.sparse_drop_rate
            # As in Rasa, what is left is not scaled up.
            values = dropout(values, rate) * (1 - rate)
        summed = functional.embedding_bag(
            columns, self.sparse_weight, offsets, mode="sum", per_sample_weights=values
        )
        summed = summed + functional.embedding((inputs.words < 0).long(), self.sparse_bias)
        summed = dropout(
            summed, params.drop_rate * (self.training and params.use_dense_input_dropout)
        )
        return summed if inputs.dense is None else torch.cat([summed, inputs.dense], dim=1)

    def _emissions(self, states: Tensor, inputs: Inputs) -> Tensor:
        return functional.embedding(_tokens(inputs), self.tag_logits(states))

    def _masked(self, embedded: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Of the chosen tokens, 70% become the mask vector and 10% another token."""
        tokens = (inputs.words >= 0).nonzero()[:, 0]
        chosen = tokens[torch.rand(len(tokens), device=tokens.device) < MASKED_FRACTION]
        fate = torch.rand(len(chosen), 1, device=tokens.device)
        others = embedded.detach()[tokens[torch.randint_like(chosen, len(tokens))]]
        kept = torch.where(fate < 0.8, others, embedded.index_select(0, chosen))
        return embedded.index_copy(
            0, chosen, torch.where(fate < 0.7, self.mask_vector, kept)
        ), chosen


def _sentences(inputs: Inputs) -> Tensor:
    return inputs.packed.starts + inputs.lengths


def _tokens(inputs: Inputs) -> Tensor:
    """Utterances x positions in the flattened grid. Past its end, an utterance repeats itself."""
    steps = torch.arange(inputs.extent.longest, device=inputs.lengths.device)
    return inputs.packed.starts[:, None] + torch.minimum(steps, inputs.lengths[:, None] - 1)


class Crf(nn.Module):
    """A linear-chain conditional random field.

    Emissions are utterances x positions x tags. Positions past a length are ignored.
    """

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(tags, tags)))

    def negative_log_likelihood(self, emissions: Tensor, tags: Tensor, lengths: Tensor) -> Tensor:
        real = torch.arange(emissions.shape[1], device=lengths.device) < lengths[:, None]
        emitted = emissions.gather(2, tags[..., None])[..., 0]
        # index_select, because indexing by pairs adds up its gradient in no fixed order.
        pairs = tags[:, :-1] * len(self.transitions) + tags[:, 1:]
        moved = self.transitions.flatten().index_select(0, pairs.flatten()).view(pairs.shape)
        gold = (emitted * real).sum(dim=1) + (moved * real[:, 1:]).sum(dim=1)

        # The sum over paths as matrix products, with the largest terms taken out to stay in range.
        peak = self.transitions.detach().max()
        moves = (self.transitions - peak).exp()
        first, *rest = emissions.unbind(dim=1)
        paths = first
        for position, emission in enumerate(rest, 1):
            best = paths.detach().amax(dim=1, keepdim=True)
            onward = ((paths - best).exp() @ moves).clamp(min=1e-30).log() + best + peak + emission
            paths = torch.where(real[:, position, None], onward, paths)
        return paths.logsumexp(dim=1) - gold

    def decode(self, emissions: Tensor, lengths: Tensor) -> list[list[int]]:
        """Viterbi's best path for each utterance."""
        scores, origins = emissions[:, 0], []
        stay = torch.arange(len(self.transitions), device=lengths.device)
        for position in range(1, emissions.shape[1]):
            best, origin = (scores[:, :, None] + self.transitions).max(dim=1)
            real = (position < lengths)[:, None]
            scores = torch.where(real, best + emissions[:, position], scores)
            origins.append(torch.where(real, origin, stay))
        path = [scores.argmax(dim=1, keepdim=True)]
        for origin in reversed(origins):
            path.append(origin.gather(1, path[-1]))
        paths = torch.cat(path[::-1], dim=1).tolist()
        return [tags[:length] for tags, length in zip(paths, lengths.tolist(), strict=True)]


def sampled_loss(
    texts: Tensor,
    targets: Tensor,
    labels: Tensor,
    label_ids: Tensor,
    target_ids: Tensor,
    negatives: int,
    constrained: bool,
    real: Tensor | None = None,
) -> Tensor:
    """`targets` holds each text's own label vector, and `labels` those to draw negatives from.

    In a padded batch only the first texts are `real`.
    """
    shape = len(texts), negatives
    other_labels = _drawn(len(labels), shape, texts.device)
    other_texts = _drawn(len(texts) if real is None else real.sum(), shape, texts.device)
    return similarity_loss(
        texts,
        targets,
        functional.embedding(other_labels, labels),
        functional.embedding(other_texts, texts),
        label_ids[other_labels] == target_ids[:, None],
        target_ids[other_texts] == target_ids[:, None],
        constrained,
        real,
    )


def _drawn(count: int | Tensor, shape: tuple[int, int], device: torch.device) -> Tensor:
    """Numbers under `count`. `randint` would wait for one that is on the device."""
    if isinstance(count, int):
        return torch.randint(count, shape, device=device)
    return torch.randint(2**31, shape, device=device) % count


def _mean(losses: Tensor, real: Tensor | None) -> Tensor:
    return losses.mean() if real is None else (losses * real).sum() / real.sum()


def similarity_loss(
    texts: Tensor,
    targets: Tensor,
    other_labels: Tensor,
    other_texts: Tensor,
    label_is_own: Tensor,
    text_is_own: Tensor,
    constrained: bool,
    real: Tensor | None = None,
) -> Tensor:
    """A draw that shares the example's intent is no negative, and is scored as impossible."""

    def against(vectors: Tensor, others: Tensor, is_own: Tensor) -> Tensor:
        return (vectors[:, None] * others).sum(dim=-1) + is_own * _IMPOSSIBLE

    across = [
        (texts * targets).sum(dim=-1, keepdim=True),
        against(texts, other_labels, label_is_own),
        against(targets, other_texts, text_is_own),
    ]
    within = [
        against(texts, other_texts, text_is_own),
        against(targets, other_labels, label_is_own),
    ]
    scores = torch.cat(across + within, dim=1)
    if not constrained:
        return _mean(-scores.log_softmax(dim=1)[:, 0], real)
    truth = (torch.arange(scores.shape[1], device=scores.device) == 0).to(scores.dtype)
    ranking = -torch.cat(across, dim=1).log_softmax(dim=1)[:, 0]
    each = functional.binary_cross_entropy_with_logits(
        scores, truth.expand_as(scores), reduction="none"
    )
    return _mean(ranking + each.mean(dim=1), real)
