from datetime import datetime
from typing import Literal

from pydantic import Field

from app.matches.tables import Mark
from app.schemas import Id, Line, Paging, Schema
from models.types import Basis


class Marking(Schema):
    mark: Mark | None
    """`licensed`: you allowed this use. `own`: you made the image. Null takes a mark back."""
    note: Line | None = Field(None, examples=["Licence 2026-114"])
    """Whoever submitted the image reads it."""


class MarkView(Schema):
    """An owner's declaration about a match. The registry does not check it."""

    unit_id: str
    position: int | None
    """The image of a screening, or the strongest of an audit."""
    mark: Mark | None
    note: str | None
    marked_at: datetime | None


class MatchView(MarkView):
    id: str
    title: str
    found_in: Literal["verification", "audit", "screening"]
    result_id: str | None
    """The verification or the audit, if you may read it. Who else searched, and why, is not shown."""
    summary: str
    basis: Basis
    false_match_rate: float
    fresh_test: bool
    """False if the suspect was picked out of a wider search. The rate then overstates the evidence."""
    share: float | None
    """Of an audit's images."""
    nearest_work_id: str
    created_at: datetime


class MatchFilter(Paging):
    unit_id: Id | None = None
    marked: bool | None = None
