"""What a reader needs in order to weigh a result: its suspect's earlier searches, and how each unit stood."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session, raiseload

from app.accounts.roles import Role
from app.accounts.tables import Account
from app.audits.tables import Audit, AuditImage
from app.disputes.tables import Dispute, DisputeState
from app.units.tables import Unit, Work
from app.verifications.schemas import EarlierSearch, History, Standing
from app.verifications.tables import Verification

_LISTED = 20


@dataclass(frozen=True)
class Inquiry:
    """A verification, an audit or a screening, as earlier searches bear on it."""

    caller: Account
    sha256s: Collection[str]
    pixel_digests: Collection[str]
    received: datetime
    named: bool
    leading_units: Collection[str]  # the ids of those that it matched, or found nearest

    def has_suspect_of(self, table: type[Verification | AuditImage]) -> ColumnElement[bool]:
        return table.sha256.in_(self.sha256s) | table.pixel_digest.in_(self.pixel_digests)


def history(session: Session, inquiry: Inquiry) -> History:
    """The searches that held any of these files or pictures.

    An artist is told of their own alone, or anyone could learn whether their images are being looked into.
    """
    caller = inquiry.caller
    verifications = select(Verification).where(inquiry.has_suspect_of(Verification))
    holding = select(AuditImage.audit_id).where(inquiry.has_suspect_of(AuditImage))
    audits = select(Audit).where(Audit.id.in_(holding), Audit.result.is_not(None))
    if caller.role is Role.ARTIST:
        verifications = verifications.where(Verification.account_id == caller.id)
        audits = audits.where(Audit.account_id == caller.id)

    searches, count = list[Verification | Audit](), 0
    for query, age in ((verifications, Verification.id), (audits, Audit.id)):
        if found := _count(session, query):
            searches += session.scalars(query.order_by(age).limit(_LISTED).options(raiseload("*")))
            count += found
    earlier = sorted((_described(search, caller) for search in searches), key=lambda search: search.created_at)
    return History(
        first_seen_at=min([inquiry.received, *(search.created_at for search in earlier)]),
        earlier_search_count=count,
        earlier_searches=earlier[:_LISTED],
        singled_out=bool(count) and _is_singled_out(session, inquiry, verifications, audits),
    )


def _is_singled_out(
    session: Session, inquiry: Inquiry, verifications: Select[Verification], audits: Select[Audit]
) -> bool:
    """Whether the unit that it names, or the images that it takes, may be the winners of these earlier searches."""
    verifications = verifications.where(_could_reach(Verification, inquiry.leading_units))
    audits = audits.where(_could_reach(Audit, inquiry.leading_units))
    unnamed = verifications.where(Verification.unit_id.is_(None)), audits.where(Audit.unit_id.is_(None))
    if inquiry.named and any(_count(session, query) for query in unnamed):
        return True
    in_common = select(func.count()).where(AuditImage.audit_id == Audit.id, inquiry.has_suspect_of(AuditImage))
    counts = Audit.result["counts"]
    readable = counts["distinct"].as_integer() + counts["duplicates"].as_integer()
    batches = session.execute(audits.with_only_columns(in_common.scalar_subquery(), readable))
    # Half of its images or more come from one batch, and others of that batch were left behind.
    return any(len(inquiry.pixel_digests) / 2 <= taken < size for taken, size in batches)


def _could_reach(table: type[Verification | Audit], unit_ids: Collection[str]) -> ColumnElement[bool]:
    """An artist searches their own units alone. Or a mimic's maker could spoil every later test by trying it first."""
    owners = select(Unit.owner_id).where(Unit.id.in_(unit_ids))
    official = select(Account.id).where(Account.id == table.account_id, Account.role != Role.ARTIST)
    return table.account_id.in_(owners) | official.exists()


def standings(session: Session, work_ids: Collection[str], first_seen_at: datetime) -> dict[str, Standing]:
    """By work. It is the work's date that counts, since an old unit can be given new works."""
    disputed = select(Dispute.id).where(Dispute.unit_id == Unit.id, Dispute.state == DisputeState.OPEN).exists()
    query = select(Work, Unit.created_at, disputed).join(Unit, Unit.id == Work.unit_id).where(Work.id.in_(work_ids))
    return {
        work.id: Standing(
            unit_registered_at=unit_registered_at,
            work_registered_at=work.created_at,
            registered_after_suspect=work.created_at > first_seen_at,
            publication=work.publication,
            disputed=is_disputed,
        )
        for work, unit_registered_at, is_disputed in session.execute(query)
    }


def attach(session: Session, caller: Account, result: Verification) -> None:
    leading = [candidate.unit_id for candidate in result.candidates if candidate.matched or candidate.rank == 0]
    named = result.unit_id is not None
    past = history(
        session, Inquiry(caller, [result.sha256], [result.pixel_digest or ""], result.created_at, named, leading)
    )
    by_work = standings(session, [candidate.nearest_work_id for candidate in result.candidates], past.first_seen_at)
    result.history = past.model_dump(mode="json")
    for candidate in result.candidates:
        if standing := by_work.get(candidate.nearest_work_id):  # or it was just erased, and nothing will be stored
            candidate.standing = standing.model_dump(mode="json")


def _count(session: Session, query: Select[Verification] | Select[Audit]) -> int:
    return session.scalars(query.with_only_columns(func.count(), maintain_column_froms=True)).one()


def _described(search: Verification | Audit, caller: Account) -> EarlierSearch:
    if isinstance(search, Audit):
        found = {"kind": search.kind.value} | (search.result or {})
    else:
        found = {"kind": "verification", "units_searched": search.units_searched, "verdict": search.verdict}
    readable = caller.role is Role.ADMIN or search.account_id == caller.id
    return EarlierSearch.model_validate(
        found | {"id": search.id if readable else None, "unit_id": search.unit_id, "created_at": search.created_at}
    )
