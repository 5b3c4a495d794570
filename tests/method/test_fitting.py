from dataclasses import replace

import numpy as np
import pytest

from models.domain import train_domain
from models.fitted import load_spaces, save_spaces
from models.fitting.content import fit_content_space
from models.fitting.corpus import Corpus, UnfitCorpus, read_corpus
from models.fitting.style import fit_style_space
from models.pooling import pool
from models.space import Domains
from models.types import Kind

WIDTH, WORKS = 96, 8
THEMES = 8 * np.random.default_rng(1).normal(size=(6, WIDTH))


def corpus_of(artists, seed, subjects=0):
    """Features in which a picture's theme is far louder than its artist's manner."""
    random = np.random.default_rng(seed)
    count = (artists + subjects) * WORKS
    manners = np.repeat(random.normal(size=(artists + subjects, WIDTH)), WORKS, axis=0)
    rows = (manners + random.normal(size=(count, 6)) @ THEMES / 3 + random.normal(size=(count, WIDTH))).astype("f4")
    features = {"net.mean.1": rows[:, :64], "net.summary.0": rows[:, 64:]}
    rescanned = np.arange(count) % 5 == 0
    return Corpus(
        features,
        np.repeat(["museum"] * artists + ["subjects"] * subjects, WORKS),
        np.repeat([f"name {n}" for n in range(artists + subjects)], WORKS),
        rescanned,
        {name: group[rescanned] + np.float32(0.1) for name, group in features.items()},
        {name: random.normal(size=(6, group.shape[1])).astype("f4") for name, group in features.items()},
    )


def test_a_saved_fit_recognises_new_artists_and_keeps_its_stated_rate(tmp_path):
    fitting, new = corpus_of(150, seed=2, subjects=6), corpus_of(100, seed=3)
    save_spaces({Kind.STYLE: fit_style_space(fitting), Kind.SUBJECT: fit_content_space(fitting)}, tmp_path)
    space = load_spaces(tmp_path)[Kind.STYLE]

    vectors = space.projection(new.features).reshape(100, WORKS, -1)
    units = Domains([train_domain(works[1:], space.cohort) for works in vectors])
    scores = space.scores(space.cohort.place(vectors[:, 0]), units)
    assert np.mean(scores.argmax(axis=1) == np.arange(100)) > 0.9
    assert np.mean(scores.diagonal() >= 2) > 0.8
    assert np.mean(scores[~np.eye(100, dtype=bool)] >= 2) <= 0.01

    pooled = [pool(works[:4], space) for works in vectors]
    units = Domains([train_domain(works[4:], space.cohort) for works in vectors])
    scores = np.vstack([calibration.score(units.closeness(point)) for point, calibration in pooled])
    assert {calibration for _, calibration in pooled} == {space.batch_calibration}
    assert np.mean(scores.diagonal() >= 2) > 0.8
    assert np.mean(scores[~np.eye(100, dtype=bool)] >= 2) <= 0.01


def test_only_units_like_a_source_whose_artists_are_alike_pay_a_surcharge():
    corpus, sources = corpus_of(360, seed=2), np.repeat(["museum", "gallery", "generator"], 120 * WORKS)
    group, generated = corpus.features["net.mean.1"], sources == "generator"
    group[generated] += 3 + 2 * np.repeat(np.random.default_rng(4).normal(size=(30, 64)), 4 * WORKS, axis=0)
    rescans = {name: group[corpus.rescanned] for name, group in corpus.features.items()}
    space = fit_style_space(replace(corpus, sources=sources, rescans=rescans))
    vectors = space.projection(corpus.features)
    human, machine = (train_domain(works, space.cohort).allowances[0] for works in (vectors[:4], vectors[-4:]))
    assert machine > 0.1 > 10 * human


def test_a_corpus_that_is_too_small_says_what_it_lacks(tmp_path):
    with pytest.raises(UnfitCorpus, match="too few artists"):
        fit_style_space(corpus_of(9, seed=0))
    with pytest.raises(UnfitCorpus, match="subjects/NAME"):
        fit_content_space(corpus_of(9, seed=0))
    with pytest.raises(UnfitCorpus, match="SOURCE/ARTIST/FILE"):
        read_corpus(tmp_path)


def test_folders_are_the_labels(tmp_path):
    for name in ("museum/hokusai/early/wave.jpg", "photos/dog.jpg", "photos/.DS_Store", "README.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(s.source, s.artist) for s in read_corpus(tmp_path)] == [("museum", "hokusai"), ("photos", "")]
