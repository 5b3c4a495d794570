"""Find a picture inside its borders, and cut it into the views that the encoder sees."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Box = tuple[int, int, int, int]
_Grey = NDArray[np.uint8]

VIEW_SIDE = 224
_MAX_SQUASH = 2.0
_MAX_VIEWS = 8

_FLAT_SPREAD = 3  # grey levels along a border's line; the darkest painted backgrounds vary by more
_JPEG_BLOCK = 8  # how far ringing reaches from an edge
_MAX_RINGING = 12.0  # mean grey levels, at the lowest usual JPEG quality
_EDGE_CONTRAST = 2.0  # how many times the ringing the content's first line must differ by
_MAX_LAYERS = 4
_MIN_CONTENT_SIDE = 32


def content_box(image: Image.Image) -> Box:
    """Left, top, right and bottom of the picture without its uniform borders."""
    grey = np.asarray(image.convert("L"))
    box = (0, 0, *image.size)
    for layer in range(_MAX_LAYERS):
        left, top, right, bottom = box
        # The corners of an inner border ring with the outer one.
        peeled = _peel(grey[top:bottom, left:right], corner=_JPEG_BLOCK if layer else 0)
        if peeled is None:
            break
        box = (left + peeled[0], top + peeled[1], left + peeled[2], top + peeled[3])
    return box


def views(image: Image.Image) -> list[Image.Image]:
    """The content as 224 px squares: one, or several spread along a panorama or a strip."""
    content = image.crop(content_box(image))
    short, long = sorted(content.size)
    count = 1 if long <= _MAX_SQUASH * short else min(round(long / short), _MAX_VIEWS)
    length = min(long / count, _MAX_SQUASH * short)
    spans = [(round(start), round(start + length)) for start in np.linspace(0, long - length, count)]
    tiles = [(a, 0, b, short) if content.width == long else (0, a, short, b) for a, b in spans]
    return [content.resize((VIEW_SIDE, VIEW_SIDE), Image.Resampling.BICUBIC, tile) for tile in tiles]


def _peel(grey: _Grey, corner: int) -> Box | None:
    """The box inside one layer of borders, if there is one and it leaves enough."""
    height, width = grey.shape
    sides = (grey.T, grey, grey.T[::-1], grey[::-1])
    depths = [_flat_lines(lines[:, corner : lines.shape[1] - corner]) for lines in sides]
    left, top, right, bottom = depths
    if not any(depths) or min(width - left - right, height - top - bottom) < _MIN_CONTENT_SIDE:
        return None
    spans = (slice(top, height - bottom), slice(left, width - right)) * 2
    left, top, right, bottom = (
        depth and depth + _ringing_lines(lines[depth - 1 : depth + _JPEG_BLOCK + 1, span])
        for lines, depth, span in zip(sides, depths, spans, strict=True)
    )
    return left, top, width - right, height - bottom


def _flat_lines(lines: _Grey) -> int:
    """How many of the first lines are each of one shade."""
    if np.ptp(lines[0]) > _FLAT_SPREAD:
        return 0
    textured = np.ptp(lines, axis=1) > _FLAT_SPREAD
    return int(textured.argmax()) if textured.any() else len(lines)


def _ringing_lines(lines: _Grey) -> int:
    """How many lines after the first, which is a border's last flat one, are only JPEG's echo of a sharp edge."""
    departure = np.abs(lines - np.median(lines[0])).mean(axis=1)
    ringing = np.maximum.accumulate(departure)[:-1]
    jump = np.where(ringing <= _MAX_RINGING, departure[1:] - _EDGE_CONTRAST * ringing, 0)
    return int(jump.argmax())
