"""Pictures and files for the tests of intake and of copies."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from models.intake import read_picture


def painting(seed=0, size=(160, 120)):
    """Overlapping shapes on a mottled ground: no symmetry, and no flat edge."""
    random = np.random.default_rng(seed)
    image = Image.fromarray(random.integers(40, 200, (9, 9, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(70):
        corners = (random.random(2) + random.normal(0, 0.08, (4, 2))) * size
        draw.polygon(corners.ravel().tolist(), fill=tuple(random.integers(20, 220, 3).tolist()))
    return image.filter(ImageFilter.GaussianBlur(0.7))


def saved(image, format, **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def through_jpeg(image, quality=85):
    return Image.open(io.BytesIO(saved(image, "JPEG", quality=quality)))


def read(data):
    return read_picture(io.BytesIO(data), "art.bin")


def gap(a, b):
    """Mean difference in levels."""
    assert a.size == b.size
    return np.abs(np.asarray(a.convert("RGB"), float) - np.asarray(b.convert("RGB"))).mean()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(size, depth, colour_type, rows, *chunks):
    """A PNG of a kind that Pillow doesn't write."""
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, 0))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + pixels + png_chunk(b"IEND", b"")


def psd(channels, mode=3, depth=8):
    """A Photoshop document's flattened picture, in PackBits' literal runs."""
    width, height = channels[0].size
    header = struct.pack(">4sH6xHIIHH12xH", b"8BPS", 1, len(channels), height, width, depth, mode, 1)
    rows = [
        b"".join(bytes([len(run) - 1]) + run.tobytes() for run in np.array_split(row, 4))
        for channel in channels
        for row in np.asarray(channel)
    ]
    return header + b"".join(struct.pack(">H", len(row)) for row in rows) + b"".join(rows)
