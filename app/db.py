"""The database: the base of every table, and the two kinds of transaction."""

import enum
import secrets
import time
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection
from typing import Any, ClassVar

from sqlalchemy import JSON, URL, Connection, DateTime, Dialect, Enum, MetaData, TypeDecorator, create_engine, event
from sqlalchemy.orm import DeclarativeBase, sessionmaker


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    """An id that cannot be guessed and sorts by age, so that it can serve as a list's cursor."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(7)}"


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite forgets time zones, so times are stored as UTC and get their zone back when read."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        datetime: UtcDateTime,
        dict[str, Any]: JSON(none_as_null=True),
        enum.Enum: Enum(enum.Enum, native_enum=False, length=32, values_callable=lambda cls: [m.value for m in cls]),
    }


class Database:
    """`with db.read() as session` sees one snapshot. `with db.write() as session` commits as the block ends."""

    def __init__(self, path: Path) -> None:
        url = URL.create("sqlite", database=str(path))
        self.engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=-1, hide_parameters=True)
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self.read = sessionmaker(self.engine)
        self.write = sessionmaker(self.engine.execution_options(writes=True), expire_on_commit=False).begin


def _configure(connection: SQLiteConnection, _record: object) -> None:
    connection.isolation_level = None  # `_begin` starts the transactions, not the driver
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")


def _begin(connection: Connection) -> None:
    # A transaction that reads and then writes fails at once if another wrote meanwhile, so writers lock first.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")
