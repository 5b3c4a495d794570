import io
import pickle
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from models.intake import Refusal, TooLarge, read_picture
from models.intake.limits import MAX_IMAGE_BYTES
from tests.intake.samples import gap, painting, png, psd, read, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::PIL.Image.DecompressionBombWarning")

ART = painting(size=(80, 64))
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PSD")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@cache
def sound(format):
    return psd(ART.split()) if format == "PSD" else saved(ART, format)


CASES = {
    "no bytes": (b"", "empty", "empty"),
    "text": (b"prices", "unsupported_format", "not a JPEG"),
    "web page": (b"<html><svg/>404</html>", "unsupported_format", "web page"),
    "svg": (b'<?xml version="1.0"?>\n<svg/>', "unsupported_format", "SVG"),
    "pdf": (saved(ART, "PDF"), "unsupported_format", "PDF"),
    "eps": (saved(ART, "EPS"), "unsupported_format", "PostScript"),
    "a format that is not listed": (saved(ART, "PPM"), "unsupported_format", "not a JPEG"),
    "16-bit psd": (psd(ART.split(), depth=16), "unsupported_format", "Photoshop"),
    "camera raw": (saved(ART, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "unsupported_format", "raw"),
    "one colour": (saved(Image.new("RGB", (99, 99), "teal"), "JPEG"), "blank", "one colour"),
    "transparent": (saved(Image.merge("RGBA", [*ART.split(), Image.new("L", ART.size)]), "PNG"), "blank", "white"),
    "tiny": (saved(ART.resize((200, 63)), "PNG"), "too_small", "200 by 63"),
}


@pytest.mark.parametrize(("data", "code", "cause"), CASES.values(), ids=CASES)
def test_a_refusal_names_the_file_and_the_cause(data, code, cause):
    with pytest.raises(Refusal, match=f"^art.bin .*{cause}") as caught:
        read(data)
    assert caught.value.code == code
    assert not isinstance(caught.value, TooLarge)


@pytest.mark.parametrize("format", FORMATS)
def test_half_a_file_is_refused_as_damaged(format):
    with pytest.raises(Refusal) as caught:
        read(sound(format)[: len(sound(format)) // 2])
    assert caught.value.code == "damaged"


@pytest.mark.parametrize(
    ("size", "code"),
    [((20_000, 10_000), "damaged"), ((20_000, 10_001), "too_many_pixels"), ((10**6, 10**6), "too_many_pixels")],
)
def test_the_pixel_limit_is_judged_from_the_header(size, code):
    with pytest.raises(Refusal) as caught:
        read(png(size, 1, 0, [b""])[:43])
    assert (caught.value.code, isinstance(caught.value, TooLarge)) == (code, code == "too_many_pixels")


def test_an_oversized_file_is_refused_unread():
    class Huge(io.RawIOBase):
        def seek(self, offset, whence=0):
            return MAX_IMAGE_BYTES + 1

    with pytest.raises(TooLarge, match="100 MB"):
        read_picture(Huge(), "scan.tif")


def test_a_refusal_can_cross_between_processes():
    refusal = pickle.loads(pickle.dumps(TooLarge("file_too_large", "scan.tif", "is large.")))
    assert (type(refusal), refusal.code, str(refusal)) == (TooLarge, "file_too_large", "scan.tif is large.")


@seeded
@given(st.sampled_from(FORMATS), st.data())
def test_a_file_cut_anywhere_is_refused_or_read_whole(format, data):
    whole = sound(format)
    with suppress(Refusal):
        assert gap(read(whole[: data.draw(st.integers(0, len(whole)))]).image, read(whole).image) == 0


@seeded
@given(st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=4))
def test_a_corrupted_file_gives_a_picture_or_a_refusal_and_no_other_error(format, changes):
    data = bytearray(sound(format))
    for place, value in changes.items():
        data[place] = value
    with suppress(Refusal):
        assert read(data).image.mode == "RGB"


@settings(seeded, max_examples=30)
@given(st.sampled_from(["PNG", "TIFF", "BMP"]), st.tuples(st.integers(64, 300), st.integers(64, 300)))
def test_a_lossless_file_of_any_shape_is_read_exactly(format, size):
    image = ART.resize(size)
    assert gap(read(saved(image, format)).image, image) == 0
