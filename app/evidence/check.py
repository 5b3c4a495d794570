"""The offline check of a certificate or a report. Its steps are those of docs/formats.md, in order."""

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from cryptography.x509 import Certificate

from app.evidence import containers
from app.evidence.format import OWN_WORD, Document, Json, ProvedEntry, ShownUnit, Wording, founding_event
from app.evidence.pins import Pins, Rejected
from app.ledger import merkle, timestamps
from app.ledger.canonical import canonical, digest
from app.ledger.events import Event
from app.ledger.schemas import Checkpoint
from app.schemas import Schema

_UNIT_FACTS = {"id", "owner_id", "title", "kind", "created_at"}


class Step(Schema):
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str


class Outcome(Schema):
    passed: bool
    summary: str
    steps: list[Step]
    """It stops at the first that fails."""
    wording: Wording | None = None
    """What the document says, if it passed."""


@dataclass(frozen=True)
class Extras:
    """What else the user holds."""

    authorities: Sequence[Certificate] = ()
    pictures: Mapping[str, str] = field(default_factory=dict)  # SHA-256 by name
    identifier: bytes | None = field(default=None, repr=False)


class Skipped(str):
    """Why a step was not taken."""


def check(file: BinaryIO, pins: Pins, extras: Extras | None = None) -> Outcome:
    extras = extras or Extras()
    steps: list[Step] = []
    name = "file"

    def passed(detail: str) -> None:
        steps.append(Step(name=name, status="skipped" if isinstance(detail, Skipped) else "passed", detail=detail))

    try:
        contents = containers.open_file(file, pins)
        passed(contents.seal_note or "It is JSON.")
        name = "signature"
        raw = pins.open(contents.signed, "document")
        document = _read(raw)
        passed(f"The document is signed by {document.key_id}, one of {pins.called}.")
        name = "log"
        pins.open(raw["log"]["checkpoint"], "checkpoint")
        passed(check_log(document))
        name = "content"
        passed(check_content(document))
        name = "time"
        passed(_time(document, extras.authorities))
        name = "images"
        passed(_pictures(document, [*contents.pictures.items(), *extras.pictures.items()]))
        name = "identifier"
        passed(_identifier(document, extras.identifier))
    except Rejected as rejection:
        reason = str(rejection)
    except ValueError, LookupError, TypeError, RecursionError:
        reason = "The file is malformed."
    else:
        what = "certificate of" if document.kind == "certificate" else "report on"
        summary = f"This {what} {document.subject_id} is genuine, as issued on {document.issued_at:%Y-%m-%d}."
        return Outcome(passed=True, summary=summary, steps=steps, wording=document.wording)
    steps.append(Step(name=name, status="failed", detail=reason))
    return Outcome(passed=False, summary=f"The check failed. {reason}", steps=steps)


def _read(raw: Json) -> Document:
    if raw.get("format") != "zmark.document/1":
        raise Rejected("The document is in a format that this version of Zmark does not know.")
    return Document.model_validate(raw)


def check_log(document: Document) -> str:
    head = document.log.checkpoint.checkpoint
    for entry in document.log.entries:
        leaf = merkle.leaf_hash(canonical(entry.record))
        if not merkle.includes(head.size, bytes.fromhex(head.root), entry.position, leaf, _hashes(entry.proof)):
            raise Rejected(f"The log did not hold this record at position {entry.position}.")
    return f"Each of its records is in the signed log of {head.size:,} entries with root {head.root}."


def check_content(document: Document) -> str:
    """What the document shows is what was logged."""
    founding = _only(document, document.subject_id, founding_event(document.kind))
    if document.kind == "certificate":
        if [unit.id for unit in document.units] != [document.subject_id] or document.result is not None:
            raise Rejected("The certificate shows something other than its unit.")
    elif not _restates(document.result, founding.record["facts"]):
        raise Rejected(f"The {document.kind} differs from the one that was logged.")
    elif not document.submitter or document.submitter.id != founding.record["facts"]["account_id"]:
        raise Rejected("The submitter differs from the one that was logged.")
    for unit in document.units:
        _check_unit(document, unit)
    if document.result is None:
        return "The unit and its works are as they were logged."
    facts = founding.record["facts"]
    verdict = facts.get("result", facts)["verdict"] or "one for each image"
    return f"The result, and the works that it shows, are as they were logged. The logged verdict is: {verdict}."


