"""The headline figures. Half of a group is registered for the verdicts, and all of it for ranking and claims."""

import math

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.claims import claim
from benchmarks.accuracy.dataset import Dataset
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.ranking import by_search, rank
from benchmarks.accuracy.tables import Table
from benchmarks.accuracy.trial import Trial

_BY_TRACK = (
    "`top1`: the suspect's own unit ranks first in its whole group. `tpr`: its own unit's score beats 99% of the "
    "track's wrong-unit scores; the interval takes that threshold as fixed. `found`: with half the group registered, "
    "the verdict is `match` and its own unit is first. `led`: the same, counting `inconclusive`. `accused`: its unit "
    "is in the other half, and the verdict is `match`. `claim_found`: `match` in a search that names its own unit."
)
_OVERALL = (
    "`accused`: an innocent image gets `match`; `claim_accused`: it does so against one named wrong unit. "
    "`misattributed`: a mimic gets `match` with another unit first. `cleared`: `no_match`. `overclaimed`: the best "
    "candidate's false-match rate is 1% or less. `bits.exact`: found mimics that read all 128 bits. `bits.strangers`: "
    "strangers' mean bit accuracy. `scores.stable`: scores that the other half's registration leaves alone. "
    "`units.held`: units too broad to be activated, whose mimics count as missed."
)


def measure(bench: Bench) -> list[Table]:
    dataset, trial, tally = bench.dataset, bench.trial, Tally()
    rank(dataset, by_search(trial), tally)
    for name, group in dataset.groups.items():
        _suspects(group, trial, tally)
        _strangers(name, group, trial, tally)
    claim(dataset, trial, tally)
    for unit, computed in trial.units(dataset).items():
        tally.add("units", unit.id, held=computed.distinctiveness.too_broad)
    figures = tally.estimates()
    tracks = {track: figures.pop(track) for track in dataset.tracks}
    overall = {f"{row}.{name}": {"share": cell} for row in sorted(figures) for name, cell in figures[row].items()}
    return [Table("By track", _BY_TRACK, tracks, dots), Table("Overall", _OVERALL, overall)]


def _suspects(group: Dataset, trial: Trial, tally: Tally) -> None:
    registered = group.first_half()
    half, whole = trial.registry(group.of(registered)), trial.registry(group)
    everyone = len(group.units)
    for item in group.suspects:
        answer = half.search(trial.suspect(item))
        if item.unit in registered:
            first, found = answer.unit_id == item.unit.id, answer.finds(item.unit)
            tally.add(item.track, item.cluster, found=found, led=first and not answer.cleared)
            tally.add("mimics", item.cluster, misattributed=answer.matched and not first)
            if found:
                tally.add("bits", item.cluster, exact=answer.bit_accuracy == 1)
        else:
            tally.add(item.track, item.cluster, accused=answer.matched)
            tally.add("lookalikes", item.cluster, accused=answer.matched)
        if best := answer.unit_id:
            later = whole.search(trial.suspect(item), candidates=everyone).scores[best]
            tally.add("scores", item.cluster, stable=math.isclose(later, answer.scores[best], abs_tol=1e-3))


def _strangers(name: str, group: Dataset, trial: Trial, tally: Tally) -> None:
    half = trial.registry(group.of(group.first_half()))
    for item in group.strangers:
        answer = half.search(trial.suspect(item))
        overclaimed = answer.false_match_rate <= 0.01
        tally.add("strangers", item.cluster, accused=answer.matched, cleared=answer.cleared, overclaimed=overclaimed)
        tally.add("strangers", item.cluster, **{f"accused_by_{name}": answer.matched})
        tally.add("bits", item.cluster, strangers=answer.bit_accuracy)
