"""The `zmark` command, run as a user runs it."""

import re

import httpx
import pytest

from app.background import every
from app.cli.client import Client, files_under
from app.demo.launch import free_port
from tests.service.harness import Z, mimic, ok, stranger, works, zipped, zmark, zmark_json

pytestmark = pytest.mark.only_on("sqlite")


def as_user(site, user):
    return {"ZMARK_URL": site.url, "ZMARK_API_KEY": user.key.api_key, "COLUMNS": "160", "PYTHONUTF8": "1"}


def write(folder, files):
    for name, data in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture
def busy_site(site):
    """A registry whose jobs run by themselves."""
    with every(0.1, site.run_jobs):
        yield site


def test_register_uploads_a_folder_and_waits_for_its_unit(busy_site, tmp_path):
    first, second, third = works()
    files = [first, ("deep/é.jpg", second[1]), ("more.zip", zipped([third])), ("notes.txt", b"x"), (".git/a", b"x")]
    folder = write(tmp_path / "Été [bold]", files)
    printed = zmark("register", folder, settings=as_user(busy_site, busy_site.artist)).stdout

    [unit] = ok(busy_site.artist.get("/v1/units"))["items"]
    assert (unit["title"], unit["state"], unit["work_count"]) == ("Été [bold]", "active", 3)
    for expected in ("“Été [bold]”, with 3 of 4 files", "Left out: notes.txt", unit["watermark"], "unit is active"):
        assert expected in printed
    identifier = re.search(r"identifier +(\w+)", printed)[1]
    assert ok(busy_site.artist.claim(unit, first, identifier))["proved"]


def test_units_can_be_registered_listed_and_withdrawn_by_a_script(site, tmp_path):
    settings = as_user(site, site.artist)
    folder = write(tmp_path / "cat", works(count=1))
    unit = zmark_json("register", folder, "--kind", "subject", "--title", "[/x] :cat:", "--no-wait", settings=settings)
    assert (unit["kind"], unit["state"]) == ("subject", "queued")
    assert zmark_json("withdraw", unit["id"], "--yes", settings=settings)["state"] == "withdrawn"
    assert re.search(rf"{unit['id']} +\[/x] :cat: +subject +1 +withdrawn", zmark("units", settings=settings).stdout)


def test_an_upload_whose_answer_is_lost_is_repeated_and_registers_one_unit(site, tmp_path, monkeypatch):
    send, lost = httpx.HTTPTransport.handle_request, []

    def lose_first_answer(transport, request):
        response = send(transport, request)
        if request.method == "POST" and not lost:
            response.read()
            lost.append(response.json())
            raise httpx.ReadError("lost")
        return response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lose_first_answer)
    folder = write(tmp_path / "works", works(count=2))
    assert [Client(site.url, site.artist.key.api_key).register(dict(files_under([folder])), {"title": "A"})] == lost


def test_verify_reports_every_image_and_fails_if_one_is_unreadable(gallery, tmp_path):
    settings = as_user(gallery, gallery.regulator)
    folder = write(tmp_path, [("a [red].jpg", mimic()[1]), ("b.jpg", b""), ("c.jpg", stranger()[1])])
    done = zmark("verify", folder, settings=settings, status=1)
    assert "a [red].jpg: match" in done.stdout
    assert re.search(r"Etchings +style .* 128/128 +yes", done.stdout)
    assert "c.jpg: no match" in done.stdout
    assert "b.jpg" in done.stderr

    [result] = zmark_json("verify", folder / "c.jpg", "--unit", gallery.windows["id"], settings=settings)
    assert result["units_searched"] == 1


def test_claim_prints_the_watermark_for_the_right_identifier_alone(gallery, tmp_path):
    command = "claim", gallery.etchings["id"], write(tmp_path, [mimic()]) / mimic()[0], "--identifier"
    settings = as_user(gallery, gallery.artist)
    assert gallery.etchings["watermark"] in zmark(*command, Z, settings=settings).stdout
    assert "not the unit's identifier" in zmark(*command, "a guess", settings=settings, status=1).stdout


def test_a_wrong_key_or_address_gets_a_sentence_and_no_traceback(gallery):
    settings = as_user(gallery, gallery.artist)
    wrong_key = zmark("units", settings=settings | {"ZMARK_API_KEY": "zmk_é"}, status=1).stderr
    nobody = zmark("units", settings=settings | {"ZMARK_URL": f"http://127.0.0.1:{free_port()}"}, status=1).stderr
    assert wrong_key.startswith("Send a valid API key")
    assert nobody.startswith("No answer from")


def test_the_operator_manages_accounts_from_an_empty_data_folder(new_site, tmp_path):
    settings = {"ZMARK_DATA_DIR": str(tmp_path / "data")}
    issued = zmark_json("accounts", "create", "--role", "admin", "--name", "Opérateur", settings=settings)
    [account] = zmark_json("accounts", "list", settings=settings)
    spare = zmark_json("accounts", "issue-key", account["id"], settings=settings)
    zmark("accounts", "revoke-key", issued["key_id"], settings=settings)

    http = new_site().admin
    answers = [http.get("/v1/accounts", headers={"Authorization": f"Bearer {k['api_key']}"}) for k in (issued, spare)]
    assert [answer.status_code for answer in answers] == [401, 200]


def test_a_bad_setting_is_named(tmp_path):
    settings = {"ZMARK_DATA_DIR": str(tmp_path), "ZMARK_VERIFICATION_QUOTA": "plenty"}
    assert "ZMARK_VERIFICATION_QUOTA" in zmark("accounts", "list", settings=settings, status=2).stderr


@pytest.mark.parametrize("command", ["--help", "units"])
def test_help_and_client_commands_import_nothing_heavy(gallery, command):
    report = zmark(command, settings=as_user(gallery, gallery.artist) | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "fastapi", "sqlalchemy", "PIL"}


def test_compare_needs_no_registry_and_goes_on_past_a_bad_file(tmp_path):
    own = works("engraving", 5)
    suspects = [("copy.png", own[2][1]), ("empty.jpg", b""), ("more.zip", zipped([mimic()])), ("z.png", stranger()[1])]
    folders = (
        write(tmp_path / "works", [*own[:4], ("z.zip", zipped([(own[0][0], own[4][1])]))]),
        write(tmp_path / "suspects", suspects),
    )
    answer = zmark_json("compare", *folders, settings={"ZMARK_DATA_DIR": str(tmp_path / "data")})

    found = [(result["verdict"], result["basis"]) for result in answer["results"]]
    assert found == [("match", "copy"), ("match", "style"), ("no_match", "style")]
    assert answer["results"][0]["nearest_work"] == own[2][0]
    assert [file["filename"] for file in answer["refused"]] == ["empty.jpg"]
    assert not (tmp_path / "data").exists()
