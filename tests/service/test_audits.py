"""Audits and screenings."""

import csv
import io
import weakref

import pytest
from PIL import Image

from app.audits import submission
from models.batch import Batch
from models.intake.framing import views
from models.intake.limits import MAX_AUDIT_IMAGES
from models.overlap import THREADS
from tests.service.harness import encoded, eventually, mimic, ok, picture, problem, stranger, works, zipped
from tests.service.upgrades import restart_with_a_new_method

one_database = pytest.mark.only_on("sqlite")


def outputs(manner="engraving", count=6):
    return [picture(manner, seed) for seed in range(100, 100 + count)]


def submit(user, files, **fields):
    return user.post("/v1/audits", data=fields, files=[("images", file) for file in files])


def finished(site, user, audit):
    site.run_jobs()
    return ok(user.get(f"/v1/audits/{audit['id']}"))


def audited(site, files, user=None, **fields):
    user = user or site.regulator
    return finished(site, user, ok(submit(user, files, **fields)))


def images(user, audit, **filters):
    return ok(user.get(f"/v1/audits/{audit['id']}/images", params=filters))


def matched(audit):
    return [unit["unit_id"] for unit in audit["units"] if unit["matched"]]


def test_a_models_outputs_name_their_unit_and_bad_files_and_duplicates_cost_nothing(gallery):
    first, *rest = outputs()
    resaved = "again.webp", encoded(Image.open(io.BytesIO(first[1])), "WEBP", quality=80)
    archive = "more.zip", zipped([*rest, ("caption.txt", b"a harbour"), ("__MACOSX/._a.jpg", b"x")])
    files = [("empty.png", b""), first, ("half.jpg", first[1][:4000]), resaved, archive, ("cut.zip", archive[1][:999])]
    response = submit(gallery.regulator, files, title="Harbour LoRA", source="https://example.com/models/7")
    assert (response.status_code, response.json()["state"], response.json()["units"]) == (202, "queued", [])
    audit = finished(gallery, gallery.regulator, response.json())

    result, best = audit["result"], audit["units"][0]
    assert (audit["state"], audit["source"], result["verdict"]) == ("done", "https://example.com/models/7", "match")
    assert (result["counts"], result["units_searched"]) == ({"distinct": 6, "duplicates": 1, "refused": 4}, 2)
    assert matched(audit) == [gallery.etchings["id"]]
    assert "consistent with the style of “Etchings”" in result["summary"]
    assert best["false_match_rate"] <= 0.01
    assert best["share_low"] < 0.8 <= best["share"] <= best["share_high"]
    assert sum(bin["images"] for bin in best["distribution"]) == 6
    assert best["average_accuracy"] >= best["all_bits_share"] > 0.5

    listed = images(gallery.regulator, audit)["items"]
    refused = [image for image in listed if image["refusal"]]
    assert [image["filename"] for image in refused] == ["empty.png", "half.jpg", "caption.txt", "cut.zip"]
    assert all(image["refusal"].startswith(image["filename"]) for image in refused)
    assert (listed[3]["duplicate_of"], {image["verdict"] for image in listed}) == (1, {None})
    for example in best["examples"]:
        assert example["filename"] == listed[example["position"]]["filename"]
        assert example["filename"] in dict(outputs())
    shown = gallery.regulator.get(f"/v1/audits/{audit['id']}/images/1", params={"size": 64})
    assert Image.open(io.BytesIO(shown.content)).size == (64, 64)
    problem(gallery.regulator.get(f"/v1/audits/{audit['id']}/images/0"), 404, "not_found")

    match = ok(gallery.artist.get("/v1/matches"))["items"][0]
    assert (match["found_in"], match["share"], match["result_id"]) == ("audit", best["share"], None)
    assert gallery.artist.get(f"/v1/matches/{match['id']}/image").is_success


@one_database
def test_an_image_picked_out_of_a_batch_is_not_a_fresh_test(gallery):
    unit, (picked, other) = gallery.etchings["id"], (picture("engraving", seed) for seed in (301, 302))
    audited(gallery, [picked, stranger()], unit_id=unit)
    assert "not a fresh test" in gallery.regulator.verify(picked, unit_id=unit)["summary"]
    assert "not a fresh test" not in gallery.regulator.verify(other, unit_id=unit)["summary"]


