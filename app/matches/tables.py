from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.tables import Account
from app.audits.tables import Audit
from app.db import Table, new_id, now
from app.units.tables import Unit
from app.verifications.tables import Verification
from models.types import Basis

_MARKED = text("mark IS NOT NULL")


class Mark(StrEnum):
    LICENSED = "licensed"
    OWN = "own"


class Match(Table):
    """A result's match to one unit. Its owner's mark is kept here, beside the result, which never changes."""

    __tablename__ = "matches"
    __table_args__ = (
        Index(None, "owner_id", "id"),
        Index(None, "unit_id", "id"),
        Index("ix_matches_marked", "id", sqlite_where=_MARKED, postgresql_where=_MARKED),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("match"))
    unit_id: Mapped[str] = mapped_column(ForeignKey(Unit.id))
    owner_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    submitter_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    verification_id: Mapped[str | None] = mapped_column(ForeignKey(Verification.id), index=True)
    audit_id: Mapped[str | None] = mapped_column(ForeignKey(Audit.id), index=True)
    # The image of a screening, or the strongest of an audit.
    position: Mapped[int | None]
    basis: Mapped[Basis]
    false_match_rate: Mapped[float]
    share: Mapped[float | None]
    nearest_work_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    mark: Mapped[Mark | None]
    note: Mapped[str | None]
    marked_at: Mapped[datetime | None]

    unit: Mapped[Unit] = relationship(lazy="selectin")
    verification: Mapped[Verification | None] = relationship(viewonly=True)
    audit: Mapped[Audit | None] = relationship(viewonly=True)
