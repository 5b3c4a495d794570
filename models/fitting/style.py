"""Fit the disentangled style space, and calibrate it on artists that it never saw."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg

from models.calibration import Calibration
from models.config import CONFIG
from models.domain import train_domain
from models.fitting.corpus import Corpus, UnfitCorpus
from models.fitting.standard import standardise
from models.space import Cohort, Domains, Projection, Space, unit_length
from models.types import Floats, Rows

_LEAST_PAIRS = 1000  # a stratum with fewer can't place one in a hundred
_RICH_PORTFOLIO = 5  # works in one source; fewer give too noisy a mean to stand alone
_MERGED = 4  # portfolios in one calibration unit of several manners


def fit_style_space(corpus: Corpus, groups: Sequence[str] | None = None) -> Space:
    strata = [pairs for pairs in innocent_pairs(corpus, groups).values() if len(pairs) >= _LEAST_PAIRS]
    if not strata:
        raise UnfitCorpus("There are too few artists to calibrate on. Bring at least 30, with 5 or more works each.")
    return Space(*fit_style_projection(corpus, groups), Calibration.from_innocents(strata))


def fit_style_projection(corpus: Corpus, groups: Sequence[str] | None = None) -> tuple[Projection, Cohort]:
    """Whiten by what varies within an artist, then keep the directions along which artists differ most."""
    standard = standardise(corpus.features, groups or sorted(corpus.features))
    pictures, portfolios = standard(corpus.features), list(corpus.portfolios().values())
    rescan_gaps = (standard(corpus.rescans) - pictures[corpus.rescanned]) * (CONFIG.rescan_weight / 2**0.5)
    residuals = _within_artists(pictures, corpus)
    ridge = CONFIG.ridge * np.square(np.linalg.norm(residuals)) / len(residuals)
    nuisance = np.concatenate([residuals, rescan_gaps])
    targets = _targets(pictures, corpus)

    # (N'N + ridge I)^-1 T' by Woodbury's identity: there are fewer samples than features.
    gram = nuisance @ nuisance.T
    gram[np.diag_indices_from(gram)] += ridge
    whitened = targets - linalg.cho_solve(linalg.cho_factor(gram), nuisance @ targets.T).T @ nuisance
    spread, axes = linalg.eigh(whitened @ targets.T)
    kept = min(CONFIG.style_dimensions, len(targets) // 2)
    projection = standard.then(whitened.T @ (axes[:, -kept:] / np.sqrt(spread[-kept:])))
    return projection, Cohort(unit_length(_means(projection(corpus.features), portfolios)))


def innocent_pairs(corpus: Corpus, groups: Sequence[str] | None = None) -> dict[tuple[str, str, str], Floats]:
    """The closeness of held-out pictures to other held-out artists' units, by (unit source, shape, suspect source)."""
    artists = np.unique(corpus.artists[corpus.by_an_artist])
    if len(artists) < 2 * CONFIG.folds:
        return {}
    strata = defaultdict(list)
    for fold in np.array_split(np.random.default_rng(0).permutation(artists), CONFIG.folds):
        held_out = np.isin(corpus.artists, fold)
        projection, cohort = fit_style_projection(corpus.select(~held_out), groups)
        tested = corpus.select(held_out)
        suspects = cohort.place(projection(tested.features))
        for (source, shape), units in _trial_units(tested):
            closeness = Domains([train_domain(suspects.vectors[rows], cohort) for rows in units]).closeness(suspects)
            innocent = np.array([~np.isin(tested.artists, tested.artists[rows]) for rows in units]).T
            for other in np.unique(tested.sources):
                strata[source, shape, str(other)].append(closeness[innocent & (tested.sources == other)[:, None]])
    return {stratum: np.concatenate(pairs) for stratum, pairs in strata.items()}


def _trial_units(corpus: Corpus) -> Iterator[tuple[tuple[str, str], list[Rows]]]:
    """Units as owners bring them: one work, a portfolio, and a portfolio of several manners."""
    portfolios = corpus.portfolios()
    for source in sorted({source for source, _ in portfolios}):
        whole = [rows for (origin, _), rows in portfolios.items() if origin == source]
        yield (source, "one work"), [rows[:1] for rows in whole]
        yield (source, "portfolio"), whole
        yield (source, "manners"), [np.concatenate(whole[i : i + _MERGED]) for i in range(0, len(whole), _MERGED)]


def _targets(pictures: Floats, corpus: Corpus) -> Floats:
    """What the space must tell apart: each rich portfolio, its works, and the rest of each artist's pictures."""
    rich, thin = [], defaultdict(list)
    for (_, artist), rows in corpus.portfolios().items():
        if len(rows) >= _RICH_PORTFOLIO:
            rich.append(rows)
        else:
            thin[artist].append(rows)
    means = _means(pictures, [*rich, *map(np.concatenate, thin.values())])
    return np.concatenate([means, *(CONFIG.single_work_weight * pictures[rows] for rows in rich)])


def _within_artists(pictures: Floats, corpus: Corpus) -> Floats:
    """What says nothing about the artist: how each picture differs from its portfolio, and that from the artist."""
    residuals = []
    for (_, artist), rows in corpus.portfolios().items():
        own = pictures[rows].mean(axis=0)
        gap = own - pictures[corpus.artists == artist].mean(axis=0)
        residuals.append(pictures[rows] - own + CONFIG.source_gap * gap)
    return np.concatenate(residuals)


def _means(vectors: Floats, members: Sequence[Rows]) -> Floats:
    return np.array([vectors[rows].mean(axis=0) for rows in members])
