"""Figures, and their 95% intervals."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.types import Floats

DETECTION_THRESHOLD = 0.65  # the paper's, on the share of bits read right
_Z = 1.959964
_RESAMPLES = 2000


@dataclass(frozen=True)
class Estimate:
    """A share from 0 to 1 with its interval, and the number of observations behind it."""

    value: float
    low: float
    high: float
    count: int


def wilson(share: float, count: int) -> tuple[float, float]:
    middle = share + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    scale = 1 + _Z**2 / count
    return max((middle - reach) / scale, 0), min((middle + reach) / scale, 1)


def estimate(values: Sequence[float], clusters: Sequence[str]) -> Estimate:
    """The mean. Whole clusters are resampled, and a rate's interval is never narrower than Wilson's."""
    mean = float(np.mean(values))
    _, members = np.unique(clusters, return_inverse=True)
    sums, sizes = np.bincount(members, values), np.bincount(members)
    is_rate = set(values) <= {0, 1}
    bounds = [mean, *wilson(mean, len(values))] if is_rate else [mean]
    if not is_rate or len(sizes) < len(values):
        drawn = np.random.default_rng(0).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
        bounds += np.quantile(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [0.025, 0.975]).tolist()
    return Estimate(mean, min(bounds), max(bounds), len(values))


class Tally:
    """Observations by row and column."""

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)

    def add(self, row: str, cluster: str, **columns: float) -> None:
        for column, value in columns.items():
            self._seen[row, column].append((float(value), cluster))

    def estimates(self) -> dict[str, dict[str, Estimate]]:
        rows: dict[str, dict[str, Estimate]] = {}
        for (row, column), seen in self._seen.items():
            rows.setdefault(row, {})[column] = estimate(*zip(*seen, strict=True))
        return rows


def ranked_first(scores: Floats, own: NDArray[np.intp]) -> NDArray[np.bool_]:
    """For scores [suspects, units], whether each suspect's `own` unit leads. A unit not searched scores -inf."""
    first: NDArray[np.bool_] = (scores.argmax(axis=1) == own) & np.isfinite(scores.max(axis=1))
    return first


def above_wrong_units(scores: Floats, own: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each suspect's score for its `own` unit beats 99% of all the scores for wrong units."""
    right = np.arange(scores.shape[1]) == own[:, None]
    wrong = scores[~right & np.isfinite(scores)]
    above: NDArray[np.bool_] = scores[right] > (np.quantile(wrong, 0.99) if wrong.size else -np.inf)
    return above


def classification(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, float]:
    """Accuracy, and the macro averages over the true classes. A class that is never predicted has precision 0."""
    classes = np.unique(truth)[:, None]
    actual, called = classes == np.array(truth), classes == np.array(predicted)
    hits, actuals, calls = (actual & called).sum(axis=1), actual.sum(axis=1), called.sum(axis=1)
    return {
        "accuracy": float(hits.sum() / len(truth)),
        "precision": float(np.mean(hits / calls.clip(1))),
        "recall": float(np.mean(hits / actuals)),
        "F1": float(np.mean(2 * hits / (actuals + calls))),
    }


def watermark_figures(bit_accuracy: float) -> dict[str, float]:
    """What one suspect adds to each of the paper's three figures."""
    return {
        "Avg acc": bit_accuracy,
        "Detect Acc": bit_accuracy > DETECTION_THRESHOLD,
        "t@k@100%wd": bit_accuracy == 1,
    }
