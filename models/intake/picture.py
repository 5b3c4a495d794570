"""The one way in for a work or a suspect."""

import hashlib
import io
import threading
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from PIL import Image

from models.intake.files import check_length
from models.intake.formats import open_image, unreadable
from models.intake.framing import VIEW_SIDE, content_box
from models.intake.limits import MAX_IMAGE_PIXELS, MIN_IMAGE_SIDE
from models.intake.pixels import render
from models.intake.refusal import Refusal, TooLarge
from models.intake.repair import without_metadata

_WORKING_SIDE = 2 * VIEW_SIDE  # from twice a view's size, it no longer shows how the picture was reduced
_MAX_WORKING_PIXELS = 4_000_000
_ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
_FORMAT_NAMES = {"MPO": "JPEG", "HEIF": "HEIC"}

# Decoding takes up to 12 bytes a pixel. Each size queues apart, so a small image never waits for a large one.
_LANES = {
    4_000_000: threading.Semaphore(4),
    26_000_000: threading.Semaphore(2),
    MAX_IMAGE_PIXELS: threading.Semaphore(1),
}
_REPAIR_LANE = threading.Lock()  # a repair holds several copies of the file for a moment


@dataclass(frozen=True)
class Picture:
    """A file as a viewer shows it."""

    image: Image.Image  # upright, sRGB, on white, uncropped, at a working size, with no metadata
    size: tuple[int, int]  # the original's, upright
    format: str
    frame: int | None  # which frame of an animation, counted from 0

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the pixels: the same for one picture in two lossless formats, or with other metadata."""
        return hashlib.sha256(repr(self.size).encode() + self.image.tobytes()).hexdigest()


def read_picture(source: BinaryIO, name: str) -> Picture:
    """Read the whole of a seekable file, or raise `Refusal`. `name` only labels the refusal."""
    check_length(source.seek(0, io.SEEK_END), name)
    picture = _attempt(source, name)
    if picture is None:
        picture = _attempt(_repaired(source), name)
    if picture is None:
        raise unreadable(source, name)
    if picture.image.getcolors(1):
        reason = "is blank: all one colour when shown on white. Export it again with its layers and background."
        raise Refusal("blank", name, reason)
    return picture


def preview(picture: Picture, longest_side: int) -> bytes:
    """A JPEG with no metadata. It is never enlarged."""
    image = picture.image.copy()
    image.thumbnail((longest_side, longest_side))
    out = io.BytesIO()
    image.save(out, "JPEG", quality=88)
    return out.getvalue()


def _attempt(source: BinaryIO, name: str) -> Picture | None:
    """None if the decoder fails. Its error is dropped here, because the traceback holds the half-decoded image."""
    try:
        return _decode(source, name)
    except Refusal, MemoryError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as fault:
        raise _too_many_pixels(name) from fault
    except Exception:  # decoders raise nearly every built-in kind on a damaged file
        return None


def _repaired(source: BinaryIO) -> BinaryIO:
    with _REPAIR_LANE:
        source.seek(0)
        return io.BytesIO(without_metadata(source.read()))


def _decode(source: BinaryIO, name: str) -> Picture:
    # The header is dropped while this waits its turn: some decoders hold the whole file.
    width, height = _checked_size(open_image(source, name).size, name)
    pixels = width * height
    with next(lane for most, lane in _LANES.items() if pixels <= most):
        reduction = _reduction(pixels, min(width, height))
        picture = _picture(open_image(source, name), reduction)
        if reduction > 1:
            # Wide borders must not cost the content its detail.
            left, top, right, bottom = content_box(picture.image)
            if (finer := _reduction(pixels, min(right - left, bottom - top) * reduction)) < reduction:
                picture = _picture(open_image(source, name), finer)
    return picture


def _checked_size(size: tuple[int, int], name: str) -> tuple[int, int]:
    width, height = size
    if width * height > MAX_IMAGE_PIXELS:
        raise _too_many_pixels(name)
    if min(size) < MIN_IMAGE_SIDE:
        reason = f"is only {width} by {height} pixels. Send a version with at least {MIN_IMAGE_SIDE} on each side."
        raise Refusal("too_small", name, reason)
    return size


def _too_many_pixels(name: str) -> TooLarge:
    reason = f"has over {MAX_IMAGE_PIXELS // 10**6} megapixels. Save it at a smaller size."
    return TooLarge("too_many_pixels", name, reason)


def _reduction(pixels: int, content_side: int) -> int:
    reduction = 1
    while content_side >= 2 * reduction * _WORKING_SIDE or pixels > reduction**2 * _MAX_WORKING_PIXELS:
        reduction *= 2
    return reduction


def _picture(image: Image.Image, reduction: int) -> Picture:
    format = str(image.format)
    animated = format in _ANIMATED_FORMATS and getattr(image, "is_animated", False)
    shown, size = render(image, reduction)
    return Picture(shown, size, _FORMAT_NAMES.get(format, format), 0 if animated else None)
