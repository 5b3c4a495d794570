"""top1 and tpr, for the method and for any plain embedding."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.accuracy.dataset import Dataset, Item
from benchmarks.accuracy.metrics import Tally, above_wrong_units, ranked_first
from benchmarks.accuracy.trial import Trial
from models.projection import unit_length
from models.types import Floats

Scorer = Callable[[Dataset, Sequence[Item]], Floats]  # a group and some suspects to [suspects, the group's units]


def by_search(trial: Trial) -> Scorer:
    def score(group: Dataset, suspects: Sequence[Item]) -> Floats:
        registry, units = trial.registry(group), group.units
        found = [registry.search(trial.suspect(item), candidates=len(units)).scores for item in suspects]
        return np.array([[scores.get(unit.id, -np.inf) for unit in units] for scores in found], np.float32)

    return score


def by_cosine(embed: Callable[[Item], Floats]) -> Scorer:
    """The cosine to the mean of each unit's works."""

    def directions(items: Sequence[Item]) -> Floats:
        return unit_length(np.vstack([embed(item) for item in items]))

    def score(group: Dataset, suspects: Sequence[Item]) -> Floats:
        means = np.stack([directions(group.works_of(unit)).mean(axis=0) for unit in group.units])
        cosines: Floats = directions(suspects) @ unit_length(means).T
        return cosines

    return score


def rank(dataset: Dataset, scorer: Scorer, tally: Tally) -> None:
    """Each track against all the units of its group."""
    for group in dataset.groups.values():
        units = group.units
        for track, suspects in group.tracks.items():
            scores = scorer(group, suspects)
            own = np.array([units.index(item.unit) for item in suspects])
            for item, top1, tpr in zip(
                suspects, ranked_first(scores, own), above_wrong_units(scores, own), strict=True
            ):
                tally.add(track, item.cluster, top1=top1, tpr=tpr)
