"""Compute a new version of a unit from its stored works."""

from functools import lru_cache

from sqlalchemy.orm import Session

from app.disputes.detection import CopyCheck, Holdings
from app.units import credentials, versions
from app.units.tables import Unit, Work
from models.intake import Picture, read_picture
from models.overlap import overlapped
from models.types import Progress
from workers.context import DECODERS, Record, Worker


def compute_unit(worker: Worker, unit_id: str, progress: Progress) -> Record:
    registry = worker.registry
    with registry.db.read() as session:
        unit = session.get_one(Unit, unit_id)
        works = versions.works_to_compute(registry, session, unit)

    def decoded(work: Work) -> tuple[str, Picture]:
        with registry.files.open(work.sha256) as original:
            return work.id, read_picture(original, work.id)

    secrets = credentials.unseal(registry.vault, unit)
    progress(0, "loading the encoder")
    generator = worker.surrogate if unit.allow_surrogate else None
    proxies = registry.settings.proxies
    pictures = overlapped(decoded, works, DECODERS)
    computed = worker.method.compute_unit(
        pictures, len(works), unit.kind, secrets.key, secrets.watermark, proxies, progress, generator
    )
    progress(1, "looking for other owners' copies")
    check = CopyCheck(registry, _holdings_of(worker), unit, computed)
    check.catch_up()
    add_version = versions.store(registry, computed)
    check.catch_up()  # so that next to nothing is left to compare while the transaction keeps other writers waiting

    def record(session: Session) -> None:
        unit = session.get_one(Unit, unit_id)
        add_version(session, unit)
        check.contest(session)
        versions.settle(registry, session, unit)

    return record


@lru_cache(maxsize=1)
def _holdings_of(worker: Worker) -> Holdings:
    return Holdings(worker.registry, worker.method.version)
