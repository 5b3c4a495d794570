import numpy as np
import pytest

from models.domain import train_domain
from models.fitted import load_spaces, save_spaces
from models.fitting.content import fit_content_space
from models.fitting.corpus import Corpus, UnfitCorpus, read_corpus
from models.fitting.style import fit_style_space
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
