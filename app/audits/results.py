"""An audit's result: put together from what its job found, and stored in one transaction."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.accounts.tables import Account
from app.audits import wording
from app.audits.schemas import AuditImageView, AuditResult, AuditUnitView, Bin, Counts, Example, Screened
from app.audits.tables import Audit, AuditImage, AuditUnit
from app.db import now
from app.evidence import records
from app.matches import service as matches
from app.matches.tables import Match
from app.units.tables import Unit, Work
from app.verifications import background
from app.verifications.catalogue import Listing
from app.verifications.schemas import Standing
from models.audit import BIT_BINS, AuditFinding, UnitResult, matches_by_chance
from models.search import Finding
from models.types import Verdict


@dataclass(frozen=True)
class Examined:
    """One image that could be read. The audit counts them in the order in which they were sent."""

    image: AuditImage
    pixel_digest: str
    frame: int | None
    finding: Finding | None  # only a screening judges each image: an audit's are not independent
    duplicate_of: int | None  # by that count


@dataclass(frozen=True)
class Found:
    examined: Sequence[Examined]
    refusals: Mapping[int, str]  # by position
    pooled: AuditFinding | None  # none for a screening
    listings: Mapping[str, Listing]
    units_searched: int
    units_not_searched: int
    method_version: str


def record(session: Session, audit_id: str, found: Found) -> Audit:
    audit = session.get_one(Audit, audit_id)
    inquiry = background.Inquiry(
        session.get_one(Account, audit.account_id),
        {seen.image.sha256 or "" for seen in found.examined},
        {seen.pixel_digest for seen in found.examined},
        audit.created_at,
        audit.unit_id is not None,
        _leading_units(found),
    )
    history = background.history(session, inquiry)
    standings = background.standings(session, _named_works(found), history.first_seen_at)
    titles = _titles(session, standings.keys())
    images = [_image(seen, found, standings, titles) for seen in found.examined]
    distinct = [image for image in images if image.duplicate_of is None]
    units = [_unit(unit, found, standings, titles) for unit in found.pooled.units] if found.pooled else []
    result = AuditResult(
        verdict=found.pooled.verdict if found.pooled else None,
        summary="",
        counts=Counts(
            distinct=len(distinct), duplicates=len(images) - len(distinct), refused=audit.files - len(images)
        ),
        screened=None if found.pooled else _screened(distinct),
        units_searched=found.units_searched,
        units_not_searched=found.units_not_searched,
        history=history,
        method_version=found.method_version,
        finished_at=now(),
    )
    result.summary = wording.summarise(result, units, distinct)

    audit.result = result.model_dump(mode="json")
    audit.units = [
        AuditUnit(rank=rank, unit_id=unit.unit_id, matched=unit.matched, finding=unit.model_dump(mode="json"))
        for rank, unit in enumerate(units)
    ]
    read = [
        image.model_dump(exclude={"filename", "sha256"}) | {"pixel_digest": seen.pixel_digest}
        for image, seen in zip(images, found.examined, strict=True)
    ]
    refused = [{"position": position, "refusal": refusal} for position, refusal in found.refusals.items()]
    if rows := [row | {"audit_id": audit.id} for row in (*read, *refused)]:
        session.execute(update(AuditImage), rows)
    matches.record(session, audit.account_id, _matches(audit, units, distinct))
    records.log_audit(session, audit)
    return audit


def _leading_units(found: Found) -> set[str]:
    if found.pooled:
        return {unit.unit_id for rank, unit in enumerate(found.pooled.units) if unit.matched or rank == 0}
    flagged = (seen.finding for seen in found.examined if seen.finding and seen.finding.verdict is not Verdict.NO_MATCH)
    return {best.unit_id for finding in flagged for best in finding.candidates[:1]}


def _named_works(found: Found) -> set[str]:
    if found.pooled:
        return {unit.examples[0].work_id for unit in found.pooled.units}
    return {best.nearest_work_id for seen in found.examined if seen.finding for best in seen.finding.candidates[:1]}


def _titles(session: Session, work_ids: Collection[str]) -> dict[str, str]:
    """Of these works' units, as they are now: one may have been erased while the job ran."""
    query = select(Unit.id, Unit.title).join(Work, Work.unit_id == Unit.id).where(Work.id.in_(work_ids))
    return dict(session.execute(query).all())


def _image(
    seen: Examined, found: Found, standings: Mapping[str, Standing], titles: Mapping[str, str]
) -> AuditImageView:
    image = AuditImageView.model_validate(seen.image)
    image.frame = seen.frame
    if seen.duplicate_of is not None:
        image.duplicate_of = found.examined[seen.duplicate_of].image.position
    if seen.finding:
        image.verdict = seen.finding.verdict
        for best in seen.finding.candidates[:1]:
            image.unit_id, image.title, image.basis = best.unit_id, titles[best.unit_id], best.basis
            image.score, image.false_match_rate = best.score, best.false_match_rate
            image.nearest_work_id = best.nearest_work_id
            image.work_registered_at = standings[best.nearest_work_id].work_registered_at
    return image


def _unit(
    unit: UnitResult, found: Found, standings: Mapping[str, Standing], titles: Mapping[str, str]
) -> AuditUnitView:
    examples = [
        Example(
            position=(image := found.examined[example.image].image).position,
            filename=image.filename,
            sha256=image.sha256 or "",
            score=example.score,
            nearest_work_id=example.work_id,
            is_copy=example.copy,
        )
        for example in unit.examples
    ]
    bins = zip(pairwise(BIT_BINS), unit.bit_distribution, strict=True)
    return AuditUnitView(
        unit_id=unit.unit_id,
        unit_version=found.listings[unit.unit_id].version,
        title=titles[unit.unit_id],
        basis=unit.basis,
        matched=unit.matched,
        score=unit.score,
        false_match_rate=unit.false_match_rate,
        share=unit.share,
        share_low=unit.share_interval[0],
        share_high=unit.share_interval[1],
        copies=unit.copies,
        distribution=[Bin(low=low, high=high, images=images) for (low, high), images in bins],
        average_accuracy=unit.average_bit_accuracy,
        all_bits_share=unit.all_bits_share,
        examples=examples,
        standing=standings[examples[0].nearest_work_id],
    )


def _screened(distinct: Sequence[AuditImageView]) -> Screened:
    verdicts = Counter(image.verdict for image in distinct)
    return Screened(
        matches=verdicts[Verdict.MATCH],
        leads=verdicts[Verdict.INCONCLUSIVE],
        expected_by_chance=matches_by_chance(len(distinct)),
    )


def _matches(audit: Audit, units: Sequence[AuditUnitView], distinct: Sequence[AuditImageView]) -> list[Match]:
    shared = {"unit_id", "basis", "false_match_rate", "share", "position", "nearest_work_id"}
    pooled = [unit.model_dump() | unit.examples[0].model_dump() for unit in units if unit.matched]
    single = [image.model_dump() for image in distinct if image.verdict is Verdict.MATCH]
    return [Match(audit_id=audit.id, **{name: row.get(name) for name in shared}) for row in (*pooled, *single)]
