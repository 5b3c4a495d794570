"""For admins. None of it can be undone."""

from collections.abc import Callable, Collection

from sqlalchemy import ColumnElement, select

from app.accounts import service as accounts
from app.accounts.roles import Role
from app.accounts.tables import Account
from app.audits import service as audits
from app.audits.tables import Audit, AuditImage
from app.db import new_id
from app.disputes.tables import Dispute
from app.erasure import files, suspects, units
from app.erasure.rows import Erasure
from app.erasure.schemas import ErasureView
from app.errors import WrongState
from app.ledger import log
from app.phrases import counted
from app.queries import one
from app.registry import Registry
from app.units.service import find as find_unit
from app.units.tables import Unit, Work
from app.verifications.tables import Verification

_HOLDERS_NAMED = 20
_FILES_TRACED = 5000


def erase_account(registry: Registry, admin: Account, account_id: str) -> ErasureView:
    """With its units, its searches, and what it has said in disputes."""

    def erase(erasure: Erasure) -> None:
        session = erasure.session
        if accounts.find(session, account_id).id == admin.id:
            raise WrongState("You cannot erase your own account. Ask another admin.")
        suspects.erase_verifications(erasure, suspects.searches_of(erasure, Verification, account_id))
        suspects.erase_audits(erasure, suspects.searches_of(erasure, Audit, account_id))
        for unit in session.scalars(select(Unit).where(Unit.owner_id == account_id, Unit.erased_at.is_(None))).all():
            units.erase_unit(erasure, unit)
        units.erase_disputes(erasure, Dispute.claimant_id == account_id)
        accounts.forget(session, account_id)
        erasure.counts["account"] += 1

    return _carry_out(registry, admin, account_id, erase)


def erase_unit(registry: Registry, admin: Account, unit_id: str) -> ErasureView:
    def erase(erasure: Erasure) -> None:
        units.erase_unit(erasure, find_unit(erasure.session, admin, unit_id))

    return _carry_out(registry, admin, unit_id, erase)


def erase_verification(
    registry: Registry, admin: Account, verification_id: str, everywhere: bool = False
) -> ErasureView:
    """With its suspect and its reruns. `everywhere` also erases the picture from everybody's other searches."""

    def erase(erasure: Erasure) -> None:
        result = one(erasure.session, select(Verification).where(Verification.id == verification_id), "verification")
        if everywhere:
            _erase_picture(erasure, result.sha256, result.pixel_digest)
        else:
            family = suspects.with_reruns(erasure, result)
            suspects.erase_verifications(erasure, Verification.id.in_(family))

    return _carry_out(registry, admin, verification_id, erase)


def erase_audit(registry: Registry, admin: Account, audit_id: str) -> ErasureView:
    def erase(erasure: Erasure) -> None:
        family = suspects.with_reruns(erasure, audits.find(erasure.session, admin, audit_id))
        suspects.erase_audits(erasure, Audit.id.in_(family))

    return _carry_out(registry, admin, audit_id, erase)


def erase_audit_image(
    registry: Registry, admin: Account, audit_id: str, position: int, everywhere: bool = False
) -> ErasureView:
    """With its repeats in that audit and in its reruns."""

    def erase(erasure: Erasure) -> None:
        image = one(erasure.session, audits.images_of(audit_id).where(AuditImage.position == position), "image")
        if everywhere and image.sha256:
            _erase_picture(erasure, image.sha256, image.pixel_digest)
        else:
            same = (AuditImage.position == position) | _shows(AuditImage, image.sha256, image.pixel_digest)
            family = suspects.with_reruns(erasure, audits.find(erasure.session, admin, audit_id))
            suspects.erase_images(erasure, same & AuditImage.audit_id.in_(family))

    return _carry_out(registry, admin, audit_id, erase)


def _erase_picture(erasure: Erasure, sha256: str, pixel_digest: str | None) -> None:
    suspects.erase_verifications(erasure, _shows(Verification, sha256, pixel_digest))
    suspects.erase_images(erasure, _shows(AuditImage, sha256, pixel_digest))


def _shows(table: type[Verification] | type[AuditImage], sha256: str | None, pixels: str | None) -> ColumnElement[bool]:
    return table.sha256.in_([sha256] if sha256 else []) | table.pixel_digest.in_([pixels] if pixels else [])


def _carry_out(registry: Registry, admin: Account, subject_id: str, erase: Callable[[Erasure], None]) -> ErasureView:
    """Rows go in one transaction, and files after it. If that is interrupted, the server's upkeep finishes it."""
    accounts.require(admin, Role.ADMIN)
    erasure_id = new_id("erasure")
    with registry.db.write() as session:
        erase(erasure := Erasure(registry, session))
        files.doom(registry, session, erasure.files)
        facts = {"erased_id": subject_id, "admin_id": admin.id, "positions": sorted(erasure.positions)}
        log.append(session, log.Event.ERASURE, erasure_id, facts)
    registry.db.scrub()
    files.delete_due(registry)
    kept = {digest for digest in erasure.files if registry.files.has(digest)}

    things = ", ".join(counted(count, what) for what, count in sorted(erasure.counts.items()) if count)
    summary = f"Erased {things}, and deleted {counted(len(erasure.files) - len(kept), 'file')}."
    if kept:
        summary += f" Kept {counted(len(kept), 'file')} that something else also holds."
    return ErasureView(
        id=erasure_id,
        summary=summary,
        files_deleted=len(erasure.files) - len(kept),
        files_kept=len(kept),
        still_held_by=_holders(registry, kept) if kept else [],
    )


def _holders(registry: Registry, digests: Collection[str]) -> list[str]:
    some = sorted(digests)[:_FILES_TRACED]
    holders = select(Work.unit_id).where(Work.sha256.in_(some) | Work.preview_sha256.in_(some))
    others = (
        select(Verification.id).where(Verification.sha256.in_(some)),
        select(AuditImage.audit_id).where(AuditImage.sha256.in_(some)),
    )
    with registry.db.read() as session:
        return sorted(session.scalars(holders.union(*others).limit(_HOLDERS_NAMED)))
