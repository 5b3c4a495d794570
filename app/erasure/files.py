"""Deleting files from a store in which rows, and requests under way, share any file with the same bytes.

A file is first doomed. From then on, a writer that commits a row naming it lifts the doom, or learns that it is too
late. So a file that no row names after that moment, and that is still doomed, is safe to delete.
"""

from collections.abc import Collection, Iterator
from datetime import timedelta
from itertools import batched

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.db import now
from app.erasure.references import referenced
from app.erasure.tables import DoomedFile
from app.errors import ErasedMeanwhile
from app.registry import Registry

_LONGEST_REQUEST = timedelta(days=1)
_QUERY_BATCH = 5000
_DELETION_BATCH = 25  # other writers wait for each batch


def doom(registry: Registry, session: Session, digests: Collection[str], delay: timedelta = timedelta()) -> None:
    for batch in _marked(registry, digests, _QUERY_BATCH):
        session.execute(delete(DoomedFile).where(DoomedFile.mark.in_(batch)))
        rows = [{"mark": mark, "sha256": digest, "due_at": now() + delay} for mark, digest in batch.items()]
        session.execute(insert(DoomedFile), rows)


def keep(registry: Registry, session: Session, digests: Collection[str]) -> None:
    """Make sure that files which this transaction's rows name are there, and stay."""
    for batch in _marked(registry, digests, _QUERY_BATCH):
        for doomed in session.scalars(select(DoomedFile).where(DoomedFile.mark.in_(batch))).all():
            if not registry.files.has(batch[doomed.mark]):
                raise ErasedMeanwhile
            session.delete(doomed)


def is_doomed(registry: Registry, digest: str) -> bool:
    """It is about to be deleted, or lately was."""
    with registry.db.read() as session:
        return session.get(DoomedFile, _mark(registry, digest)) is not None


def delete_due(registry: Registry) -> None:
    """It can be interrupted, and run by several processes at once."""
    started = now()
    due = DoomedFile.due_at <= started
    with registry.db.read() as session:
        rows = session.scalars(select(DoomedFile.sha256).where(due)).all()
        doomed = {digest for digest in rows if digest}
        shared = doomed.intersection(referenced(session)) if doomed else set()
    for batch in _marked(registry, doomed, _DELETION_BATCH):
        with registry.db.write() as session:
            for file in session.scalars(select(DoomedFile).where(due, DoomedFile.mark.in_(batch))).all():
                if file.sha256 in shared:
                    session.delete(file)
                else:
                    registry.files.delete(batch[file.mark])
                    file.sha256, file.due_at = None, now() + _LONGEST_REQUEST
    if rows:
        with registry.db.write() as session:
            session.execute(delete(DoomedFile).where(due, DoomedFile.sha256.is_(None)))
        registry.db.scrub()


def doom_strays(registry: Registry) -> None:
    """Doom the files that no row names: a refused upload or a cancelled job leaves some, and no erasure finds them."""
    strays = set(registry.files.digests())
    with registry.db.read() as session:
        strays.difference_update(referenced(session), session.scalars(select(DoomedFile.sha256)))
    if strays:
        with registry.db.write() as session:
            doom(registry, session, strays, delay=_LONGEST_REQUEST)


def _marked(registry: Registry, digests: Collection[str], size: int) -> Iterator[dict[bytes, str]]:
    for batch in batched(digests, size, strict=False):
        yield {_mark(registry, digest): digest for digest in batch}


def _mark(registry: Registry, digest: str) -> bytes:
    return registry.vault.digest("doomed file", digest)
