import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from models.copies import LocalFeatures, align
from tests.intake.samples import painting, through_jpeg

WORK = painting(size=(240, 200))
OTHER = painting(1, WORK.size)
WHOLE = [(0, 0), (1, 0), (1, 1), (0, 1)]


def aligned(work, suspect, quality=85):
    stored = LocalFeatures.from_bytes(LocalFeatures.of(work).to_bytes())
    return align(stored, LocalFeatures.of(through_jpeg(suspect, quality)))


def pasted(image, page, place):
    page = page.copy()
    page.paste(image, place)
    return page


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).text((20, 168), "Spring collection", "white", font_size=26, stroke_width=2, stroke_fill=0)
    return image


def assert_corners(alignment, expected):
    assert np.array(alignment.corners) == pytest.approx(np.array(expected), abs=0.02)


EDITS_IN_PLACE = {
    "blur": lambda image: image.filter(ImageFilter.GaussianBlur(2)),
    "brightness": lambda image: ImageEnhance.Brightness(image).enhance(1.5),
    "contrast": lambda image: ImageEnhance.Contrast(image).enhance(0.5),
    "hue": lambda image: Image.fromarray(np.roll(image, 1, axis=2)),
    "smaller": lambda image: image.resize((96, 80)),
    "larger": lambda image: image.resize((1200, 1000)),
    "stretched": lambda image: image.resize((240, 270)),
    "caption": captioned,
}


@pytest.mark.parametrize("edit", EDITS_IN_PLACE.values(), ids=EDITS_IN_PLACE)
def test_an_edited_copy_is_confirmed(edit):
    alignment = aligned(WORK, edit(WORK))
    assert not alignment.mirrored
    assert alignment.inliers >= 8
    assert_corners(alignment, WHOLE)


def test_heavy_jpeg_is_confirmed():
    assert_corners(aligned(WORK, WORK, quality=25), WHOLE)


def test_a_mirrored_copy_says_so():
    alignment = aligned(WORK, ImageOps.mirror(WORK))
    assert alignment.mirrored
    assert_corners(alignment, [(1, 0), (0, 0), (0, 1), (1, 1)])


def test_a_crop_puts_the_works_corners_outside_the_suspect():
    assert_corners(aligned(WORK, WORK.crop((60, 50, 180, 150))), np.array(WHOLE) * 2 - 0.5)


def test_a_turned_copy_is_confirmed():
    assert_corners(aligned(WORK, WORK.transpose(Image.Transpose.ROTATE_90)), [(0, 1), (0, 0), (1, 0), (1, 1)])
    (x0, y0), (x1, y1), *_ = np.array(aligned(WORK, WORK.rotate(30, Image.Resampling.BICUBIC)).corners) * WORK.size
    assert np.degrees(np.arctan2(y0 - y1, x1 - x0)) == pytest.approx(30, abs=1)


@pytest.mark.parametrize(
    "page", [Image.new("RGB", (480, 500), "#202428"), painting(2, (480, 500))], ids=["plain", "busy"]
)
def test_corners_are_shares_of_the_whole_page(page):
    alignment = aligned(WORK, pasted(WORK, page, (48, 250)))
    assert_corners(alignment, [(0.1, 0.5), (0.6, 0.5), (0.6, 0.9), (0.1, 0.9)])


def test_corners_include_the_works_own_margin():
    assert_corners(aligned(ImageOps.expand(WORK, (60, 50), "white"), WORK), np.array(WHOLE) * 1.5 - 0.25)


def test_a_strip_is_confirmed():
    strip = Image.fromarray(np.vstack([painting(seed, (200, 300)) for seed in range(8)]))
    assert_corners(aligned(strip, strip.resize((120, 1440))), WHOLE)


def test_the_answer_repeats():
    assert aligned(WORK, WORK.rotate(10)) == aligned(WORK, WORK.rotate(10)) is not None


def test_other_pictures_in_the_same_manner_are_not_copies():
    work = LocalFeatures.of(WORK)
    assert [align(work, LocalFeatures.of(painting(seed, WORK.size))) for seed in range(1, 21)] == [None] * 20


def test_a_shared_caption_is_not_a_copy():
    assert aligned(captioned(WORK), captioned(OTHER)) is None


def test_two_washes_under_one_caption_are_not_copies():
    first, second = (captioned(image.filter(ImageFilter.GaussianBlur(16))) for image in (WORK, OTHER))
    assert aligned(first, first) is not None
    assert aligned(first, second) is None


def test_a_shared_wide_frame_is_not_a_copy():
    frame = painting(2, (400, 400))
    first, second = (pasted(image.resize((160, 160)), frame, (120, 120)) for image in (WORK, OTHER))
    assert aligned(first, second) is None


def test_a_works_logo_alone_is_not_a_copy():
    logo = painting(2, (100, 100))
    assert aligned(pasted(logo, WORK.resize((400, 400)), (290, 290)), logo) is None


def test_the_same_layout_with_other_brushwork_is_not_a_copy():
    layout = WORK.filter(ImageFilter.GaussianBlur(5))
    assert aligned(Image.blend(layout, OTHER, 0.3), Image.blend(layout, painting(2, WORK.size), 0.3)) is None


def test_a_picture_without_features_confirms_nothing():
    gradient = Image.linear_gradient("L").convert("RGB")
    assert [aligned(*pair) for pair in ((gradient, WORK), (WORK, gradient), (gradient, gradient))] == [None] * 3
