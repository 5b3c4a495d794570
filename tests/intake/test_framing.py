import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from models.intake.framing import content_box, views
from tests.intake.samples import gap, painting, through_jpeg

ART = painting()
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def test_a_painting_is_left_whole_even_if_dark():
    assert content_box(ART) == content_box(ART.point(lambda level: level // 8)) == (0, 0, *ART.size)


@seeded
@given(st.tuples(*[st.integers(0, 90)] * 4), st.tuples(*[st.integers(0, 255)] * 3))
def test_any_plain_border_leaves_the_view_as_it_was(border, colour):
    [view] = views(ImageOps.expand(ART, border, colour))
    assert gap(view, views(ART)[0]) == 0


@pytest.mark.parametrize("quality", [60, 85])
@pytest.mark.parametrize("border", [(0, 35, 0, 35), (43, 0, 43, 0), (21, 52, 70, 99), (5, 5, 5, 5)])
def test_jpeg_ringing_does_not_move_the_edge(border, quality):
    left, top = border[:2]
    page = through_jpeg(ImageOps.expand(ART, border, "#202428"), quality)
    assert content_box(page) == pytest.approx((left, top, left + ART.width, top + ART.height), abs=1)


def test_nested_borders_all_come_off():
    page = ImageOps.expand(ImageOps.expand(ImageOps.expand(ART, (0, 30), "black"), 21, "white"), 19, "navy")
    assert content_box(through_jpeg(page)) == pytest.approx((40, 70, 200, 190), abs=1)


def test_a_drawing_keeps_every_stroke():
    paper = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(paper).line([(60, 50), (200, 240), (250, 90)], "black")
    assert content_box(paper) == pytest.approx((60, 50, 251, 241), abs=1)


@pytest.mark.parametrize("mark", [(148, 148, 152, 152), (20, 150, 280, 151), (0, 0, 299, 150)])
def test_a_dot_a_line_or_a_flag_is_not_reduced_to_nothing(mark):
    paper = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(paper).rectangle(mark, "black")
    assert content_box(paper) == (0, 0, 300, 300)


@pytest.mark.parametrize(("size", "count"), [((100, 100), 1), ((200, 100), 1), ((100, 310), 3), ((4000, 100), 8)])
def test_long_pictures_get_more_views(size, count):
    assert [(view.mode, view.size) for view in views(ART.resize(size))] == [("RGB", (224, 224))] * count


def test_a_strips_views_are_its_panels_in_order():
    panels = [painting(seed, (224, 224)) for seed in range(4)]
    strip = Image.fromarray(np.vstack(panels))
    assert [gap(view, panel) for view, panel in zip(views(strip), panels, strict=True)] == [0] * 4
