"""Certificates and reports, each holding only what the account that asks for it may see."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from pydantic_core import to_jsonable_python
from sqlalchemy import select

from app.accounts.tables import Account
from app.audits import service as audits
from app.errors import Forbidden, WrongState
from app.evidence import backlog, records, selection, wording
from app.evidence.case import Case
from app.evidence.check import Outcome
from app.evidence.check import check as check_file
from app.evidence.format import Json, Kind, Submitter, founding_event
from app.evidence.issuing import Draft, issue
from app.evidence.pins import OwnKeys
from app.evidence.units import show
from app.ledger import service as ledger
from app.ledger.events import Event
from app.ledger.tables import Entry
from app.matches import service as matches
from app.registry import Registry
from app.units import service as units
from app.units import viewings
from app.units.tables import Unit, Work
from app.verifications import service as verifications
from app.verifications.wording import AUDIT_LIMITS, LIMITS, batch_error_rate, error_rate

_OTHER_WORKS = 4


def certificate(registry: Registry, caller: Account, unit_id: str, with_commitment: bool = False) -> Case:
    """Whoever holds the commitment can test guesses at z, so it is left out unless the owner asks."""
    units.read(registry, caller, unit_id)
    backlog.enter(registry, unit_id)
    with registry.db.read() as session:
        unit = units.find(session, caller, unit_id)
        if with_commitment and unit.owner_id != caller.id:
            raise Forbidden("Only a unit's owner can have the commitment to its identifier put in a certificate.")
        shown = show(registry.vault, session, unit, viewings.permitted(session, caller, unit, unit.works))
        shown.unit.identifier_commitment = unit.identifier_commitment if with_commitment else None
    finding = wording.certify(shown.unit, grown=any(entry.event is Event.WORKS for entry in shown.entries))
    draft = Draft("certificate", unit_id, finding, wording.CERTIFICATE_LIMITS, [shown.unit], shown.entries)
    return Case(registry, caller, *issue(registry, draft))


def verification_report(registry: Registry, caller: Account, verification_id: str) -> Case:
    result = verifications.read(registry, caller, verification_id).model_dump(mode="json")
    featured = selection.featured(result["candidates"], result)
    finding = _finding(result, featured, error_rate, fresh=result["fresh_test"])
    nearest = [(candidate["unit_id"], selection.nearest_work(candidate)) for candidate in featured]
    in_manner = [c["unit_id"] for c in featured if c["matched"] and not c["copy_of"]]
    return _report(registry, caller, "verification", result, finding, LIMITS, nearest, in_manner)


def audit_report(registry: Registry, caller: Account, audit_id: str) -> Case:
    with registry.db.read() as session:
        audit = audits.find(session, caller, audit_id)
        if audit.result is None:
            raise WrongState(f"This {audit.kind} is {audit.job.state}. Its report is ready once it is done.")
        result = to_jsonable_python(records.audit_in_full(session, audit)) | {"fresh_test": audit.fresh_test}
    featured = selection.featured(result["units"], audit.result)
    finding = _finding(audit.result, featured, batch_error_rate, fresh=result["fresh_test"])
    nearest = [(u["unit_id"], e["nearest_work_id"]) for u in featured for e in selection.examples(u)]
    nearest += [(image["unit_id"], image["nearest_work_id"]) for image in selection.screened(result["images"])]
    return _report(registry, caller, "audit", result, finding, (*LIMITS, *AUDIT_LIMITS[audit.kind]), nearest)


def check(registry: Registry, data: bytes) -> Outcome:
    """Against this registry's own keys. Whoever does not trust the registry runs `zmark check` instead."""
    return check_file(io.BytesIO(data), OwnKeys.of(ledger.keys(registry)))


def _finding(found: Json, featured: Sequence[Json], rate: Callable[[float, int], str], *, fresh: bool) -> list[str]:
    if not featured:
        return [found["summary"]]
    if not fresh:
        return [found["summary"], wording.NOT_FRESH]
    rates = [rate(unit["false_match_rate"], found["units_searched"]) for unit in featured]
    if len(featured) > 1:  # the strongest match's rate would overstate the others
        rates = [f"For “{unit['title']}”: {said}" for unit, said in zip(featured, rates, strict=True)]
    return [found["summary"], *rates]


def _report(
    registry: Registry,
    caller: Account,
    kind: Kind,
    result: Json,
    finding: Sequence[str],
    limits: Sequence[str],
    nearest: Iterable[tuple[str, str]],
    with_other_works: Sequence[str] = (),
) -> Case:
    """`nearest` pairs units' ids with works' ids. Some units also show a few other works, as samples of a manner."""
    wanted: Mapping[str, set[str]] = defaultdict(set)
    for unit_id, work_id in nearest:
        wanted[unit_id].add(work_id)
    submitted_at = datetime.fromisoformat(result["created_at"])
    backlog.enter(registry, result["id"], *wanted)
    marks = [mark.model_dump(mode="json") for mark in matches.marks_on(registry, caller, result["id"])]
    with registry.db.read() as session:
        entries = list(session.scalars(select(Entry).filter_by(subject_id=result["id"], event=founding_event(kind))))
        shown_units = []
        for unit_id, work_ids in wanted.items():
            if (unit := session.scalar(units.visible(caller).where(Unit.id == unit_id))) is None:
                continue  # it has been erased
            works = list(session.scalars(select(Work).where(Work.id.in_(work_ids)).order_by(Work.id)))
            if unit_id in with_other_works:
                earlier = (w for w in unit.works if w.id not in work_ids and w.created_at <= submitted_at)
                works += list(earlier)[:_OTHER_WORKS]
            with suppress(Forbidden):
                shown = show(registry.vault, session, unit, viewings.permitted(session, caller, unit, works))
                shown_units.append(shown.unit)
                entries += shown.entries
        submitter = Submitter.model_validate(session.get_one(Account, result["account_id"]))
    draft = Draft(kind, result["id"], finding, limits, shown_units, entries, result, submitter, marks)
    return Case(registry, caller, *issue(registry, draft))
