"""A backup is a folder: the secret, every table in one SQLite file, the stored files, and a manifest written last.

It is the same whatever the registry runs on, so a restore also moves a registry between SQLite and PostgreSQL, or
between a folder and S3.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import batched
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from sqlalchemy import URL, Connection, delete, func, insert, select, update

import migrations
from app import startup
from app.db import Database, Table, new_id, now
from app.erasure.references import referenced
from app.errors import Misconfigured, ZmarkError
from app.jobs.tables import Presence
from app.registry import Registry
from app.schemas import Schema
from app.settings import Settings
from app.storage import FileStore, Folder, reporting_full_disk, write_durably
from models.filenames import exists

_MANIFEST, _DATABASE, _SECRET, _FILES = "backup.json", "zmark.db", "secret", "files"
_BATCH = 1000


class UnusableBackup(ZmarkError):
    code = "unusable_backup"


class Manifest(Schema):
    format: Literal[1] = 1
    created_at: datetime
    schema_revision: str
    database_sha256: str
    secret_sha256: str
    rows: int
    files: int
    missing_files: list[str]
    """Rows name them, but they were lost or damaged, or were erased while the backup ran."""


def back_up(registry: Registry, folder: Path) -> Manifest:
    """The registry may be running: a file is stored before any row names it, so the files are copied second."""
    if exists(folder):
        raise UnusableBackup(f"{folder} exists already. Name a new folder.")
    with reporting_full_disk():
        folder.mkdir(mode=0o700, parents=True)
        try:
            return _fill(registry, folder)
        except BaseException:
            shutil.rmtree(folder)
            raise


def _fill(registry: Registry, folder: Path) -> Manifest:
    write_durably(folder / _SECRET, registry.settings.secret_path.read_bytes())
    with registry.db.read() as source, closing(_sqlite(folder / _DATABASE)) as copy, copy.write() as target:
        rows = _copy_tables(source.connection(), target.connection())
        wanted = set(referenced(source))
    missing = _copy_files(sorted(wanted), registry.files, Folder(folder / _FILES))
    manifest = Manifest(
        created_at=now(),
        schema_revision=migrations.history()[-1],
        database_sha256=_sha256_of(folder / _DATABASE),
        secret_sha256=_sha256_of(folder / _SECRET),
        rows=rows,
        files=len(wanted) - len(missing),
        missing_files=missing,
    )
    write_durably(folder / _MANIFEST, manifest.model_dump_json(indent=2).encode())
    return manifest


def restore(settings: Settings, folder: Path) -> Manifest:
    """Into a registry that has never run. The tables come last, in one transaction, so a failed try can be repeated."""
    manifest = _checked_manifest(folder)
    secret, files, stored = (folder / _SECRET).read_bytes(), startup.files_of(settings), Folder(folder / _FILES)
    with reporting_full_disk():
        startup.make_data_dir(settings)
        with closing(startup.database_of(settings)) as db, _migrated(folder, settings.data_dir) as backup:
            with db.read() as session:
                _require_empty(session.connection())
            if exists(settings.secret_path) and settings.secret_path.read_bytes() != secret:
                raise Misconfigured(f"{settings.secret_path} is another registry's secret. Restore to a new place.")
            if files.owner():  # each registry deletes the files that its own rows don't name
                raise Misconfigured(
                    f"{files} belongs to a registry, and two must never share one. Restore to a new place or, "
                    "if that registry is gone for good, delete the file named `registry` there."
                )
            with backup.read() as source:
                wanted = set(referenced(source)) - set(manifest.missing_files)
            if lost := _copy_files(sorted(wanted), stored, files):
                raise UnusableBackup(f"{len(lost)} of the backup's files are missing or damaged, such as {lost[0]}.")
            if not exists(settings.secret_path):
                write_durably(settings.secret_path, secret)
            with backup.read() as source, db.write() as target:
                _require_empty(target.connection())
                _copy_tables(source.connection(), target.connection())
                target.execute(update(startup.Identity).values(id=new_id("registry"), owns_files=False))
            startup.prepare(settings, db, files)
    return manifest


def _checked_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except FileNotFoundError, NotADirectoryError:
        raise UnusableBackup(f"{folder} has no {_MANIFEST}: it is not a backup, or one that was cut short.") from None
    except ValidationError:
        raise UnusableBackup(f"{folder / _MANIFEST} is damaged, or from a later version of Zmark.") from None
    if manifest.schema_revision not in migrations.history():
        raise UnusableBackup("A later version of Zmark made this backup. Install that version.")
    for name, digest in ((_DATABASE, manifest.database_sha256), (_SECRET, manifest.secret_sha256)):
        if not exists(folder / name) or _sha256_of(folder / name) != digest:
            raise UnusableBackup(f"{folder / name} is missing or damaged.")
    return manifest


def _require_empty(connection: Connection) -> None:
    if migrations.revision_of(connection):
        raise Misconfigured("This database already holds a registry. Restore into an empty one, or a new data folder.")


@contextmanager
def _migrated(folder: Path, scratch: Path) -> Iterator[Database]:
    """A copy of the backup's database, at the present schema. The backup itself is never written to."""
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        copy = shutil.copyfile(folder / _DATABASE, Path(temporary) / _DATABASE)
        with closing(_sqlite(copy)) as db:
            with db.write() as session:
                migrations.upgrade(session.connection())
            yield db


def _sqlite(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _copy_tables(source: Connection, target: Connection) -> int:
    """Into an empty database. Returns the number of rows."""
    migrations.upgrade(target)
    rows = 0
    for table in Table.metadata.sorted_tables:
        if table is Presence.__table__:  # no worker comes with a backup
            continue
        target.execute(delete(table))  # a migration may have put a first row there
        everything = select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH)
        for batch in source.execute(everything).partitions():
            target.execute(insert(table), [row._asdict() for row in batch])
            rows += len(batch)
        if (counter := table.autoincrement_column) is not None and target.dialect.name == "postgresql":
            sequence = func.pg_get_serial_sequence(table.name, counter.name)
            target.execute(select(func.setval(sequence, func.max(counter))))
    return rows


def _copy_files(digests: Iterable[str], source: FileStore, target: FileStore) -> list[str]:
    """Returns those that `source` lacks, or holds damaged."""

    def copy(digest: str) -> bool:
        if (data := source.intact(digest)) is None:
            return False
        if target.has(digest) and target.intact(digest) is None:  # the store of a dead registry, or `put` would keep it
            target.delete(digest)
        return bool(target.put(data))

    lost = []
    with ThreadPoolExecutor(8) as pool:  # each file waits for a disk to sync, or for S3 to answer
        for batch in batched(digests, _BATCH, strict=False):
            lost += [digest for digest, copied in zip(batch, pool.map(copy, batch), strict=True) if not copied]
    return lost


def _sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
