"""A file as a user sent it."""

import hashlib
import unicodedata
from typing import BinaryIO

_LONGEST_NAME = 255


def label(filename: str | None) -> str:
    """A file's name as a label that is safe to store and show. It is never used as a path."""
    composed = unicodedata.normalize("NFC", filename or "unnamed")[-_LONGEST_NAME:]
    return "".join("\N{REPLACEMENT CHARACTER}" if unicodedata.category(c) in ("Cc", "Cs") else c for c in composed)


class Upload:
    def __init__(self, filename: str | None, file: BinaryIO) -> None:
        self.name = label(filename)
        self._file = file

    def open(self) -> BinaryIO:
        self._file.seek(0)
        return self._file

    def sha256(self) -> str:
        digest, file = hashlib.sha256(), self.open()
        while block := file.read(2**20):
            digest.update(block)
        return digest.hexdigest()
