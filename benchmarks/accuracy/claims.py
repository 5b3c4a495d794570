"""Searches that name one unit."""

from benchmarks.accuracy.dataset import Dataset
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.trial import Trial


def claim(dataset: Dataset, trial: Trial, tally: Tally) -> None:
    """Every second suspect against its own unit, and against the next author's in alphabetical order."""
    for group in dataset.groups.values():
        registry, units = trial.registry(group), group.units
        for item in group.suspects[::2]:
            suspect, position = trial.suspect(item), units.index(item.unit)
            tally.add(item.track, item.cluster, claim_found=registry.search(suspect, [item.unit]).matched)
            if others := [unit for unit in units[position:] + units[:position] if unit.author != item.unit.author]:
                tally.add("lookalikes", item.cluster, claim_accused=registry.search(suspect, others[:1]).matched)
