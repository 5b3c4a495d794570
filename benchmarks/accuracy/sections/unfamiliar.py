"""Innocent pictures that share with a unit something that no collection in the fit has: flatness, or a filter."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import cv2
import numpy as np
from PIL import Image, ImageFilter

from app.demo.painter import MANNERS, paint
from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.dataset import Unit, sample
from benchmarks.accuracy.edits import as_png
from benchmarks.accuracy.graphics import TEMPLATES, graphic
from benchmarks.accuracy.metrics import Tally
from benchmarks.accuracy.registry import Registry, credentials
from benchmarks.accuracy.tables import Table
from models.config import CONFIG
from models.intake.framing import views
from models.method import Method, Suspect
from models.types import Kind, Verdict

_WORKS, _PORTFOLIO = 3, 6

_FILTERS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "none": lambda view: view,
    "edge-preserving, then sharpened": lambda view: Image.fromarray(
        cv2.edgePreservingFilter(np.asarray(view), sigma_s=20, sigma_r=0.15)
    ).filter(ImageFilter.SHARPEN),
    "mean shift, then edges enhanced": lambda view: Image.fromarray(
        cv2.pyrMeanShiftFiltering(np.asarray(view), 5, 18)
    ).filter(ImageFilter.EDGE_ENHANCE),
    "details enhanced": lambda view: Image.fromarray(cv2.detailEnhance(np.asarray(view))),
}

_GRAPHICS = (
    f"designs from each of {len(TEMPLATES)} templates ({', '.join(TEMPLATES)}), and from each of the demo's "
    f"{len(MANNERS)} manners. A unit is {_WORKS} pictures of one design, and a suspect a further one, tested against "
    "each unit by name. The figures are the shares that get `match`."
)
_FILTERED = (
    f"Each author's first {_PORTFOLIO} works are a unit, and the next {CONFIG.least_batch} are suspects. All go "
    "through one filter at 224 px. The figures are the shares that get `match` against a named unit: their own "
    "(`found`), or another author's (`accused`)."
)


def measure(bench: Bench) -> list[Table]:
    return [
        Table("Flat graphics", f"{bench.sizes.designs} {_GRAPHICS}", _graphics(bench).estimates()),
        Table("A shared filter", _FILTERED, _filtered(bench).estimates()),
    ]


def _graphics(bench: Bench) -> Tally:
    method, tally, designs, poses = bench.trial.method, Tally(), range(bench.sizes.designs), range(_WORKS + 1)
    drawn = {Unit(t, str(d)): [graphic(t, d, pose) for pose in poses] for t in TEMPLATES for d in designs}
    drawn |= {Unit(m, str(d)): [paint(m, 10 * d + pose) for pose in poses] for m in MANNERS for d in designs}
    suspects = dict(zip(drawn, _examined(method, (images[_WORKS] for images in drawn.values())), strict=True))
    for kind in Kind:
        registry = _registry(method, {unit: images[:_WORKS] for unit, images in drawn.items()}, kind)
        for own, suspect in suspects.items():
            for unit in drawn:
                whose = (
                    "its own unit"
                    if unit == own
                    else "same template"
                    if unit.group == own.group
                    else "another template"
                )
                tally.add(f"as a {kind}", own.group, **{whose: registry.search(suspect, [unit]).matched})
    return tally


def _filtered(bench: Bench) -> Tally:
    method, tally, dataset = bench.trial.method, Tally(), bench.dataset.of_kind(Kind.STYLE)
    needed = _PORTFOLIO + CONFIG.least_batch
    by_author = {unit.author: unit for unit in dataset.units if len(dataset.works_of(unit)) >= needed}
    seen = {
        unit: [views(bench.trial.picture(work.path).image)[0] for work in dataset.works_of(unit)[:needed]]
        for unit in sample(list(by_author.values()), bench.sizes.filtered)
    }
    for name, apply in _FILTERS.items():
        filtered = {unit: [apply(view) for view in images] for unit, images in seen.items()}
        registry = _registry(method, {unit: images[:_PORTFOLIO] for unit, images in filtered.items()}, Kind.STYLE)
        for own, images in filtered.items():
            suspects = _examined(method, images[_PORTFOLIO:])
            for unit in filtered:
                outcome = "found" if unit == own else "accused"
                for suspect in suspects:
                    tally.add(name, own.id, **{f"pictures {outcome}": registry.search(suspect, [unit]).matched})
                batch = registry.audit(suspects, [unit])
                tally.add(name, own.id, **{f"batches {outcome}": batch.verdict is Verdict.MATCH})
    return tally


def _examined(method: Method, images: Iterable[Image.Image]) -> list[Suspect]:
    return [method.examine(as_png(image)) for image in images]


def _registry(method: Method, works: Mapping[Unit, Sequence[Image.Image]], kind: Kind) -> Registry:
    """With no proxies, which would only cost time."""
    units = {}
    for unit, images in works.items():
        pictures = ((str(number), as_png(image)) for number, image in enumerate(images))
        units[unit] = method.compute_unit(pictures, len(images), kind, *credentials(unit.id), 0)
    return Registry(method, units)
