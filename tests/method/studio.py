"""Painted pictures, and the units and suspects that the real method makes of them, each computed once."""

from functools import cache

from app.demo.painter import paint, unrelated
from benchmarks.accuracy.edits import as_png
from models.index import Index
from models.search import search
from models.types import Kind
from models.watermark import Watermark, derive_key

WATERMARK = Watermark.parse("00112233445566778899aabbccddeeff")
KEY = derive_key(b"the right z", "unit", b"secret")


@cache
def picture(manner, seed):
    return as_png(paint(manner, seed) if manner else unrelated(seed))


class Studio:
    def __init__(self, method):
        self.method = method
        self.unit = cache(self.unit)
        self.suspect = cache(self.suspect)

    def unit(self, *manners, each=5, kind=Kind.STYLE, proxies=0):
        works = {f"{manner} {seed}": picture(manner, seed) for manner in manners for seed in range(each)}
        return self.method.compute_unit(works.items(), len(works), kind, KEY, WATERMARK, proxies)

    def suspect(self, manner, seed=100):
        """A new picture in `manner`, or an unrelated one for None."""
        return self.method.examine(picture(manner, seed))

    def search(self, suspect, units, only=None, **options):
        """The finding, and the index that gave it."""
        index = Index(self.method, {name: unit.artefact for name, unit in units.items()})
        return search(index.among(only), suspect, lambda name, work: units[name].local_features[work], **options), index
