"""A shared space: where pictures are placed, who else lives there, and what a score there means."""

from dataclasses import dataclass
from typing import Self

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

    def place(self, vectors: Floats, skip: int = 0) -> "Points":
        return Points(vectors, self.crowding(vectors, skip))


@dataclass(frozen=True, eq=False)
class Points:
    """Suspects or centres [n, D], with how crowded the space is around each [n]."""

    vectors: Floats
    crowding: Floats

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(np.concatenate([p.vectors for p in parts]), np.concatenate([p.crowding for p in parts]))


def scores(suspects: Points, centres: Points) -> Floats:
    """How much closer each suspect is to each centre than both are to the cohort: [suspects, centres]."""
    allowance = CONFIG.suspect_crowding * suspects.crowding[:, None] + CONFIG.centre_crowding * centres.crowding
    return suspects.vectors @ centres.vectors.T - allowance


@dataclass(frozen=True, eq=False)
class Space:
    projection: Projection
    cohort: Cohort
    calibration: Calibration
