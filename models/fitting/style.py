"""Fit the disentangled style space, and calibrate it on artists that it never saw."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from models.calibration import Calibration
from models.config import CONFIG
from models.domain import train_domain
from models.fitting.corpus import Corpus, UnfitCorpus
from models.fitting.standard import principal_axes, standardise
from models.quantisation import as_stored
from models.space import Cohort, Domains, Points, Projection, Space
from models.types import Floats, Rows

Stratum = tuple[str, str, str]  # the units' source, their shape, and the suspects' source

_LEAST_ARTISTS = 9
_SURCHARGE_QUANTILE = 0.998  # where a registry of five units draws its line
_LEAST_PAIRS = 1000  # a stratum with fewer can't place one in a hundred
_MERGED = 4  # portfolios in one calibration unit of several manners


@dataclass(frozen=True, eq=False)
class _Fold:
    """Some artists' pictures, placed in a space that was fitted without them."""

    tested: Corpus
    suspects: Points
    cohort: Cohort
    member_sources: list[str]


def fit_style_space(corpus: Corpus, groups: Sequence[str] | None = None) -> Space:
    folds = list(_folds(corpus, groups)) if len(set(corpus.artists[corpus.by_an_artist])) >= _LEAST_ARTISTS else []
    if not (strata := _innocent_pairs(folds, {})):
        raise UnfitCorpus("There are too few artists to calibrate on. Bring at least 30, with 5 or more works each.")
    surcharges = _surcharges(strata)
    charged = list(_innocent_pairs(folds, surcharges).values())
    calibration = Calibration.from_innocents(charged, extra_chances=CONFIG.unseen_chances)
    projection, cohort = fit_style_projection(corpus, groups)
    return Space(projection, _charged(cohort, _member_sources(corpus), surcharges), calibration)


def fit_style_projection(corpus: Corpus, groups: Sequence[str] | None = None) -> tuple[Projection, Cohort]:
    """Whiten by what varies within an artist: the subject, the generator and the scanner. The manner is left."""
    standard = standardise(corpus.features, groups or sorted(corpus.features))
    pictures, rescans = standard(corpus.features), standard(corpus.rescans)
    residuals = _within_artists(pictures, corpus)
    rescan_gaps = (rescans - pictures[corpus.rescanned]) * (CONFIG.rescan_weight / 2**0.5)
    axes = principal_axes(np.concatenate([pictures, rescan_gaps]), CONFIG.head_dimensions)
    nuisance = np.concatenate([residuals @ axes.T, rescan_gaps @ axes.T])
    ridge = CONFIG.ridge * np.square(residuals).sum(axis=1).mean()
    # In units of the ridge, which is all the scatter that the tail is taken to have.
    spread, directions = linalg.eigh(nuisance.T @ nuisance / ridge)
    whitening = (directions / np.sqrt(1 + spread)) @ directions.T / CONFIG.tail_weight
    projection = Projection(standard, axes, as_stored(whitening), CONFIG.tail_dimensions)
    heads = projection(corpus.features)[:, : len(axes)]
    return projection, Cohort.of(np.array([heads[rows].mean(axis=0) for rows in corpus.portfolios().values()]))


def _folds(corpus: Corpus, groups: Sequence[str] | None) -> Iterator[_Fold]:
    artists = np.unique(corpus.artists[corpus.by_an_artist])
    for fold in np.array_split(np.random.default_rng(0).permutation(artists), CONFIG.folds):
        held_out = np.isin(corpus.artists, fold)
        fitted, tested = corpus.select(~held_out), corpus.select(held_out)
        projection, cohort = fit_style_projection(fitted, groups)
        yield _Fold(tested, cohort.place(projection(tested.features)), cohort, _member_sources(fitted))


def _innocent_pairs(folds: Sequence[_Fold], surcharges: Mapping[str, float]) -> dict[Stratum, Floats]:
    """The closeness of held-out pictures to other held-out artists' units, in the strata that are large enough."""
    parts = defaultdict(list)
    for fold in folds:
        cohort, artists, sources = (
            _charged(fold.cohort, fold.member_sources, surcharges),
            fold.tested.artists,
            fold.tested.sources,
        )
        for (source, shape), units in _trial_units(fold.tested):
            domains = Domains([train_domain(fold.suspects.vectors[rows], cohort) for rows in units])
            closeness = domains.closeness(fold.suspects)
            innocent = np.array([~np.isin(artists, artists[rows]) for rows in units]).T
            for other in np.unique(sources):
                parts[source, shape, str(other)].append(closeness[innocent & (sources == other)[:, None]])
    strata = {stratum: np.concatenate(pairs) for stratum, pairs in parts.items()}
    return {stratum: pairs for stratum, pairs in strata.items() if len(pairs) >= _LEAST_PAIRS}


def _surcharges(strata: Mapping[Stratum, Floats]) -> dict[str, float]:
    """A generator that ignores names paints all its "artists" alike. Units like them pay for that, and not everyone."""
    reach: dict[str, float] = defaultdict(lambda: -np.inf)
    for (source, _, _), pairs in strata.items():
        reach[source] = max(reach[source], float(np.quantile(pairs, _SURCHARGE_QUANTILE)))
    usual = statistics.median_high(reach.values())
    return {source: max(closeness - usual, 0) for source, closeness in reach.items()}


def _charged(cohort: Cohort, member_sources: Sequence[str], surcharges: Mapping[str, float]) -> Cohort:
    return Cohort(cohort.members, np.array([surcharges.get(source, 0) for source in member_sources], np.float32))


def _member_sources(corpus: Corpus) -> list[str]:
    return [source for source, _ in corpus.portfolios()]


def _trial_units(corpus: Corpus) -> Iterator[tuple[tuple[str, str], list[Rows]]]:
    """Units as owners bring them: one work, a portfolio, and a portfolio of several manners."""
    portfolios = corpus.portfolios()
    for source in sorted({source for source, _ in portfolios}):
        whole = [rows for (origin, _), rows in portfolios.items() if origin == source]
        yield (source, "one work"), [rows[:1] for rows in whole]
        yield (source, "portfolio"), whole
        yield (source, "manners"), [np.concatenate(whole[i : i + _MERGED]) for i in range(0, len(whole), _MERGED)]


def _within_artists(pictures: Floats, corpus: Corpus) -> Floats:
    """What says nothing about the artist: how each picture differs from its portfolio, and that from the artist."""
    residuals = []
    for (_, artist), rows in corpus.portfolios().items():
        own = pictures[rows].mean(axis=0)
        gap = own - pictures[corpus.artists == artist].mean(axis=0)
        residuals.append(pictures[rows] - own + CONFIG.source_gap * gap)
    return np.concatenate(residuals)
