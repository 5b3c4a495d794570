"""Sample pictures, painted from a seed. A manner fixes the palette and the mark; the seed picks the composition."""

import colorsys
import math
from collections.abc import Callable, Iterator, Sequence
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFilter

SIDE = 384
_CANVAS = 2 * SIDE  # Pillow draws without anti-aliasing, so paint large and reduce

Point = tuple[float, float]
Colour = tuple[int, int, int]


class Studio:
    """One picture in the making: a canvas, and a composition that gives each place a tone and a direction."""

    def __init__(self, seed: str) -> None:
        self.random = Random(seed)
        self.canvas = Image.new("RGB", (_CANVAS, _CANVAS), "white")
        self.draw = ImageDraw.Draw(self.canvas)
        self._tones = self._field(5)
        self._turns = self._field(4)

    def _field(self, cells: int) -> bytes:
        coarse = Image.frombytes("L", (cells, cells), self.random.randbytes(cells * cells))
        return coarse.resize((_CANVAS, _CANVAS), Image.Resampling.BICUBIC).tobytes()

    @staticmethod
    def _sample(field: bytes, at: Point) -> float:
        x, y = (min(max(int(value), 0), _CANVAS - 1) for value in at)
        return field[y * _CANVAS + x] / 256

    def prime(self, colour: Colour) -> None:
        self.draw.rectangle((0, 0, _CANVAS, _CANVAS), colour)

    def tone(self, at: Point) -> float:
        return self._sample(self._tones, at)

    def colour(self, at: Point, palette: Sequence[Colour], jitter: int) -> Colour:
        place = min(max(self.random.gauss(self.tone(at), 0.08), 0), 0.999)
        shift = self.random.randint(-jitter, jitter)
        red, green, blue = (min(max(channel + shift, 0), 255) for channel in palette[int(place * len(palette))])
        return red, green, blue

    def scatter(self, count: int) -> Iterator[Point]:
        for _ in range(count):
            yield self.random.uniform(0, _CANVAS), self.random.uniform(0, _CANVAS)

    def flow(self, start: Point, steps: int, stride: float) -> list[Point]:
        path = [start]
        for _ in range(steps):
            path.append(_step(path[-1], self._sample(self._turns, path[-1]) * 3 * math.pi, stride))
        return path

    def blob(self, centre: Point, radius: float, corners: int, roughness: float) -> list[Point]:
        turn = self.random.uniform(0, math.tau)
        return [
            _step(centre, turn + math.tau * corner / corners, radius * (1 + self.random.uniform(-1, 1) * roughness))
            for corner in range(corners)
        ]


def _step(start: Point, angle: float, length: float) -> Point:
    return start[0] + length * math.cos(angle), start[1] + length * math.sin(angle)


def _impasto(studio: Studio) -> None:
    palette = [(14, 28, 84), (28, 66, 150), (70, 126, 190), (150, 190, 200), (240, 200, 60)]
    studio.prime(palette[0])
    for start in studio.scatter(4200):
        stroke = studio.flow(start, 5, 9)
        studio.draw.line([(x + 2, y + 3) for x, y in stroke], (10, 16, 44), 9, "curve")
        studio.draw.line(stroke, studio.colour(start, palette, 28), 8, "curve")


def _pointillism(studio: Studio) -> None:
    palette = [(40, 110, 80), (120, 180, 80), (240, 220, 110), (244, 150, 130), (170, 130, 210)]
    studio.prime((248, 242, 224))
    for dot in studio.scatter(14000):
        studio.draw.circle(dot, studio.random.uniform(3, 6), studio.colour(dot, palette, 30))


def _engraving(studio: Studio) -> None:
    studio.prime((236, 224, 198))
    for angle, threshold in ((0.8, 0.75), (-0.7, 0.5), (0.1, 0.3)):
        for start in studio.scatter(5200):
            if studio.tone(start) < threshold:
                end = _step(start, studio.random.gauss(angle, 0.05), studio.random.uniform(16, 44))
                studio.draw.line([start, end], (52, 36, 26), 2)


def _stained_glass(studio: Studio) -> None:
    palette = [(110, 10, 40), (200, 30, 30), (240, 150, 20), (20, 140, 100), (40, 50, 170)]
    studio.prime((12, 10, 12))
    for centre in studio.scatter(620):
        pane = studio.blob(centre, studio.random.uniform(30, 62), studio.random.randint(3, 5), 0.25)
        studio.draw.polygon(pane, studio.colour(centre, palette, 40))
        studio.draw.line([*pane, pane[0]], (12, 10, 12), 7, "curve")


def _neon(studio: Studio) -> None:
    palette = [(255, 40, 170), (150, 60, 255), (30, 220, 255), (80, 255, 170)]
    studio.prime((6, 4, 18))
    for start in studio.scatter(170):
        wire = [start]
        for _ in range(studio.random.randint(3, 6)):
            wire.append(_step(wire[-1], studio.random.randrange(4) * math.pi / 2, studio.random.uniform(15, 70)))
        colour = studio.colour(start, palette, 10)
        studio.draw.line(wire, colour, 3)
        studio.draw.circle(wire[-1], 7, outline=colour, width=3)
    studio.canvas.paste(ImageChops.add(studio.canvas, studio.canvas.filter(ImageFilter.GaussianBlur(8))))


_PAINTERS: dict[str, Callable[[Studio], None]] = {
    "impasto": _impasto,
    "pointillism": _pointillism,
    "engraving": _engraving,
    "stained glass": _stained_glass,
    "neon": _neon,
}
MANNERS = tuple(_PAINTERS)


def paint(manner: str, seed: int) -> Image.Image:
    """A picture in one of `MANNERS`. Two seeds share the manner and nothing of the composition."""
    studio = Studio(f"{manner} {seed}")
    _PAINTERS[manner](studio)
    return studio.canvas.reduce(2)


def unrelated(seed: int) -> Image.Image:
    """Flat hills under a sun, in colours of their own: a picture in none of `MANNERS`."""
    studio = Studio(f"unrelated {seed}")
    random = studio.random
    hue, saturation = random.random(), random.uniform(0.15, 0.7)

    def shade(lightness: float) -> Colour:
        channels = colorsys.hls_to_rgb(hue + random.uniform(-0.12, 0.12), lightness, saturation)
        red, green, blue = (int(255 * channel) for channel in channels)
        return red, green, blue

    studio.prime(shade(0.85))
    studio.draw.circle((random.uniform(0, _CANVAS), random.uniform(60, 260)), random.uniform(30, 110), shade(0.95))
    ranges = random.randint(2, 6)
    for depth in range(ranges):
        base, height = _CANVAS * (0.35 + 0.6 * depth / ranges), random.uniform(10, 90)
        pace, phase = random.uniform(50, 220), random.uniform(0, math.tau)
        ridge = [(x, base + height * math.sin(x / pace + phase)) for x in range(0, _CANVAS + 1, 8)]
        studio.draw.polygon([*ridge, (_CANVAS, _CANVAS), (0, _CANVAS)], shade(0.7 - 0.55 * depth / ranges))
    return studio.canvas.filter(ImageFilter.GaussianBlur(random.uniform(0, 3))).reduce(2)
