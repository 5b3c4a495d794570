"""Files, stored under the SHA-256 of their bytes, in a folder. `app.bucket` keeps them in S3 instead."""

import errno
import hashlib
import os
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from app.errors import StorageFull
from models.filenames import exists

_STORED_NAME = re.compile(r"[0-9a-f]{2}/([0-9a-f]{64})")
_OWNER = "registry"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def reporting_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_full_disk(error):
            raise StorageFull from error
        raise


def write_durably(path: Path, data: bytes) -> None:
    """Write a file for its owner alone. After a crash it is there whole, or not at all."""
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the new name lives in the folder, which Windows cannot open to sync
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class FileStore(ABC):
    def put(self, data: bytes) -> str:
        """Store `data`, and return its digest once it is safe to commit a row that names it."""
        digest = sha256(data)
        if not self._exists(_name(digest)):
            self._write(_name(digest), data)
        return digest

    def open(self, digest: str) -> BinaryIO:
        """If it is missing, the error's `filename` is the digest, whichever the store."""
        try:
            return self._open(_name(digest))
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "No such stored file", digest) from error

    def get(self, digest: str) -> bytes:
        with self.open(digest) as file:
            return file.read()

    def intact(self, digest: str) -> bytes | None:
        """The file, unless it is missing or no longer matches its hash."""
        try:
            data = self.get(digest)
        except FileNotFoundError:
            return None
        return data if sha256(data) == digest else None

    def has(self, digest: str) -> bool:
        return self._exists(_name(digest))

    def delete(self, digest: str) -> None:
        """Remove a file, if it is there. Rows share files, so first make sure that no other row names it."""
        self._remove(_name(digest))

    def digests(self) -> Iterator[str]:
        return (match[1] for name in self._names() if (match := _STORED_NAME.fullmatch(name)))

    def owner(self) -> str | None:
        """The id of the registry that these files belong to."""
        try:
            with self._open(_OWNER) as file:
                return file.read().decode(errors="replace")
        except FileNotFoundError:
            return None

    def set_owner(self, registry_id: str) -> None:
        self._write(_OWNER, registry_id.encode())

    @abstractmethod
    def _open(self, name: str) -> BinaryIO:
        """Raises `FileNotFoundError` if there is no such file."""

    @abstractmethod
    def _exists(self, name: str) -> bool: ...

    @abstractmethod
    def _write(self, name: str, data: bytes) -> None: ...

    @abstractmethod
    def _remove(self, name: str) -> None: ...

    @abstractmethod
    def _names(self) -> Iterator[str]: ...


def _name(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


class Folder(FileStore):
    def __init__(self, root: Path) -> None:
        self._root = root

    def __str__(self) -> str:
        return str(self._root)

    def _open(self, name: str) -> BinaryIO:
        return (self._root / name).open("rb")

    def _exists(self, name: str) -> bool:
        return exists(self._root / name)

    def _write(self, name: str, data: bytes) -> None:
        with reporting_full_disk():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            write_durably(self._root / name, data)

    def _remove(self, name: str) -> None:
        (self._root / name).unlink(missing_ok=True)

    def _names(self) -> Iterator[str]:
        return (path.relative_to(self._root).as_posix() for path in self._root.glob("*/*"))
