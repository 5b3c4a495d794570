"""Taking the signed JSON out of a file. The pages of a PDF and the members of a zip are read only under a good seal."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from typing import IO, Any, BinaryIO

from pypdf import PdfReader

from app.evidence import seals
from app.evidence.format import Seal
from app.evidence.pins import Pins, Rejected

MAX_DOCUMENT_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Contents:
    signed: Any
    seal_note: str | None = None
    pictures: dict[str, str] = field(default_factory=dict)  # a zip's, as their SHA-256 by name


def open_file(file: BinaryIO, pins: Pins) -> Contents:
    start = file.read(4)
    file.seek(0)
    if start == b"PK\x03\x04":
        try:
            with zipfile.ZipFile(file) as archive:
                return _open_zip(archive, pins)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise Rejected("The zip is damaged, or encrypted.") from error
    data = _read(file)
    if start == b"%PDF":
        return Contents(parse(_attached(data, pins)), "Every byte of the PDF is as the registry issued it.")
    return Contents(parse(data))


def parse(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Rejected("This is not a certificate or a report, as JSON, PDF or zip.") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A person would read the first of two values, and the signature would be checked on the second."""
    if len(value := dict(pairs)) < len(pairs):
        raise Rejected("The JSON gives one field twice, which a registry never does.")
    return value


def _read(file: IO[bytes]) -> bytes:
    data = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise Rejected(f"This file is over {MAX_DOCUMENT_BYTES // 2**20} MB, which no certificate or report is.")
    return data


def _seal(data: bytes, pins: Pins) -> Seal:
    return Seal.model_validate(pins.open(parse(data), "seal"))


def _attached(sealed: bytes, pins: Pins) -> bytes:
    if (parts := seals.split_pdf(sealed)) is None:
        raise Rejected("This PDF does not end with a registry's seal. Editing it, or saving it anew, removes that.")
    pdf, seal = parts
    if _seal(seal, pins).files != {seals.PDF: seals.describe(pdf)}:
        raise Rejected("The PDF has been changed since it was sealed.")
    return PdfReader(io.BytesIO(pdf)).attachments[seals.DOCUMENT][0]


def _open_zip(archive: zipfile.ZipFile, pins: Pins) -> Contents:
    if any(member.filename != member.orig_filename for member in archive.infolist()):
        raise Rejected("A file in this zip has two names, and programs differ on which they unpack it under.")
    members = [member for member in archive.infolist() if member.file_size or not member.is_dir()]
    names = [member.filename for member in members]
    if seals.SEAL not in names or len(set(names)) < len(names):
        raise Rejected(f"This zip is not a case: it lacks {seals.SEAL}, or holds two files of one name.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Rejected("This zip has been packed anew, by a method that cannot be unpacked within a limit.")
    with archive.open(seals.SEAL) as member:
        sealed = _seal(_read(member), pins).files
    if added := sorted(set(names) - sealed.keys() - {seals.SEAL}):
        raise Rejected(f"{added[0]} has been added to the zip since it was sealed.")
    if missing := sorted(sealed.keys() - set(names)):
        raise Rejected(f"{missing[0]} has been taken out of the zip since it was sealed.")
    for name, expected in sealed.items():
        with archive.open(name) as member:
            same_length = archive.getinfo(name).file_size == expected.length  # which also bounds what is unpacked
            if not same_length or hashlib.file_digest(member, "sha256").hexdigest() != expected.sha256:  # type: ignore[call-overload]
                raise Rejected(f"{name} has been changed since the zip was sealed.")
    if seals.DOCUMENT not in sealed:
        raise Rejected(f"This zip is not a case: it lacks {seals.DOCUMENT}.")
    pictures = {name: file.sha256 for name, file in sealed.items() if name.startswith(("suspects/", "works/"))}
    note = f"All {len(sealed)} files of the zip are as the registry issued them."
    return Contents(parse(archive.read(seals.DOCUMENT)), note, pictures)
