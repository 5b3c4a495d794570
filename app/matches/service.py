from collections.abc import Iterable

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, selectinload

from app.accounts.roles import Role
from app.accounts.service import require
from app.accounts.tables import Account
from app.audits.tables import Audit, AuditImage
from app.db import now
from app.errors import NotFound
from app.ledger import log
from app.matches.schemas import Marking, MarkView, MatchFilter, MatchView
from app.matches.tables import Match
from app.queries import one, page
from app.registry import Registry
from app.schemas import Page
from app.units.tables import Unit
from app.verifications.tables import Verification
from models.intake import preview, read_picture
from models.types import Basis


def record(session: Session, submitter_id: str, matches: Iterable[Match]) -> None:
    """Call it in the transaction that stores their result."""
    if matches := list(matches):
        named = Unit.id.in_({match.unit_id for match in matches})
        owners = dict(session.execute(select(Unit.id, Unit.owner_id).where(named)).all())
        for match in matches:
            match.owner_id, match.submitter_id = owners[match.unit_id], submitter_id
        session.add_all(matches)


def record_verification(session: Session, result: Verification) -> None:
    session.flush()
    matches = (
        Match(
            verification_id=result.id,
            unit_id=candidate.unit_id,
            basis=candidate.basis,
            false_match_rate=candidate.false_match_rate,
            nearest_work_id=candidate.nearest_work_id,
        )
        for candidate in result.candidates
        if candidate.matched
    )
    record(session, result.account_id, matches)


def read(registry: Registry, caller: Account, match_id: str) -> MatchView:
    with registry.db.read() as session:
        return _view(_find(session, caller, match_id), caller)


def list_visible(registry: Registry, caller: Account, wanted: MatchFilter) -> Page[MatchView]:
    query = _visible(caller).where(Match.unit_id == wanted.unit_id) if wanted.unit_id else _visible(caller)
    if wanted.marked is not None:
        query = query.where(Match.mark.is_not(None) if wanted.marked else Match.mark.is_(None))
    with registry.db.read() as session:
        return page(session, query, Match.id, wanted, lambda match: _view(match, caller))


def mark(registry: Registry, owner: Account, match_id: str, marking: Marking) -> MatchView:
    require(owner, Role.ARTIST)
    with registry.db.write() as session:
        match = _find(session, owner, match_id)
        match.mark = marking.mark
        match.note, match.marked_at = (marking.note, now()) if marking.mark else (None, None)
        # The note is the owner's text, and must not outlive their erasure in the record of another's result.
        facts = {"match_id": match.id, "unit_id": match.unit_id, "mark": match.mark}
        log.append(session, log.Event.MARK, match.verification_id or match.audit_id or "", facts)
        return _view(match, owner)


def marks_on(registry: Registry, caller: Account, result_id: str) -> list[MarkView]:
    """What owners have said of a verification's or an audit's matches. It is empty for another's result."""
    query = select(Match).where((Match.verification_id == result_id) | (Match.audit_id == result_id))
    if caller.role is not Role.ADMIN:
        query = query.where(Match.submitter_id == caller.id)
    with registry.db.read() as session:
        marked = session.scalars(query.where(Match.mark.is_not(None)).order_by(Match.id))
        return [MarkView.model_validate(match) for match in marked]


def render_suspect(registry: Registry, caller: Account, match_id: str, longest_side: int) -> bytes:
    with registry.db.read() as session:
        match = _find(session, caller, match_id)
        if match.verification_id:
            digest: str | None = session.get_one(Verification, match.verification_id).sha256
        else:
            digest = session.get_one(AuditImage, (match.audit_id, match.position)).sha256
    if not digest:
        raise NotFound("image")
    with registry.files.open(digest) as original:
        return preview(read_picture(original, "The suspect"), longest_side)


def _visible(caller: Account) -> Select[Match]:
    require(caller, Role.ARTIST, Role.ADMIN)
    query = select(Match).options(
        selectinload(Match.verification).load_only(Verification.unit_id, Verification.history).raiseload("*"),
        selectinload(Match.audit).load_only(Audit.unit_id, Audit.result).raiseload("*"),
    )
    return query if caller.role is Role.ADMIN else query.where(Match.owner_id == caller.id)


def _find(session: Session, caller: Account, match_id: str) -> Match:
    return one(session, _visible(caller).where(Match.id == match_id), "match")


def _view(match: Match, caller: Account) -> MatchView:
    pooled = match.share is not None
    likeness = "a copy of a work in" if match.basis is Basis.COPY else f"the {match.basis} of"
    readable = caller.role is Role.ADMIN or match.submitter_id == caller.id
    return MatchView(
        **dict(MarkView.model_validate(match)),
        id=match.id,
        title=match.unit.title,
        found_in="verification" if match.verification_id else "audit" if pooled else "screening",
        result_id=(match.verification_id or match.audit_id) if readable else None,
        summary=f"{'Outputs of a model are' if pooled else 'An image is'} consistent with {likeness} "
        f"“{match.unit.title}”. This does not show who made {'them' if pooled else 'it'}, or how.",
        basis=match.basis,
        false_match_rate=match.false_match_rate,
        fresh_test=all(search.fresh_test for search in (match.verification, match.audit) if search),
        share=match.share,
        nearest_work_id=match.nearest_work_id,
        created_at=match.created_at,
    )
