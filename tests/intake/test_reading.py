import io
import struct
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

from models.intake import picture as picture_module
from models.intake import preview
from models.intake.framing import content_box, views
from tests.intake.samples import gap, painting, png, png_chunk, psd, read, saved

ART = painting()
GREY = ART.convert("L")
WITH_EXIF = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF")


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


def red_and_blue_swapped_profile():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")


@pytest.mark.parametrize("format", [*WITH_EXIF, "BMP", "GIF"])
def test_each_format_is_known_by_its_content(format):
    picture = read(saved(ART, format, quality=95) if format != "TIFF" else saved(ART, format))
    assert (picture.format, picture.size, picture.frame) == (format.replace("HEIF", "HEIC"), ART.size, None)
    assert picture.image.mode == "RGB"
    assert gap(picture.image, ART) < 7


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF"), ("1", "PNG"), ("P", "PNG"), ("L", "JPEG")]
)
def test_other_colour_models_become_rgb(mode, format):
    image = ART.convert(mode)
    assert gap(read(saved(image, format, progressive=True)).image, image) < 6


def test_a_cameras_mpo_is_its_first_picture_and_no_animation():
    picture = read(saved(ART, "MPO", save_all=True, append_images=[painting(1)], quality=95))
    assert (picture.format, picture.frame) == ("JPEG", None)
    assert gap(picture.image, ART) < 5


@pytest.mark.parametrize("extra_channels", [0, 1, 2])
def test_a_psd_is_its_flattened_picture_whatever_selections_it_saved(extra_channels):
    assert gap(read(psd([*ART.split(), *[GREY] * extra_channels])).image, ART) == 0


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_says_that_its_first_frame_was_used(format):
    picture = read(saved(ART, format, save_all=True, append_images=[painting(1)], quality=95))
    assert picture.frame == 0
    assert gap(picture.image, ART) < 7


@pytest.mark.parametrize("format", WITH_EXIF)
@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_is_applied_once(format, orientation):
    stored = ART.resize((96, 64))
    stored.info["exif"] = exif(orientation)
    upright = ImageOps.exif_transpose(stored)
    picture = read(saved(stored, format, exif=exif(orientation)))
    assert picture.size == upright.size
    assert gap(picture.image, upright) < 12


@pytest.mark.parametrize("format", WITH_EXIF)
def test_a_colour_profile_is_converted_to_srgb(format):
    stored = Image.merge("RGB", ART.split()[::-1])
    assert gap(read(saved(stored, format, icc_profile=red_and_blue_swapped_profile())).image, ART) < 8


@pytest.mark.parametrize(
    ("format", "dtype", "white"),
    [("PNG", "<u2", 65535), ("TIFF", "<u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "f4", 1)],
)
def test_deep_samples_are_scaled_not_clipped(format, dtype, white):
    deep = Image.fromarray((np.asarray(GREY) / 255 * white).astype(dtype))
    assert gap(read(saved(deep, format)).image, GREY) == 0


def test_a_scanners_16_bit_tiff_may_store_white_as_zero():
    black_is_zero, white_is_zero = (struct.pack("<HHIH", 262, 3, 1, value) for value in (1, 0))
    data = saved(Image.fromarray(np.asarray(GREY).astype("<u2") * 257), "TIFF").replace(black_is_zero, white_is_zero)
    assert gap(read(data).image, ImageOps.invert(GREY)) == 0


@pytest.mark.parametrize(("mode", "format"), [("LA", "PNG"), *(("RGBA", f) for f in WITH_EXIF if f != "JPEG")])
def test_transparency_lies_on_white(mode, format):
    ink = Image.merge("LA", [Image.new("L", ART.size), ImageOps.invert(GREY)]).convert(mode)
    assert gap(read(saved(ink, format)).image, GREY) < 4


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (2, 0, b"\x55" * 8 + b"\0" * 8, b"\0\1"),
        (4, 0, b"\x33" * 16 + b"\0" * 16, b"\0\3"),
        (16, 0, b"\x12\x34" * 32 + b"\0" * 64, b"\x12\x34"),
        (8, 2, b"\x12" * 96 + b"\0" * 96, b"\0\x12" * 3),
        (16, 2, b"\x12\x34" * 96 + b"\0" * 192, b"\x12\x34" * 3),
    ],
    ids=["grey2", "grey4", "grey16", "rgb8", "rgb16"],
)
def test_a_pngs_transparent_colour_is_white_at_every_depth(depth, colour_type, row, key):
    image = read(png((64, 64), depth, colour_type, [row] * 64, png_chunk(b"tRNS", key))).image
    assert (image.getpixel((0, 0)), image.getpixel((63, 0))) == ((255, 255, 255), (0, 0, 0))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", WITH_EXIF)
