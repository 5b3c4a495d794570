"""Confirm that a suspect holds a copy of a work, and find where.

Local features only propose a placement: a 3 x 3 matrix from the work's thumbnail to the suspect's. The aligned pixels
must then agree in their detail, because a shared frame, caption or logo gives matching features too.
"""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from models.intake.framing import content_box
from models.types import Floats

Point = tuple[float, float]
_Bytes = NDArray[np.uint8]
_Matrix = NDArray[Any]


@dataclass(frozen=True)
class CopyConfig:
    """Lengths are in a thumbnail's pixels. Stored features must be recomputed when the first group changes."""

    side: int = 144  # a thumbnail has this square's area: blur and JPEG barely reach it, and SIFT's cost is its area
    min_side: int = 96  # a strip is kept this wide...
    max_growth: float = 3.0  # ...up to this many times the usual scale
    keypoints: int = 250
    contrast: float = 0.008  # a fifth of SIFT's usual floor, so that haze and washes have features
    descriptor_levels: int = 48  # coarse enough to compress well, fine enough to match the same

    matches: int = 48  # the most distinctive few are enough to propose a placement
    ratio: float = 0.9  # Lowe's test, kept loose: the pixels decide
    tolerance: float = 2.0  # how far from its place a feature may lie
    pose_slack: float = 0.4  # relative error in one feature's size and direction; it also admits a mild stretch
    min_group: int = 3  # two matches fit some placement whatever they are
    perspective_group: int = 8  # twice what a homography needs
    few_features: int = 40  # under this a picture is too smooth to rely on features, and is also tried whole

    min_overlap: float = 0.1  # of the work; less could be its signature or a logo
    min_copy_side: int = 32  # a smaller copy has too few pixels to judge
    cells: int = 8  # the overlap is judged in about 8 x 8 cells...
    cell_samples: tuple[int, int] = (6, 12)  # ...each this many samples wide, as the copy's size allows
    detail: tuple[float, float] = (0.8, 1.5)  # the band compared, as blurs in samples: finer than any composition
    edge: int = 2  # samples at the overlap's edge, where the copy blends with what surrounds it
    texture: float = 1.0  # grey levels of detail; less is JPEG's noise
    burnt_out: int = 245  # brightening wipes the detail from a cell this light...
    light: int = 128  # ...if it was at least this light in the work
    correlation: float = 0.77  # for a cell to agree
    noise: float = 0.35  # covariance forgiven in each cell: heavy JPEG garbles faint detail and leaves strong detail
    faint_correlation: float = 0.55  # the least that this leaves, or a flat cell would agree with anything
    min_agreement: float = 0.7  # share of textured cells, overall and at the centre; leaves room for a caption
    min_cells: int = 10  # a lone edge or blob can agree by chance
    min_plain_cells: int = 6  # fewer cells without texture say nothing about shading
    shading: float = 4.0  # grey levels between those cells; less is an even ground
    tone_correlation: float = 0.85  # room for brightening, which clips one channel before another


CONFIG = CopyConfig()

# SIFT's 4 x 4 x 8 histogram as it would be in the mirrored picture, which saves detecting features twice.
_MIRRORED_BINS = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True)
class Alignment:
    """Where a work lies in a suspect."""

    # The work's top left, top right, bottom right and bottom left, as shares of the whole suspect's width and
    # height. They fall outside 0 to 1 where the copy was cropped.
    corners: tuple[Point, ...]
    mirrored: bool
    inliers: int  # how many of the best matches fit; a smooth picture can be confirmed by its pixels with none


@dataclass(frozen=True, eq=False)
class LocalFeatures:
    """What `align` needs of a picture, be it a work or a suspect."""

    thumbnail: _Bytes  # the content's lightness
    frame: Floats  # [4, 2] the corners of the whole picture, borders included, in the thumbnail's pixels
    points: Floats  # [N, 2]
    poses: NDArray[np.complex64]  # [N] each feature's size and direction
    descriptors: _Bytes  # [N, 128] RootSIFT

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        """Describe a whole RGB picture. Its borders are left out here."""
        left, top, right, bottom = box = content_box(image)
        thumbnail = _thumbnail(image.crop(box))
        scale = np.divide(thumbnail.shape[::-1], (right - left, bottom - top))
        frame = (_corners(image.size) + 0.5 - (left, top)) * scale - 0.5
        sift = cv2.SIFT.create(CONFIG.keypoints, contrastThreshold=CONFIG.contrast, enable_precise_upscale=True)
        keypoints, found = sift.detectAndCompute(thumbnail, None)
        x, y, size, angle = np.array([(*k.pt, k.size, k.angle) for k in keypoints], np.float32).reshape(-1, 4).T
        histograms = np.array(found if keypoints else [], np.float32).reshape(-1, 128)
        descriptors = np.rint(_unit_rows(np.sqrt(histograms)) * CONFIG.descriptor_levels).astype(np.uint8)
        poses = (size * np.exp(1j * np.radians(angle))).astype(np.complex64)
        return cls(thumbnail, frame.astype(np.float32), np.stack([x, y], axis=1), poses, descriptors)

    def to_bytes(self) -> bytes:
        out = io.BytesIO()
        np.savez_compressed(out, **{field.name: getattr(self, field.name) for field in fields(self)})
        return out.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**np.load(io.BytesIO(data), allow_pickle=False))

    @cached_property
    def directions(self) -> Floats:
        return _unit_rows(self.descriptors.astype(np.float32))

    @cached_property
    def mirrored_directions(self) -> Floats:
        return self.directions.take(_MIRRORED_BINS, axis=1)

    @property
    def outline(self) -> Floats:
        return _corners(self.thumbnail.shape[::-1])


