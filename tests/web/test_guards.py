"""Passwords, sessions and who reaches which page, over plain HTTP."""

import io
import re
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image, ImageOps
from sqlalchemy import select, update

from app.accounts import links
from app.accounts import service as accounts
from app.accounts.schemas import NewAccount
from app.accounts.tables import Access, BrowserSession, Login, PasswordLink
from app.db import now
from app.errors import SpentLink
from app.evidence import upkeep
from app.registry import Registry
from app.settings import Settings
from app.web.application import ROUTERS
from tests.service.harness import encoded, eventually, ok, problem, works
from tests.web.browser import PASSWORD
from tests.web.conftest import reloaded

HTML = {"Accept": "text/html"}
PUBLIC = {"/", "/about", "/log", "/check", "/sign-in", "/sign-up", "/welcome", "/welcome/form"}
ROUTES = [(method, route.path) for router in ROUTERS for route in router.routes for method in route.methods]


def filled(path, **ids):
    return re.sub(r"{(\w+)}", lambda name: ids.get(name[1], "0"), path)


def sign_in(client, username, password=PASSWORD, **params):
    return client.post("/sign-in", data={"username": username, "password": password}, params=params)


def signed_in(client):
    return client.get("/account").status_code == 200


def sign_up(client, username="harbour", password=PASSWORD, **more):
    return client.post("/sign-up", data={"name": "Harbour", "username": username, "password": password} | more)


def test_every_page_needs_a_session_and_every_change_its_own_token(site):
    nobody, admin = site.client(), site.client("admin")
    with_a_key = {"Authorization": site.admin.headers["Authorization"]}
    for method, path in ROUTES:
        if path not in PUBLIC:
            answer = nobody.request(method, filled(path), headers=with_a_key)
            assert answer.headers["HX-Redirect"].startswith("/sign-in?next="), path
        for token in ("", nobody.headers["X-CSRF-Token"]) if method != "GET" else ():
            answer = admin.request(method, filled(path), headers={"X-CSRF-Token": token})
            assert (answer.status_code, "out of date" in answer.text) == (403, True), path
    assert admin.get("/v1/account").headers.get("HX-Redirect"), "a cookie must not open the API"


def test_pages_show_nothing_of_anothers_and_admin_pages_are_for_admins(site_on_each_database):
    site = site_on_each_database
    unit = site.computed(works(count=1))
    case = site.artist.verify(works()[0])
    audit = ok(site.artist.post("/v1/audits", files={"images": works()[0]}))
    site.run_jobs()
    ids = {
        "unit_id": unit["id"],
        "work_id": unit["works"][0]["work_id"],
        "verification_id": case["id"],
        "audit_id": audit["id"],
        "match_id": ok(site.artist.get("/v1/matches"))["items"][0]["id"],
        "job_id": unit["job"]["id"],
        "key_id": site.artist.key.key_id,
        "account_id": site.artist.key.account_id,
    }
    owner, rival, regulator = map(site.client, ("artist", "rival", "regulator"))
    for method, path in ROUTES:
        url = filled(path, **ids)
        if path.startswith("/admin") or path.endswith("/ruling"):
            assert [user.request(method, url).status_code for user in (owner, regulator)] == [403, 403], path
        elif "{" in path:
            assert rival.request(method, url).status_code in ((404,) if method == "GET" else (404, 422)), path
            if method == "GET" and not re.search("proxies|dispute", path):
                assert owner.get(url).is_success, path
            if path != "/units/{unit_id}":
                assert regulator.request(method, url).status_code in (403, 404), path
    assert [ids["work_id"] in user.get("/units").text for user in (owner, rival, regulator)] == [True, False, False]
    shown = regulator.get(f"/units/{unit['id']}").text
    assert "closed to you" in shown
    assert unit["watermark"] not in shown


def test_a_page_and_an_error_page_carry_a_strict_policy_and_the_api_still_answers_in_json(site):
    browser = site.client()
    del browser.headers["HX-Request"]
    for path, status in (("/", 200), ("/nothing", 404)):
        page = browser.get(path, headers=HTML)
        policy = page.headers["Content-Security-Policy"]
        assert (page.status_code, page.headers["Cache-Control"]) == (status, "no-store")
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|http|\*", policy)
    problem(browser.get("/v1/units", headers=HTML), 401, "unauthenticated")


