"""The two ways in which services read: one row that must exist, and one page of a list."""

from collections.abc import Callable

from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.errors import NotFound
from app.schemas import Page, Paging


def one[Row](session: Session, query: Select[Row], what: str) -> Row:
    if (row := session.scalar(query)) is None:
        raise NotFound(what)
    return row


def page[Row, Item](
    session: Session, query: Select[Row], id: InstrumentedAttribute[str], paging: Paging, show: Callable[[Row], Item]
) -> Page[Item]:
    if paging.after:
        query = query.where(id < paging.after)
    rows = session.scalars(query.order_by(id.desc()).limit(paging.limit + 1)).all()
    shown = rows[: paging.limit]
    return Page(items=[show(row) for row in shown], next=getattr(shown[-1], id.key) if rows[paging.limit :] else None)
