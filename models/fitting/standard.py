"""Put the encoder's groups of features on one scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.space import Projection
from models.types import Features, Floats

# Each backbone's share of the variance, by statistic. A summary is mostly subject, so it gets little.
_SHARES = {"mean": 0.5, "deviation": 0.5, "covariance": 0.5, "summary": 0.15}


@dataclass(frozen=True, eq=False)
class Standard:
    groups: tuple[str, ...]
    mean: Floats
    gain: Floats

    def __call__(self, features: Features) -> Floats:
        return (np.hstack([features[group] for group in self.groups]) - self.mean) * self.gain

    def then(self, matrix: Floats) -> Projection:
        """The projection that standardises, then applies `matrix` [F, D]."""
        return Projection(self.groups, self.mean, (self.gain[:, None] * matrix).astype(np.float32))


def standardise(features: Features, groups: Sequence[str]) -> Standard:
    widths = Counter[str]()
    for group in groups:
        widths[_family(group)] += features[group].shape[1]
    gains = [
        (_SHARES[group.split(".")[1]] / widths[_family(group)]) ** 0.5 / (features[group].std(axis=0) + 1e-6)
        for group in groups
    ]
    return Standard(tuple(groups), np.hstack([features[group].mean(axis=0) for group in groups]), np.hstack(gains))


def _family(group: str) -> str:
    """`backbone.statistic`, without the block."""
    return group.rpartition(".")[0]
