"""The usual 64-bit DCT hash: the peer for finding copies."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

MAX_DISTANCE = 10  # the customary limit, in bits

Hash = NDArray[np.bool_]


def perceptual_hash(image: Image.Image) -> Hash:
    grey = np.asarray(image.convert("L").resize((32, 32), Image.Resampling.LANCZOS), np.float32)
    lowest = np.asarray(cv2.dct(grey), np.float32)[:8, :8].ravel()
    bits: Hash = lowest > np.median(lowest)
    return bits


def look_up(image: Image.Image, hashes: Sequence[Hash]) -> int | None:
    """The position of the nearest hash, if it is near enough."""
    distances = (np.array(hashes) != perceptual_hash(image)).sum(axis=1)
    return int(distances.argmin()) if distances.min() <= MAX_DISTANCE else None
