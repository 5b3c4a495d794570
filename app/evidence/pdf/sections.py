"""The parts that several kinds of document share."""

from collections import defaultdict
from collections.abc import Sequence

from app.evidence import wording
from app.evidence.exhibits import Exhibits
from app.evidence.format import Declared, Document, Json, ShownUnit, ShownWork
from app.evidence.pdf.pages import Cell, Code, Figure, Name, Note, Pages
from app.evidence.wording import day, moment
from app.ledger.events import Event
from app.phrases import counted

VERDICTS = {"match": "Match", "inconclusive": "Inconclusive", "no_match": "No match"}
UNIT_DEFINED = "A unit is a set of works that one account has registered together."
_LATER = "Its nearest work was registered after the suspect was first seen."
_MARKS = {"licensed": "the owner says that they licensed this use", "own": "the owner says that they made this"}


def find_work(document: Document, work_id: str) -> tuple[ShownUnit, ShownWork] | None:
    """None if it has been erased, or if the reader may not see it."""
    return next(((unit, w) for unit in document.units for w in unit.works if w.work["id"] == work_id), None)


def work_figure(document: Document, exhibits: Exhibits, work_id: str, label: str, side: int) -> Figure:
    if (found := find_work(document, work_id)) is None:
        return Figure(None, Note(label))
    return Figure(exhibits.work(*found, side), [Note(label), Name(found[1].work["filename"])])


def ranked_unit(found: Json) -> Cell:
    """A summary dates its matches alone, so a lead is dated here."""
    later = found["standing"] and found["standing"]["registered_after_suspect"]
    return [Name(found["title"]), *([Note(_LATER)] if later else [])]


def declaration(said: Declared) -> str:
    return (
        f"First published on {day(said.published_on)}, “{said.where}”, "
        f"as the owner declared on {day(said.declared_at)}. The registry has not checked this."
    )


def _declarations(unit: ShownUnit) -> list[str]:
    names = defaultdict(list)
    for shown in unit.works:
        if shown.publication:
            names[declaration(shown.publication)].append(f"“{shown.work['filename']}”")
    return [line for said, works in names.items() for line in (said, Note(f"Said of {', '.join(works)}"))]


def submission(document: Document, result: Json) -> dict[str, Cell | None]:
    submitter, source = document.submitter, result["source"]
    return {
        "Submitted by": [Name(submitter.name), Note(f"An account with the role of {submitter.role}")]
        if submitter
        else None,
        "Submitted on": moment(result["created_at"]),
        "Stated origin": [Name(source), Note("The submitter's word, not checked.")] if source else "None was given.",
        "A rerun of": result["rerun_of"] and Code(result["rerun_of"]),
    }


def units(pages: Pages, document: Document) -> None:
    if document.units:
        pages.heading("The registered works")
    for unit in document.units:
        pages.facts(
            {
                "Title": Name(unit.title),
                "Registered by": Name(unit.owner_name),
                "Registered on": f"{moment(unit.created_at)}, as a {unit.kind}",
                "State when issued": wording.standing(unit),
                "Earlier publication": _declarations(unit),
                "Owner's remarks": [_remark(mark, document) for mark in document.marks if mark["unit_id"] == unit.id],
                "Unit": Code(unit.id),
            }
        )


def _remark(mark: Json, document: Document) -> str:
    screening = document.result is not None and document.result.get("kind") == "screening"
    about = f", of file {mark['position'] + 1}" if screening else ""
    note = f": “{mark['note']}”" if mark["note"] else ""
    return f"Since {day(mark['marked_at'])}{about}, {_MARKS[mark['mark']]}{note}."


def search(pages: Pages, document: Document, found: Json, named: str | None) -> None:
    """`found` is a verification, or an audit's result."""
    own = document.submitter is not None and document.submitter.role == "artist"
    scope = (
        "the one that the submitter named" if named else "the submitter's own" if own else "all that were in service"
    )
    waiting = found["units_not_searched"]
    pages.heading("The search")
    pages.paragraph(UNIT_DEFINED, leads=True)
    pages.facts(
        {
            "Units searched": f"{found['units_searched']:,}: {scope}",
            "Units not searched": f"{waiting:,}, which were waiting to be recomputed" if waiting else None,
            "Method version": Code(found["method_version"]),
        }
    )


def earlier_searches(pages: Pages, document: Document, history: Json | None) -> None:
    pages.heading("Earlier searches", level=2)
    if history is None:
        pages.paragraph("The registry kept no record of earlier searches at the time.")
        return
    whose = " by this submitter" if document.submitter and document.submitter.role == "artist" else ""
    searches, count = history["earlier_searches"], history["earlier_search_count"]
    if not count:
        pages.paragraph(f"There had been no earlier search of the same file or the same pixels{whose}.")
        return
    listed = f" The first {len(searches)} are listed." if len(searches) < count else ""
    pages.paragraph(f"Earlier searches of the same file or the same pixels{whose}: {count:,}.{listed}", leads=True)
    pages.table(
        ["When", "Kind", "Units searched", "Verdict"],
        (
            [
                [moment(earlier["created_at"]), Code(earlier["id"]) if earlier["id"] else Note("By another account")],
                earlier["kind"].capitalize(),
                "1, named" if earlier["unit_id"] else f"{earlier['units_searched']:,}",
                VERDICTS.get(earlier["verdict"], "One for each image"),
            ]
            for earlier in searches
        ),
        wide=0,
    )


def limits_and_proof(pages: Pages, document: Document, title: str = "Limits of this finding") -> None:
    pages.heading(title)
    pages.bullets(document.wording.limits)
    head = document.log.checkpoint.checkpoint
    pages.heading("Checking this document")
    pages.paragraph(" ".join(document.wording.time), leads=True)
    pages.paragraph(
        "This PDF is signed, and carries the signed record with its proofs as an attachment. Anyone can check it, "
        "offline, with the registry's public key. Get that key from the registry itself, not from whoever gave you "
        "this file. A printout, or a copy that a PDF editor has saved, cannot be checked.",
        leads=True,
    )
    pages.facts(
        {
            "Command": Code("zmark check THIS.pdf --public-key keys.json"),
            "Signing key": Code(document.key_id),
            "Public log": [Code(head.root), Note(f"The hash of its first {counted(head.size, 'entry', 'entries')}")],
        }
    )


def described(document: Document, unit: ShownUnit, shown: ShownWork) -> list[str]:
    work = shown.work
    batches = document.log.of(unit.id, Event.REGISTRATION, Event.WORKS)
    stamp = document.log.timestamp_of(next(entry for entry in batches if work["id"] in entry.record["facts"]["works"]))
    attested = f"Timestamped {moment(stamp.time)}." if stamp else "Not timestamped."
    return [Name(work["filename"]), Code(work["sha256"]), Note(f"Registered {moment(work['created_at'])}. {attested}")]


def hashes(pages: Pages, document: Document, suspects: Sequence[Json]) -> None:
    rows: list[list[Cell]] = [["Suspect", [Name(image["filename"]), Code(image["sha256"])]] for image in suspects]
    rows += [["Work", described(document, unit, shown)] for unit in document.units for shown in unit.works]
    if rows:
        pages.heading("Files", level=2)
        pages.table(["Role", "Name, and SHA-256 of the file as it was sent"], rows, wide=1)
