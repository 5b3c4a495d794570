"""A page claims no more than its result bears out."""

import re

from sqlalchemy import update

from app.units.tables import UnitVersion
from app.verifications.catalogue import Catalogue
from tests.service.harness import Z, ok, stranger, works

RATE = re.compile(r"1 in \d")


def pages_of(site, client, image, kinds, **fields):
    """The image's case, and its audit or screening."""
    pages = [client.get(f"/cases/{site.artist.verify(image, **fields)['id']}").text]
    for kind in kinds:
        audit = ok(site.artist.post("/v1/audits", data={"kind": kind} | fields, files={"images": image}))
        site.run_jobs()
        pages.append(client.get(f"/audits/{audit['id']}").text)
    return pages


def test_no_error_rate_is_quoted_for_a_unit_named_after_a_wider_search(site):
    unit, her, image = site.computed(works(count=1), identifier=Z), site.client("artist"), works()[0]

    def quoted():
        claim = her.post(f"/units/{unit['id']}/claim", data={"identifier": Z}, files={"image": image}).text
        assert "does not show who made it" in claim
        pages = [claim, *pages_of(site, her, image, ["audit", "screening"], unit_id=unit["id"])]
        pages += [her.get(f"/matches/{match['id']}").text for match in ok(site.artist.get("/v1/matches"))["items"][:4]]
        assert len(pages) == 8
        return {(bool(RATE.search(page)), "not a fresh test" in page.lower()) for page in pages}

    assert quoted() == {(True, False)}
    site.artist.verify(image)
    assert quoted() == {(False, True)}


def test_an_innocent_image_is_no_lead_while_units_wait_to_be_recomputed(site):
    waiting, _ = (site.computed(works(manner, 1)) for manner in ("engraving", "neon"))
    with site.registry.db.write() as session:
        session.execute(update(UnitVersion).filter_by(unit_id=waiting["id"]).values(method_version="older"))
    site.app.state.catalogue = Catalogue(site.registry, site.worker.method)
    her = site.client("artist")

    pages = pages_of(site, her, stranger(), ["audit", "screening"])
    for page in (*pages, her.get("/cases").text, her.get("/audits").text):
        assert ">Undecided<" in page
        assert not re.search(
            "A lead<|>Lead</span>|would settle it|Nearest to", re.sub("(?s)<table.*</table>", "", page)
        )
