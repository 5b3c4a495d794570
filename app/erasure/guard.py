"""A request or a job that was under way during an erasure must not bring back what it erased, or point at it."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.tables import Account
from app.audits.tables import Audit
from app.db import Table
from app.erasure import files
from app.erasure.references import files_of
from app.errors import ErasedMeanwhile
from app.registry import Registry
from app.units.tables import Unit
from app.verifications.tables import Verification


def admit(registry: Registry, session: Session, rows: Iterable[Table]) -> None:
    """Call this in the transaction that adds rows which were prepared outside it."""
    rows = list(rows)
    for table in (Account, Unit):
        keys = [(row, key) for row in rows for key in row.__table__.foreign_keys if key.column.table is table.__table__]
        named = {getattr(row, key.parent.name) for row, key in keys} - {None}
        if named and session.scalar(select(table.id).where(table.id.in_(named), table.erased_at.is_not(None))):
            raise ErasedMeanwhile
    for row in rows:
        if isinstance(row, Verification | Audit) and row.rerun_of and session.get(type(row), row.rerun_of) is None:
            raise ErasedMeanwhile
    files.keep(registry, session, files_of(rows))
