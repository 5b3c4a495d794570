"""Names that the whole method shares."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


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
