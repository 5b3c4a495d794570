"""Whether the claimed false-match rate holds as a registry grows, among artists that the fit never saw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.dataset import Dataset, Item, Unit, sample
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.plots import against_claims, dots
from benchmarks.accuracy.registry import Registry
from benchmarks.accuracy.tables import Table
from models.fitting.corpus import SUBJECTS, Sample
from models.fitting.style import fit_style_space
from models.types import Kind

_SMALLER_SIZES = (1, 10, 100)
_CLAIMED_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
_DRAWS = {1: 3, 10: 3}  # a small registry depends more on who is in it

_ACCUSED = (
    "The share of innocent images that get `match`. Look-alikes are the works and the suspects of the evaluated style "
    "units, none of which is registered. Padding works are the padding units' own, with their own unit left out (so "
    "the largest registry has one fewer): they share a collection or a generator with the registered units."
)
_FOUND = "The share of suspects that get `match` with their own unit first, when the other units are padding."
_CLAIMED = "The share of searches whose best candidate claims a false-match rate no higher than the column's."


def measure(bench: Bench) -> list[Table]:
    padding = _padding(bench.fit_samples, bench.sizes.padding)
    others = padding.units
    unseen = np.isin(bench.fit_corpus.artists, [unit.name for unit in others])
    trial = bench.trial.with_style_space(fit_style_space(bench.fit_corpus.select(~unseen)))
    registry = Registry(trial.method, replace(trial, proxies=0).units(padding) | trial.units(bench.focus))

    accused, found, claims = Tally(), Tally(), defaultdict[str, Tally](Tally)
    for population, items in _innocents(bench, padding).items():
        for item in sample(items, bench.sizes.innocents):
            for size, drawn in _registries(item, others, room=0):
                answer = registry.search(trial.suspect(item), drawn)
                accused.add(population, item.cluster, **{size: answer.matched})
                if items is padding.works:
                    accused.add(f"{population}: {item.unit.group}", item.cluster, **{size: answer.matched})
                below = {f"{100 * rate:g}%": answer.false_match_rate <= rate for rate in _CLAIMED_RATES}
                claims[population].add(size, item.cluster, **below)
    for item in bench.focus.suspects:
        for size, drawn in _registries(item, others, room=1):
            answer = registry.search(trial.suspect(item), [item.unit, *drawn])
            found.add(item.track, item.cluster, **{size: answer.finds(item.unit)})

    setting = (
        f"The style space and its calibration are refitted without {len(others)} artists of the fitting corpus, who "
        f"then become padding units, with no proxies. {registry.held} units are held as too broad, and never searched. "
        "Every image meets registries drawn for it alone; n counts searches."
    )
    return [
        Table("Innocents accused", f"{setting} {_ACCUSED}", accused.estimates()),
        Table("Mimics found", _FOUND, found.estimates(), dots),
        *(Table(f"Claimed rates, {who}", _CLAIMED, tally.estimates(), against_claims) for who, tally in claims.items()),
    ]


def _padding(samples: Sequence[Sample], count: int) -> Dataset:
    """A unit for each of some artists, from the source with most of their pictures. Half are left for the fit."""
    portfolios: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for picture in samples:
        if picture.artist and picture.source != SUBJECTS:
            portfolios[picture.artist][picture.source].append(Item(picture.path, Unit(picture.source, picture.artist)))
    artists = sample(sorted(portfolios), min(count, len(portfolios) // 2))
    return Dataset([work for artist in artists for work in max(portfolios[artist].values(), key=len)], [])


def _innocents(bench: Bench, padding: Dataset) -> dict[str, Sequence[Item]]:
    styles = bench.dataset.of_kind(Kind.STYLE)
    return {
        "strangers": styles.strangers,
        "look-alike works": styles.works,
        "look-alike suspects": styles.suspects,
        "padding works": padding.works,
    }


def _registries(item: Item, padding: Sequence[Unit], room: int) -> Iterator[tuple[str, list[Unit]]]:
    """For each size, its name and some padding: never the item's own unit, and leaving `room` for more."""
    random = Random(f"{item.unit.id} {item.path.name}")
    others = [unit for unit in padding if unit.name != item.unit.name]
    for size in (*(size for size in _SMALLER_SIZES if size < len(padding)), len(padding)):
        for _ in range(_DRAWS.get(size, 1)):
            yield f"registry of {size}", random.sample(others, min(size - room, len(others)))
