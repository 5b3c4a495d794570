"""Erasing verifications, audits and single images of audits."""

from sqlalchemy import ColumnElement, func, select, update

from app.audits.tables import Audit, AuditImage, AuditUnit
from app.erasure.references import files_where
from app.erasure.rows import Erasure
from app.evidence import records
from app.jobs import service as jobs
from app.jobs.tables import Job, JobKind, JobState
from app.ledger.events import Event
from app.ledger.tables import Entry
from app.matches.tables import Match
from app.verifications.tables import Candidate, Verification

ERASED_IMAGE = "Erased image"


def with_reruns(erasure: Erasure, first: Verification | Audit) -> list[str]:
    """A rerun holds the same suspects, under the same names."""
    table, family, newest = type(first), [], [first.id]
    alike = select(Audit.id) if isinstance(first, Audit) else select(Verification.id).filter_by(sha256=first.sha256)
    while newest:
        family += newest
        newest = list(erasure.session.scalars(alike.where(table.rerun_of.in_(newest))))
    return family


def searches_of[Search: (Verification, Audit)](
    erasure: Erasure, table: type[Search], account_id: str
) -> ColumnElement[bool]:
    """With the reruns that admins made of them, which repeat the account's files and words."""
    own = table.account_id == account_id
    reruns = erasure.session.scalars(select(table).where(~own, table.rerun_of.in_(select(table.id).where(own)))).all()
    return own | table.id.in_([id for rerun in reruns for id in with_reruns(erasure, rerun)])


def erase_verifications(erasure: Erasure, which: ColumnElement[bool]) -> None:
    ids = select(Verification.id).where(which)
    erasure.counts["verification"] += erasure.session.scalars(select(func.count()).select_from(ids.subquery())).one()
    erasure.forget(ids)
    erasure.delete(Match, Match.verification_id.in_(ids))
    erasure.delete(Candidate, Candidate.verification_id.in_(ids))
    erasure.delete(Verification, which)


def erase_audits(erasure: Erasure, which: ColumnElement[bool]) -> None:
    ids = select(Audit.id).where(which)
    for job in erasure.session.scalars(select(Job).join(Audit, Audit.job_id == Job.id).where(which)).all():
        jobs.abandon(job)
        erasure.counts["audit"] += 1
    erasure.forget(ids)
    erasure.delete(Match, Match.audit_id.in_(ids))
    erasure.delete(AuditUnit, AuditUnit.audit_id.in_(ids))
    erasure.delete(AuditImage, AuditImage.audit_id.in_(ids))
    erasure.delete(Audit, which)


def erase_images(erasure: Erasure, which: ColumnElement[bool]) -> None:
    """Each audit keeps its findings. Its record named the image, so it is replaced by one that does not."""
    session = erasure.session
    erasure.files |= files_where(session, AuditImage, which)
    blanking = update(AuditImage).where(which).returning(AuditImage.audit_id, AuditImage.position)
    blank = {"filename": ERASED_IMAGE, "sha256": None, "pixel_digest": None, "refusal": "An admin erased this image."}
    erased = {(audit_id, position) for audit_id, position in session.execute(blanking.values(blank))}
    erasure.counts["audited image"] += len(erased)

    for audit in [session.get_one(Audit, audit_id) for audit_id in sorted({audit_id for audit_id, _ in erased})]:
        for unit in audit.units:
            examples = [
                example | {"filename": ERASED_IMAGE, "sha256": ""}
                if (audit.id, example["position"]) in erased
                else example
                for example in unit.finding["examples"]
            ]
            unit.finding = unit.finding | {"examples": examples}
        if audit.result is not None:
            erasure.blank((Entry.subject_id == audit.id) & (Entry.event == Event.AUDIT))
            records.log_audit(session, audit)
        elif audit.job.state is JobState.RUNNING:  # its worker has the image in hand, so it must start again
            jobs.abandon(audit.job)
            audit.job = jobs.new_job(erasure.registry, JobKind.AUDIT, audit.id, audit.account_id, automatic=False)
