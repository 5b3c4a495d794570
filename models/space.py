"""A shared space: where pictures are placed, who else lives there, and what a score there means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from models.calibration import Calibration
from models.config import CONFIG
from models.types import Features, Floats


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def fold(rows: Floats, width: int) -> Floats:
    """Sum every `width`-th column, [n, F] to [n, width]. With random signs it keeps inner products (a count sketch)."""
    folded: Floats = widen(rows, -(-rows.shape[1] // width) * width).reshape(len(rows), -1, width).sum(axis=1)
    return folded


def widen(rows: Floats, width: int) -> Floats:
    return np.pad(rows, ((0, 0), (0, width - rows.shape[1])))


@dataclass(frozen=True, eq=False)
class Standard:
    """Puts the named groups of the encoder's features on one scale, side by side: [n, F]."""

    groups: tuple[str, ...]
    mean: Floats
    gain: Floats  # with random signs, for `fold`

    def __call__(self, features: Features) -> Floats:
        return (np.hstack([features[group] for group in self.groups]) - self.mean) * self.gain


@dataclass(frozen=True, eq=False)
class Projection:
    """The disentangling map, to unit vectors [n, H + T]: a whitened head, and a sketch of what the head leaves out."""

    standard: Standard
    axes: Floats  # [H, F], orthonormal
    whitening: Floats  # [H, H]
    tail: int  # T

    def __call__(self, features: Features) -> Floats:
        standardised = self.standard(features)
        head = standardised @ self.axes.T
        parts = [head @ self.whitening]
        if self.tail:
            parts.append(fold(standardised, self.tail) - head @ self._folded_axes)
        return unit_length(np.hstack(parts))

    @cached_property
    def _folded_axes(self) -> Floats:
        return fold(self.axes, self.tail)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Unregistered artists or things. They never change, so no registration moves another unit's scores."""

    members: Floats  # [C, H]: heads alone, at unit length; their tails would fill the package and add nothing
    surcharges: Floats  # [C]: how much closer than usual the look-alikes of each member's source come

    @classmethod
    def of(cls, heads: Floats) -> Self:
        return cls(unit_length(heads), np.zeros(len(heads), np.float32))

    def cosines(self, vectors: Floats) -> Floats:
        return vectors[:, : self.members.shape[1]] @ self.members.T

    def place(self, suspects: Floats, skip: int = 0) -> "Points":
        """A suspect's allowance grows with its mean cosine to its nearest members, less the first `skip`."""
        nearest = np.sort(self.cosines(suspects))[:, ::-1][:, skip : skip + CONFIG.neighbours]
        return Points(suspects, CONFIG.crowding * nearest.mean(axis=1))

    def surcharge(self, centres: Floats) -> Floats:
        """A centre pays what its nearest members do: [K, D] to [K]."""
        mean: Floats = self.surcharges[np.argsort(-self.cosines(centres))[:, : CONFIG.neighbours]].mean(axis=1)
        return mean


@dataclass(frozen=True, eq=False)
class Points:
    """Suspects or centres [n, D], each with an allowance [n] for how easily it comes close to anything."""

    vectors: Floats
    allowances: Floats


class Domains:
    """The centres of many units, so that one product measures a suspect against them all."""

    def __init__(self, units: Sequence[Points]) -> None:
        self._vectors = np.concatenate([centres.vectors for centres in units])
        self._allowances = np.concatenate([centres.allowances for centres in units])
        self._starts = np.cumsum([0, *(len(centres.vectors) for centres in units[:-1])])

    def closeness(self, suspects: Points) -> Floats:
        """The cosine to each unit's best centre, less both allowances: [suspects, units]."""
        to_centres = suspects.vectors @ self._vectors.T - self._allowances
        return np.maximum.reduceat(to_centres, self._starts, axis=1) - suspects.allowances[:, None]


@dataclass(frozen=True, eq=False)
class Space:
    projection: Projection
    cohort: Cohort
    calibration: Calibration

    def scores(self, suspects: Points, domains: Domains) -> Floats:
        return self.calibration.score(domains.closeness(suspects))