def test_the_pick_of_a_pile_is_not_a_fresh_test_and_the_whole_pile_again_is(site):
    pile = [*works(count=1), stranger(1), stranger(2)]
    site.computed(pile[:1])
    first, again, pick = (audited(site, files, kind="screening") for files in (pile, pile, pile[:1]))
    assert [screening["fresh_test"] for screening in (first, again, pick)] == [True, True, False]
    assert "expected by chance" in again["result"]["summary"]
    assert "expected by chance" not in pick["result"]["summary"]
    assert "not a fresh test" in pick["result"]["summary"]
    assert not audited(site, pile[:1])["fresh_test"]
    assert audited(site, [pile[0], stranger(3), stranger(4)])["fresh_test"]


@one_database
def test_an_unrelated_batch_names_nobody(gallery):
    audit = audited(gallery, [stranger(seed) for seed in range(1, 5)])
    assert (matched(audit), len(audit["units"])) == ([], 2)
    assert audit["result"]["verdict"] != "match"


@one_database
def test_an_artist_audits_against_their_own_units_alone(gallery):
    own, foreign = (audited(gallery, outputs(), user) for user in (gallery.artist, gallery.rival))
    assert matched(own) == [gallery.etchings["id"]]
    assert (matched(foreign), [unit["unit_id"] for unit in foreign["units"]]) == ([], [gallery.windows["id"]])
    problem(submit(gallery.rival, outputs(), unit_id=gallery.etchings["id"]), 404, "not_found")
    assert own["id"] not in [audit["id"] for audit in ok(gallery.rival.get("/v1/audits"))["items"]]


def test_a_screening_judges_each_image_and_pools_nothing(gallery):
    names = ['=HYPERLINK("a").jpg', "x;-2+3.jpg", " @SUM(1).jpg", 'é, "猫".jpg']
    pictures = [mimic(), works("stained glass")[0], stranger(), mimic()]
    archive = zipped([*zip(names, (data for _, data in pictures), strict=True), ("+notes.txt", b"x")])
    audit = audited(gallery, [("pile.zip", archive)], kind="screening")

    result = audit["result"]
    assert (audit["units"], result["verdict"]) == ([], None)
    assert result["summary"].startswith("2 matches, up to 1 expected by chance, among 3 distinct images.")
    first = images(gallery.regulator, audit, limit=1, verdict="match")
    rest = images(gallery.regulator, audit, after=first["next"], verdict="match")
    assert [(image["title"], image["basis"], image["duplicate_of"]) for image in first["items"] + rest["items"]] == [
        ("Etchings", "style", None),
        ("Windows", "copy", None),
        ("Etchings", "style", 0),
    ]
    alone = gallery.regulator.verify(mimic())["candidates"][0]
    assert first["items"][0]["false_match_rate"] == pytest.approx(alone["false_match_rate"])

    table = gallery.regulator.get(f"/v1/audits/{audit['id']}/images.csv")
    text = table.content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert (table.headers["content-type"], table.content[:3]) == ("text/csv; charset=utf-8", b"\xef\xbb\xbf")
    assert [row["verdict"] for row in rows] == ["match", "match", "no_match", "match", ""]
    assert (rows[0]["filename"], rows[3]["filename"]) == (f"'{names[0]}", names[3])
    assert float(rows[0]["score"]) == pytest.approx(alone["score"])
    cells = [cell for mark in ",;" for row in csv.reader(io.StringIO(text), delimiter=mark) for cell in row]
    for cell in cells:
        assert not cell.lstrip().startswith(("=", "+", "@", "-2+")), cell


@one_database
def test_an_upload_past_a_limit_or_with_no_image_is_refused_at_once_and_nothing_is_stored(site, monkeypatch):
    many = zipped((f"{number}.jpg", b"x") for number in range(MAX_AUDIT_IMAGES + 1))
    problem(submit(site.regulator, [mimic(), ("many.zip", many)]), 413, "too_many_images")
    refused = problem(submit(site.regulator, [("a.jpg", b""), ("b.txt", b"x")]), 422, "no_usable_images")
    assert [file["filename"] for file in refused["images"]] == ["a.jpg", "b.txt"]
    assert list(site.registry.files.digests()) == []

    monkeypatch.setattr(submission, "MAX_AUDIT_IMAGES", 2)
    problem(submit(site.regulator, [("no extension", mimic()[1])] * 3), 413, "too_many_images")
    assert ok(site.regulator.get("/v1/audits"))["items"] == []


