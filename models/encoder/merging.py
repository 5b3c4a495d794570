"""Merge a picture's most alike tokens, so that later blocks have fewer to work on."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import layer_norm


@dataclass(frozen=True)
class Tokens:
    """States [T, B, D], and which of them stands for each of the P that there were at first."""

    states: Tensor
    members: Tensor | None = None  # [B, P, T] of 0 and 1; None until the first merge

    @property
    def sizes(self) -> Tensor | None:
        """How many each stands for: [B, 1, T]."""
        return None if self.members is None else self.members.sum(1, keepdim=True)

    def unmerged(self) -> Tensor:
        """[B, P, D]"""
        states = self.states.transpose(0, 1)
        return states if self.members is None else self.members @ states

    def merged(self, count: int) -> Self:
        """With `count` fewer, from an even number of patch tokens. Each is the mean of those that it stands for."""
        states = self.states.transpose(0, 1)
        sizes = torch.ones_like(states[..., :1].mT) if self.sizes is None else self.sizes
        places = torch.arange(len(self.states) - count, device=states.device)
        joins = (_destinations(states, sizes, count)[..., None] == places).float()
        shares = joins.mT * sizes
        means = (shares / shares.sum(2, keepdim=True)) @ states
        return type(self)(means.transpose(0, 1), joins if self.members is None else self.members @ joins)


def _destinations(states: Tensor, sizes: Tensor, count: int) -> Tensor:
    """Each token's new place [B, T]. The even ones that add the least variance (Ward's cost) join an odd one."""
    normed = layer_norm(states, states.shape[-1:])
    distances = states.shape[-1] - normed[:, ::2] @ normed[:, 1::2].mT
    costs, partners = (distances / (1 / sizes[..., ::2].mT + 1 / sizes[..., 1::2])).min(2)
    staying = costs.topk(costs.shape[1] - count).indices.sort().values
    places = torch.arange(states.shape[1] - count, device=states.device).expand(len(states), -1)
    first_odd = staying.shape[1]
    even = (partners + first_odd).scatter(1, staying, places[:, :first_odd])
    return torch.stack([even, places[:, first_odd:]], 2).flatten(1)
