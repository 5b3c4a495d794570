"""Certificates and reports: what they say, what they hide, and that no change to one goes unseen."""

import copy
import hashlib
import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import ExitStack

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pypdf import PdfReader
from pypdf.generic import ContentStream
from sqlalchemy import select, update

from app.evidence import upkeep
from app.evidence.format import OWN_WORD
from app.evidence.pins import Pin, Pins, read_pins
from app.ledger import checkpoints, integrity
from app.ledger.signatures import Signer
from app.ledger.tables import SigningKey
from app.units import credentials
from app.units.tables import Unit
from app.verifications.tables import Candidate
from tests.service.authority import Authority, running_authority
from tests.service.conftest import Site
from tests.service.documents import address, ask, audited, checked, failure, fetch, members, pins_of, squeezed, text_of
from tests.service.harness import Z, mimic, ok, picture, problem, stranger, works, zipped, zmark, zmark_json

one_database = pytest.mark.only_on("sqlite")
SCRIPTS = "Tĩnh vật Τοπίο Пейзаж 静物 レモン 정물 طبيعة לימון नींबू ภาพนิ่ง"
MARKUP = '#read("x") *b* $m$ ]} \\'


@pytest.fixture(scope="module")
def court(tmp_path_factory, method):
    """A registry with a timestamping authority, and one result of each kind."""
    with ExitStack() as stack:
        authority = stack.enter_context(running_authority(tmp_path_factory.mktemp("authority")))
        site = Site(tmp_path_factory.mktemp("court"), method, stack, timestamp_url=authority.url)
        site.authority, site.roots = authority, x509.load_pem_x509_certificates(authority.root.read_bytes())
        site.etchings = site.computed(works("engraving", 6), identifier=Z)
        site.windows = site.computed(works("stained glass", 6), site.rival, title=f"{SCRIPTS} {MARKUP}")
        declared = {"published_on": "2019-05-04", "where": "Harbour Gallery"}
        ok(site.artist.put(f"{address(site.etchings)}/publication", json=declared))
        upkeep.tend_log(site.registry)
        site.match = site.regulator.verify(mimic(), source="A market stall")
        site.copied = site.regulator.verify(("../../con?.jpg", picture("stained glass", 1)[1]))
        outputs = [picture("engraving", seed) for seed in range(100, 106)]
        site.audit = audited(site, [*outputs, ("caption.txt", b"a harbour")], title="Harbour LoRA")
        site.screening = audited(site, [picture("stained glass", 1), stranger()], kind="screening")
        [match] = [m for m in ok(site.artist.get("/v1/matches"))["items"] if m["found_in"] == "verification"]
        ok(site.artist.put(f"/v1/matches/{match['id']}/mark", json={"mark": "licensed", "note": "Licence 114"}))
        site.pins = pins_of(site)
        yield site


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path


def altered(value, path, remove=False):
    """A copy in which one field differs, and still has its form."""
    whole = holder = copy.deepcopy(value)
    for key in path[:-1]:
        holder = holder[key]
    old = holder[path[-1]]
    if remove:
        del holder[path[-1]]
    elif isinstance(old, bool | int | float):
        holder[path[-1]] = not old if isinstance(old, bool) else old + 1
    elif isinstance(old, str):
        holder[path[-1]] = old[:3] + ("1" if old[3:4] == "0" else "0") + old[4:]
    else:
        holder[path[-1]] = "something"
    return whole


def resigned(site, document):
    """As a dishonest registry would, with its own key."""
    signer = checkpoints.with_signer(site.registry)[1]
    return json.dumps({"document": document, "signature": signer.sign(document)}).encode()


@pytest.mark.parametrize(
    ("subject", "says"),
    [
        ("etchings", ["Certificate of registration", "engraving 5.jpg", "4 May 2019", "does not prove who made them"]),
        ("match", ["consistent with the style of “Etchings”", "an innocent image would", "A market stall"]),
        ("match", ["Harbour Gallery", "Licence 114", "The nearest work", "Technical appendix", "128 of 128"]),
        ("copied", ["consistent with a copy of stained glass 1.jpg", "placed as it lies in the suspect"]),
        ("audit", ["Audit report", "Harbour LoRA", "an innocent model would", "95% interval", "90% to 100%"]),
        ("screening", ["Screening report", "1 match, up to", "The work it copies"]),
    ],
)
def test_each_document_passes_in_each_form_and_its_pages_say_what_is_signed(court, subject, says):
    subject = getattr(court, subject)
    archive = fetch(court.artist if subject is court.etchings else court.regulator, subject, "zip")
    files = members(archive)
    for data in (archive, files["document.pdf"], files["document.json"]):
        outcome = checked(data, court.pins, authorities=court.roots)
        assert outcome.passed, outcome.summary
        assert "CN=Test authority attests" in outcome.steps[4].detail
    pdf = PdfReader(io.BytesIO(files["document.pdf"]))
    assert pdf.attachments["document.json"] == [files["document.json"]]
    assert len(pdf.pages[0].images) >= 1
    text = text_of(files["document.pdf"])
    for words in [*says, subject["id"], "Test authority", *outcome.wording.limits]:
        assert squeezed(words) in text


