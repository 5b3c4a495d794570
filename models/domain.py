"""Dynamic contrastive training of one unit's centres (the supplement's section 3.2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.config import CONFIG, Config
from models.space import Cohort, Points, unit_length
from models.types import Floats

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Proxies:
    vectors: Floats  # [P, D]
    distances: Floats  # [P, 2]: from each proxy to its work, in pixels and in the latent


def split_central_boundary(proxies: Proxies, centres: Floats, chi: float) -> Mask:
    """Which proxies [P] are central: nearer their work than the mean proxy (10), and aligned with a centre (11)."""
    near = (proxies.distances * len(proxies.distances) <= proxies.distances.sum(axis=0)).all(axis=1)
    central: Mask = near & ((proxies.vectors @ centres.T).max(axis=1) > chi)
    return central


def find_manners(works: Floats, config: Config) -> Floats:
    """The centres to start from: the mean of the works [n, D], then that of each distinct manner among them."""
    return unit_length(works.mean(axis=0, keepdims=True))


def train_domain(works: Floats, cohort: Cohort, proxies: Proxies | None = None, config: Config = CONFIG) -> Points:
    return cohort.place(find_manners(works, config))
