"""A linear-chain conditional random field."""

import torch
from torch import Tensor, nn


class Crf(nn.Module):
    """Emissions are utterances x positions x tags. Positions past a length are ignored."""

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