def test_every_script_has_its_glyphs_and_markup_stays_text(court):
    pdf = fetch(court.rival, court.windows, "pdf")
    assert all(squeezed(words) in text_of(pdf) for words in (MARKUP, "Τοπίο Пейзаж 静物 レモン 정물"))
    reader = PdfReader(io.BytesIO(pdf))
    fonts = " ".join(font["/BaseFont"] for font in reader.pages[0]["/Resources"]["/Font"].values())
    assert all(script in fonts for script in ("CJK", "Arabic", "Hebrew", "Devanagari", "Thai"))
    operations = ContentStream(reader.pages[0].get_contents(), reader).operations
    shown = [operands[0] if name == b"TJ" else operands for operands, name in operations if name in (b"TJ", b"Tj")]
    runs = [part.original_bytes for parts in shown for part in parts if hasattr(part, "original_bytes")]
    glyphs = {run[start : start + 2] for run in runs for start in range(0, len(run), 2)}
    assert len(glyphs) > 50
    assert b"\0\0" not in glyphs  # the glyph for a character that no font has


@pytest.mark.parametrize("subject", ["etchings", "copied", "audit"])
def test_changing_or_removing_any_field_fails(court, subject):
    signed = json.loads(fetch(court.admin, getattr(court, subject)))
    # One path for each field, whichever item of a list it is in.
    paths = {tuple(key for key in path if isinstance(key, str)): path for path in leaves(signed)}.values()
    assert len(paths) > 60
    for turn, path in enumerate(paths):
        assert failure(json.dumps(altered(signed, path, remove=turn % 4 == 0)).encode(), court.pins) == "signature", (
            path
        )


def test_not_even_the_registrys_key_can_change_what_was_logged(court):
    document = json.loads(fetch(court.regulator, court.match))["document"]
    assert failure(resigned(court, document), court.pins) is None
    facts = next(e["record"]["facts"] for e in document["log"]["entries"] if e["record"]["event"] == "verification")
    assert {"verdict", "sha256", "source", "candidates", "created_at", "units_searched"} <= facts.keys()
    logged = [("result", *path) for path in leaves(facts)]
    logged += [("units", 0, name) for name in ("id", "title", "owner_id", "kind", "created_at")]
    logged += leaves(document["units"][0]["works"][0]["work"], ("units", 0, "works", 0, "work"))
    logged += [("units", 0, "works", 0, "publication", "where"), ("submitter", "id"), ("subject_id",)]
    for path in logged:
        assert failure(resigned(court, altered(document, path)), court.pins) == "content", path

    last = len(document["log"]["entries"]) - 1
    for step, path in [
        ("log", ("entries", last, "record", "facts", "verdict")),
        ("log", ("entries", last, "record", "logged_at")),
        ("log", ("entries", last, "position")),
        ("log", ("entries", 0, "proof", 0)),
        ("log", ("checkpoint", "checkpoint", "root")),
        ("log", ("checkpoint", "signature")),
        ("time", ("timestamps", 0, "time")),
        ("time", ("timestamps", 0, "authority")),
        ("time", ("timestamps", 0, "response")),
        ("time", ("timestamps", 0, "proof", 0)),
        ("time", ("timestamps", 0, "checkpoint", "checkpoint", "signed_at")),
    ]:
        assert failure(resigned(court, altered(document, ("log", *path))), court.pins) == step, path
    assert failure(resigned(court, altered(document, ("log", "entries", last), remove=True)), court.pins) == "content"


