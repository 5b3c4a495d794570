"""Flat graphics from templates. A `design` fixes what is drawn, and a `pose` how it is placed."""

import colorsys
import math
import string
from collections.abc import Callable
from random import Random

from PIL import Image, ImageDraw

_SIDE = 768
_Canvas = ImageDraw.ImageDraw


def _colour(random: Random, lightness: float = 0.5) -> tuple[int, ...]:
    return tuple(int(255 * c) for c in colorsys.hls_to_rgb(random.random(), lightness, random.uniform(0.4, 1)))


def _sprite(canvas: _Canvas, design: Random) -> None:
    palette = [None, None, "black", _colour(design), _colour(design)]
    for top in range(184, 584, 40):
        for offset in range(0, 200, 40):
            if fill := design.choice(palette):
                for left in (384 + offset, 344 - offset):
                    canvas.rectangle((left, top, left + 40, top + 40), fill)


def _mascot(canvas: _Canvas, design: Random) -> None:
    width, height, eye, fur = (
        design.randint(140, 260),
        design.randint(140, 260),
        design.randint(18, 60),
        _colour(design),
    )
    for side in design.choice([(), (-1, 1)]):
        canvas.circle((384 + side * width * 0.8, 384 - height * 0.8), 70, fur, "black", 8)
    head = (384 - width, 384 - height, 384 + width, 384 + height)
    canvas.rounded_rectangle(head, design.randint(30, 140), fur, "black", 8)
    for side in (-1, 1):
        canvas.circle((384 + side * width * 0.45, 350), eye, "white", "black", 6)
        canvas.circle((384 + side * width * 0.45, 350), eye * 0.4, "black")
    canvas.arc((384 - width / 2, 384, 384 + width / 2, 384 + height * 0.6), 15, 165, "black", 10)


def _mandala(canvas: _Canvas, design: Random) -> None:
    spokes = design.randint(5, 16)
    for ring in range(300, 20, -design.randint(35, 70)):
        fill, corners, size = _colour(design), design.randint(3, 9), design.randint(20, 60)
        for angle in (spoke * math.tau / spokes for spoke in range(spokes)):
            petal = (384 + ring * math.cos(angle), 384 + ring * math.sin(angle), size)
            canvas.regular_polygon(petal, corners, -math.degrees(angle), fill)


def _logo(canvas: _Canvas, design: Random) -> None:
    ink = _colour(design, 0.4)
    canvas.regular_polygon((384, 320, 190), design.choice([3, 4, 5, 6, 40]), design.randint(0, 90), ink)
    canvas.regular_polygon((384 + design.randint(-50, 50), 320, 80), design.choice([3, 4, 40]), 0, _colour(design))
    canvas.text((384, 590), "".join(design.choices(string.ascii_uppercase, k=5)), ink, anchor="mm", font_size=110)


def _chart(canvas: _Canvas, design: Random) -> None:
    fill, step = _colour(design), design.randint(40, 110)
    for left in range(140, 660 - step, step):
        canvas.rectangle((left, design.randint(140, 580), left + step * 0.7, 620), fill)
    canvas.line([(120, 120), (120, 620), (660, 620)], "black", 4)


def _page(canvas: _Canvas, design: Random) -> None:
    size = design.randint(18, 40)
    for top in range(90, 660, size * 3 // 2):
        line = "".join(design.choices(string.ascii_lowercase + " " * 5, k=1100 // size))
        canvas.text((90, top), line, "black", font_size=size)


TEMPLATES: dict[str, Callable[[_Canvas, Random], None]] = {
    template.__name__.lstrip("_"): template for template in (_sprite, _mascot, _mandala, _logo, _chart, _page)
}


def graphic(template: str, design: int, pose: int) -> Image.Image:
    random = Random(f"{template} {design} {pose}")
    ground = _colour(random, random.choice([0.9, 1]))
    image = Image.new("RGB", (_SIDE, _SIDE), ground)
    TEMPLATES[template](ImageDraw.Draw(image), Random(f"{template} {design}"))
    shift = (random.randint(-50, 50), random.randint(-50, 50))
    return image.rotate(random.uniform(-8, 8), Image.Resampling.BICUBIC, translate=shift, fillcolor=ground).reduce(2)
