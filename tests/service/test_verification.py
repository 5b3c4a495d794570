"""Verifications and claims."""

import hashlib
import io
import unicodedata

import numpy as np
import pytest
from PIL import ExifTags, Image

from app.demo.painter import paint
from tests.service.harness import Z, encoded, mimic, ok, problem, stranger, works


def test_a_mimic_matches_its_unit_and_reads_its_watermark(gallery):
    result = gallery.regulator.verify(mimic())
    best, other = result["candidates"]

    assert (result["verdict"], result["units_searched"], result["units_not_searched"]) == ("match", 2, 0)
    assert (best["unit_id"], best["basis"], best["bit_accuracy"]) == (gallery.etchings["id"], "style", 1)
    assert (best["matched"], other["matched"]) == (True, False)
    assert best["score"] > other["score"]
    assert "consistent with the style of “Etchings”" in result["summary"]
    assert result["sha256"] == hashlib.sha256(mimic()[1]).hexdigest()
    assert ok(gallery.regulator.get(f"/v1/verifications/{result['id']}")) == result


def test_an_unrelated_picture_matches_nothing(gallery):
    result = gallery.regulator.verify(stranger(), candidates=1)
    [best] = result["candidates"]
    assert result["verdict"] == "no_match"
    assert "no clearance" in result["summary"]
    assert not best["matched"]
    assert 0.25 < best["bit_accuracy"] < 0.75


def test_naming_a_unit_searches_it_alone(gallery):
    result = gallery.regulator.verify(mimic(), unit_id=gallery.windows["id"])
    assert [candidate["unit_id"] for candidate in result["candidates"]] == [gallery.windows["id"]]
    assert result["units_searched"] == 1
    assert result["verdict"] != "match"


def test_a_copy_names_the_work_and_its_place(gallery):
    page = Image.new("RGB", (576, 768), "#202428")
    page.paste(paint("stained glass", 2), (144, 192))
    best = gallery.regulator.verify(("page.jpg", encoded(page, quality=90)))["candidates"][0]
    work = gallery.windows["works"][2]

    assert (best["basis"], best["matched"]) == ("copy", True)
    assert (best["copy_of"]["work_id"], best["copy_of"]["filename"]) == (work["work_id"], work["filename"])
    expected = [(0.25, 0.25), (0.917, 0.25), (0.917, 0.75), (0.25, 0.75)]
    assert np.allclose(best["copy_of"]["corners"], expected, atol=0.03)


def test_an_empty_registry_answers(site):
    result = site.regulator.verify(mimic())
    assert (result["verdict"], result["units_searched"], result["candidates"]) == ("no_match", 0, [])


def test_a_registry_that_is_not_ready_says_so_rather_than_no_match(site):
    site.app.state.catalogue = None
    for response in (site.regulator.get("/readyz"), site.regulator.examine(mimic())):
        problem(response, 503, "not_ready")
        assert response.headers["Retry-After"]
    ok(site.regulator.get("/healthz"))


def test_the_suspect_is_shown_upright_and_without_metadata(gallery):
    upright = paint("neon", 0).crop((0, 0, 384, 200))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    result = gallery.regulator.verify(("phone.jpg", encoded(upright.rotate(90, expand=True), exif=exif, quality=95)))
    shown = Image.open(io.BytesIO(gallery.regulator.get(f"/v1/verifications/{result['id']}/image").content))

    assert (result["width"], result["height"]) == shown.size == upright.size
    assert np.abs(np.asarray(shown.convert("L"), float) - np.asarray(upright.convert("L"))).mean() < 8
    assert not shown.getexif()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("empty.png", b""),
        ("page.jpg", b"<html>404</html>"),
        ("half.jpg", mimic()[1][:4000]),
        ("blank.png", encoded(Image.new("RGB", (99, 99)), "PNG")),
        ("icon.png", encoded(Image.effect_noise((32, 32), 50), "PNG")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_a_problem_that_names_it_and_no_verdict(gallery, name, data):
    before = ok(gallery.regulator.get("/v1/verifications"))
    response = gallery.regulator.examine((name, data))
    assert name in problem(response, 422, response.json()["code"])["detail"]
    assert ok(gallery.regulator.get("/v1/verifications")) == before


def test_a_claim_gives_the_watermark_only_if_identifier_and_image_are_both_right(gallery):
    unit = gallery.etchings
    right, wrong_z, wrong_image = (
        ok(gallery.artist.claim(unit, *attempt)) for attempt in ((mimic(), Z), (mimic(), "a guess"), (stranger(), Z))
    )
    assert (right["proved"], right["watermark"]) == (True, unit["watermark"])
    for claim in (wrong_z, wrong_image):
        assert (claim["proved"], claim["watermark"]) == (False, None)
        assert 0.25 < claim["verification"]["candidates"][0]["bit_accuracy"] < 0.75
    problem(gallery.artist.claim(unit, mimic()), 422, "invalid_identifier")


def test_a_generated_identifier_proves_a_claim(gallery):
    claim = ok(gallery.rival.claim(gallery.windows, mimic("stained glass"), gallery.windows["identifier"]))
    assert claim["watermark"] == gallery.windows["watermark"]


def test_an_identifier_is_any_file_or_text_however_composed(site):
    [work] = works(count=1)
    typed = site.computed([work], identifier="Été")
    filed = site.computed([work], identifier_file=("z.bin", b"\xff\0 z "))

    assert ok(site.artist.claim(typed, work, f" {unicodedata.normalize('NFD', 'Été')}\n"))["proved"]
    assert ok(site.artist.claim(filed, work, identifier_file=("renamed", b"\xff\0 z ")))["proved"]
    assert not ok(site.artist.claim(filed, work, identifier_file=("z.bin", b"\xff\0 z")))["proved"]