def test_a_document_cannot_vouch_for_its_own_key(court):
    archive = fetch(court.regulator, court.match, "zip")
    [key] = ok(court.admin.get("/v1/log/keys"))["keys"]
    assert not any(key["public_key"].encode() in data for data in members(archive).values())

    forger = Signer(bytes(32))
    document = json.loads(members(archive)["document.json"])["document"]
    for forged in (document, document | {"key_id": forger.key_id}):
        data = json.dumps({"document": forged, "signature": forger.sign(forged)}).encode()
        assert failure(data, court.pins) == "signature"
    assert "not among the keys that you gave" in checked(archive, Pins([Pin(forger.public_key)])).summary


def test_json_passes_however_it_was_saved_but_not_with_a_field_twice_or_one_more(court):
    text = fetch(court.rival, court.windows).decode()
    for data in (text.encode("utf-8-sig"), text.encode("utf-16"), text.replace("\n", "\r\n").encode()):
        assert failure(data, court.pins) is None
    assert failure(json.dumps(json.loads(text), sort_keys=True).encode(), court.pins) is None
    assert failure(text.replace('"issuer":', '"issuer": "A court", "issuer":').encode(), court.pins) == "file"
    assert failure(text.replace("{", '{"note": "infringes",', 1).encode(), court.pins) == "signature"
    for rubbish in (b"", b"[]", b"null", b"[" * 100_000, mimic()[1], b"%PDF-1.7", b"PK\3\4", text[:999].encode()):
        assert failure(rubbish, court.pins) in ("file", "signature")


def with_two_names(archive, name, unicode_name):
    """An empty member more, with Info-ZIP's Unicode path, which only some programs heed."""
    member, field = zipfile.ZipInfo(name), struct.pack("<BL", 1, zlib.crc32(name.encode())) + unicode_name.encode()
    member.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(changed := io.BytesIO(archive), "a") as writer:
        writer.writestr(member, b"")
    return changed.getvalue()


def test_a_changed_pdf_or_zip_fails(court):
    files = members(fetch(court.regulator, court.copied, "zip"))
    pdf, suspect = files["document.pdf"], "suspects/0001 con_.jpg"
    assert files[suspect] == picture("stained glass", 1)[1]
    assert failure(zipped(files.items()), court.pins) is None
    seal_at = pdf.rindex(b"\n%zmark-seal")
    other = fetch(court.regulator, court.match, "pdf")
    for changed in (
        pdf[:5000] + bytes([pdf[5000] ^ 1]) + pdf[5001:],
        pdf + b"1 0 obj\n<<>>\nendobj\n%%EOF\n",
        pdf[:seal_at],
        pdf[:-9] + b"00\n%%EOF\n",
        other[: other.rindex(b"\n%zmark-seal")] + pdf[seal_at:],
        zipped((files | {suspect: bytes(len(files[suspect]))}).items()),
        zipped((files | {"document.pdf": other}).items()),
        zipped((files | {"suspects/0002 more.jpg": b"x"}).items()),
        zipped((files | {"suspects/": b"x"}).items()),
        with_two_names(zipped(files.items()), "suspects/0002 more.jpg", "suspects/"),
        zipped(item for item in files.items() if item[0] != suspect),
        zipped(item for item in files.items() if item[0] != "seal.json"),
    ):
        assert failure(changed, court.pins) == "file"


def test_a_document_holds_nothing_that_its_reader_may_not_see(court):
    with court.registry.db.read() as session:
        unit = session.get_one(Unit, court.etchings["id"])
        secrets = credentials.unseal(court.registry.vault, unit)
        hidden = [Z, secrets.key.hex(), secrets.watermark.hex, unit.identifier_commitment.rpartition("$")[2]]
    originals = {data for _, data in works("engraving", 6)}
    for user, subject in (
        (court.regulator, court.match),
        (court.admin, court.etchings),
        (court.artist, court.etchings),
    ):
        files = members(fetch(user, subject, "zip"))
        everything = b"".join(files.values()) + text_of(files["document.pdf"]).encode()
        assert not any(secret.encode() in everything for secret in hidden)
        assert originals & set(files.values()) == (originals if user is court.artist else set())
    # A runner-up is named, and none of its works is.
    assert b"stained glass" not in fetch(court.regulator, court.match)
    assert ok(court.artist.get(f"{address(court.etchings)}/viewings"))["items"]

    for subject in (court.etchings, court.match, court.audit):
        problem(ask(court.rival, subject), 404, "not_found")
    problem(ask(court.admin, court.etchings, with_commitment=True), 403, "forbidden")


