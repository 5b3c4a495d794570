"""Edited copies of works, with half of each group registered."""

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.edits import EDITS, STRENGTHS, edited
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.tables import Table

_NOTE = (
    "`found`: a registered work's copy gets `match` as a copy, with its unit first. `accused`: an unregistered "
    f"work's copy gets `match` as a copy. {STRENGTHS} A screenshot sets the work off centre on a dark page."
)


def measure(bench: Bench) -> list[Table]:
    trial, tally, overall = bench.trial, Tally(), Tally()
    for group in bench.dataset.groups.values():
        registered = group.first_half()
        registry = trial.registry(group.of(registered))
        for work in filter(bench.copied_works.__contains__, group.works):
            for edit in EDITS:
                answer = registry.search(trial.method.examine(edited(trial.picture(work.path), edit)))
                figure = (
                    {"found": answer.copied and answer.finds(work.unit)}
                    if work.unit in registered
                    else {"accused": answer.copied}
                )
                tally.add(edit, work.cluster, **figure)
                overall.add("all edits", work.cluster, **figure)
    return [Table("By edit", _NOTE, tally.estimates() | overall.estimates(), dots)]
