"""What each part of the method adds: the same figures with one part taken away."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.claims import claim
from benchmarks.accuracy.dataset import Dataset, sample
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.plots import dots
from benchmarks.accuracy.ranking import Scorer, by_cosine, by_search, rank
from benchmarks.accuracy.tables import Table, by_figure
from benchmarks.accuracy.trial import Trial
from models.encoder.backbones import BACKBONES
from models.fitting.style import fit_style_projection
from models.proxies import RECIPES
from models.types import Kind

_FEW_PROXIES = 4
_SLOW_RECIPES = ("regenerate",)


def measure(bench: Bench) -> list[Table]:
    most = bench.sizes.ablation_units
    dataset = bench.dataset.of(unit for group in bench.dataset.groups.values() for unit in sample(group.units, most))
    figures = {}
    for name, trial, part in _trainings(bench, dataset):
        rank(part, by_search(trial), tally := Tally())
        claim(part, trial, tally)
        figures[name] = tally.estimates()
    for name, scorer in _descriptors(bench):
        rank(dataset.of_kind(Kind.STYLE), scorer, tally := Tally())
        figures[name] = tally.estimates()
    note = (
        f"At most {most} units of each group are registered, so a larger group is easier here than in the acceptance "
        "figures. Variants of the training keep the default's calibration: read `claim_found` beside `claim_accused`. "
        "Variants of the style descriptor have no calibration, and are only ranked. Without disentangling, the same "
        "features are only standardised on the fitting images, and scored by the cosine to the unit's mean."
    )
    names = ("top1", "tpr", "claim_found", "claim_accused")
    return [Table(name, note, by_figure(figures, name), dots) for name in names]


def _trainings(bench: Bench, dataset: Dataset) -> Iterator[tuple[str, Trial, Dataset]]:
    default = bench.trial
    yield "default", default, dataset
    yield "without proxies", default.with_config(proxies=0), dataset
    for recipe in RECIPES:
        part = dataset.on(bench.focus.tracks) if recipe in _SLOW_RECIPES else dataset
        yield f"{_FEW_PROXIES} proxies by {recipe}", default.with_config(_FEW_PROXIES, recipes=(recipe,)), part
    yield "without the dynamic split", default.with_config(dynamic_split=False), dataset
    yield "without training", default.with_config(steps=0), dataset
    yield "one centre", default.with_config(max_manners=0), dataset


def _descriptors(bench: Bench) -> Iterator[tuple[str, Scorer]]:
    space = bench.trial.method.spaces[Kind.STYLE]
    groups = space.projection.standard.groups
    yield "without disentangling", _standardised(bench, groups)
    for backbone in BACKBONES:
        if its_groups := [group for group in groups if group.startswith(f"{backbone.name}.")]:
            projection, cohort = fit_style_projection(bench.fit_corpus, its_groups)
            alone = bench.trial.with_style_space(replace(space, projection=projection, cohort=cohort))
            yield f"{backbone.name} alone", by_search(alone)


def _standardised(bench: Bench, groups: tuple[str, ...]) -> Scorer:
    fitted = [bench.fit_corpus.features[group] for group in groups]
    mean = np.hstack([values.mean(axis=0, dtype=np.float32) for values in fitted])
    deviation = np.hstack([values.std(axis=0, dtype=np.float32) for values in fitted]).clip(1e-6)
    return by_cosine(lambda item: (np.hstack([bench.features(item.path)[g] for g in groups]) - mean) / deviation)