@one_database
def test_a_regulator_gets_no_work_of_a_unit_by_naming_it(site):
    unit = site.computed(works("engraving", 6))
    result = site.regulator.verify(stranger(), unit_id=unit["id"])
    assert result["verdict"] == "no_match"
    problem(ask(site.regulator, unit), 403, "forbidden")
    files = members(fetch(site.regulator, result, "zip"))
    assert not any(name.startswith("works/") or b"engraving" in data for name, data in files.items())
    assert squeezed("no clearance") in text_of(files["document.pdf"])


def test_naming_the_winner_of_an_earlier_search_gets_no_headline_rate(court):
    again = court.regulator.verify(mimic(), unit_id=court.etchings["id"])
    pdf = fetch(court.regulator, again, "pdf")
    assert court.match["id"] in text_of(pdf)
    finding = " ".join(checked(pdf, court.pins).wording.finding)
    assert "overstates the evidence" in finding
    assert "1 in" not in finding


def test_a_timestamp_is_the_earliest_and_only_a_trusted_authoritys_will_do(court, tmp_path):
    files = members(fetch(court.artist, court.etchings, "zip"))
    log = json.loads(files["document.json"])["document"]["log"]
    [stamped] = [stamp["checkpoint"]["checkpoint"]["size"] for stamp in log["timestamps"]]
    assert stamped == 6 < log["checkpoint"]["checkpoint"]["size"]
    assert checked(files["document.json"], court.pins).steps[4].status == "skipped"

    impostor = Authority(tmp_path)
    roots = x509.load_pem_x509_certificates(impostor.root.read_bytes())
    assert failure(files["document.json"], court.pins, authorities=roots) == "time"
    for suffix in ("json", "tsr"):
        (tmp_path / f"stamp.{suffix}").write_bytes(files[f"proofs/checkpoint-6.{suffix}"])
    verify = ["ts", "-verify", "-data", "stamp.json", "-in", "stamp.tsr", "-CAfile", court.authority.root]
    assert b"Verification: OK" in impostor.openssl(*verify)


@one_database
def test_without_a_working_authority_the_time_is_the_registrys_own_word(court, new_site, monkeypatch):
    site = new_site(timestamp_url=court.authority.url)
    unit = site.artist.register(works(count=1))
    replayed = members(fetch(court.artist, court.etchings, "zip"))["proofs/checkpoint-6.tsr"]
    for answer in (b"", b"<html>", replayed):
        monkeypatch.setattr(court.authority, "answer", lambda _, answer=answer: answer)
        outcome = checked(fetch(site.artist, unit), pins_of(site))
        assert OWN_WORD in outcome.wording.time
    assert "No search includes it" in outcome.wording.finding[1]
    assert failure(fetch(site.artist, unit), pins_of(site), authorities=court.roots) == "time"
    monkeypatch.undo()
    assert failure(fetch(site.artist, unit), pins_of(site), authorities=court.roots) is None
    assert list(integrity.faults(site.registry)) == []


@one_database
def test_a_work_added_later_does_not_borrow_the_registrations_timestamp(court, new_site, monkeypatch):
    site = new_site(timestamp_url=court.authority.url)
    unit = site.artist.register(works(count=1))
    upkeep.tend_log(site.registry)
    monkeypatch.setattr(court.authority, "answer", lambda _: b"")
    ok(site.artist.add_works(unit, works(count=2)))
    pdf = fetch(site.artist, unit, "pdf")
    assert [text_of(pdf).count(words) for words in ("Timestamped", "Nottimestamped", "notallofwhich")] == [1, 1, 1]
    assert (
        "without the works that were added later"
        in checked(pdf, pins_of(site), authorities=court.roots).steps[4].detail
    )


def test_old_documents_outlive_a_replaced_key_but_not_a_compromised_one(site):
    unit = site.artist.register(works(count=1))
    first, first_pins = fetch(site.artist, unit), pins_of(site)
    assert OWN_WORD in checked(first, first_pins).wording.time
    ok(site.admin.post("/v1/log/keys", json={}))
    second = fetch(site.artist, unit)
    assert [failure(second, first_pins), failure(first, pins_of(site)), failure(second, pins_of(site))] == [
        "signature",
        None,
        None,
    ]
    ring = ok(site.admin.post("/v1/log/keys", json={"compromised": True}))
    assert [key["compromised"] for key in ring["keys"]] == [False, True, False]
    assert "disowned" in checked(second, pins_of(site)).summary
    assert failure(first, pins_of(site)) is failure(fetch(site.artist, unit), pins_of(site)) is None
    with site.registry.db.read() as session:
        assert sum(map(bool, session.scalars(select(SigningKey.sealed_private_key)))) == 1
    assert list(integrity.faults(site.registry)) == []


