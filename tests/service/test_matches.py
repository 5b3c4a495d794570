"""What surrounds a result: its suspect's history, the owner's view of it, and who opened the works."""

import io
import json
from contextlib import closing
from datetime import datetime

import pytest
from PIL import Image
from sqlalchemy import MetaData, insert, select

import migrations
from app import startup
from app.db import now
from app.matches.tables import Match
from app.settings import Settings
from app.units.tables import Work
from app.verifications import background
from app.verifications.schemas import VerificationView
from app.verifications.tables import Verification
from tests.service.harness import encoded, mimic, ok, picture, problem, stranger, works


def rerun(user, result, **search):
    return ok(user.post(f"/v1/verifications/{result['id']}/rerun", json=search or None))


def declare(owner, unit, **fields):
    declaration = {"published_on": "2019-05-04", "where": "Quay Gallery"} | fields
    return owner.put(f"/v1/units/{unit['id']}/publication", json=declaration)


def test_a_stored_suspect_runs_again_and_the_result_says_that_the_unit_came_later(site):
    first = site.regulator.verify(mimic(), source="https://example.com/post/1")
    unit = site.computed(works(count=6))
    ok(declare(site.artist, unit))
    again = rerun(site.regulator, first)

    standing = again["candidates"][0]["standing"]
    assert (again["verdict"], again["rerun_of"], again["source"]) == ("match", first["id"], first["source"])
    assert (standing["registered_after_suspect"], standing["publication"]["where"]) == (True, "Quay Gallery")
    assert "“Etchings” was registered after the suspect was first seen" in again["summary"]
    assert again["history"]["first_seen_at"] == first["created_at"]
    assert "not a fresh test" in rerun(site.regulator, first, unit_id=unit["id"])["summary"]
    assert [match["fresh_test"] for match in ok(site.artist.get("/v1/matches"))["items"]] == [False, True]
    assert not site.regulator.verify(works()[0])["candidates"][0]["standing"]["registered_after_suspect"]

    ok(declare(site.artist, unit, where="Elsewhere"))
    for result in (first, again):
        assert ok(site.regulator.get(f"/v1/verifications/{result['id']}")) == result


def test_a_wider_search_spoils_a_named_test_only_if_it_could_reach_the_unit(site, monkeypatch):
    monkeypatch.setattr(background, "_LISTED", 1)  # those that are not listed count too
    unit, image = site.computed(works(count=1))["id"], works()[0]
    site.rival.verify(image)
    assert site.regulator.verify(image, unit_id=unit)["fresh_test"]
    site.artist.verify(image)
    assert not site.regulator.verify(image, unit_id=unit)["fresh_test"]


def test_earlier_searches_follow_the_pixels_and_an_artist_is_told_only_of_their_own(site):
    image = Image.open(io.BytesIO(mimic()[1]))
    png, bitmap = ("a.png", encoded(image, "PNG")), ("b.bmp", encoded(image, "BMP"))
    own, others = site.regulator.verify(png), site.admin.verify(png)
    site.regulator.verify(stranger())
    audit = ok(site.regulator.post("/v1/audits", files={"images": bitmap}))
    site.run_jobs()

    assert ok(site.regulator.get(f"/v1/audits/{audit['id']}"))["result"]["history"]["earlier_search_count"] == 2
    history = site.regulator.verify(png)["history"]
    assert [(search["kind"], search["id"]) for search in history["earlier_searches"]] == [
        ("verification", own["id"]),
        ("verification", None),
        ("audit", audit["id"]),
    ]
    assert history["earlier_searches"][1]["created_at"] == others["created_at"]
    assert [site.artist.verify(png)["history"]["earlier_search_count"] for _ in range(2)] == [0, 1]


@pytest.mark.only_on("sqlite")
def test_a_work_added_to_an_old_unit_is_dated_by_itself(site):
    unit = site.computed(works(count=1))
    first = site.regulator.verify(picture("neon", 0))
    ok(site.artist.add_works(unit, [picture("neon", 0)]))
    site.run_jobs()
    assert "The nearest work of “Etchings” was registered after" in rerun(site.regulator, first)["summary"]


def test_a_declaration_covers_the_works_named_and_no_future_date(site):
    unit = site.artist.register(works(count=2))
    ok(declare(site.artist, unit, work_ids=[unit["works"][1]["work_id"]]))
    problem(declare(site.artist, unit, published_on="2999-01-01"), 422, "invalid_declaration")
    problem(declare(site.artist, unit, work_ids=[unit["works"][0]["work_id"], "work_unknown"]), 404, "not_found")
    silent, declared = (work["publication"] for work in ok(site.artist.get(f"/v1/units/{unit['id']}/works")))
    assert (silent, declared["published_on"]) == (None, "2019-05-04")


