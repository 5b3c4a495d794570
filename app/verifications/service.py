import dataclasses
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sqlalchemy import Select, or_, select

from app.accounts.roles import Role
from app.accounts.tables import Account
from app.db import now
from app.erasure import guard
from app.errors import ErasedMeanwhile, InvalidIdentifier, NotFound
from app.evidence import records
from app.matches import service as matches
from app.pictures import picture_columns
from app.queries import one, page
from app.registry import Registry
from app.schemas import Page
from app.units import credentials, works
from app.units import service as units
from app.units.tables import Work
from app.uploads import Upload
from app.verifications import background, comparison
from app.verifications.catalogue import Catalogue
from app.verifications.schemas import ClaimView, Search, VerificationFilter, VerificationView
from app.verifications.tables import Candidate, Verification
from app.verifications.wording import claimed, summarise
from models.intake import preview, read_picture
from models.search import CopyLocation, read_bits
from models.search import search as search_index
from models.watermark import Watermark

_helpers = ThreadPoolExecutor(thread_name_prefix="store-suspect")


def verify(
    registry: Registry,
    catalogue: Catalogue,
    caller: Account,
    image: Upload,
    search: Search,
    rerun_of: str | None = None,
) -> VerificationView:
    if search.unit_id:
        units.in_service(registry, caller, search.unit_id)
    with registry.examinations.slot():
        registry.verification_quota.spend(caller.id)
        result, _ = _examine(registry, catalogue, caller, image, search)
    result.rerun_of = rerun_of
    return _record(registry, result)


def rerun(
    registry: Registry, catalogue: Catalogue, caller: Account, verification_id: str, search: Search
) -> VerificationView:
    first = read(registry, caller, verification_id)
    search = search.model_copy(update={"source": search.source or first.source})
    with registry.files.open(first.sha256) as original:
        return verify(registry, catalogue, caller, Upload(first.filename, original), search, first.id)


def claim(
    registry: Registry, catalogue: Catalogue, owner: Account, unit_id: str, image: Upload, identifier: bytes | None
) -> ClaimView:
    if identifier is None:
        raise InvalidIdentifier("A claim needs the unit's identifier, as `identifier` or `identifier_file`.")
    unit = units.in_service(registry, owner, unit_id)
    key = registry.vault.extractor_key(identifier, unit.id)
    with registry.examinations.slot():
        registry.claim_quota.spend(owner.id)
        result, readings = _examine(registry, catalogue, owner, image, Search(unit_id=unit.id), key)
    matched = any(candidate.matched for candidate in result.candidates)
    proved = result.claim_proved = credentials.is_identifier_of(unit, identifier) and matched
    watermark = readings[unit.id].hex if proved else None
    verification = _record(registry, result)
    return ClaimView(proved=proved, summary=claimed(proved, matched), watermark=watermark, verification=verification)


def read(registry: Registry, caller: Account, verification_id: str) -> VerificationView:
    with registry.db.read() as session:
        query = _visible(caller).where(Verification.id == verification_id)
        return VerificationView.model_validate(one(session, query, "verification"))


def list_visible(registry: Registry, caller: Account, wanted: VerificationFilter) -> Page[VerificationView]:
    query = _visible(caller).where(Verification.verdict == wanted.verdict) if wanted.verdict else _visible(caller)
    if text := wanted.text:
        by_title = Verification.candidates.any((Candidate.rank == 0) & Candidate.title.icontains(text, autoescape=True))
        by_name = or_(*(said.icontains(text, autoescape=True) for said in (Verification.filename, Verification.source)))
        query = query.where(by_name | by_title | (Verification.id == text) | (Verification.sha256 == text.lower()))
    with registry.db.read() as session:
        return page(session, query, Verification.id, wanted, VerificationView.model_validate)


def render_suspect(registry: Registry, caller: Account, verification_id: str, longest_side: int) -> bytes:
    result = read(registry, caller, verification_id)
    with registry.files.open(result.sha256) as original:
        return preview(read_picture(original, result.filename), longest_side)


def render_aligned(registry: Registry, caller: Account, verification_id: str, unit_id: str, longest_side: int) -> bytes:
    """The work of this unit that the suspect copies, turned, scaled and cropped to lie as it does there."""
    result = read(registry, caller, verification_id)
    copy = next((candidate.copy_of for candidate in result.candidates if candidate.unit_id == unit_id), None)
    if copy is None:
        raise NotFound("copy")
    work = works.read(registry, caller, unit_id, copy.work_id)
    return comparison.render(registry, result.sha256, work.preview_sha256, copy.corners, longest_side)


def _visible(caller: Account) -> Select[Verification]:
    query = select(Verification)
    return query if caller.role is Role.ADMIN else query.where(Verification.account_id == caller.id)


def _examine(
    registry: Registry, catalogue: Catalogue, caller: Account, image: Upload, search: Search, key: bytes | None = None
) -> tuple[Verification, dict[str, Watermark]]:
    """The result, and the bits read for each candidate: under `key`, or else under that unit's own."""
    received = now()
    picture = read_picture(image.open(), image.name)
    digest = _helpers.submit(lambda: picture.digest)
    stored = _helpers.submit(registry.files.put, image.open().read())  # the disk syncs while the encoder runs
    suspect = catalogue.method.examine(picture)

    snapshot = catalogue.current()
    index, unsearched = snapshot.scope(caller.id if caller.role is Role.ARTIST else None, search.unit_id)
    finding = search_index(
        index,
        suspect,
        partial(snapshot.local_features, registry.files),
        candidates=search.candidates,
        unsearched=unsearched,
    )

    candidates, readings = [], {}
    for rank, found in enumerate(finding.candidates):
        listing = snapshot.listings[found.unit_id]
        bits = readings[found.unit_id] = read_bits(index, suspect, found, key or listing.credentials.key)
        candidates.append(
            Candidate(
                rank=rank,
                unit_id=found.unit_id,
                unit_version=listing.version,
                title=listing.title,
                basis=found.basis,
                score=found.score,
                false_match_rate=found.false_match_rate,
                bit_accuracy=listing.credentials.watermark.accuracy(bits),
                misread_bits=(listing.credentials.watermark ^ bits).hex,
                matched=found.matched,
                nearest_work_id=found.nearest_work_id,
                copy_of=_describe_copy(registry, found.copy) if found.copy else None,
            )
        )
    result = Verification(
        account_id=caller.id,
        unit_id=search.unit_id,
        method_version=catalogue.method.version,
        verdict=finding.verdict,
        units_searched=finding.units_searched,
        units_not_searched=unsearched,
        candidates=candidates,
        source=search.source,
        pixel_digest=digest.result(),
        created_at=received,
        **picture_columns(picture, image.name, stored.result()),
    )
    with registry.db.read() as session:
        background.attach(session, caller, result)
    result.summary = summarise(result)
    return result, readings


def _describe_copy(registry: Registry, copy: CopyLocation) -> dict[str, object]:
    with registry.db.read() as session:
        if (work := session.get(Work, copy.work_id)) is None:
            raise ErasedMeanwhile
        return dataclasses.asdict(copy) | {"filename": work.filename}


def _record(registry: Registry, result: Verification) -> VerificationView:
    with registry.db.write() as session:
        guard.admit(registry, session, [result, *result.candidates])
        session.add(result)
        matches.record_verification(session, result)
        records.log_verification(session, result)
    return VerificationView.model_validate(result)
