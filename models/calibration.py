"""From a score to how often an innocent picture reaches it."""

from dataclasses import dataclass

import numpy as np

from models.types import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """The share of innocent suspect-unit pairs at or above each score. It ends where the data stops supporting it."""

    scores: Floats  # rising
    log_rates: Floats  # falling

    def false_match_rate(self, scores: Floats, units_searched: int = 1) -> Floats:
        """How often an innocent picture would score this high against at least one of the units searched."""
        pair_rates = np.exp(np.interp(scores, self.scores, self.log_rates))
        return (1 - (1 - pair_rates) ** units_searched).astype(np.float32)
