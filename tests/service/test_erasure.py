"""Erasure is real: nothing of the erased is left in any table or file, nothing of anybody else's is lost."""

import io
import json
from datetime import timedelta
from functools import partial

import pytest
from PIL import Image
from sqlalchemy import select, update

from app.accounts.tables import Account, BrowserSession, Login, PasswordLink
from app.db import Table, now
from app.erasure import files
from app.erasure.references import FILE_COLUMNS, referenced
from app.erasure.tables import DoomedFile
from app.ledger import integrity
from app.storage import FileStore, sha256
from app.verifications import service as verifications
from app.verifications.catalogue import Catalogue
from models.batch import Batch
from models.method import Method
from tests.service.documents import address, ask, audited, failure, fetch, members, pins_of, squeezed, text_of
from tests.service.harness import encoded, mimic, ok, picture, problem, stranger, works, zmark, zmark_json

one_database = pytest.mark.only_on("sqlite")
SECRET = "Quillfeather"

# What erasing every account does to each table. A new table belongs in one of these, and in the first test's story.
EMPTIED = {
    *("api_keys", "logins", "browser_sessions", "password_links", "accesses"),
    *("works", "unit_versions", "receipts", "viewings", "dispute_copies"),
    *("verifications", "candidates", "audits", "audit_images", "audit_units", "matches"),
}
BLANKED = {"accounts", "units", "disputes", "rulings", "log_entries"}
IMPERSONAL = {
    *("jobs", "workers", "identity", "search_revision"),
    *("signing_keys", "checkpoints", "log_backlog", "doomed_files"),
}


def erase(site, subject, **params):
    return ok(site.admin.post(f"{address(subject)}/erasure", params=params))


def account(user):
    return {"id": user.key.account_id}


def rows(site):
    with site.registry.db.read() as session:
        return {name: session.execute(select(table)).all() for name, table in Table.metadata.tables.items()}


def traces(site, *texts):
    """The tables, and on SQLite the database's own files, that hold any of these."""
    places = {name: repr(found).encode() for name, found in rows(site).items()}
    places |= {path.name: path.read_bytes() for path in site.registry.settings.data_dir.glob("zmark.db*")}
    return {name for name, data in places.items() if any(text.encode() in data for text in texts)}


def stored(site):
    return set(site.registry.files.digests())


def is_sound(site):
    with site.registry.db.read() as session:
        return set(referenced(session)) <= stored(site) and not list(integrity.faults(site.registry))


def secretly(pictures):
    return [(f"{SECRET} {name}", data) for name, data in pictures]


def test_every_table_and_file_column_is_accounted_for():
    assert Table.metadata.tables.keys() == EMPTIED | BLANKED | IMPERSONAL
    columns = {str(c) for table in Table.metadata.tables.values() for c in table.columns if "sha256" in c.name}
    not_files = {f"{table}.sha256" for table in ("api_keys", "browser_sessions", "password_links", "doomed_files")}
    assert columns - not_files <= {str(column.expression) for column in FILE_COLUMNS}


def test_erasing_everybody_leaves_no_file_no_word_and_a_log_that_verifies(new_site):
    site = new_site(proxies=2)
    first, second = secretly(works(count=2))
    twin = "again.png", encoded(Image.open(io.BytesIO(first[1])), "PNG")
    unit = site.computed([first, second, twin], title=SECRET)
    ok(site.artist.put(f"{address(unit)}/publication", json={"published_on": "2019-05-04", "where": SECRET}))
    copier = site.computed([first], site.rival, title=f"{SECRET} too")
    [dispute] = ok(site.admin.get("/v1/disputes"))["items"]
    ok(site.rival.put(f"/v1/disputes/{dispute['id']}/statement", json={"statement": SECRET}))
    ok(site.admin.post(f"/v1/disputes/{dispute['id']}/ruling", json={"decision": "uphold", "reason": SECRET}))
    ok(site.rival.post("/v1/disputes", json={"unit_id": unit["id"], "statement": SECRET}))
    result = site.regulator.verify(first, source=SECRET)
    audit = audited(site, [first, second, (f"{SECRET}.txt", b"x")], title=SECRET, source=SECRET)
    for match in ok(site.artist.get("/v1/matches"))["items"]:
        ok(site.artist.put(f"/v1/matches/{match['id']}/mark", json={"mark": "own", "note": SECRET}))
    before = fetch(site.regulator, result, "pdf")
    with site.registry.db.write() as session:
        owner, later = site.artist.key.account_id, now() + timedelta(days=1)
        session.execute(update(Account).where(Account.id == owner).values(name=SECRET))
        session.add(Login(account_id=owner, username=SECRET))
        session.add_all(
            table(sha256="0", account_id=owner, expires_at=later) for table in (BrowserSession, PasswordLink)
        )
    assert {name for name, found in rows(site).items() if found} >= EMPTIED | BLANKED
    assert unit["proxy_samples"]
    digests = stored(site)

    for user in (site.artist, site.rival, site.regulator):
        erase(site, account(user))
        assert is_sound(site)
        problem(user.get("/v1/account"), 401, "unauthenticated")
    assert stored(site) == set()
    assert traces(site, SECRET, "argon2", *digests) == set()
    left = {name for name, found in rows(site).items() if any(site.admin.key.account_id not in row for row in found)}
    assert left & EMPTIED == set()
    for subject in (unit, copier, result, audit):
        problem(site.admin.get(address(subject)), 404, "not_found")
    assert failure(before, pins_of(site)) is None
    for listing in ("units", "disputes", "jobs", "accounts", f"disputes/{dispute['id']}"):
        ok(site.admin.get(f"/v1/{listing}"))