def test_an_owner_sees_and_marks_a_match_without_learning_who_searched(site):
    unit = site.computed()
    result = site.regulator.verify(("case 17.jpg", works()[0][1]), source="A tip from a rival")
    site.regulator.verify(stranger())
    [match] = ok(site.artist.get("/v1/matches"))["items"]

    assert (match["unit_id"], match["basis"], match["found_in"]) == (unit["id"], "copy", "verification")
    for secret in (result["id"], result["account_id"], "case 17", "A tip"):
        assert secret not in json.dumps(match)
    assert site.artist.get(f"/v1/matches/{match['id']}/image").headers["content-type"] == "image/jpeg"
    assert ok(site.rival.get("/v1/matches"))["items"] == []

    path = f"/v1/verifications/{result['id']}"
    ok(site.artist.put(f"/v1/matches/{match['id']}/mark", json={"mark": "licensed", "note": "Licence 114"}))
    assert [(mark["mark"], mark["note"]) for mark in ok(site.regulator.get(f"{path}/marks"))] == [
        ("licensed", "Licence 114")
    ]
    assert ok(site.artist.get("/v1/matches", params={"marked": False}))["items"] == []
    assert ok(site.regulator.get(path)) == result
    ok(site.artist.put(f"/v1/matches/{match['id']}/mark", json={"mark": None}))
    assert ok(site.regulator.get(f"{path}/marks")) == []


def test_a_regulator_opens_only_the_works_that_a_result_points_to_and_each_look_is_recorded(site):
    unit = site.computed(works(count=6))
    path = f"/v1/units/{unit['id']}"

    def opened():
        ids = [work["work_id"] for work in unit["works"]]
        return [id for id in ids if site.regulator.get(f"{path}/works/{id}/preview").is_success]

    assert site.regulator.verify(stranger(), unit_id=unit["id"])["verdict"] == "no_match"
    for kind in ("audit", "screening"):
        ok(site.regulator.post("/v1/audits", data={"kind": kind, "unit_id": unit["id"]}, files={"images": stranger()}))
    site.run_jobs()
    assert opened() == []
    problem(site.regulator.get(f"{path}/works"), 403, "forbidden")

    nearest = site.regulator.verify(stranger())["candidates"][0]["nearest_work_id"]
    assert opened() == [work["id"] for work in ok(site.regulator.get(f"{path}/works"))] == [nearest]
    site.regulator.verify(mimic())
    assert len(opened()) == 6

    site.artist.get(f"{path}/works/{nearest}/preview")
    for reader, who in ((site.artist, None), (site.admin, site.regulator.key.account_id)):
        viewings = ok(reader.get(f"{path}/viewings"))["items"]
        assert [(viewing["role"], viewing["account_id"]) for viewing in viewings] == [("regulator", who)] * 6


def test_matches_and_claims_from_before_the_registry_kept_them_are_carried_over(tmp_path, new_database):
    time = {"created_at": datetime(2026, 1, 2)}
    file = {"filename": "a.jpg", "sha256": "", "format": "JPEG", "width": 64, "height": 64} | time
    job = {"id": "job", "kind": "compute_unit", "subject_id": "unit", "automatic": False, "state": "done"}
    unit = {"id": "unit", "title": "Etchings", "kind": "style", "job_id": "job", "latest_version": 1}
    sealed = {"identifier_commitment": "", "sealed_key": b"", "sealed_watermark": b"", "search_revision": 1}
    version = {"unit_id": "unit", "number": 1, "method_version": "", "artefact_sha256": ""}
    result = {"id": "verification_1", "account_id": "ada", "method_version": "", "verdict": "match", "summary": ""}
    candidate = {"verification_id": "verification_1", "unit_id": "unit", "unit_version": 1, "title": "", "score": 3}
    candidate |= {"basis": "style", "false_match_rate": 0.001, "bit_accuracy": 1, "nearest_work_id": "work"}
    rows = {
        "accounts": {"id": "ada", "name": "Ada", "role": "artist"} | time,
        "jobs": job | {"owner_id": "ada", "attempt": 1, "attempts_left": 2, "progress": 1, "due_at": now()} | time,
        "units": unit | sealed | {"owner_id": "ada", "served_version": 1} | time,
        "unit_versions": version | {"local_features": {}, "distinctiveness": {}} | time,
        "works": {"id": "work", "unit_id": "unit", "preview_sha256": "", "pixel_digest": ""} | file,
        "verifications": result | {"units_searched": 1, "units_not_searched": 0} | file,
        "candidates": [candidate | {"rank": 0, "matched": True}, candidate | {"rank": 1, "matched": False}],
    }
    settings = Settings(data_dir=tmp_path, database_url=new_database())
    with closing(startup.database_of(settings)) as db, db.write() as session:
        migrations.upgrade(session.connection(), "0001")
        (old := MetaData()).reflect(session.connection())
        for table, values in rows.items():
            session.execute(insert(old.tables[table]), values)
        migrations.upgrade(session.connection())

        match, work = session.scalars(select(Match)).one(), session.get_one(Work, "work")
        assert (match.id, match.owner_id, match.false_match_rate) == ("match_10", "ada", 0.001)
        assert (match.unit.admitted_version, work.claimed_at) == (1, work.created_at)
        assert VerificationView.model_validate(session.get_one(Verification, "verification_1")).history is None
