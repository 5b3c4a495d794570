"""Fit the disentangled style space, and calibrate it on artists that it never saw."""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg

from models.calibration import Calibration
from models.config import CONFIG
from models.fitting.corpus import Corpus, UnfitCorpus
from models.fitting.innocents import PORTFOLIO, Fold, Strata, innocent_pairs
from models.fitting.standard import principal_axes, standardise
from models.projection import Projection, unit_length
from models.quantisation import as_stored
from models.space import Cohort, Sources, Space
from models.types import Floats

_LEAST_ARTISTS = 9
_SURCHARGE_SCORE = 4.5  # where a registry of a few hundred units draws its line


def fit_style_space(corpus: Corpus, groups: Sequence[str] | None = None) -> Space:
    sources = np.unique(corpus.sources[corpus.by_an_artist]).tolist()
    enough = len(set(corpus.artists[corpus.by_an_artist])) >= _LEAST_ARTISTS
    folds = list(_folds(corpus, groups, sources)) if enough else []
    pictures, _ = innocent_pairs(folds)
    if not _look_alikes(pictures):
        raise UnfitCorpus("There are too few artists to calibrate on. Bring at least 30, with 5 or more works each.")
    surcharges = _surcharges(pictures, sources)
    pictures, batches = innocent_pairs(folds, surcharges)
    projection, cohort = fit_style_projection(corpus, groups, sources)
    return Space(
        projection,
        cohort.charging(surcharges),
        _calibration(pictures, CONFIG.unseen_chances),
        _calibration(batches, CONFIG.unseen_batch_chances) if _look_alikes(batches) else None,
    )


def fit_style_projection(
    corpus: Corpus, groups: Sequence[str] | None = None, sources: Sequence[str] = ()
) -> tuple[Projection, Cohort]:
    """Whiten by what varies within an artist: the theme, the generator and the scanner. The manner is left."""
    standard = standardise(corpus.features, groups or sorted(corpus.features))
    pictures, rescans = standard(corpus.features), standard(corpus.rescans)
    rescan_gaps = (rescans - pictures[corpus.rescanned]) * (CONFIG.rescan_weight / 2**0.5)
    axes = principal_axes(np.concatenate([pictures, rescan_gaps]), CONFIG.head_dimensions)
    heads, portfolios = pictures @ axes.T, corpus.portfolios().values()
    nuisance = np.concatenate([*_within_artists(heads, corpus), rescan_gaps @ axes.T])
    scatter = np.concatenate([np.square(residuals).sum(axis=1) for residuals in _within_artists(pictures, corpus)])
    # In units of the ridge, which is all the scatter that the tail is taken to have.
    spread, directions = linalg.eigh(nuisance.T @ nuisance / (CONFIG.ridge * scatter.mean()))
    whitening = directions / np.sqrt(1 + spread) / CONFIG.tail_weight

    # Turn the head so that artists differ along each axis independently, the most along the first.
    means = np.array([heads[rows].mean(axis=0) for rows in portfolios]) @ whitening
    differences, turn = linalg.eigh(means.T @ means)
    projection = Projection(standard, axes, as_stored(whitening @ turn[:, ::-1]), CONFIG.tail_dimensions)
    differences = np.pad(differences[::-1] / differences.mean(), (0, projection.tail))
    noise = CONFIG.work_noise / differences.clip(CONFIG.least_difference)

    heads = projection.of_standardised(pictures, heads)[:, : len(axes)]
    doodles = projection(corpus.doodles)[:, : len(axes)]
    members = unit_length(np.array([*(heads[rows].mean(axis=0) for rows in portfolios), *doodles]))
    by_source = [heads[corpus.by_an_artist & (corpus.sources == source)] for source in sources]
    return projection, Cohort(members, noise, _discriminant(by_source or [heads]))


def _folds(corpus: Corpus, groups: Sequence[str] | None, sources: Sequence[str]) -> Iterator[Fold]:
    artists = np.unique(corpus.artists[corpus.by_an_artist])
    for fold in np.array_split(np.random.default_rng(0).permutation(artists), CONFIG.folds):
        held_out = np.isin(corpus.artists, fold)
        yield Fold(corpus.select(held_out), *fit_style_projection(corpus.select(~held_out), groups, sources))


def _within_artists(pictures: Floats, corpus: Corpus) -> Iterator[Floats]:
    """What says nothing about the artist: how each picture differs from its portfolio, and that from the artist."""
    for (_, artist), rows in corpus.portfolios().items():
        own = pictures[rows].mean(axis=0)
        gap = own - pictures[corpus.artists == artist].mean(axis=0)
        yield pictures[rows] - own + CONFIG.source_gap * gap


def _discriminant(by_source: Sequence[Floats]) -> Sources:
    """Fisher's, with no surcharges yet. A source with no picture in this fold lies at the origin."""
    means = np.array([heads.sum(axis=0) / max(len(heads), 1) for heads in by_source])
    residuals = np.concatenate([heads - mean for heads, mean in zip(by_source, means, strict=True)])
    scatter = residuals.T @ residuals / len(residuals)
    weights = linalg.solve(scatter + scatter.diagonal().mean() * np.eye(len(scatter), dtype=np.float32), means.T).T
    return Sources(np.ascontiguousarray(weights), -(weights * means).sum(axis=1) / 2, np.zeros(len(means), np.float32))


def _surcharges(strata: Strata, sources: Sequence[str]) -> Floats:
    """A generator that ignores names paints all its "artists" alike. Units like them pay for that, and not everyone."""
    reach: dict[str, float] = {}
    for stratum, pairs in strata.items():
        closeness = Calibration.from_innocents([pairs], len(pairs)).closeness_at(_SURCHARGE_SCORE)
        reach[stratum.unit_source] = max(closeness, reach.get(stratum.unit_source, closeness))
    usual = statistics.median_high(reach.values())
    return np.array([max(reach.get(source, usual) - usual, 0) for source in sources], np.float32)


def _calibration(strata: Strata, extra_chances: int) -> Calibration:
    return Calibration.from_innocents(list(strata.values()), _look_alikes(strata), extra_chances=extra_chances)


def _look_alikes(strata: Strata) -> int:
    """Each suspect and artist count once, though they meet in units of three shapes."""
    return sum(len(pairs) for (source, shape, other), pairs in strata.items() if (shape, other) == (PORTFOLIO, source))
