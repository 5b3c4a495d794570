"""One variant of the method, with the suspects and units that it has already computed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from benchmarks.accuracy.dataset import Dataset, Item, Unit
from benchmarks.accuracy.registry import Registry, credentials
from models.intake import Picture
from models.method import ComputedUnit, Method, Suspect
from models.space import Space
from models.types import Kind


@dataclass(frozen=True, eq=False)
class Trial:
    method: Method
    picture: Callable[[Path], Picture]
    proxies: int | None = None
    _suspects: dict[Path, Suspect] = field(default_factory=dict)
    _units: dict[Unit, ComputedUnit] = field(default_factory=dict, init=False)

    def with_config(self, proxies: int | None = None, **changes: Any) -> Self:
        """Units are computed anew. Suspects do not depend on how, so they stay shared."""
        method = replace(self.method, config=replace(self.method.config, **changes))
        return replace(self, method=method, proxies=proxies)

    def with_style_space(self, space: Space) -> Self:
        return replace(
            self, method=replace(self.method, spaces={**self.method.spaces, Kind.STYLE: space}), _suspects={}
        )

    def suspect(self, item: Item) -> Suspect:
        if item.path not in self._suspects:
            self._suspects[item.path] = self.method.examine(self.picture(item.path))
        return self._suspects[item.path]

    def units(self, dataset: Dataset) -> dict[Unit, ComputedUnit]:
        for unit in dataset.units:
            if unit not in self._units:
                works = [(str(work.path), self.picture(work.path)) for work in dataset.works_of(unit)]
                key, watermark = credentials(unit.id)
                self._units[unit] = self.method.compute_unit(works, len(works), unit.kind, key, watermark, self.proxies)
        return {unit: self._units[unit] for unit in dataset.units}

    def registry(self, dataset: Dataset) -> Registry:
        return Registry(self.method, self.units(dataset))
