"""A folder of labelled images, laid out as SOURCE/ARTIST/FILE, and its features."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from models.config import CONFIG
from models.edits import rescan, restore
from models.encoder.runtime import Encoder
from models.filenames import files_in
from models.fitting.doodles import doodle
from models.intake import Refusal, read_picture
from models.intake.framing import VIEW_SIDE, views
from models.types import Features, Mask, Progress, Rows, average, stack, unwatched

SUBJECTS = "subjects"  # this source's folders are characters or objects, not artists
_PICTURES_PER_DOODLE = 25


class UnfitCorpus(ValueError):
    """The images can't support a fit. The message says what is missing."""


@dataclass(frozen=True)
class Sample:
    path: Path
    source: str  # a collection or a generator
    artist: str  # the same in every source; empty for a file that lies directly in its source's folder

    def views(self, side: int = VIEW_SIDE) -> list[Image.Image]:
        try:
            with self.path.open("rb") as file:
                return views(read_picture(file, str(self.path)).image, side)
        except Refusal as refusal:
            raise UnfitCorpus(str(refusal)) from refusal


@dataclass(frozen=True, eq=False)
class Corpus:
    features: Features
    sources: NDArray[np.str_]
    artists: NDArray[np.str_]
    rescanned: Mask  # which pictures were also encoded as another scanner or a filter would have left them
    rescans: Features  # those encodings, in order
    doodles: Features

    def select(self, rows: Mask) -> Self:
        return type(self)(
            {name: group[rows] for name, group in self.features.items()},
            self.sources[rows],
            self.artists[rows],
            self.rescanned[rows],
            {name: group[rows[self.rescanned]] for name, group in self.rescans.items()},
            self.doodles,
        )

    @property
    def by_an_artist(self) -> Mask:
        mask: Mask = (self.artists != "") & (self.sources != SUBJECTS)
        return mask

    def portfolios(self) -> dict[tuple[str, str], Rows]:
        """The rows of each artist in each source, by (source, artist)."""
        rows = defaultdict(list)
        for row in np.flatnonzero(self.by_an_artist):
            rows[str(self.sources[row]), str(self.artists[row])].append(row)
        return {label: np.array(found) for label, found in rows.items()}


def read_corpus(folder: Path) -> list[Sample]:
    labelled = ((path, path.relative_to(folder).parts[:-1]) for path in files_in(folder))
    samples = [Sample(path, labels[0], "".join(labels[1:2])) for path, labels in labelled if labels]
    if not samples:
        raise UnfitCorpus(f"{folder} holds no images laid out as SOURCE/ARTIST/FILE.")
    return samples


def encode_corpus(
    samples: Sequence[Sample], encoder: Encoder, progress: Progress = unwatched, side: int = VIEW_SIDE
) -> Corpus:
    rows = np.arange(len(samples))
    restored = rows % CONFIG.restore_every == 1
    rescanned = restored | (rows % CONFIG.rescan_every == 0)
    features, rescans = [], []
    for row, sample in enumerate(samples):
        progress(row / len(samples), "Encoding")
        seen = sample.views(side)
        features.append(average(encoder(seen)))
        if rescanned[row]:
            edit = restore if restored[row] else rescan
            rescans.append(average(encoder([edit(view, Random(row)) for view in seen])))
    sources, artists = np.array([(sample.source, sample.artist) for sample in samples]).T
    doodles = [encoder([doodle(seed, side)]) for seed in range(1 + len(samples) // _PICTURES_PER_DOODLE)]
    return Corpus(stack(features), sources, artists, rescanned, stack(rescans), stack(doodles))
