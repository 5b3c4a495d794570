"""A result is written once and holds all that it shows, so that nothing done later can change it."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.tables import Account
from app.db import Table, new_id, now
from app.pictures import PictureColumns
from app.units.tables import Unit
from models.types import Basis, Verdict


class Candidate(Table):
    __tablename__ = "candidates"

    verification_id: Mapped[str] = mapped_column(ForeignKey("verifications.id"), primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    unit_id: Mapped[str] = mapped_column(ForeignKey(Unit.id), index=True)
    unit_version: Mapped[int]
    title: Mapped[str]
    basis: Mapped[Basis]
    score: Mapped[float]
    false_match_rate: Mapped[float]
    bit_accuracy: Mapped[float]
    misread_bits: Mapped[str | None]
    matched: Mapped[bool]
    nearest_work_id: Mapped[str]
    copy_of: Mapped[dict[str, Any] | None]
    standing: Mapped[dict[str, Any] | None]


class Verification(PictureColumns, Table):
    __tablename__ = "verifications"
    __table_args__ = (
        Index(None, "account_id", "id"),
        Index(None, "account_id", "verdict", "id"),
        Index(None, "verdict", "id"),
        Index(None, "sha256"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=lambda: new_id("verification"))
    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    unit_id: Mapped[str | None] = mapped_column(ForeignKey(Unit.id))
    method_version: Mapped[str]
    verdict: Mapped[Verdict]
    summary: Mapped[str]
    units_searched: Mapped[int]
    units_not_searched: Mapped[int]
    claim_proved: Mapped[bool | None]
    source: Mapped[str | None]
    rerun_of: Mapped[str | None]
    pixel_digest: Mapped[str | None] = mapped_column(index=True)
    history: Mapped[dict[str, Any] | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    candidates: Mapped[list[Candidate]] = relationship(order_by=Candidate.rank, lazy="selectin")

    @property
    def fresh_test(self) -> bool:
        return not (self.history and self.history.get("singled_out"))
