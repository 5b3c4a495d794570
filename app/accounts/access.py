"""The access log: who did what, and who looked at whose works."""

from datetime import timedelta

from sqlalchemy import delete, select

from app.accounts.schemas import AccessFilter, AccessView
from app.accounts.tables import Access, Account
from app.db import now
from app.queries import page
from app.registry import Registry
from app.schemas import Page


def record(registry: Registry, entry: Access) -> None:
    with registry.db.write() as session:
        if not session.scalar(select(Account.erased_at).where(Account.id == entry.account_id)):
            session.add(entry)


def forget_old(registry: Registry) -> None:
    with registry.db.write() as session:
        oldest = now() - timedelta(days=registry.settings.access_log_days)
        session.execute(delete(Access).where(Access.created_at < oldest))


def list_all(registry: Registry, wanted: AccessFilter) -> Page[AccessView]:
    query = select(Access).filter_by(**wanted.model_dump(include={"account_id", "subject_id"}, exclude_none=True))
    with registry.db.read() as session:
        return page(session, query, Access.id, wanted, AccessView.model_validate)