def test_an_erased_unit_leaves_the_index_and_others_results_keep_their_scores_and_proofs(site):
    originals = secretly(works(count=4))
    unit = site.computed(originals, title=SECRET)
    ok(site.artist.put(f"{address(unit)}/publication", json={"published_on": "2019-05-04", "where": SECRET}))
    other = site.computed(works("stained glass", 2), site.rival)
    copied, runner_up = site.regulator.verify(works(count=1)[0]), site.regulator.verify(picture("stained glass", 0))
    batches = [audited(site, works(count=3)[1:], kind=kind) for kind in ("audit", "screening")]
    assert all(SECRET in json.dumps(found) for found in (copied, runner_up, batches[0]))

    for user in (site.artist, site.regulator):
        problem(user.post(f"{address(unit)}/erasure"), 403, "forbidden")
    erased = erase(site, unit)
    assert (erased["files_kept"], set(erased["still_held_by"])) == (3, {found["id"] for found in (copied, *batches)})
    assert sha256(originals[3][1]) not in stored(site)
    assert traces(site, SECRET) == set()
    assert is_sound(site)
    problem(ask(site.artist, unit), 404, "not_found")
    problem(site.admin.post(f"{address(unit)}/erasure"), 404, "not_found")
    assert [c["unit_id"] for c in site.regulator.verify(originals[3])["candidates"]] == [other["id"]]

    after = ok(site.regulator.get(address(copied)))
    assert after["candidates"][0]["score"] == copied["candidates"][0]["score"]
    for found in (copied, runner_up, *batches):
        files = members(fetch(site.regulator, found, "zip"))
        assert failure(files["document.pdf"], pins_of(site)) is None
        assert squeezed("Erased unit") in text_of(files["document.pdf"])


@one_database
def test_erasing_a_first_comer_frees_the_unit_that_it_contested(site):
    first = site.computed(works(count=2))
    later = site.computed(works(count=2), site.rival)
    assert later["state"] == "contested"
    erase(site, first)
    assert site.rival.unit(later)["state"] == "active"
    assert is_sound(site)
    assert site.regulator.verify(works()[0])["candidates"][0]["basis"] == "copy"


@one_database
def test_a_suspect_goes_with_its_reruns_and_from_others_searches_only_if_asked(site):
    suspect, digest = (f"{SECRET}.jpg", stranger()[1]), sha256(stranger()[1])
    first = site.regulator.verify(suspect)
    rerun = ok(site.regulator.post(f"{address(first)}/rerun"))
    theirs = site.artist.verify(stranger())
    resaved = "resaved.png", encoded(Image.open(io.BytesIO(stranger()[1])), "PNG")
    audit = audited(site, [resaved, stranger(2)])

    assert erase(site, first)["still_held_by"] == [theirs["id"]]
    problem(site.admin.get(address(rerun)), 404, "not_found")
    assert traces(site, SECRET) == set()
    assert site.artist.get(f"{address(theirs)}/image").is_success

    assert erase(site, theirs, everywhere=True)["files_deleted"] == 2
    assert stored(site) == {sha256(stranger(2)[1])}
    assert traces(site, digest, sha256(resaved[1]), "resaved") == set()
    assert erase(site, audit)["summary"] == "Erased 1 audit, and deleted 1 file."
    assert is_sound(site)


def test_an_audit_keeps_its_findings_when_one_image_is_erased(site):
    site.computed(works(count=3))
    suspect = f"{SECRET}.jpg", works()[0][1] + b"trailing bytes"
    audit = audited(site, [works()[1], suspect, works()[2]])
    assert SECRET in json.dumps(audit["units"])
    assert ok(site.admin.post(f"{address(audit)}/images/1/erasure"))["files_deleted"] == 1
    assert traces(site, SECRET, sha256(suspect[1])) == set()
    assert ok(site.regulator.get(address(audit)))["result"] == audit["result"]
    archive = fetch(site.regulator, audit, "zip")
    assert failure(archive, pins_of(site)) is None
    assert sum(name.startswith("suspects/") for name in members(archive)) == 2
    assert is_sound(site)


