"""Find the files in an upload."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NoReturn

from models.filenames import is_junk, label
from models.intake.limits import MAX_IMAGE_BYTES, MAX_ZIP_BYTES, MAX_ZIP_FILES, MAX_ZIP_INDEX_BYTES, MEGABYTE
from models.intake.refusal import Refusal, TooLarge

ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800


@dataclass(frozen=True)
class Entry:
    """One file of an upload. `name` is a label, never a path. `read()` gives its bytes or raises `Refusal`."""

    name: str
    read: Callable[[], bytes]


def unpack(source: BinaryIO, name: str) -> Iterator[Entry]:
    """Yield the file itself, or a zip's members. They can be read for as long as `source` is open.

    This never raises: a zip that is refused whole is one entry, whose `read()` says why.
    """
    name = label(name)
    source.seek(0)
    if source.read(4) not in ZIP_SIGNATURES:
        yield Entry(name, partial(_read_file, source, name))
        return
    try:
        yield from _members(source, name)
    except Refusal as refusal:
        yield Entry(name, partial(_refuse, refusal))


def check_length(length: int, name: str) -> None:
    if length > MAX_IMAGE_BYTES:
        reason = f"is over {MAX_IMAGE_BYTES // MEGABYTE} MB. Save it as a JPEG, or at a smaller size."
        raise TooLarge("file_too_large", name, reason)


def _refuse(refusal: Refusal) -> NoReturn:
    raise refusal


def _read_file(source: BinaryIO, name: str) -> bytes:
    check_length(source.seek(0, io.SEEK_END), name)
    source.seek(0)
    return source.read()


def _members(source: BinaryIO, name: str) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(_BoundedReads(source, name))
    except _ZIP_FAULTS as fault:
        raise Refusal("damaged_zip", name, "is a damaged or incomplete zip. Zip the folder again.") from fault
    paths = ((_path_of(member), member) for member in archive.infolist())
    members = [(label(path), member) for path, member in paths if not path.endswith("/") and not is_junk(path)]
    if not members:
        raise Refusal("empty_zip", name, "is a zip with no files in it. Zip the folder that holds the images.")
    # An oversized member is refused alone and never inflated, so it doesn't count against the others.
    inflated = sum(member.file_size for _, member in members if member.file_size <= MAX_IMAGE_BYTES)
    if len(members) > MAX_ZIP_FILES or inflated > MAX_ZIP_BYTES:
        raise _zip_too_large(name)
    return [Entry(shown, partial(_read_member, archive, member, shown)) for shown, member in members]


def _zip_too_large(name: str) -> TooLarge:
    reason = f"holds over {MAX_ZIP_FILES:,} files or {MAX_ZIP_BYTES // MEGABYTE:,} MB. Send fewer or smaller images."
    return TooLarge("zip_too_large", name, reason)


class _BoundedReads:
    """A file that refuses one huge read: `ZipFile` takes the list of members in one, and builds an object for each."""

    def __init__(self, source: BinaryIO, name: str) -> None:
        self._source, self._name = source, name
        self.seek, self.tell, self.seekable = source.seek, source.tell, source.seekable

    def read(self, size: int = -1, /) -> bytes:
        if size > MAX_ZIP_INDEX_BYTES:
            raise _zip_too_large(self._name)
        return self._source.read(size)


def _path_of(member: zipfile.ZipInfo) -> str:
    path = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            path = path.encode("cp437").decode()
    return path.replace("\\", "/")


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    check_length(member.file_size, name)
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise Refusal("encrypted", name, "is locked with a password. Zip it again without one.")
    # `zipfile` inflates the other methods without a bound on their output.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        reason = "is compressed in an unusual way. Zip it again with the standard method (Deflate)."
        raise Refusal("unsupported_compression", name, reason)
    content = io.BytesIO()
    try:
        with archive.open(member) as stream:
            shutil.copyfileobj(stream, content)
    except _ZIP_FAULTS as fault:
        raise Refusal("damaged_zip", name, "is damaged inside its zip. Zip the folder again.") from fault
    data = content.getvalue()
    if data.startswith(ZIP_SIGNATURES):
        raise Refusal("nested_zip", name, "is a zip inside a zip. Unpack it, or send it by itself.")
    return data
