"""Examine an audit's stored images, a few in memory at a time."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from sqlalchemy.orm import Session

from app.accounts.roles import Role
from app.accounts.tables import Account
from app.audits import results, service
from app.audits.tables import Audit, AuditImage, AuditKind
from app.storage import FileStore
from app.verifications.catalogue import Catalogue
from models import audit as pooling
from models.batch import Batch
from models.intake import Picture, Refusal, read_picture
from models.method import Suspect
from models.overlap import overlapped
from models.search import Finding, find_copies, search
from models.types import Progress
from models.watermark import Watermark
from workers.context import DECODERS, Record, Worker

_Read = tuple[AuditImage, str, int | None]  # and its digest and frame


def run_audit(worker: Worker, audit_id: str, progress: Progress) -> Record:
    registry = worker.registry
    with registry.db.read() as session:
        audit = session.get_one(Audit, audit_id)
        submitter = session.get_one(Account, audit.account_id)
        images = session.scalars(service.images_of(audit_id).where(AuditImage.sha256.is_not(None))).all()

    progress(0, "loading the units")
    snapshot = _catalogue_of(worker).current()
    index, unsearched = snapshot.scope(submitter.id if submitter.role is Role.ARTIST else None, audit.unit_id)
    store = partial(snapshot.local_features, registry.files)
    batch = pooling.Audit(index, unsearched) if audit.kind is AuditKind.AUDIT else Batch()
    examined: list[results.Examined] = []
    refusals: dict[int, str] = {}

    def report() -> None:
        progress((len(examined) + len(refusals)) / (len(images) + 1), "examining the images")

    def readable() -> Iterator[tuple[_Read, Picture]]:
        decoded = overlapped(partial(_decode, registry.files), images, DECODERS)
        for image, picture in zip(images, decoded, strict=True):
            report()  # a batch of large files is too long to go without hearing of a cancellation
            if isinstance(picture, str):
                refusals[image.position] = picture
            else:
                yield (image, picture.digest, picture.frame), picture

    def searched(tagged: tuple[_Read, Suspect]) -> tuple[_Read, Finding | None, Callable[[], int | None]]:
        """The search may run beside others. Joining the batch must wait its turn."""
        read, suspect = tagged
        if isinstance(batch, Batch):
            return read, search(index, suspect, store, unsearched=unsearched), partial(batch.add, suspect)
        return read, None, partial(batch.add, suspect, find_copies(index, suspect, store))

    report()
    for read, finding, join in overlapped(searched, worker.method.examine_each(readable())):
        report()
        examined.append(results.Examined(*read, finding, join()))

    def credentials(unit_id: str) -> tuple[bytes, Watermark]:
        secrets = snapshot.listings[unit_id].credentials
        return secrets.key, secrets.watermark

    progress(len(images) / (len(images) + 1), "weighing the evidence")
    pooled = batch.conclude(credentials) if isinstance(batch, pooling.Audit) else None
    units = len(index.units)
    found = results.Found(examined, refusals, pooled, snapshot.listings, units, unsearched, worker.method.version)

    def record(session: Session) -> None:
        results.record(session, audit_id, found)

    return record


@lru_cache(maxsize=1)
def _catalogue_of(worker: Worker) -> Catalogue:
    return Catalogue(worker.registry, worker.method)


def _decode(store: FileStore, image: AuditImage) -> Picture | str:
    """The picture, or why there is none."""
    try:
        with store.open(image.sha256 or "") as original:
            return read_picture(original, image.filename)
    except Refusal as refusal:
        return str(refusal)
