"""Which files count, and how their names are shown. Light to import, since the command line lists folders too."""

import re
import unicodedata
from pathlib import Path

_JUNK_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "icon\r"}
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_LABEL = 255


def files_in(folder: Path) -> list[Path]:
    """Every file under `folder`, sorted, but for hidden ones and what a file manager leaves behind."""
    return sorted(p for p in folder.rglob("*") if p.is_file() and not is_junk(p.relative_to(folder).as_posix()))


def is_junk(path: str) -> bool:
    return any(part.lower() in _JUNK_NAMES or (part.startswith(".") and part.strip(".")) for part in path.split("/"))


def label(name: str) -> str:
    """A name that is safe to store and print. A long one keeps its end, where the file's own name is."""
    return _UNPRINTABLE.sub("\ufffd", unicodedata.normalize("NFC", name))[-_LONGEST_LABEL:] or "unnamed"