@pytest.mark.parametrize("public_url", [None, "https://registry.example"])
def test_a_cookie_is_closed_to_scripts_and_needs_https_where_the_registry_has_it(new_site, public_url):
    site = new_site(public_url=public_url)
    cookie = site.artist.get("/").headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert ("Secure" in cookie, cookie.startswith("__Host-")) == (bool(public_url),) * 2
    link = ok(site.admin.post(f"/v1/accounts/{site.rival.key.account_id}/password-link"))
    assert link["url"].startswith(f"{public_url or site.url}/welcome#")


def test_signing_up_makes_an_artist_and_stores_no_secret_in_the_clear(site):
    her, other = site.client(), site.client()
    for weak in ("too short", "aaaaaaaaaaaaaaaa", "Harbour-Studio"):
        assert sign_up(her, "harbour-studio", weak).status_code == 422
    assert sign_up(her, "Café", "mots de passe éparés", role="admin").status_code == 204
    assert her.get("/admin/jobs").status_code == 403
    assert sign_up(other, "CAFE\N{COMBINING ACUTE ACCENT}").status_code == 409
    assert sign_in(other, " café ", "mots de passe e\u0301pare\u0301s").status_code == 204

    with site.registry.db.read() as session:
        assert session.scalars(select(Login.password_hash)).one().startswith("$argon2id$")
    kept = b"".join(path.read_bytes() for path in site.registry.settings.data_dir.rglob("*") if path.is_file())
    assert b"mots de passe" not in kept
    assert her.cookies["zmark_session"].encode() not in kept


def test_sign_up_can_be_switched_off_and_is_throttled(new_site):
    closed = new_site(sign_up=False).client()
    assert "/sign-up" not in closed.get("/").text
    assert sign_up(closed).status_code == 403
    busy = new_site(rate_limits=True, sign_up_quota="1/hour")
    assert [sign_up(busy.client(), name).status_code for name in ("one", "two")] == [204, 429]


def test_guesses_at_a_password_are_throttled_even_with_quotas_lifted(site):
    site.enrol("artist")
    browser = site.client()
    unknown = sign_in(browser, "nobody")
    guesses = [sign_in(browser, "artist", f"guess {number}") for number in range(10)]
    assert {(guess.status_code, guess.text) for guess in guesses} == {(422, unknown.text)}
    refused = sign_in(browser, "artist")
    assert (refused.status_code, int(refused.headers["Retry-After"]) > 0) == (429, True)
    assert not signed_in(browser)
    browser.headers["X-Forwarded-For"] = "192.0.2.7"  # as a proxy on this machine would report the owner's address
    assert sign_in(browser, "artist").status_code == 204


def test_signing_in_leads_to_no_other_site(site):
    browser = site.client("artist")
    assert browser.get("/sign-in", params={"next": "/cases?text=a"}).headers["HX-Redirect"] == "/cases?text=a"
    for elsewhere in ("//other.example", "https://other.example", "/\\other.example", "/\t/other.example", "/\r\nA: b"):
        assert browser.get("/sign-in", params={"next": elsewhere}).headers["HX-Redirect"] == "/"


def test_signing_in_for_a_download_leads_to_its_page(site):
    answer = site.client().get("/cases/verification_1/report?format=pdf")
    assert answer.headers["HX-Redirect"] == "/sign-in?next=%2Fcases%2Fverification_1"


def test_a_session_ends_with_a_new_password_a_sign_out_or_time(site):
    here, there = site.client("artist"), site.client()
    sign_in(there, "artist")
    change = {"current_password": "a wrong one", "password": "some other words"}
    assert here.post("/account/password", data=change).status_code == 422
    assert signed_in(there)
    here.post("/account/password", data=change | {"current_password": PASSWORD})
    assert (signed_in(here), signed_in(there)) == (True, False)

    there.cookies.update(here.cookies)
    assert signed_in(there)
    reloaded(here).post("/account/sign-out")
    assert not signed_in(there)

    sign_in(reloaded(here), "artist", change["password"])
    assert signed_in(here)
    with site.registry.db.write() as session:
        session.execute(update(BrowserSession).values(expires_at=now()))
    assert not signed_in(here)


def test_a_reset_voids_the_password_and_earlier_links_and_its_own_link_expires(site):
    her, path = site.client("artist"), f"/v1/accounts/{site.artist.key.account_id}/password-link"
    first, second = (ok(site.admin.post(path))["url"].split("#")[1] for _ in range(2))
    assert not signed_in(her)
    assert sign_in(her, "artist").status_code == 422
    assert [her.post("/welcome/form", data={"token": token}).status_code for token in (first, second)] == [410, 200]
    with site.registry.db.write() as session:
        session.execute(update(PasswordLink).values(expires_at=now()))
    chosen = {"token": second, "name": "A", "username": "artist", "password": PASSWORD}
    assert her.post(links.PATH, data=chosen).status_code == 410