def test_the_registry_will_not_sign_a_result_that_was_changed_in_its_database(site):
    site.computed(works(count=2))
    result = site.regulator.verify(mimic())
    audit = ok(site.regulator.post("/v1/audits", files=[("images", mimic())]))
    problem(ask(site.regulator, audit), 409, "wrong_state")
    site.run_jobs()
    assert (
        failure(fetch(site.regulator, result), pins_of(site))
        is failure(fetch(site.regulator, audit), pins_of(site))
        is None
    )
    with site.registry.db.write() as session:
        session.execute(update(Candidate).values(false_match_rate=1e-9))
    problem(ask(site.regulator, result), 409, "log_mismatch")


def test_a_key_can_be_pinned_as_a_list_as_pem_or_as_hex(court):
    ring = court.admin.get("/v1/log/keys")
    [pin] = read_pins(ring.content)
    digits = ring.json()["keys"][0]["public_key"]
    pem = pin.key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    for data in (pem, f"{digits.upper()}\r\n".encode("utf-8-sig"), ring.text.encode("utf-16")):
        assert read_pins(data) == [pin]
    with pytest.raises(ValueError, match="keys"):
        read_pins(fetch(court.artist, court.etchings))


def test_the_commands_save_a_certificate_and_check_it_against_files_and_z(court, tmp_path):
    remote = {"ZMARK_URL": court.url, "ZMARK_API_KEY": court.artist.key.api_key}
    save = ["certificate", court.etchings["id"], "--with-commitment", "-o", "mine.pdf"]
    zmark(*save, settings=remote, cwd=tmp_path)
    zmark(*save, settings=remote, cwd=tmp_path, status=2)
    (tmp_path / "keys.json").write_text(zmark("log", "keys", settings={"ZMARK_URL": court.url}).stdout)
    (tmp_path / "works").mkdir()
    for name, data in [*works("engraving", 6), ("caption.txt", b"a harbour")]:
        (tmp_path / "works" / name).write_bytes(data)

    check = ["check", "mine.pdf", "--public-key", "keys.json", "--image", "works"]
    given = ["--authority", court.authority.root, "--identifier", f" {Z} "]
    outcome = zmark_json(*check, *given, settings={}, cwd=tmp_path)
    assert [step["status"] for step in outcome["steps"]] == ["passed"] * 7
    (tmp_path / "works" / "engraving 0.jpg").write_bytes(mimic()[1])
    assert "engraving 0.jpg is not" in zmark(*check, settings={}, cwd=tmp_path, status=1).stdout

    assert failure((tmp_path / "mine.pdf").read_bytes(), court.pins, identifier=b"a guess") == "identifier"
    assert (
        "--with-commitment" in checked(fetch(court.artist, court.etchings), court.pins, identifier=Z.encode()).summary
    )
    suspect = {"found.jpg": hashlib.sha256(mimic()[1]).hexdigest()}
    assert "the suspect" in checked(fetch(court.regulator, court.match), court.pins, pictures=suspect).steps[5].detail


def test_a_watcher_sees_that_the_log_has_only_grown_or_that_it_has_not(court, tmp_path):
    (tmp_path / "old.zip").write_bytes(fetch(court.regulator, court.match, "zip"))
    old = ok(court.admin.get("/v1/log/checkpoint"))["checkpoint"]
    court.regulator.verify(stranger())
    key = ok(court.admin.get("/v1/log/keys"))["keys"][0]["public_key"]
    follow = ["log", "checkpoint", "--url", court.url, "--public-key", key, "--since"]
    assert json.loads(zmark(*follow, tmp_path / "old.zip", settings={}).stdout)["checkpoint"]["size"] == old["size"] + 1

    fork = old | {"root": "0" * 64}
    signature = checkpoints.with_signer(court.registry)[1].sign(fork)
    (tmp_path / "fork.json").write_text(json.dumps({"checkpoint": fork, "signature": signature}))
    assert "rewritten" in zmark(*follow, tmp_path / "fork.json", settings={}, status=1).stderr


def test_the_checker_needs_no_database_and_nothing_heavy():
    heavy = "{'sqlalchemy', 'fastapi', 'numpy', 'torch', 'typst', 'cv2'}"
    code = f"import sys, app.cli.main, app.evidence.monitor; print(*{heavy} & sys.modules.keys(), end='')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