def _check_unit(document: Document, unit: ShownUnit) -> None:
    registered = _only(document, unit.id, Event.REGISTRATION).record["facts"]
    if not _restates(registered, unit.model_dump(mode="json", include=_UNIT_FACTS)):
        raise Rejected(f"Unit {unit.id} differs from its logged registration.")
    commitment = unit.identifier_commitment
    if commitment is not None and hashlib.sha256(commitment.encode()).hexdigest() != registered["identifier_digest"]:
        raise Rejected("The commitment to the identifier is not the one that was logged.")
    batches = [entry.record["facts"]["works"] for entry in document.log.of(unit.id, Event.REGISTRATION, Event.WORKS)]
    declarations = [entry.record["facts"] for entry in document.log.of(unit.id, Event.DECLARATION)]
    for shown in unit.works:
        work_id = shown.work["id"]
        if digest(shown.work) not in [batch.get(work_id) for batch in batches]:
            raise Rejected(f"Work {work_id} differs from the one that was logged.")
        if shown.publication:
            said = shown.publication.model_dump(mode="json", include={"published_on", "where"})
            if not any(work_id in logged["work_ids"] and _restates(logged, said) for logged in declarations):
                raise Rejected(f"The declaration about work {work_id} was not logged.")


def _only(document: Document, subject_id: str, event: Event) -> ProvedEntry:
    if len(entries := document.log.of(subject_id, event)) != 1:
        raise Rejected(f"The document must hold exactly one record of the {event} of {subject_id}.")
    return entries[0]


def _restates(whole: Any, part: Any) -> bool:
    """The two are equal, except that the objects in `whole` may have more fields."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(name in whole and _restates(whole[name], part[name]) for name in part)
    if isinstance(part, list):
        return isinstance(whole, list) and len(whole) == len(part) and all(map(_restates, whole, part, strict=True))
    return bool(whole == part) and isinstance(whole, bool) == isinstance(part, bool)


def _time(document: Document, authorities: Sequence[Certificate]) -> str:
    head = document.log.checkpoint.checkpoint
    for stamp in document.log.timestamps:
        old, stamped = stamp.checkpoint.checkpoint, canonical(stamp.checkpoint)
        if not grew_from(head, old, stamp.proof):
            raise Rejected("A timestamp is of a log from which the document's did not grow.")
        response = base64.b64decode(stamp.response, validate=True)
        said = timestamps.describe(response, stamped)
        if (said.time, said.authority) != (stamp.time, stamp.authority):
            raise Rejected("A timestamp gives another time or authority than the document says.")
        if authorities and not timestamps.is_vouched_for(response, stamped, authorities):
            raise Rejected("A timestamp was not signed by an authority that you trust.")
    founding = _only(document, document.subject_id, founding_event(document.kind))
    if (covering := document.log.timestamp_of(founding)) is None:
        if authorities:
            raise Rejected(OWN_WORD)
        return Skipped(OWN_WORD)
    attested = f"the record existed by {covering.time:%Y-%m-%d %H:%M:%S} UTC"
    if document.kind == "certificate" and document.log.of(document.subject_id, Event.WORKS):
        attested += ", without the works that were added later"
    if not authorities:
        return Skipped(f"A timestamp says that {attested}. `zmark check --authority` tests who signed it.")
    return f"{covering.authority} attests that {attested}."


def _pictures(document: Document, given: Sequence[tuple[str, str]]) -> str:
    if not given:
        return Skipped("No image file was given.")
    named = dict(_named_files(document))
    for name, sha256 in given:
        if sha256 not in named:
            raise Rejected(f"{name} is not, byte for byte, any file that the document names.")
    if len(given) == 1:
        return f"{given[0][0]} is, byte for byte, {named[given[0][1]]}."
    return f"Each of the {len(given):,} image files is, byte for byte, one that the document names."


def _named_files(document: Document) -> Iterator[tuple[str, str]]:
    for unit in document.units:
        for shown in unit.works:
            yield shown.preview_sha256, f"the registry's preview of the work {shown.work['filename']}"
            yield shown.work["sha256"], f"the work {shown.work['filename']}"
    if result := document.result:
        for image in result["images"] if document.kind == "audit" else [result]:
            yield image["sha256"], f"the suspect {image['filename']}"


def _identifier(document: Document, identifier: bytes | None) -> str:
    if identifier is None:
        return Skipped("No identifier was given.")
    commitment = document.units[0].identifier_commitment if document.kind == "certificate" else None
    if commitment is None:
        raise Rejected(
            "This document holds no commitment to an identifier. "
            "The owner can get one that does, with `zmark certificate --with-commitment`."
        )
    try:
        PasswordHasher().verify(commitment, identifier)
    except VerificationError:
        raise Rejected("That is not the identifier with which the unit was registered.") from None
    return "That is the identifier with which the unit was registered."


def grew_from(new: Checkpoint, old: Checkpoint, proof: Sequence[str]) -> bool:
    return merkle.extends(new.size, bytes.fromhex(new.root), old.size, bytes.fromhex(old.root), _hashes(proof))


def _hashes(proof: Sequence[str]) -> list[bytes]:
    return [bytes.fromhex(node) for node in proof]
