import io
import struct
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.filenames import files_in
from models.intake import Refusal, files, unpack

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def with_first_members_field(data, offset, layout, value):
    patched = bytearray(data)
    struct.pack_into(layout, patched, data.index(b"PK\1\2") + offset, value)
    return bytes(patched)


def outcomes(data, name="upload"):
    """Each entry's bytes, or the code of its refusal."""
    found = {}
    for entry in list(unpack(io.BytesIO(data), name)):
        try:
            found[entry.name] = entry.read()
        except Refusal as refusal:
            assert str(refusal).startswith(entry.name)
            found[entry.name] = refusal.code
    return found


def test_a_zip_is_known_by_its_content():
    assert outcomes(b"picture", "art.zip") == {"art.zip": b"picture"}
    assert outcomes(zipped({"a.jpg": b"a"}), "art.jpg") == {"a.jpg": b"a"}


def test_a_macs_zip_keeps_its_accents_and_loses_its_junk():
    name = unicodedata.normalize("NFD", "Art/Été.jpg")
    data = zipped({name: b"a", "Art/": b"", "__MACOSX/Art/._x.jpg": b"?", "Art/.DS_Store": b"?", "Art/Icon\r": b""})
    without_utf8_flag = with_first_members_field(data, 8, "<H", 0).replace(b"\x14\0\0\x08", b"\x14\0\0\0", 1)
    assert outcomes(without_utf8_flag) == {"Art/Été.jpg": b"a"}


def test_a_windows_zip_keeps_its_accents_and_loses_its_junk():
    data = zipped({"Art\\caf?.jpg": b"a", "Art\\Thumbs.db": b"?", "desktop.ini": b"?"})
    assert outcomes(data.replace(b"caf?", "café".encode("cp437"))) == {"Art/café.jpg": b"a"}


def test_names_are_only_labels():
    assert outcomes(zipped({"../up.jpg": b"a", "./two\nlines": b"b"})) == {"../up.jpg": b"a", "./two\ufffdlines": b"b"}


@pytest.mark.parametrize(
    ("field", "code"),
    [
        ((8, "<H", 1), "encrypted"),
        ((10, "<H", zipfile.ZIP_BZIP2), "unsupported_compression"),
        ((16, "<I", 0), "damaged_zip"),
        ((24, "<I", 2**32 - 2), "file_too_large"),
        ((24, "<I", 10), "damaged_zip"),  # it inflates to more than it declared
    ],
)
def test_one_bad_member_does_not_fail_the_others(field, code):
    data = with_first_members_field(zipped({"bad": bytes(10_000), "good": b"a"}), *field)
    assert outcomes(data) == {"bad": code, "good": b"a"}


def test_a_zip_inside_a_zip_is_not_opened():
    assert outcomes(zipped({"inner": zipped({"a": b"a"}), "good": b"a"})) == {"inner": "nested_zip", "good": b"a"}


def test_an_unusable_zip_is_one_refused_entry():
    assert outcomes(zipped({"a": b"a"})[:-30]) == {"upload": "damaged_zip"}
    assert outcomes(zipped({})) == outcomes(zipped({".DS_Store": b"?"})) == {"upload": "empty_zip"}


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_ZIP_FILES", 2), ("MAX_ZIP_BYTES", 299), ("MAX_ZIP_INDEX_BYTES", 99)]
)
def test_a_zips_totals_are_capped(monkeypatch, limit, value):
    monkeypatch.setattr(files, limit, value)
    assert outcomes(zipped(dict.fromkeys("abc", bytes(100)))) == {"upload": "zip_too_large"}


def test_an_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_IMAGE_BYTES", 4)
    assert (outcomes(b"1234"), outcomes(b"12345")) == ({"upload": b"1234"}, {"upload": "file_too_large"})


def test_a_folder_is_listed_in_order_without_junk(tmp_path):
    folder = tmp_path / ".hidden parent"
    for name in ("b.jpg", "a/c.png", "a/._c.png", ".git/config", "__MACOSX/b.jpg", "Thumbs.db"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert files_in(folder) == [folder / "a/c.png", folder / "b.jpg"]


@seeded
@given(st.dictionaries(st.integers(4, 200), st.integers(0, 255), min_size=1, max_size=4))
def test_a_corrupted_zip_gives_true_bytes_or_refusals(changes):
    data = bytearray(zipped({"a.jpg": b"first" * 9, "b.jpg": b"second" * 9}))
    for place, value in changes.items():
        data[place] = value
    assert {found for found in outcomes(data).values() if isinstance(found, bytes)} <= {b"first" * 9, b"second" * 9}


@seeded
@given(st.text(st.characters(), max_size=400))
def test_any_name_becomes_one_short_line(name):
    [label] = outcomes(b"picture", name)
    assert label.splitlines() == [label]
    assert len(label.encode()) <= 4 * 255


def test_a_file_that_cannot_be_reached_is_not_silently_left_out(tmp_path):
    (tmp_path / "work.jpg").symlink_to(tmp_path / "work.jpg")  # a loop stops root too, and a closed folder would not
    with pytest.raises(OSError, match=r"work\.jpg"):
        files_in(tmp_path)
