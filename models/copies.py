"""Confirm that a suspect holds a copy of a work, and find where.

Local features propose a placement; the aligned pixels then have to agree across the work.
"""

import io
import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from models.intake.framing import content_box
from models.types import Floats

Point = tuple[float, float]


@dataclass(frozen=True)
class CopyConfig:
    side: int = 176
    keypoints: int = 400
    ratio: float = 0.85
    tolerance: float = 2.5
    min_inliers: int = 12


CONFIG = CopyConfig()


@dataclass(frozen=True)
class Alignment:
    corners: tuple[Point, ...]
    mirrored: bool
    inliers: int


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    thumbnail: NDArray[np.uint8]
    frame: Floats
    points: Floats
    descriptors: NDArray[np.uint8]

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        left, top, right, bottom = box = content_box(image)
        content = image.crop(box).convert("L")
        scale = CONFIG.side / math.sqrt(content.width * content.height)
        size = np.maximum(np.rint(np.multiply(content.size, scale)), 1).astype(int)
        thumbnail = np.asarray(content.resize(tuple(size), Image.Resampling.BICUBIC))
        frame = (np.array([(0, 0), image.size]) - (left, top)) * size / (right - left, bottom - top) - 0.5
        keypoints, found = cv2.SIFT.create(CONFIG.keypoints, 3, 0.01).detectAndCompute(thumbnail, None)
        points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2)
        descriptors = np.array(found if keypoints else [], np.uint8).reshape(-1, 128)
        return cls(thumbnail, frame.astype(np.float32), points, descriptors)

    def to_bytes(self) -> bytes:
        out = io.BytesIO()
        np.savez_compressed(out, **vars(self))
        return out.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**np.load(io.BytesIO(data), allow_pickle=False))


def align(work: LocalFeatures, suspect: LocalFeatures) -> Alignment | None:
    if min(len(work.points), len(suspect.points)) < CONFIG.min_inliers:
        return None
    for mirrored in (False, True):
        descriptors = work.descriptors
        if mirrored:
            descriptors = descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
        pairs = cv2.BFMatcher().knnMatch(descriptors.astype(np.float32), suspect.descriptors.astype(np.float32), 2)
        good = {a.trainIdx: a.queryIdx for a, b in pairs if a.distance < CONFIG.ratio * b.distance}
        if len(good) < CONFIG.min_inliers:
            continue
        flip = np.array([-1 if mirrored else 1, 1], np.float32)
        matrix, inliers = cv2.estimateAffinePartial2D(
            work.points[list(good.values())] * flip, suspect.points[list(good)], ransacReprojThreshold=CONFIG.tolerance
        )
        if inliers.sum() >= CONFIG.min_inliers:
            corners = (work.frame[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]] * flip) @ matrix[:, :2].T + matrix[:, 2]
            shares = (corners - suspect.frame[0]) / (suspect.frame[1] - suspect.frame[0])
            return Alignment(tuple((x, y) for x, y in shares.tolist()), mirrored, int(inliers.sum()))
    return None