def during(monkeypatch, cls, name, action):
    """Do `action` once, just after the next call of a method."""
    real, pending = getattr(cls, name), [action]

    def interrupted(*arguments, **options):
        result = real(*arguments, **options)
        if pending:
            pending.pop()()
        return result

    monkeypatch.setattr(cls, name, interrupted)


@one_database
def test_an_upload_whose_file_is_erased_under_it_is_refused_and_can_be_sent_again(site, monkeypatch):
    first = site.regulator.verify(stranger())
    during(monkeypatch, FileStore, "put", lambda: erase(site, first))
    problem(site.artist.examine(stranger()), 409, "erased_meanwhile")
    assert rows(site)["verifications"] == []
    assert site.artist.get(f"{address(site.artist.verify(stranger()))}/image").is_success

    during(monkeypatch, FileStore, "put", lambda: erase(site, account(site.rival)))
    problem(site.rival.submit(title=SECRET), 409, "erased_meanwhile")
    assert traces(site, SECRET) == set()
    assert is_sound(site)


@one_database
def test_a_search_or_an_audit_under_way_does_not_bring_back_what_is_erased(site, monkeypatch):
    unit = site.computed(works(count=2), title=SECRET)
    during(monkeypatch, verifications, "search_index", lambda: erase(site, unit))
    problem(site.regulator.examine(mimic()), 409, "erased_meanwhile")

    audit = ok(site.regulator.post("/v1/audits", files=[("images", (SECRET, stranger()[1])), ("images", mimic())]))
    during(monkeypatch, Batch, "add", lambda: ok(site.admin.post(f"{address(audit)}/images/0/erasure")))
    site.run_jobs()
    assert ok(site.regulator.get(address(audit)))["result"]["counts"]["distinct"] == 1
    assert traces(site, SECRET) == set()


@one_database
def test_a_search_whose_copy_is_erased_under_it_is_refused_but_a_lost_file_is_a_fault(site, monkeypatch):
    [work] = works(count=1)
    for moment in ((Catalogue, "current"), (verifications, "search_index")):  # before its features are read, and after
        during(monkeypatch, *moment, partial(erase, site, site.computed([work])))
        problem(site.regulator.examine(work), 409, "erased_meanwhile")

    lost = site.regulator.verify(stranger())
    site.registry.files.delete(lost["sha256"])
    problem(site.regulator.post(f"{address(lost)}/rerun"), 500, "internal_error")


@one_database
def test_a_picture_that_is_erased_while_it_is_fetched_is_refused(site, monkeypatch):
    search = site.regulator.verify(stranger())
    during(monkeypatch, verifications, "read", lambda: erase(site, search))
    problem(site.regulator.get(f"{address(search)}/image"), 409, "erased_meanwhile")


def test_no_rerun_outlives_its_search_or_the_account_that_made_that(site, monkeypatch):
    first = site.regulator.verify(stranger(), source=SECRET)
    site.artist.verify(stranger())  # so that the file stays
    during(monkeypatch, Method, "examine", lambda: erase(site, first))
    problem(site.regulator.post(f"{address(first)}/rerun"), 409, "erased_meanwhile")

    kept = site.admin.verify(stranger())
    for search in (site.regulator.verify(stranger(), source=SECRET), audited(site, [stranger()], source=SECRET)):
        for _ in range(2):
            search = ok(site.admin.post(f"{address(search)}/rerun"))
    erase(site, account(site.regulator))
    assert traces(site, SECRET) == set()
    assert site.admin.get(f"{address(kept)}/image").is_success
    assert is_sound(site)


def test_upkeep_finishes_an_interrupted_erasure_and_clears_strays_but_spares_what_is_named_again(site, monkeypatch):
    gone, wanted = site.regulator.verify(stranger(1)), site.regulator.verify(stranger(2))
    with monkeypatch.context() as crash:
        crash.setattr(files, "delete_due", lambda _: None)
        erase(site, gone), erase(site, wanted)
    site.artist.verify(stranger(2))
    stray, late = site.registry.files.put(b"a refused upload"), site.registry.files.put(stranger(3)[1])
    files.doom_strays(site.registry)
    files.delete_due(site.registry)
    assert stored(site) == {wanted["sha256"], stray, late}

    site.artist.verify(stranger(3))
    for _ in range(2):  # a day passes, and then another
        with site.registry.db.write() as session:
            session.execute(update(DoomedFile).values(due_at=now() - timedelta(seconds=1)))
        files.delete_due(site.registry)
        assert stored(site) == {wanted["sha256"], late}
    assert rows(site)["doomed_files"] == []


@one_database
def test_the_command_asks_first_and_an_admin_cannot_erase_themselves(site):
    result = site.regulator.verify(stranger())
    settings = {"ZMARK_URL": site.url, "ZMARK_API_KEY": site.admin.key.api_key}
    zmark("erase", result["id"], settings=settings, input="n\n", status=1)
    assert zmark_json("erase", result["id"], "--yes", settings=settings)["files_deleted"] == 1
    problem(site.admin.post(f"{address(account(site.admin))}/erasure"), 409, "wrong_state")
