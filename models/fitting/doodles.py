"""Random marks on a ground, for the cohorts.

No fitting image is flat or drawn by a program. Two such pictures would have that in common and nobody near them, so
they would pass for one manner or subject. With doodles in the cohort, they are crowded like any other picture.
"""

import colorsys
import math
from random import Random

from PIL import Image, ImageDraw, ImageFilter

_CANVAS = 448
_MARKS = ("disc", "polygon", "block", "line", "curve", "letter")


def doodle(seed: int, side: int) -> Image.Image:
    """The seed picks a palette, the kinds and size of the marks, and whether they are strewn or set in rows."""
    random = Random(seed)
    hue, spread, saturation = random.random(), random.choice([0.05, 0.2, 1]), random.choice([0, 0.5, 0.8, 1, 1])

    def colour(lightness: float) -> tuple[int, ...]:
        return tuple(int(255 * c) for c in colorsys.hls_to_rgb(hue + spread * random.random(), lightness, saturation))

    canvas = Image.new("RGB", (_CANVAS, _CANVAS), colour(random.choice([0.04, 0.5, 0.85, 1])))
    palette = [colour(random.uniform(0.1, 0.9)) for _ in range(random.randint(1, 8))]
    marks, outline = random.sample(_MARKS, random.randint(1, 2)), random.choice([None, None, "black"])
    across = random.choice([2, 3, round(2 ** random.uniform(2, 6))])
    size = _CANVAS / across * random.uniform(0.25, 1)
    disorder, turn, draw = random.choice([0, 1, 1]), random.uniform(0, math.tau), ImageDraw.Draw(canvas)
    for place in range(across**2):
        x, y = ((cell + 0.5 + disorder * random.gauss()) * _CANVAS / across for cell in divmod(place, across))
        radius, angle = size * (1 - disorder * random.uniform(0, 0.6)), turn + disorder * random.gauss()
        fill, width = random.choice(palette), math.ceil(radius / 8)
        dx, dy = radius * math.cos(angle), radius * math.sin(angle)
        match random.choice(marks):
            case "disc":
                draw.circle((x, y), radius, fill, outline)
            case "polygon":
                draw.regular_polygon((x, y, radius), random.randint(3, 7), math.degrees(angle), fill, outline)
            case "block":
                draw.rectangle((x - abs(dx), y - abs(dy), x + abs(dx), y + abs(dy)), fill, outline)
            case "line":
                draw.line((x - 2 * dx, y - 2 * dy, x + 2 * dx, y + 2 * dy), fill, width)
            case "curve":
                start = math.degrees(angle)
                draw.arc((x - radius, y - radius, x + radius, y + radius), start, start + 200, fill, width)
            case "letter":
                draw.text((x, y), chr(random.randint(65, 122)), fill, anchor="mm", font_size=2 * radius)
    canvas = canvas.filter(ImageFilter.GaussianBlur(random.choice([0, 0, 0, 2])))
    return canvas.resize((side, side), Image.Resampling.BICUBIC)