@one_database
def test_over_a_thousand_images_can_be_sent_without_a_zip(site):
    tiny = encoded(Image.linear_gradient("L").resize((64, 64)))
    assert ok(submit(site.regulator, [(f"{number}.jpg", tiny) for number in range(1_001)]))["files"] == 1_001


@one_database
def test_the_quota_counts_images(new_site):
    site = new_site(rate_limits=True, audit_quota="5/day")
    audit = ok(submit(site.regulator, [*outputs(count=2), ("no extension", mimic()[1]), ("a.txt", b"x")]))
    problem(site.regulator.post(f"/v1/audits/{audit['id']}/rerun"), 429, "quota_exceeded")
    ok(submit(site.regulator, outputs(count=2)))
    problem(submit(site.regulator, outputs(count=1)), 429, "quota_exceeded")


def test_a_cancelled_audit_keeps_no_result_and_runs_again_against_later_units(site):
    audit = ok(submit(site.regulator, [*outputs(), ("a.txt", b"x")], source="A forum"))
    assert ok(site.regulator.post(f"/v1/audits/{audit['id']}/cancel"))["state"] == "cancelled"
    assert finished(site, site.regulator, audit)["result"] is None
    problem(site.regulator.get(f"/v1/audits/{audit['id']}/images.csv"), 409, "wrong_state")

    empty = finished(site, site.regulator, ok(site.regulator.post(f"/v1/audits/{audit['id']}/rerun")))
    assert (empty["state"], empty["units"], empty["result"]["units_searched"]) == ("done", [], 0)
    unit = site.computed(works(count=6))
    again = finished(site, site.regulator, ok(site.regulator.post(f"/v1/audits/{empty['id']}/rerun")))
    assert (matched(again), again["source"], again["result"]["counts"]["refused"]) == ([unit["id"]], "A forum", 1)
    assert again["units"][0]["standing"]["registered_after_suspect"]

    ok(site.artist.delete(f"/v1/units/{unit['id']}"))
    assert ok(site.regulator.get("/v1/audits", params={"state": "done"}))["items"] == [again, empty]


@one_database
def test_while_units_wait_to_be_recomputed_nothing_is_cleared(site):
    site.computed()
    restart_with_a_new_method(site)
    audit, screening = (ok(submit(site.regulator, [stranger()], kind=kind)) for kind in ("audit", "screening"))
    result = finished(site, site.regulator, audit)["result"]
    assert (result["verdict"], result["units_searched"], result["units_not_searched"]) == ("inconclusive", 0, 1)
    assert images(site.regulator, screening)["items"][0]["verdict"] == "inconclusive"


@one_database
def test_the_job_holds_few_pictures_at_a_time(site, monkeypatch):
    seen, held = [], []

    def watched(image, side):
        seen.append(weakref.ref(image))
        held.append(sum(reference() is not None for reference in seen))
        return views(image, side)

    monkeypatch.setattr("models.method.views", watched)
    assert audited(site, outputs() * 3)["result"]["counts"] == {"distinct": 6, "duplicates": 12, "refused": 0}
    assert max(held) <= THREADS + 2 < len(held) / 2


@one_database
def test_a_running_audit_shows_its_progress_and_stops_when_cancelled(site, monkeypatch):
    audit = ok(submit(site.regulator, outputs(count=3), kind="screening"))
    path, add = f"/v1/audits/{audit['id']}", Batch.add

    def cancelling(batch, suspect):
        if len(batch) == 1:
            eventually(lambda: ok(site.regulator.get(path))["job"]["progress"] > 0)
            ok(site.regulator.post(f"{path}/cancel"))
        return add(batch, suspect)

    monkeypatch.setattr(Batch, "add", cancelling)
    stopped = finished(site, site.regulator, audit)
    assert (stopped["state"], stopped["result"]) == ("cancelled", None)
    assert {image["verdict"] for image in images(site.regulator, audit)["items"]} == {None}
