from collections.abc import Sequence
from itertools import batched

from app.evidence import selection
from app.evidence.exhibits import Exhibits
from app.evidence.format import Document, Json
from app.evidence.pdf import sections
from app.evidence.pdf.pages import Code, Figure, Name, Note, Pages
from app.evidence.wording import moment
from app.phrases import by_chance, counted
from app.verifications.wording import BITS as BITS_ARE_A_LABEL

_SIDE = 500
_ACROSS = 4
_LISTED = 100
_COUNTS = "Distinct images: {distinct:,}. Duplicates: {duplicates:,}. Left out: {refused:,}."


def lay_out(pages: Pages, document: Document, exhibits: Exhibits) -> None:
    audit = document.result or {}
    found = audit["result"]
    pages.title = f"{audit['kind'].capitalize()} report"
    pictured = (
        _screening(pages, document, exhibits, audit) if found["screened"] else _pooled(pages, document, exhibits, audit)
    )

    pages.heading("The batch")
    pages.facts(
        {
            "Title": audit["title"] and Name(audit["title"]),
            "Submitted as": "Images from mixed sources" if found["screened"] else "The outputs of one model",
            "Files sent": [f"{audit['files']:,}", Note(_COUNTS.format(**found["counts"]))],
            **sections.submission(document, audit),
            "Finished on": moment(found["finished_at"]),
        }
    )
    sections.units(pages, document)
    sections.search(pages, document, found, audit["unit_id"])
    _nearest_units(pages, audit["units"], audit["fresh_test"])
    _flagged_images(pages, selection.ranked(audit["images"]), audit["fresh_test"])
    sections.earlier_searches(pages, document, found["history"])
    sections.limits_and_proof(pages, document)

    pages.appendix("Technical appendix")
    pages.paragraph("The attached record lists every file of the batch, with its hash.", leads=True)
    _distributions(pages, audit["units"])
    sections.hashes(pages, document, list({image["position"]: image for image in pictured}.values()))


def _pooled(pages: Pages, document: Document, exhibits: Exhibits, audit: Json) -> list[Json]:
    pages.finding(sections.VERDICTS[audit["result"]["verdict"]], document.wording.finding)
    pictured = []
    for unit in selection.featured(audit["units"], audit["result"]):
        if examples := selection.examples(unit):
            pages.heading(f"The strongest examples for “{unit['title']}”", level=2)
            _pairs(pages, document, exhibits, examples)
            pictured += examples
    return pictured


def _screening(pages: Pages, document: Document, exhibits: Exhibits, audit: Json) -> list[Json]:
    pages.finding(counted(audit["result"]["screened"]["matches"], "match", "matches"), document.wording.finding)
    if pictured := selection.screened(audit["images"]):
        pages.heading("The strongest matches", level=2)
    for row in batched(pictured, _ACROSS, strict=False):
        _pairs(pages, document, exhibits, row)
    return pictured


def _pairs(pages: Pages, document: Document, exhibits: Exhibits, images: Sequence[Json]) -> None:
    """A row of suspects, and under each its nearest work."""
    suspects, works = [], []
    for image in images:
        caption = [Note(f"Suspect, file {image['position'] + 1}"), Name(image["filename"])]
        suspects.append(Figure(exhibits.suspect(image, _SIDE), caption))
        label = "The work it copies" if image.get("is_copy") or image.get("basis") == "copy" else "Its nearest work"
        label += f", in “{image['title']}”" if "title" in image else ""
        works.append(sections.work_figure(document, exhibits, image["nearest_work_id"], label, _SIDE))
    pages.figures(suspects, across=_ACROSS, height_mm=34, below=works)


def _nearest_units(pages: Pages, units: Sequence[Json], fresh: bool) -> None:
    if units:
        pages.heading("The nearest units", level=2)
        pages.table(
            ["No.", "Unit", "Likeness", "Share (95% interval)", "As close by chance", "Match"],
            (
                [
                    str(rank),
                    sections.ranked_unit(unit),
                    unit["basis"].capitalize(),
                    f"{unit['share']:.0%} ({unit['share_low']:.0%} to {unit['share_high']:.0%})",
                    by_chance(unit["false_match_rate"], fresh),
                    "Yes" if unit["matched"] else "No",
                ]
                for rank, unit in enumerate(units, 1)
            ),
            wide=1,
        )


def _flagged_images(pages: Pages, images: Sequence[Json], fresh: bool) -> None:
    if not images:
        return
    pages.heading("Matches and leads", level=2)
    if len(images) > _LISTED:
        pages.paragraph(f"These are the strongest {_LISTED} of {len(images):,}. The attached record has them all.")
    pages.table(
        ["File", "Image, and its nearest unit", "Likeness", "As close by chance", "Verdict"],
        (
            [
                str(image["position"] + 1),
                [Name(image["filename"]), Note(f"“{image['title']}”")],
                image["basis"].capitalize(),
                by_chance(image["false_match_rate"], fresh),
                sections.VERDICTS[image["verdict"]],
            ]
            for image in images[:_LISTED]
        ),
        wide=1,
    )


def _distributions(pages: Pages, units: Sequence[Json]) -> None:
    if not units:
        return
    pages.paragraph(BITS_ARE_A_LABEL, leads=True)
    pages.table(
        ["No.", "Unit", "Version", "False-match rate", "Mean bits right", "Images with all 128"],
        (
            [
                str(rank),
                [Name(unit["title"]), Code(unit["unit_id"])],
                str(unit["unit_version"]),
                f"{unit['false_match_rate']:.2g}",
                f"{unit['average_accuracy']:.1%}",
                f"{unit['all_bits_share']:.1%}",
            ]
            for rank, unit in enumerate(units, 1)
        ),
        wide=1,
    )
    for unit in [unit for unit in units if unit["matched"]] or units[:1]:
        pages.heading(f"Images by their share of right bits, for “{unit['title']}”", level=2)
        pages.histogram([(f"{bin['low']:.0%} to {bin['high']:.0%}", bin["images"]) for bin in unit["distribution"]])
