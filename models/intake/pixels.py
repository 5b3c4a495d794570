"""Turn an opened file into the pixels that a viewer shows: upright, 8-bit sRGB, on white."""

import io
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION

_BAND_PIXELS = 4_000_000
_DEEP_MODES = ("I;16", "I;16L", "I;16B", "I", "F")
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_QUARTER_TURNS = {_TURNS[orientation] for orientation in (5, 6, 7, 8)}


def render(image: Image.Image, reduction: int = 1) -> tuple[Image.Image, tuple[int, int]]:
    """Decode `image`, `reduction` (a power of two) times smaller. Also give its upright size before reduction."""
    size = image.size
    if isinstance(image, JpegImageFile):
        # libjpeg's scaled decoding averages blocks as `Image.reduce` does, so every format gives the same pixels.
        scale = min(reduction, 8, *size)
        image.draft(None, (size[0] // scale, size[1] // scale))
        reduction //= scale
    image.load()
    shown = _to_srgb(_flatten_and_reduce(image, reduction), image.info.get("icc_profile"))
    if (turn := _turn(image)) is not None:
        shown = shown.transpose(turn)
    shown.info = {}
    return shown, (size[::-1] if turn in _QUARTER_TURNS else size)


def _turn(image: Image.Image) -> Image.Transpose | None:
    """What is left to do once `image` is loaded: the TIFF and HEIF decoders turn the pixels themselves."""
    with suppress(Exception):  # Pillow's EXIF parser raises many kinds, and the picture is sound without it
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _flatten_and_reduce(image: Image.Image, reduction: int) -> Image.Image:
    """Work a band of rows at a time, so that no second copy of a large image is made."""
    width, height = image.size
    rows = max(1, _BAND_PIXELS // (width * reduction)) * reduction
    levels = _black_and_white_levels(image) if image.mode in _DEEP_MODES else None
    mode = "CMYK" if image.mode == "CMYK" else "L" if image.mode in ("1", "L", "LA", *_DEEP_MODES) else "RGB"
    reduced = Image.new(mode, (-(-width // reduction), -(-height // reduction)))
    for top in range(0, height, rows):
        band = image.crop((0, top, width, min(top + rows, height)))
        if levels:
            band = _to_eight_bits(band, *levels)
        # Photoshop has already put its flattened picture on white, and a fourth channel may be a saved selection.
        elif band.has_transparency_data and image.format != "PSD":
            band = _on_white(band)
        reduced.paste(band.convert(mode).reduce(reduction), (0, top // reduction))
    return reduced


def _black_and_white_levels(image: Image.Image) -> tuple[float, float]:
    tags = getattr(image, "tag_v2", {})
    if image.mode in ("I", "F"):  # these have no agreed range
        full = max(1.0, float(np.nan_to_num(image.getextrema()).max()))
    else:
        full = 2 ** tags.get(BITSPERSAMPLE, (16,))[0] - 1
    white_is_zero = tags.get(PHOTOMETRIC_INTERPRETATION) == 0
    return (full, 0) if white_is_zero else (0, full)


def _to_eight_bits(band: Image.Image, black: float, white: float) -> Image.Image:
    samples = np.asarray(band, np.float32)
    scaled = np.nan_to_num((samples - black) * (255 / (white - black)))
    if "transparency" in band.info:
        scaled[samples == band.info["transparency"]] = 255
    return Image.fromarray(np.rint(scaled).clip(0, 255).astype(np.uint8))


def _on_white(band: Image.Image) -> Image.Image:
    translucent = band.convert("RGBA")
    page = Image.new("RGB", band.size, "white")
    page.paste(translucent, mask=translucent)
    return page


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        # A profile that is damaged, or made for another colour model, is ignored, as viewers do.
        with suppress(ImageCms.PyCMSError, TypeError):
            transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), image.mode, "RGB")
            return transform.apply(image)
    return image.convert("RGB")
