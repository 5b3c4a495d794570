"""Take damaged metadata out of a file whose decoder won't read past it."""

import re
import struct
import zlib

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PNG_DISPLAY_CHUNKS = (b"iCCP", b"eXIf")
_JPEG_SIGNATURE = b"\xff\xd8"
_JPEG_APPLICATION_MARKERS = range(0xFFE0, 0xFFF0)
_JPEG_DISPLAY_SEGMENT = re.compile(
    rb"\xff\xe1..Exif\0\0(II\*\0|MM\0\*)|\xff\xe2..ICC_PROFILE\0...|\xff\xee..Adobe.{7}", re.DOTALL
)
_MAX_SEGMENTS = 200_000  # more than an encoder writes in the largest file; it bounds the time spent on rubbish


def without_metadata(data: bytes) -> bytes:
    """The same picture with less around it, or `data` itself if its format has nothing to take out."""
    if data.startswith(_PNG_SIGNATURE):
        return _bare_png(data)
    if data.startswith(_JPEG_SIGNATURE):
        return _bare_jpeg(data)
    # AVIF and HEIC: a decoder skips an item of unknown type. Their orientation is stored apart from EXIF.
    return data.replace(b"\0\0Exif", b"\0\0skip", 1) if data[4:8] == b"ftyp" else data


def _bare_png(data: bytes) -> bytes:
    """Keep the pixels, and the colour profile and orientation if their checksums hold."""
    kept, start = bytearray(_PNG_SIGNATURE), len(_PNG_SIGNATURE)
    for _ in range(_MAX_SEGMENTS):
        if start + 12 > len(data):
            break
        length, kind = struct.unpack_from(">I4s", data, start)
        chunk = data[start : start + length + 12]
        intact = zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        if kind in _PNG_PICTURE_CHUNKS or (kind in _PNG_DISPLAY_CHUNKS and intact):
            kept += chunk
        start += len(chunk)
    return bytes(kept)


def _bare_jpeg(data: bytes) -> bytes:
    """Drop the leading application segments, but for sound ones with the orientation or the colours' meaning."""
    kept, start = bytearray(_JPEG_SIGNATURE), len(_JPEG_SIGNATURE)
    for _ in range(_MAX_SEGMENTS):
        if int.from_bytes(data[start : start + 2]) not in _JPEG_APPLICATION_MARKERS:
            break
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if _JPEG_DISPLAY_SEGMENT.match(data, start, end):
            kept += data[start:end]
        start = end
    return bytes(kept) + data[start:]