def test_damaged_exif_does_not_refuse_a_sound_picture(format):
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = "camera"
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.LensMake] = "lens"
    data = saved(ART, format, exif=tags.tobytes())
    if format == "TIFF":
        pointer = data.index(struct.pack("<HHI", ExifTags.IFD.Exif, 4, 1)) + 8
        damaged = data[:pointer] + b"\xff" * 4 + data[pointer + 4 :]
    else:
        damaged = data.replace(b"MM\0*", b"????")
    assert damaged != data
    assert gap(read(damaged).image, ART) < 8


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_damaged_colour_profile_is_ignored(format):
    assert gap(read(saved(ART, format, icc_profile=b"not a profile" * 20)).image, ART) < 8


@pytest.mark.parametrize("segment", [b"\xff\xe2\0\x0eICC_PROFILE\0", b"\xff\xe0\0\x06JFIF", b"\xff\xee\0\x07Adobe"])
def test_a_jpeg_with_a_cut_off_segment_is_read_and_still_turned(segment):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    data = saved(ART.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=95, exif=tags)
    assert gap(read(data[:2] + segment + data[2:]).image, ART) < 5


@pytest.mark.parametrize(
    "chunk",
    [png_chunk(b"tEXt", b"Title\0x")[:-1] + b"?", png_chunk(b"zTXt", b"History\0\0" + zlib.compress(bytes(2**24)))],
    ids=["bad checksum", "bloated"],
)
def test_a_png_with_bad_text_is_read_and_still_turned(chunk):
    data = saved(ART.transpose(Image.Transpose.ROTATE_180), "PNG", exif=exif(3))
    assert gap(read(data[:33] + chunk + data[33:]).image, ART) == 0


def test_a_large_picture_is_reduced_alike_from_png_and_jpeg():
    large = painting(size=(2403, 1801))
    from_png, from_jpeg = read(saved(large, "PNG", compress_level=1)), read(saved(large, "JPEG", quality=95))
    assert from_png.size == from_jpeg.size == large.size
    assert gap(from_png.image, large.reduce(4)) == 0
    assert gap(views(from_png.image)[0], views(from_jpeg.image)[0]) < 1


def test_a_wide_border_does_not_cost_the_content_its_detail():
    screenshot = ImageOps.expand(painting(size=(300, 300)), 500, "white")
    assert content_box(read(saved(screenshot, "BMP")).image) == (500, 500, 800, 800)


def test_the_digest_follows_the_pixels_not_the_file():
    turned = saved(ART.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif(6))
    assert read(saved(ART, "BMP")).digest == read(turned).digest != read(saved(painting(1), "BMP")).digest


def test_a_preview_carries_no_metadata():
    tags = Image.Exif()
    tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"studio"
    data = saved(ART, "JPEG", exif=tags, comment="studio", xmp=b"studio")
    assert data.count(b"studio") == 3
    picture = read(data)
    small = preview(picture, 80)
    assert picture.image.info == {}
    assert b"studio" not in small
    assert (Image.open(io.BytesIO(small)).size, picture.image.size) == ((80, 60), ART.size)


def test_the_largest_images_take_turns_while_small_ones_pass(monkeypatch):
    large = saved(painting(size=(600, 450)).convert("1").resize((6000, 4500)), "TIFF")
    decoding, release = threading.Semaphore(0), threading.Event()

    def held_render(image, reduction):
        if image.size != ART.size:
            decoding.release()
            release.wait()
        return ART, image.size

    monkeypatch.setattr(picture_module, "render", held_render)
    with ThreadPoolExecutor(3) as pool:
        try:
            reads = [pool.submit(read, large) for _ in range(2)]
            assert decoding.acquire(timeout=30)
            assert pool.submit(read, saved(ART, "PNG")).result(timeout=30).size == ART.size
            assert not decoding.acquire(timeout=0.1)
        finally:
            release.set()
    assert [done.result().size for done in reads] == [(6000, 4500)] * 2
