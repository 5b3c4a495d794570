"""Seeing, adding and removing a unit's works."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.roles import Role
from app.accounts.tables import Account
from app.db import now
from app.errors import Forbidden, WrongState
from app.queries import one
from app.registry import Registry
from app.units import service, versions
from app.units.ingestion import ingest
from app.units.schemas import UnitView, UnitWithFiles, WorkView
from app.units.tables import Unit, Work
from app.uploads import Upload
from app.verifications.tables import Candidate, Verification


def list_of(registry: Registry, caller: Account, unit_id: str) -> list[WorkView]:
    with registry.db.read() as session:
        return [WorkView.model_validate(work) for work in _open_unit(session, caller, unit_id).works]


def read(registry: Registry, caller: Account, unit_id: str, work_id: str) -> Work:
    with registry.db.read() as session:
        return _find(session, _open_unit(session, caller, unit_id), work_id)


def add(registry: Registry, owner: Account, unit_id: str, uploads: Sequence[Upload]) -> UnitWithFiles:
    with registry.db.read() as session:
        service.find_changeable(session, owner, unit_id)  # refuse before decoding anything
    batch = ingest(registry.files, uploads)
    with registry.db.write() as session:
        unit = service.find_changeable(session, owner, unit_id)
        results = batch.admit(unit.works)
        if any(result.accepted for result in results):
            versions.request(registry, unit)
        return UnitWithFiles(**dict(service.view_changed(registry, session, owner, unit)), works=results)


def remove(registry: Registry, owner: Account, unit_id: str, work_id: str) -> UnitView:
    with registry.db.write() as session:
        unit = service.find_changeable(session, owner, unit_id)
        work = _find(session, unit, work_id)
        if work.removed_at is None:
            if unit.work_count == 1:
                raise WrongState("This is the unit's only work. Withdraw the unit instead.")
            work.removed_at = now()
            versions.request(registry, unit)
        return service.view_changed(registry, session, owner, unit)


def _find(session: Session, unit: Unit, work_id: str) -> Work:
    return one(session, select(Work).where(Work.id == work_id, Work.unit_id == unit.id), "work")


def _open_unit(session: Session, caller: Account, unit_id: str) -> Unit:
    """A regulator sees a unit's works only after a verification that lists it, so each look leaves a record."""
    unit = service.find(session, caller, unit_id)
    met = select(Candidate).join(Verification).where(Candidate.unit_id == unit_id, Verification.account_id == caller.id)
    if caller.role is Role.REGULATOR and not session.scalar(select(met.exists())):
        raise Forbidden("You can see a unit's works once it has been a candidate in one of your verifications.")
    return unit
