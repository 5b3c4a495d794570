"""An audit's result is written once, by its job, and holds all that it shows."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.accounts.tables import Account
from app.db import Table, now
from app.jobs.tables import Job
from app.units.tables import Unit
from models.types import Basis, Verdict


class AuditKind(StrEnum):
    AUDIT = "audit"  # one model's outputs, whose evidence is pooled
    SCREENING = "screening"  # a pile from mixed sources, with a result for each image


class AuditImage(Table):
    """One file as sent. The job fills in how it was read, and what was found."""

    __tablename__ = "audit_images"

    audit_id: Mapped[str] = mapped_column(ForeignKey("audits.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    filename: Mapped[str]
    # Null for a file that was refused on arrival, and never stored.
    sha256: Mapped[str | None] = mapped_column(index=True)
    refusal: Mapped[str | None]
    pixel_digest: Mapped[str | None] = mapped_column(index=True)
    frame: Mapped[int | None]
    duplicate_of: Mapped[int | None]
    verdict: Mapped[Verdict | None]
    unit_id: Mapped[str | None] = mapped_column(ForeignKey(Unit.id), index=True)
    title: Mapped[str | None]
    basis: Mapped[Basis | None]
    score: Mapped[float | None]
    false_match_rate: Mapped[float | None]
    nearest_work_id: Mapped[str | None]
    work_registered_at: Mapped[datetime | None]


class AuditUnit(Table):
    __tablename__ = "audit_units"

    audit_id: Mapped[str] = mapped_column(ForeignKey("audits.id"), primary_key=True)
    rank: Mapped[int] = mapped_column(primary_key=True)
    unit_id: Mapped[str] = mapped_column(ForeignKey(Unit.id), index=True)
    matched: Mapped[bool]
    # An `AuditUnitView`.
    finding: Mapped[dict[str, Any]]


class Audit(Table):
    __tablename__ = "audits"
    __table_args__ = (Index(None, "account_id", "id"), Index(None, "kind", "id"))

    id: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[str] = mapped_column(ForeignKey(Account.id))
    kind: Mapped[AuditKind]
    title: Mapped[str | None]
    source: Mapped[str | None]
    unit_id: Mapped[str | None] = mapped_column(ForeignKey(Unit.id))
    rerun_of: Mapped[str | None]
    job_id: Mapped[str] = mapped_column(ForeignKey(Job.id))
    files: Mapped[int]
    created_at: Mapped[datetime] = mapped_column(default=now)
    # An `AuditResult`, once the job is done.
    result: Mapped[dict[str, Any] | None]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    units: Mapped[list[AuditUnit]] = relationship(order_by=AuditUnit.rank, lazy="selectin")

    @property
    def fresh_test(self) -> bool:
        return not (self.result and self.result["history"].get("singled_out"))