def test_a_suspension_stops_the_password_the_session_and_the_keys_until_it_is_lifted(site):
    her, admin = site.client("artist"), site.client("admin")
    path = f"/admin/accounts/{site.artist.key.account_id}"
    assert admin.post(f"/admin/accounts/{site.admin.key.account_id}/suspend").status_code == 409
    admin.post(f"{path}/suspend")
    assert not signed_in(her)
    assert (sign_in(her, "artist").status_code, site.artist.get("/v1/account").status_code) == (403, 401)
    admin.post(f"{path}/restore")
    assert (sign_in(her, "artist").status_code, site.artist.get("/v1/account").status_code) == (204, 200)


def test_the_access_log_has_changes_refusals_and_looks_at_others_things_once(site_on_each_database, monkeypatch):
    site = site_on_each_database
    unit = site.artist.register(works(count=1))
    site.enrol("regulator")
    browser = site.client()
    sign_in(browser, "regulator", "a guess")
    sign_in(browser, "regulator")
    for _ in range(2):
        site.artist.unit(unit)
        site.rival.get(f"/v1/units/{unit['id']}")
        browser.get(f"/units/{unit['id']}")
        browser.get("/units")
        site.admin.get("/v1/units/not%00an%20id")

    def lines(**wanted):
        items = ok(site.admin.get("/v1/accesses", params=wanted))["items"]
        return sorted((i["account_name"], i["action"], i["subject_id"] or "", i["status"], i["by_key"]) for i in items)

    eventually(lambda: len(lines()) >= 6)  # a line is written after its answer has gone
    assert lines() == [
        ("admin", "read_unit", "", 422, True),
        ("artist", "read_unit", unit["id"], 404, True),
        ("artist", "register_unit", "", 202, True),
        ("regulator", "read_unit", unit["id"], 200, False),
        ("regulator", "sign_in", "", 204, False),
        ("regulator", "sign_in", "", 422, False),
    ]
    assert len(lines(subject_id=unit["id"], account_id=site.rival.key.account_id)) == 1

    with site.registry.db.write() as session:
        session.execute(update(Access).values(created_at=now() - timedelta(days=366)))
    ok(site.artist.post("/v1/keys"))
    monkeypatch.setattr(upkeep, "_MINUTE", 0.05)
    with upkeep.running(site.registry):
        eventually(lambda: [line[1] for line in lines()] == ["issue_key"])


def test_a_copy_comes_with_its_work_aligned_and_is_found_again_by_its_words(site_on_each_database):
    site = site_on_each_database
    unit = site.computed(works("stained glass", 1), title="100% glass")
    turned = ImageOps.crop(ImageOps.mirror(Image.open(io.BytesIO(works("stained glass")[0][1]))).rotate(8), 50)
    case = site.regulator.verify(("poster.jpg", encoded(turned)), source="A market stall")
    path = f"/v1/verifications/{case['id']}"
    suspect, aligned = (
        np.asarray(Image.open(io.BytesIO(site.regulator.get(url).content)), float).ravel()
        for url in (f"{path}/image", f"{path}/copies/{unit['id']}")
    )
    assert np.corrcoef(suspect, aligned)[0, 1] > 0.9

    def found(**wanted):
        return bool(ok(site.regulator.get("/v1/verifications", params=wanted))["items"])

    assert all(found(text=text) for text in ("POSTER", "0% gl", "stall", case["id"], case["sha256"].upper()))
    assert not any([found(text="p_ster"), found(text="1%s"), found(text="poster", verdict="no_match")])


def test_no_link_creates_an_admin_once_there_is_one(tmp_path):
    registry = Registry(Settings(data_dir=tmp_path))
    token = links.for_first_admin(registry, "http://127.0.0.1").url.partition("#")[2]
    accounts.create(registry, NewAccount(name="Registrar", role="admin"))
    assert links.for_first_admin(registry, "http://127.0.0.1") is None
    with pytest.raises(SpentLink):
        links.holder(registry, token)
    registry.db.close()


@pytest.mark.parametrize("surrogate", [False, True])
def test_the_surrogate_is_offered_unticked_and_only_where_it_is_switched_on(new_site, surrogate):
    page = new_site(surrogate=surrogate).client("artist").get("/units/new").text
    boxes = re.findall(r'<input[^>]*"allow_surrogate"[^>]*>', page)
    assert boxes == ['<input type="checkbox" name="allow_surrogate" value="true">'] * surrogate
