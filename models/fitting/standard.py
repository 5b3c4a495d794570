"""The first two steps of either space: put the features on one scale, and find their principal axes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from models.projection import Standard
from models.quantisation import as_stored
from models.types import Features, Floats

# Each backbone's share of the variance, by statistic. A summary is mostly subject, so it gets little.
_SHARES = {"mean": 0.5, "deviation": 0.5, "covariance": 0.5, "summary": 0.15}
_SPARE_PROBES, _POWER_STEPS = 128, 2


def standardise(features: Features, groups: Sequence[str]) -> Standard:
    widths = Counter[str]()
    for group in groups:
        widths[_family(group)] += features[group].shape[1]
    gains = [
        (_SHARES[group.split(".")[1]] / widths[_family(group)]) ** 0.5 / (features[group].std(axis=0) + 1e-6)
        for group in groups
    ]
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), sum(widths.values()))
    mean = np.hstack([features[group].mean(axis=0) for group in groups])
    return Standard(tuple(groups), mean, signs * np.hstack(gains))


def principal_axes(rows: Floats, count: int) -> Floats:
    """The directions [count, F] along which the centred `rows` [n, F] vary most, strongest first (Halko et al.)."""
    count = min(count, *rows.shape)
    probes = np.random.default_rng(0).standard_normal((len(rows), min(count + _SPARE_PROBES, *rows.shape)), np.float32)
    for _ in range(_POWER_STEPS):
        probes = linalg.qr(rows @ (rows.T @ probes), mode="economic")[0]
    axes = linalg.svd(probes.T @ rows, full_matrices=False)[2][:count]
    return as_stored(np.asarray(axes, np.float32))


def _family(group: str) -> str:
    """`backbone.statistic`, without the block."""
    return group.rpartition(".")[0]