def align(work: LocalFeatures, suspect: LocalFeatures) -> Alignment | None:
    """Where `suspect` holds a copy of `work`, or of a good part of it. None if it holds none."""
    both_ways = [_Matches.between(work, suspect, mirrored) for mirrored in (False, True)]
    for matches in sorted(both_ways, key=lambda matches: -len(matches.group)):
        for placement in _placements(work, suspect, matches):
            if (cells := _compare(work, suspect, placement)) and cells.show_a_copy():
                top_left, _, bottom_right, _ = suspect.frame
                corners = (_moved(work.frame, placement) - top_left) / (bottom_right - top_left)
                misses = np.linalg.norm(_moved(matches.source, placement) - matches.target, axis=1)
                inliers = int((misses < CONFIG.tolerance).sum())
                return Alignment(tuple((x, y) for x, y in corners.tolist()), matches.mirrored, inliers)
    return None


@dataclass(frozen=True)
class _Matches:
    mirrored: bool
    source: Floats  # [M, 2] in the work
    target: Floats  # [M, 2] in the suspect
    group: NDArray[np.intp]  # the most matches that tell of one shift, turn and scale

    @classmethod
    def between(cls, work: LocalFeatures, suspect: LocalFeatures, mirrored: bool) -> Self:
        directions = suspect.mirrored_directions if mirrored else suspect.directions  # one suspect meets many works
        theirs, ours = _distinctive_pairs(directions @ work.directions.T)
        source, target = work.points[ours], suspect.points[theirs]
        places, poses = source @ (1, 1j), work.poses[ours]
        if mirrored:
            places, poses = -places.conj(), -poses.conj()
        return cls(mirrored, source, target, _largest_group(places, target @ (1, 1j), suspect.poses[theirs] / poses))


