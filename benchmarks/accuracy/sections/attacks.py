"""The supplement's image attacks and regeneration by an autoencoder, on mimics and on copies."""

from collections.abc import Iterator, Sequence

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.dataset import Dataset, Item, sample
from benchmarks.accuracy.edits import PAPER_ATTACKS, STRENGTHS, edited, regenerated
from benchmarks.accuracy.metrics import Tally, watermark_figures
from benchmarks.accuracy.perceptual_hash import MAX_DISTANCE, look_up, perceptual_hash
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.tables import Table
from models.intake import Picture
from models.intake.framing import VIEW_SIDE

_ATTACKS = (
    f"{STRENGTHS} `vae` passes the picture through Stable Diffusion's autoencoder at {VIEW_SIDE} pixels; compare it "
    "with `before vae`, the same few pictures unaltered."
)
_MIMICS = (
    "`top1` is among all the units of the group. The other figures come from a search that names the mimic's own "
    f"unit. {_ATTACKS}"
)
_COPIES = (
    "All the units of the group are registered. `found`: `match`, with the work's unit first. `as a copy`: the same, "
    "and confirmed as a copy. `perceptual hash`: the nearest of the group's works by a 64-bit DCT hash is the unit's, "
    f"and at most {MAX_DISTANCE} bits away. {_ATTACKS}"
)


def measure(bench: Bench) -> list[Table]:
    tracks = ", ".join(bench.focus.tracks)
    return [
        Table("Mimics", f"Drawn from {tracks}. {_MIMICS}", _mimics(bench).estimates(), dots),
        Table("Copies", _COPIES, _copies(bench).estimates(), dots),
    ]


def _mimics(bench: Bench) -> Tally:
    tally, chosen = Tally(), sample(bench.focus.suspects, bench.sizes.sample)
    for group in bench.focus.groups.values():
        registry = bench.trial.registry(group)
        for attack, item, picture in _attacked(bench, chosen, group):
            suspect = bench.trial.method.examine(picture)
            top1, named = registry.search(suspect).unit_id == item.unit.id, registry.search(suspect, [item.unit])
            figures = watermark_figures(named.bit_accuracy)
            tally.add(attack, item.cluster, top1=top1, claim_found=named.matched, **figures)
    return tally


def _copies(bench: Bench) -> Tally:
    tally, trial = Tally(), bench.trial
    for group in bench.dataset.groups.values():
        registry = trial.registry(group)
        hashes = [perceptual_hash(trial.picture(work.path).image) for work in group.works]
        for attack, work, picture in _attacked(bench, bench.copied_works, group):
            answer, nearest = registry.search(trial.method.examine(picture)), look_up(picture.image, hashes)
            figures = {
                "found": answer.finds(work.unit),
                "as a copy": answer.finds(work.unit) and answer.copied,
                "perceptual hash": nearest is not None and group.works[nearest].unit == work.unit,
            }
            tally.add(attack, work.cluster, **figures)
    return tally


def _attacked(bench: Bench, chosen: Sequence[Item], group: Dataset) -> Iterator[tuple[str, Item, Picture]]:
    """Each attack on those of the chosen images that are the group's."""
    units = group.units
    for position, item in enumerate(chosen):
        if item.unit in units:
            picture = bench.trial.picture(item.path)
            yield "none", item, picture
            for attack in PAPER_ATTACKS:
                yield attack, item, edited(picture, attack)
            if position < bench.sizes.regenerated:
                yield "before vae", item, picture
                yield "vae", item, regenerated(picture, bench.cache)
