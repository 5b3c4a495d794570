"""From uploads to a queued audit. Images are stored as they came, and the job decodes them."""

import io
from collections.abc import Iterator, Sequence

from sqlalchemy import insert

from app.accounts.tables import Account
from app.audits import service
from app.audits.schemas import AuditView, NewAudit, Scope
from app.audits.tables import Audit, AuditImage
from app.db import new_id
from app.erasure import guard
from app.errors import NoUsableImages, TooManyImages
from app.jobs import service as jobs
from app.jobs.tables import JobKind
from app.registry import Registry
from app.storage import FileStore
from app.units import service as units
from app.uploads import Upload, entries, named_as_image
from models.intake import Entry, Refusal, read_picture
from models.intake.limits import MAX_AUDIT_FILES, MAX_AUDIT_IMAGES, MAX_ZIP_BYTES, MEGABYTE
from models.overlap import overlapped

_File = dict[str, str | None]  # an `AuditImage`'s first columns
_REFUSALS_QUOTED = 100
_WRITERS = 4  # each file waits for a disk's sync, or for S3


def submit(registry: Registry, caller: Account, new: NewAudit, uploads: Sequence[Upload]) -> AuditView:
    _check_scope(registry, caller, new)
    files = _list(uploads)
    named = sum(map(named_as_image, files))
    _refuse_past_limit(named)
    registry.audit_quota.spend(caller.id, max(named, 1))  # before anything is stored
    stored = _store(registry.files, files)
    if (unnamed := sum(file["sha256"] is not None for file in stored) - max(named, 1)) > 0:
        registry.audit_quota.spend(caller.id, unnamed)
    return _queue(registry, caller, Audit(**new.model_dump(include=set(NewAudit.model_fields))), stored)


def rerun(registry: Registry, caller: Account, audit_id: str, scope: Scope) -> AuditView:
    """A new audit of the same stored images, against the units of today. The first stays as it is."""
    _check_scope(registry, caller, scope)
    with registry.db.read() as session:
        first = service.find(session, caller, audit_id)
        images = session.scalars(service.images_of(first.id)).all()
    files = [_file(image.filename, image.sha256, None if image.sha256 else image.refusal) for image in images]
    if not (stored := sum(image.sha256 is not None for image in images)):
        raise NoUsableImages("The images of this audit have been erased. Send them again.")
    registry.audit_quota.spend(caller.id, stored)
    again = Audit(kind=first.kind, title=first.title, source=first.source, unit_id=scope.unit_id, rerun_of=first.id)
    return _queue(registry, caller, again, files)


def _check_scope(registry: Registry, caller: Account, scope: Scope) -> None:
    if scope.unit_id:
        units.in_service(registry, caller, scope.unit_id)


def _list(uploads: Sequence[Upload]) -> list[Entry]:
    files = []
    for entry in entries(uploads):
        files.append(entry)
        if len(files) > MAX_AUDIT_FILES:
            raise TooManyImages(f"This upload has over {MAX_AUDIT_FILES:,} files. Send the images alone, or fewer.")
    return files


def _refuse_past_limit(images: int) -> None:
    if images > MAX_AUDIT_IMAGES:
        raise TooManyImages(f"This upload has over {MAX_AUDIT_IMAGES:,} images, all that an audit holds. Send fewer.")


def _store(store: FileStore, files: Sequence[Entry]) -> list[_File]:
    def put(named: tuple[str, bytes | Refusal]) -> _File:
        name, data = named
        return _file(name, None, str(data)) if isinstance(data, Refusal) else _file(name, store.put(data), None)

    results = list(overlapped(put, _read(files), _WRITERS))
    if not any(file["sha256"] for file in results):
        quoted = [{"filename": file["filename"], "detail": file["refusal"]} for file in results[:_REFUSALS_QUOTED]]
        cause = quoted[0]["detail"] if quoted else "The upload holds no files."
        raise NoUsableImages(f"No file could be read as an image. {cause}", images=quoted)
    return results


def _read(files: Sequence[Entry]) -> Iterator[tuple[str, bytes | Refusal]]:
    """The job decodes the images. Here files are decoded until one proves usable, and if not named as images."""
    images, length = 0, 0
    for entry in files:
        try:
            data = entry.read()
            if (length := length + len(data)) > MAX_ZIP_BYTES:
                raise TooManyImages(f"These files unpack to over {MAX_ZIP_BYTES // MEGABYTE:,} MB. Send fewer.")
            if not (images and named_as_image(entry)):
                read_picture(io.BytesIO(data), entry.name)
        except Refusal as refusal:
            yield entry.name, refusal
        else:
            _refuse_past_limit(images := images + 1)
            yield entry.name, data


def _file(filename: str, sha256: str | None, refusal: str | None) -> _File:
    return {"filename": filename, "sha256": sha256, "refusal": refusal}


def _queue(registry: Registry, caller: Account, audit: Audit, files: Sequence[_File]) -> AuditView:
    audit.id, audit.account_id, audit.files = new_id("audit"), caller.id, len(files)
    audit.job = jobs.new_job(registry, JobKind.AUDIT, audit.id, caller.id, automatic=False)
    rows = [{"audit_id": audit.id, "position": position, **file} for position, file in enumerate(files)]
    with registry.db.write() as session:
        guard.admit(registry, session, [audit, *(AuditImage(**row) for row in rows)])
        session.add(audit)
        session.flush()
        session.execute(insert(AuditImage).execution_options(render_nulls=True), rows)
        return service.view(audit)
