"""Shapes and field types that every feature shares."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints


class Schema(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


def _one_line(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in text):
        raise ValueError("write it on one line, without control characters")
    return unicodedata.normalize("NFC", text)


Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_one_line)]
SearchText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_one_line)]
LongLine = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000), AfterValidator(_one_line)
]

# An empty form field counts as left out. Any other example would be pre-filled by the docs page, and then sent.
LEFT_OUT = [""]


class Paging(Schema):
    limit: int = Field(50, ge=1, le=200)
    after: Id | None = None
    """The `next` of the page before."""


class Page[Item](Schema):
    items: list[Item]
    """Newest first."""
    next: str | None
    """Send it as `after` for the next page. Null on the last."""
