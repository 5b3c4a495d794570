"""A file as a user sent it."""

import hashlib
from typing import BinaryIO

from models.filenames import label


class Upload:
    def __init__(self, filename: str | None, file: BinaryIO) -> None:
        self.name = label(filename or "")
        self._file = file

    def open(self) -> BinaryIO:
        self._file.seek(0)
        return self._file

    def sha256(self) -> str:
        digest, file = hashlib.sha256(), self.open()
        while block := file.read(2**20):
            digest.update(block)
        return digest.hexdigest()
