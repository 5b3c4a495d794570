"""Encode many pictures in batches, while the caller prepares the next and uses the last."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import batched, chain

from PIL import Image

from models.encoder.runtime import Encoder
from models.overlap import overlapped
from models.types import Features, average, stack

_BATCH = 16

Views = Sequence[Image.Image]


def encode_each[Tag](encoder: Encoder, pictures: Iterable[tuple[Tag, Views]]) -> Iterator[tuple[Tag, Features]]:
    """One row of features for each picture, in order. It reads at most two batches ahead."""
    batches = batched(pictures, _BATCH, strict=False)
    return chain.from_iterable(overlapped(partial(_encode, encoder), batches, 1))


def _encode[Tag](encoder: Encoder, batch: Sequence[tuple[Tag, Views]]) -> list[tuple[Tag, Features]]:
    seen = [view for _, views in batch for view in views]  # a panorama has several
    features = stack([encoder(views) for views in batched(seen, _BATCH, strict=False)])
    encoded, end = [], 0
    for tag, views in batch:
        start, end = end, end + len(views)
        encoded.append((tag, average({name: group[start:end] for name, group in features.items()})))
    return encoded
