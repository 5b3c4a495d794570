"""What the sections of one run share."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from benchmarks.accuracy.dataset import Dataset, Item, sample
from benchmarks.accuracy.edits import read_file
from benchmarks.accuracy.trial import Trial
from models.fitting.corpus import Corpus, Sample, encode_corpus, read_corpus
from models.intake.framing import views
from models.method import Method
from models.types import Features, average


@dataclass(frozen=True)
class Sizes:
    """Caps on the costly parts. The defaults suit two processor cores."""

    sample: int = 90
    regenerated: int = 15
    ablation_units: int = 20
    designs: int = 5
    filtered: int = 30
    padding: int = 400
    innocents: int = 500
    proxies: int | None = None


class Bench:
    def __init__(self, corpus: Path, method: Method, cache_folder: Path, tracks: Collection[str], sizes: Sizes) -> None:
        self._corpus = corpus
        self._features: dict[Path, Features] = {}
        self.cache = cache_folder
        self.sizes = sizes
        self.dataset = Dataset.read(corpus)
        self.focus = self.dataset.on(set(tracks) & self.dataset.tracks.keys() or self.dataset.tracks)
        self.trial = Trial(method, cache(read_file), sizes.proxies)

    @cached_property
    def copied_works(self) -> list[Item]:
        """Every fifth work of each group, which spreads the choice over its units."""
        return sample([work for group in self.dataset.groups.values() for work in group.works[::5]], self.sizes.sample)

    @cached_property
    def blends(self) -> list[Path]:
        """Each folder is named A_x_B, by a part of two units' names."""
        return sorted(self._corpus.glob("eval/blends/*_x_*/*"))

    @cached_property
    def fit_samples(self) -> list[Sample]:
        return read_corpus(self._corpus / "fit")

    @cached_property
    def fit_corpus(self) -> Corpus:
        return encode_corpus(self.fit_samples, self.trial.method.encoder)

    def features(self, path: Path) -> Features:
        """The encoder's statistics, before any projection."""
        if path not in self._features:
            self._features[path] = average(self.trial.method.encoder(views(self.trial.picture(path).image)))
        return self._features[path]
