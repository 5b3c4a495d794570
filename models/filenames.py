"""Which files count, and how their names are shown. Light to import, since the command line lists folders too."""

import re
import unicodedata
from pathlib import Path

_JUNK_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_LABEL = 255


def files_in(folder: Path) -> list[Path]:
    """Every file under `folder`, sorted, but for hidden ones and what a file manager leaves behind."""
    wanted = (path for path in folder.rglob("*") if not is_junk(path.relative_to(folder).as_posix()))
    return sorted(path for path in wanted if exists(path) and path.is_file())


def exists(path: Path) -> bool:
    """Raises if it can't tell. `Path.exists` would pass off a closed folder or a failing disk as a missing file."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def is_junk(path: str) -> bool:
    return any(part.lower() in _JUNK_NAMES or (part.startswith(".") and part.strip(".")) for part in path.split("/"))


def label(name: str) -> str:
    """A name that is safe to store and print. A long one keeps its end, where the file's own name is."""
    return _UNPRINTABLE.sub("\ufffd", unicodedata.normalize("NFC", name))[-_LONGEST_LABEL:] or "unnamed"
