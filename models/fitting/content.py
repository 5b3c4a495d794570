"""Fit the content space, which serves subject units and the shortlist of copies."""

import numpy as np

from models.calibration import Calibration
from models.config import CONFIG
from models.domain import train_domain
from models.fitting.corpus import SUBJECTS, Corpus, UnfitCorpus
from models.fitting.standard import principal_axes, standardise
from models.projection import Projection
from models.space import Cohort, Domains, Space
from models.types import Floats

_LEAST_SUBJECTS = 5
_COHORT_ARTWORKS = 600  # beside the pictures with no artist, so that a drawn dog is crowded too


def fit_content_space(corpus: Corpus) -> Space:
    """The subjects take no part in the projection or the cohort, so all of them can calibrate."""
    subjects, others = corpus.select(corpus.sources == SUBJECTS), corpus.select(corpus.sources != SUBJECTS)
    if len(set(subjects.artists)) < _LEAST_SUBJECTS:
        raise UnfitCorpus(f"Put at least {_LEAST_SUBJECTS} characters or objects in {SUBJECTS}/NAME/.")
    projection = _projection(others)
    vectors = projection(others.features)
    in_cohort = ~others.by_an_artist | (np.arange(len(vectors)) % -(-len(vectors) // _COHORT_ARTWORKS) == 0)
    cohort = Cohort.of(np.concatenate([vectors[in_cohort], projection(others.doodles)]))
    pairs = innocent_pairs(subjects, projection, cohort)
    return Space(projection, cohort, Calibration.from_innocents([pairs], len(pairs), CONFIG.subject_caution))


def innocent_pairs(subjects: Corpus, projection: Projection, cohort: Cohort) -> Floats:
    """The closeness of each subject's pictures to the other subjects' units, whole and of one picture."""
    suspects = cohort.place(projection(subjects.features))
    units = [np.flatnonzero(subjects.artists == name) for name in np.unique(subjects.artists)]
    units += [np.array([row]) for row in range(len(subjects.artists))]
    closeness = Domains([train_domain(suspects.vectors[rows], cohort) for rows in units]).closeness(suspects)
    pairs: Floats = closeness[subjects.artists[:, None] != [subjects.artists[rows[0]] for rows in units]]
    return pairs


def _projection(corpus: Corpus) -> Projection:
    """The backbones' summaries, unwhitened. Each source counts alike, or the art would drown the few photographs."""
    standard = standardise(corpus.features, sorted(group for group in corpus.features if ".summary." in group))
    _, sources, counts = np.unique(corpus.sources, return_inverse=True, return_counts=True)
    weighted = standard(corpus.features)
    weighted /= np.sqrt(counts[sources, None], dtype=np.float32)
    axes = principal_axes(weighted, CONFIG.content_dimensions)
    return Projection(standard, axes, np.eye(len(axes), dtype=np.float32), tail=0)
