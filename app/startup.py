"""Opening a registry: migrate its database, and refuse a secret or a file store that belongs to another."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from cryptography.exceptions import InvalidTag
from filelock import FileLock
from sqlalchemy import URL, make_url, select, text, update
from sqlalchemy.orm import Mapped, Session, mapped_column

import migrations
from app.db import Database, Table, new_id
from app.errors import Misconfigured, SecretMissing, StorageFull
from app.settings import Settings
from app.storage import FileStore, Folder, reporting_full_disk, write_durably
from app.vault import SECRET_BYTES, Vault
from models.filenames import exists


class Identity(Table):
    """One row, which ties the database to its secret and its files."""

    __tablename__ = "identity"

    id: Mapped[str] = mapped_column(primary_key=True)
    secret_check: Mapped[bytes]
    # The file store has been given `id`. Until then, a store without an owner is taken to be this registry's.
    owns_files: Mapped[bool]


def database_of(settings: Settings) -> Database:
    if settings.database_url:
        return Database(make_url(settings.database_url))
    return Database(URL.create("sqlite", database=str(settings.embedded_database)))


def files_of(settings: Settings) -> FileStore:
    if settings.s3_url:
        from app.bucket import Bucket  # boto3 is slow to import

        return Bucket(settings)
    return Folder(settings.files_dir or settings.data_dir / "files")


def make_data_dir(settings: Settings) -> None:
    """The operator may have made the folder, open to all, and SQLite would leave its files readable in it."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not settings.database_url and not exists(settings.embedded_database):
        settings.embedded_database.touch(0o600)


def prepare(settings: Settings, db: Database, files: FileStore) -> Vault:
    """Any number of processes may call this at once. A refusal leaves the database as it was."""
    with reporting_full_disk():
        make_data_dir(settings)
        # SQLite does not wait for another process that is creating the same file.
        with FileLock(settings.data_dir / "setup.lock"), db.write() as session:
            revision = migrations.revision_of(session.connection())
            vault = Vault(_secret(settings.secret_path, create=revision is None))
            _migrate(settings, session, revision)
            identity = session.scalar(select(Identity)) or _adopt(session, vault, settings.secret_path)
            _check(identity, vault, settings.secret_path, files)
    if not identity.owns_files:
        files.set_owner(identity.id)
        with db.write() as session:
            session.execute(update(Identity).values(owns_files=True))
    return vault


def attach(settings: Settings, db: Database, files: FileStore) -> Vault:
    """Like `prepare`, for a registry that must exist and be current. It writes nothing, so a full disk is no bar."""
    absent = Misconfigured("There is no registry here. Check ZMARK_DATA_DIR and ZMARK_DATABASE_URL.")
    if not settings.database_url and not exists(settings.embedded_database):
        raise absent
    with db.read() as session:
        if (revision := migrations.revision_of(session.connection())) is None:
            raise absent
        if revision != (current := migrations.history()[-1]):
            raise Misconfigured(
                f"The database is at schema {revision}, and this version of Zmark at {current}. "
                "Use the version that matches, or run `zmark migrate`."
            )
        vault = Vault(_secret(settings.secret_path, create=False))
        _check(session.scalars(select(Identity)).one(), vault, settings.secret_path, files)
    return vault


def _secret(path: Path, *, create: bool) -> bytes:
    if not exists(path):
        if not create:
            raise SecretMissing(
                f"{path} is missing, and no unit can be read without it. "
                "Restore it from a backup or another of the registry's machines, or set ZMARK_SECRET_FILE."
            )
        write_durably(path, secrets.token_bytes(SECRET_BYTES))
    if len(secret := path.read_bytes()) != SECRET_BYTES:
        raise Misconfigured(f"{path} holds {len(secret)} bytes, and a secret is {SECRET_BYTES}. Copy it byte for byte.")
    return secret


def _secret_check(vault: Vault) -> bytes:
    return vault.digest("secret check", "")


def _wrong_secret(path: Path) -> Misconfigured:
    return Misconfigured(
        f"{path} is not the secret that this database was made with, so no unit could be read. "
        "Restore the right one, or check ZMARK_SECRET_FILE and ZMARK_DATABASE_URL."
    )


def _migrate(settings: Settings, session: Session, revision: str | None) -> None:
    history = migrations.history()
    if revision not in (None, *history):
        raise Misconfigured(
            f"A later version of Zmark has migrated this database, to {revision}. Install that version."
        )
    if revision not in (None, history[-1]) and not settings.database_url:
        _copy(settings.embedded_database, settings.data_dir / f"zmark-schema-{revision}.db")
    migrations.upgrade(session.connection())


def _copy(database: Path, copy: Path) -> None:
    draft = copy.with_suffix(".draft")
    try:
        draft.touch(0o600)
        with closing(sqlite3.connect(database)) as source, closing(sqlite3.connect(draft)) as target:
            source.backup(target)
        draft.replace(copy)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise StorageFull from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def _adopt(session: Session, vault: Vault, secret: Path) -> Identity:
    """Record the secret. A database from before `Identity` vouches for it with a unit's sealed key."""
    if unit := session.execute(text("SELECT id, sealed_key FROM units LIMIT 1")).first():
        try:
            vault.unseal(unit.sealed_key, f"key of {unit.id}")
        except InvalidTag:
            raise _wrong_secret(secret) from None
    session.add(identity := Identity(id=new_id("registry"), secret_check=_secret_check(vault), owns_files=False))
    return identity


def _check(identity: Identity, vault: Vault, secret: Path, files: FileStore) -> None:
    if identity.secret_check != _secret_check(vault):
        raise _wrong_secret(secret)
    owner = files.owner()
    if owner is None and identity.owns_files:
        raise Misconfigured(
            f"{files} does not hold this registry's files. All of its machines need the same store: "
            "mount it, or check ZMARK_FILES_DIR and ZMARK_S3_URL."
        )
    if owner not in (None, identity.id):
        raise Misconfigured(f"{files} holds the files of another database. Check ZMARK_DATABASE_URL.")
