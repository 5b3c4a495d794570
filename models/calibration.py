"""From a closeness to a score, and from a score to how often an innocent picture reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.config import CONFIG
from models.types import Floats

_LEVELS = np.array([0.1, 0.3, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 30])  # the scores at which the curve bends
_TAIL_START = 2  # the hundredth of the pairs above this score gives the exponential tail
_ENOUGH_PAIRS = 10  # fewer above a level don't place it


@dataclass(frozen=True, eq=False)
class Calibration:
    """A score of s means that one innocent suspect in 10^s comes this close to a given unit."""

    closenesses: Floats  # at each level, rising
    levels: Floats
    least_rate: float  # by the rule of three, the look-alikes that were tried can't vouch for anything rarer
    extra_chances: int  # units that every search is counted as having besides its own

    @classmethod
    def from_innocents(
        cls, strata: Sequence[Floats], look_alikes: int, caution: float = 1, extra_chances: int = 0
    ) -> Self:
        """Each stratum holds the closenesses of one sort of innocent pair. The worst sets each level.

        `look_alikes` counts the pairs that share a source: easier ones vouch for nothing.
        """
        worst, levels = np.max([_curve(pairs) for pairs in strata], axis=0), _LEVELS - np.log10(caution)
        # The first point only keeps the order of distant units.
        closenesses, scores = (np.array([points[0] - 3, *points], np.float32) for points in (worst, levels))
        return cls(closenesses, scores, 3 / look_alikes, extra_chances)

    def closeness_at(self, score: float) -> float:
        return float(np.interp(score, self.levels, self.closenesses))

    def score(self, closeness: Floats) -> Floats:
        return np.interp(closeness, self.closenesses, self.levels).astype(np.float32)

    def false_match_rate(self, score: float, units: int = 1, other_kinds: int = 0) -> float:
        """How often an innocent picture would score this high against any of `units`, or of those of other kinds."""
        rate = min(10**-score, 1)
        own = any_of(units + self.extra_chances, max(rate, self.least_rate))
        return 1 - (1 - own) * (1 - any_of(other_kinds, rate))

    def is_a_lead(self, score: float, units_searched: int) -> bool:
        """Judged without the least rate, which in a vast registry would clear even a perfect mimic."""
        return any_of(units_searched + self.extra_chances, min(10**-score, 1)) <= CONFIG.lead_rate


def any_of(chances: int, rate: float) -> float:
    return 1 - (1 - rate) ** chances


def _curve(pairs: Floats) -> Floats:
    """The closeness at each level: as observed, and in the tail no lower than an exponential fit."""
    observed = np.quantile(pairs, 1 - 10**-_LEVELS)
    start = np.quantile(pairs, 1 - 10**-_TAIL_START)
    fitted = start + np.mean(pairs[pairs > start] - start) * np.log(10) * (_LEVELS - _TAIL_START)
    lift = np.where((_LEVELS > _TAIL_START) & (len(pairs) * 10**-_LEVELS >= _ENOUGH_PAIRS), observed - fitted, 0)
    curve: Floats = np.where(_LEVELS > _TAIL_START, fitted + np.maximum.accumulate(lift), observed)
    return curve
