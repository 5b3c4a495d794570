"""The figures of the supplement's Tables 1 and 5, for unaltered mimics."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.metrics import DETECTION_THRESHOLD, Tally, classification, watermark_figures
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.tables import Table

_BANDS = (0, 20, 40, 60, 80, 90, 100)
_ATTRIBUTION = (
    "Each suspect is given to the unit that ranks first in its whole group, whatever the verdict. Precision, recall "
    "and F1 are macro averages over the units that have suspects."
)
_WATERMARK = (
    "The bits are read in a search that names the suspect's own unit. `Avg acc` is the mean share of right bits, "
    f"`Detect Acc` the share of suspects with over {DETECTION_THRESHOLD} of them right, and `t@k@100%wd` the share "
    "with all 128 right. Chance is 50% for `Avg acc`. Bits are a label: a wrong match reads them too."
)


def measure(bench: Bench) -> list[Table]:
    trial, tracks, watermarks = bench.trial, bench.dataset.tracks, Tally()
    attributed, bits = {}, defaultdict(list)
    for group in bench.dataset.groups.values():
        registry = trial.registry(group)
        for item in group.suspects:
            attributed[item] = registry.search(trial.suspect(item)).unit_id or ""
            accuracy = registry.search(trial.suspect(item), [item.unit]).bit_accuracy
            watermarks.add(item.track, item.cluster, **watermark_figures(accuracy))
            bits[item.track].append(100 * accuracy)
    attribution = {
        track: {"suspects": len(items), "units": len({item.unit for item in items})}
        | classification([item.unit.id for item in items], [attributed[item] for item in items])
        for track, items in tracks.items()
    }
    bands = [f"{low} to {high}%" for low, high in pairwise(_BANDS)]
    counts = {track: dict(zip(bands, np.histogram(bits[track], _BANDS)[0].tolist(), strict=True)) for track in tracks}
    return [
        Table("Attribution", _ATTRIBUTION, attribution),
        Table("Watermark", _WATERMARK, watermarks.estimates(), dots),
        Table("Watermark distribution", "The number of suspects by their share of right bits.", counts),
    ]