def _distinctive_pairs(cosines: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows whose best column stands out most from their second best, and those columns."""
    rows = np.arange(len(cosines))
    if not cosines.size:
        return rows[:0], rows[:0]
    nearest = cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    cosines[rows, nearest] = 0
    squared_ratio = (1 - best) / (1 - cosines.max(axis=1)).clip(1e-6)
    rows = np.argsort(squared_ratio, kind="stable")[: CONFIG.matches]
    rows = rows[squared_ratio[rows] < CONFIG.ratio**2]
    return rows, nearest[rows]


def _largest_group(source: _Matrix, target: _Matrix, turns: _Matrix) -> NDArray[np.intp]:
    """Each match predicts where the others lie. Points are x + iy, so a turn and a scale are one product."""
    predicted = turns[:, None] * (source - source[:, None])
    near = np.abs(target - target[:, None] - predicted) < CONFIG.tolerance + CONFIG.pose_slack * np.abs(predicted)
    votes = near & (np.abs(turns / turns[:, None] - 1) < CONFIG.pose_slack)
    return np.flatnonzero(votes[votes.sum(axis=1).argmax()] if len(votes) else votes)


def _placements(work: LocalFeatures, suspect: LocalFeatures, matches: _Matches) -> Iterator[_Matrix]:
    """Guesses at where the work lies, the simplest first. OpenCV seeds each RANSAC alike, so they repeat."""
    flip = np.array([-1 if matches.mirrored else 1, 1, 1], np.float32)
    source, target, group = matches.source * flip[:2], matches.target, matches.group
    if len(group) >= CONFIG.min_group:
        similarity, _ = cv2.estimateAffinePartial2D(source[group], target[group], None, cv2.RANSAC, CONFIG.tolerance)
        if similarity is not None:
            yield np.vstack([similarity, (0, 0, 1)]) * flip
    if len(group) >= CONFIG.perspective_group:
        homography, _ = cv2.findHomography(source, target, cv2.USAC_FAST, CONFIG.tolerance, maxIters=200)
        if homography is not None:
            yield homography * flip
    if min(len(work.points), len(suspect.points)) < CONFIG.few_features:
        whole = suspect.outline[[1, 0, 3, 2]] if matches.mirrored else suspect.outline
        yield cv2.getPerspectiveTransform(work.outline, whole)


@dataclass(frozen=True)
class _Cells:
    """A grid over the part of the work that the suspect shows."""

    textured: NDArray[np.bool_]  # in either picture
    agreeing: NDArray[np.bool_]
    tones: Floats  # [2, K] the lightness of the cells without texture, in the work and in the suspect

    def show_a_copy(self) -> bool:
        return self._details_agree() and self._tones_agree()

    def _tones_agree(self) -> bool:
        """Two washes under the same caption agree wherever there is detail, so their shading has to be compared."""
        if self.tones.shape[1] < CONFIG.min_plain_cells:
            return True
        (ours, shared), (_, theirs) = np.cov(self.tones)
        return bool(
            max(ours, theirs) < CONFIG.shading**2 or shared > CONFIG.tone_correlation * math.sqrt(ours * theirs)
        )

    def _details_agree(self) -> bool:
        """The centre must agree by itself, or two pictures in the same wide frame would pass."""
        centre = tuple(slice(count // 4, count - count // 4) for count in self.textured.shape)
        return bool(self.agreeing.sum() >= CONFIG.min_cells) and all(
            self.agreeing[part].sum() >= CONFIG.min_agreement * self.textured[part].sum() for part in (..., centre)
        )


def _compare(work: LocalFeatures, suspect: LocalFeatures, placement: _Matrix) -> _Cells | None:
    """Correlate the two pictures' detail, cell by cell. None if the placement leaves too little to compare."""
    if not np.isfinite(placement).all() or (work.outline @ placement[2, :2] + placement[2, 2] <= 0).any():
        return None  # the work would cross the horizon
    copy_area, in_suspect = cv2.intersectConvexConvex(_moved(work.outline, placement), suspect.outline)
    if copy_area < CONFIG.min_copy_side**2:
        return None
    overlap = _moved(in_suspect[:, 0], np.linalg.inv(placement))
    if (work_area := cv2.contourArea(overlap)) < CONFIG.min_overlap * work.thumbnail.size:
        return None

    origin, extent = overlap.min(axis=0), np.ptp(overlap, axis=0)
    counts = np.rint(extent * CONFIG.cells / math.sqrt(work_area)).clip(1).astype(int)
    samples = counts * int(np.clip(math.sqrt(min(copy_area, work_area)) / CONFIG.cells, *CONFIG.cell_samples))
    step = extent / samples
    grid = np.vstack([np.column_stack([np.diag(step), origin + step / 2]), (0, 0, 1)])
    ours = _sample(work.thumbnail, grid, samples, step.mean())
    theirs = _sample(suspect.thumbnail, placement @ grid, samples, step.mean() * math.sqrt(copy_area / work_area))

    inside = np.zeros_like(ours)
    cv2.fillConvexPoly(inside, np.rint((overlap - origin) / step - 0.5).astype(np.int32), (1,))
    mask = cv2.erode(inside, np.ones((3, 3), np.uint8), iterations=CONFIG.edge, borderValue=(0,))
    weight = _blurred(mask, CONFIG.detail[1]).clip(1e-6)
    a, b = ((picture - _blurred(picture * mask, CONFIG.detail[1]) / weight) * mask for picture in (ours, theirs))
    aa, bb, ab, our_light, their_light, covered = (
        cv2.resize(values, tuple(counts), interpolation=cv2.INTER_AREA)
        for values in (a * a, b * b, a * b, ours * mask, theirs * mask, mask)
    )
    our_light, their_light = (light / covered.clip(1e-6) for light in (our_light, their_light))
    burnt_out = (their_light > CONFIG.burnt_out) & (our_light > CONFIG.light) & (bb < aa)
    judged = (covered > 0.5) & ~burnt_out
    textured = judged & (np.maximum(aa, bb) > CONFIG.texture**2)
    perfect = np.sqrt(aa * bb)
    needed = np.maximum(CONFIG.correlation * perfect - CONFIG.noise, CONFIG.faint_correlation * perfect)
    return _Cells(textured, textured & (ab > needed), np.stack([our_light, their_light])[:, judged & ~textured])


def _sample(thumbnail: _Bytes, grid: _Matrix, size: _Matrix, spacing: float) -> _Matrix:
    smooth = _blurred(thumbnail.astype(np.float32), CONFIG.detail[0] * spacing)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(smooth, grid, tuple(size), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _blurred(values: _Matrix, sigma: float) -> _Matrix:
    return cv2.GaussianBlur(values, (0, 0), float(sigma))


def _thumbnail(content: Image.Image) -> _Bytes:
    scale = CONFIG.side / math.sqrt(content.width * content.height)
    scale = min(max(scale, CONFIG.min_side / min(content.size)), CONFIG.max_growth * scale)
    size = (math.ceil(content.width * scale), math.ceil(content.height * scale))
    # Unlike luma, HSL's lightness stays the same when the hues are turned.
    red, green, blue = (np.asarray(band) for band in content.split())
    most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
    lightness = Image.fromarray(least + (most - least) // 2)
    return np.asarray(lightness.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.5))


def _corners(size: tuple[int, ...]) -> Floats:
    """A picture's outer corners, clockwise from the top left, with its pixels' centres on whole numbers."""
    width, height = size
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) - 0.5


def _moved(points: _Matrix, placement: _Matrix) -> Floats:
    moved = points @ placement[:, :2].T + placement[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:], np.float32)


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6), np.float32)
