"""A shared space: where pictures are placed, who else lives there, and what a score there means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.calibration import Calibration
from models.config import CONFIG
from models.types import Features, Floats


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


@dataclass(frozen=True, eq=False)
class Projection:
    """The disentangling map, from the named groups of the encoder's features [n, F] to unit vectors [n, D]."""

    groups: tuple[str, ...]
    mean: Floats  # [F]
    matrix: Floats  # [F, D]

    def __call__(self, features: Features) -> Floats:
        return unit_length((np.hstack([features[group] for group in self.groups]) - self.mean) @ self.matrix)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Unregistered artists or things [C, D]. They never change, so no registration moves another unit's scores."""

    members: Floats

    def crowding(self, vectors: Floats, skip: int = 0) -> Floats:
        """Each vector's mean cosine to its nearest members, less the first `skip`: [n, D] to [n]."""
        nearest = np.sort(vectors @ self.members.T)[:, ::-1]
        mean: Floats = nearest[:, skip : skip + CONFIG.neighbours].mean(axis=1)
        return mean

    def place(self, suspects: Floats, skip: int = 0) -> "Points":
        return Points(suspects, CONFIG.suspect_crowding * self.crowding(suspects, skip))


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
