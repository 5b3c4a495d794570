from app.evidence import selection
from app.evidence.exhibits import Exhibits
from app.evidence.format import Document, Json
from app.evidence.pdf import sections
from app.evidence.pdf.pages import Code, Figure, Name, Note, Pages
from app.evidence.wording import NOT_FRESH
from app.phrases import by_chance
from app.verifications.wording import BITS as BITS_ARE_A_LABEL
from models.watermark import BITS

_SIDE = 1000
_TO_QUOTE = (
    "The figure to quote is the false-match rate, which allows for the size of the search and claims no more than was "
    "measured."
)
_CLAIMS = {
    True: "Proved: the submitter presented the unit's secret identifier, and the image matches.",
    False: "Not proved: the identifier presented was not the unit's, or the image does not match.",
}


def lay_out(pages: Pages, document: Document, exhibits: Exhibits) -> None:
    result = document.result or {}
    featured = selection.featured(result["candidates"], result)
    suspect = Figure(exhibits.suspect(result, _SIDE), [Note("The suspect"), Name(result["filename"])])
    pages.title = "Verification report"
    pages.finding(sections.VERDICTS[result["verdict"]], document.wording.finding)
    for candidate in featured:
        _compare(pages, document, exhibits, suspect, candidate)
    if not featured:
        pages.figures([suspect], across=2, height_mm=66)

    pages.heading("The suspect")
    frame = "" if result["frame"] is None else f", frame {result['frame']} of an animation (the first is 0)"
    pages.facts(
        {
            "File": [
                Name(result["filename"]),
                Note(f"{result['format']}, {result['width']:,} x {result['height']:,} pixels{frame}"),
            ],
            "SHA-256": Code(result["sha256"]),
            **sections.submission(document, result),
            "Owner's claim": _CLAIMS.get(result["claim_proved"]),
        }
    )
    sections.units(pages, document)
    sections.search(pages, document, result, result["unit_id"])
    if result["candidates"]:
        pages.heading("The nearest units", level=2)
        pages.table(
            ["No.", "Unit", "Likeness", "As close by chance", "Match"],
            (
                [
                    str(rank),
                    sections.ranked_unit(c),
                    c["basis"].capitalize(),
                    by_chance(c["false_match_rate"], result["fresh_test"]),
                    "Yes" if c["matched"] else "No",
                ]
                for rank, c in enumerate(result["candidates"], 1)
            ),
            wide=1,
        )
    sections.earlier_searches(pages, document, result["history"])
    sections.limits_and_proof(pages, document)
    _appendix(pages, document, result)


def _compare(pages: Pages, document: Document, exhibits: Exhibits, suspect: Figure, candidate: Json) -> None:
    work_id, copy = selection.nearest_work(candidate), candidate["copy_of"]
    label = f"The {'copied' if copy else 'nearest'} work, in “{candidate['title']}”"
    figures = [suspect, sections.work_figure(document, exhibits, work_id, label, _SIDE)]
    found = sections.find_work(document, work_id)
    if found and copy:
        aligned = exhibits.aligned(document.result or {}, *found, copy, _SIDE)
        how = f"The registered work, {'mirrored and ' if copy['mirrored'] else ''}placed as it lies in the suspect"
        figures.insert(1, Figure(aligned, Note(how)))
    pages.figures(figures, across=len(figures), height_mm=132 // len(figures))
    if found and (others := [work for work in found[0].works if work is not found[1]]):
        captions = ([Note("Also in the unit"), Name(work.work["filename"])] for work in others)
        samples = [
            Figure(exhibits.work(found[0], work, 400), caption) for work, caption in zip(others, captions, strict=True)
        ]
        pages.figures(samples, across=4, height_mm=26)


def _appendix(pages: Pages, document: Document, result: Json) -> None:
    pages.appendix("Technical appendix")
    if candidates := result["candidates"]:
        pages.paragraph(
            "The score ranks the units: higher is closer, and a confirmed copy gets 100 more. "
            f"{_TO_QUOTE if result['fresh_test'] else NOT_FRESH} {BITS_ARE_A_LABEL}",
            leads=True,
        )
        pages.table(
            ["No.", "Unit", "Version", "Score", "False-match rate", "Bits right"],
            (
                [
                    str(rank),
                    [Name(c["title"]), Code(c["unit_id"])],
                    str(c["unit_version"]),
                    f"{c['score']:.2f}",
                    f"{c['false_match_rate']:.2g}",
                    f"{round(BITS * c['bit_accuracy'])} of {BITS}",
                ]
                for rank, c in enumerate(candidates, 1)
            ),
            wide=1,
        )
        if misread := candidates[0]["misread_bits"]:
            pages.heading("The bits of the nearest unit", level=2)
            pages.bits([bit == "0" for bit in f"{int(misread, 16):0{BITS}b}"])
            pages.paragraph(Note("A filled square was read rightly. The watermark itself is not shown."))
        for copy in filter(None, (candidate["copy_of"] for candidate in candidates)):
            corners = ", ".join(f"({x:.0%}, {y:.0%})" for x, y in copy["corners"])
            pages.heading(f"The placement of “{copy['filename']}”", level=2)
            pages.paragraph(
                f"{copy['inliers']:,} local features agree that its corners lie at {corners} "
                "of the suspect's width and height."
            )
    sections.hashes(pages, document, [result])
