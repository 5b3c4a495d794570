"""Names that the whole method shares."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Features = dict[str, Floats]  # the encoder's statistics by group, each [pictures, width]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Progress = Callable[[float, str], None]  # the share done, and the stage; an exception from it aborts the work


def unwatched(_done: float, _stage: str) -> None:
    pass


def stack(batches: Sequence[Features]) -> Features:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def average(views: Features) -> Features:
    """One row for a picture that was seen in several views."""
    return {name: group.mean(axis=0, keepdims=True) for name, group in views.items()}


class Kind(StrEnum):
    """What a unit protects."""

    STYLE = "style"
    SUBJECT = "subject"


class Basis(StrEnum):
    """Why a unit is a candidate."""

    COPY = "copy"
    STYLE = "style"
    SUBJECT = "subject"


class Verdict(StrEnum):
    MATCH = "match"
    INCONCLUSIVE = "inconclusive"
    NO_MATCH = "no_match"
