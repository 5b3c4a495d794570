"""A shared space: where pictures are placed, who else lives there, and what a score there means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from models.calibration import Calibration
from models.config import CONFIG
from models.projection import Projection, unit_length
from models.quantisation import Packed
from models.types import Floats


@dataclass(frozen=True, eq=False)
class Points:
    """Suspects [n, D], each with an allowance [n] for how easily it comes close to anything."""

    vectors: Floats
    allowances: Floats

    @cached_property
    def packed(self) -> Packed:
        return Packed.of(self.vectors)


@dataclass(frozen=True, eq=False)
class Centres:
    """A unit's centres [K, D], likewise. The first stands for the whole unit, and any others for its manners."""

    packed: Packed
    allowances: Floats

    @property
    def vectors(self) -> Floats:
        return self.packed.floats


@dataclass(frozen=True, eq=False)
class Sources:
    """Tells which collection or generator a centre looks like. Look-alikes come closer in some than in others."""

    weights: Floats  # [S, H], a linear discriminant
    biases: Floats  # [S]
    surcharges: Floats  # [S]

    def surcharge(self, centres: Floats) -> Floats:
        """What each of [K, D] pays: its sources' surcharges, by their likelihood."""
        odds = centres[:, : self.weights.shape[1]] @ self.weights.T + self.biases
        return np.asarray(softmax(odds, axis=1) @ self.surcharges, np.float32)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Unregistered artists or things, and doodles. Being fixed, they let no registration move another's scores."""

    members: Floats  # [C, H]: heads alone, at unit length; their tails would fill the package and add nothing
    noise: Floats  # [D]: on each axis, how much one work's theme varies, against how much artists do
    sources: Sources

    @classmethod
    def of(cls, members: Floats) -> Self:
        """A cohort with one source, which trusts every axis alike."""
        zeros = np.zeros_like(members[:1], np.float32)
        return cls(unit_length(members), zeros[0], Sources(zeros, zeros[:, 0], zeros[:, 0]))

    def charging(self, surcharges: Floats) -> Self:
        return replace(self, sources=replace(self.sources, surcharges=surcharges))

    def cosines(self, vectors: Floats) -> Floats:
        cosines: Floats = vectors[:, : self.members.shape[1]] @ self.members.T
        return cosines

    def place(self, suspects: Floats, skip: int = 0, crowding: float = CONFIG.crowding) -> Points:
        """A suspect's allowance grows with its mean cosine to its nearest members, less the first `skip`."""
        nearest = np.sort(self.cosines(suspects))[:, ::-1][:, skip : skip + CONFIG.neighbours]
        return Points(suspects, crowding * nearest.mean(axis=1))

    def shrink(self, centres: Floats, works: Floats) -> Floats:
        """The fewer works [K] a centre [K, D] rests on, the more it keeps to the axes on which artists differ."""
        return unit_length(np.divide(centres, 1 + self.noise / works[:, None], dtype=np.float32))


class Domains:
    """The centres of many units, so that one product measures a suspect against them all."""

    def __init__(self, units: Sequence[Centres]) -> None:
        self._centres = Packed.joined([centres.packed for centres in units])
        self._allowances = np.concatenate([centres.allowances for centres in units])
        self._starts = np.cumsum([0, *(len(centres.packed) for centres in units[:-1])])

    def closeness(self, suspects: Points) -> Floats:
        """The cosine to each unit's best centre, less both allowances: [suspects, units]."""
        to_centres = suspects.packed.products(self._centres) - self._allowances
        return np.maximum.reduceat(to_centres, self._starts, axis=1) - suspects.allowances[:, None]


@dataclass(frozen=True, eq=False)
class Space:
    projection: Projection
    cohort: Cohort
    calibration: Calibration
    batch_calibration: Calibration | None = None  # for pooled batches, where the fit had enough of them

    def scores(self, suspects: Points, domains: Domains) -> Floats:
        return self.calibration.score(domains.closeness(suspects))
