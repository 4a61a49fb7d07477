"""DIET's similarity loss, with sampled negatives."""

import torch
from torch import Tensor
from torch.nn import functional

_IMPOSSIBLE = -1e9


def sampled_loss(
    texts: Tensor,
    targets: Tensor,
    labels: Tensor,
    label_ids: Tensor,
    target_ids: Tensor,
    negatives: int,
    constrained: bool,
) -> Tensor:
    """`targets` holds each text's own label vector, and `labels` those to draw negatives from."""
    other_labels, other_texts = (
        torch.randint(len(pool), (len(texts), negatives), device=texts.device)
        for pool in (labels, texts)
    )
    return similarity_loss(
        texts,
        targets,
        functional.embedding(other_labels, labels),
        functional.embedding(other_texts, texts),
        label_ids[other_labels] == target_ids[:, None],
        target_ids[other_texts] == target_ids[:, None],
        constrained,
    )


def similarity_loss(
    texts: Tensor,
    targets: Tensor,
    other_labels: Tensor,
    other_texts: Tensor,
    label_is_own: Tensor,
    text_is_own: Tensor,
    constrained: bool,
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
        return -scores.log_softmax(dim=1)[:, 0].mean()
    truth = (torch.arange(scores.shape[1], device=scores.device) == 0).to(scores.dtype)
    ranking = -torch.cat(across, dim=1).log_softmax(dim=1)[:, 0].mean()
    return ranking + functional.binary_cross_entropy_with_logits(scores, truth.expand_as(scores))
