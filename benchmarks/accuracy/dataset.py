"""The labelled images that `eval.csv` lists."""

import csv
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

from models.types import Kind

_STRANGERS = "strangers"
_PAINTERS_OF_SEVERAL_UNITS = ("van_gogh", "picasso")


@dataclass(frozen=True, order=True)
class Unit:
    group: str  # the units of a group share a registry
    name: str

    @property
    def id(self) -> str:
        return f"{self.group}/{self.name}"

    @property
    def kind(self) -> Kind:
        return Kind.SUBJECT if self.group == Kind.SUBJECT else Kind.STYLE

    @property
    def author(self) -> str:
        return next(filter(self.name.startswith, _PAINTERS_OF_SEVERAL_UNITS), self.name)


@dataclass(frozen=True)
class Item:
    """One image: a unit's work, or a suspect of some track."""

    path: Path
    unit: Unit  # nameless for a stranger
    track: str = ""  # empty for a work

    @property
    def cluster(self) -> str:
        """Images with the same value succeed or fail together, so an interval resamples them together."""
        return self.unit.id if self.unit.name else str(self.path)


@dataclass(frozen=True)
class Dataset:
    works: Sequence[Item]
    suspects: Sequence[Item]
    strangers: Sequence[Item] = ()

    @classmethod
    def read(cls, corpus: Path) -> Self:
        with (corpus / "eval.csv").open(newline="", encoding="utf-8") as table:
            rows = list(csv.DictReader(table))
        works, suspects, strangers = list[Item](), list[Item](), list[Item]()
        for row in rows:
            items = strangers if row["group"] == _STRANGERS else works if row["role"] == "work" else suspects
            items.append(Item(corpus / row["path"], Unit(row["group"], row["unit"]), row["track"]))
        if unknown := {suspect.unit for suspect in suspects} - {work.unit for work in works}:
            raise ValueError(f"eval.csv lists suspects of {min(unknown).id}, and none of its works.")
        return cls(works, suspects, strangers)

    @property
    def units(self) -> list[Unit]:
        return sorted({work.unit for work in self.works})

    @property
    def tracks(self) -> dict[str, list[Item]]:
        names = sorted({suspect.track for suspect in self.suspects})
        return {name: [suspect for suspect in self.suspects if suspect.track == name] for name in names}

    @property
    def groups(self) -> dict[str, Self]:
        units = self.units
        return {name: self.of(u for u in units if u.group == name) for name in sorted({u.group for u in units})}

    def works_of(self, unit: Unit) -> list[Item]:
        return [work for work in self.works if work.unit == unit]

    def of(self, units: Iterable[Unit]) -> Self:
        kept = set(units)
        works, suspects = ([item for item in items if item.unit in kept] for items in (self.works, self.suspects))
        return type(self)(works, suspects, self.strangers)

    def of_kind(self, kind: Kind) -> Self:
        return self.of(unit for unit in self.units if unit.kind == kind)

    def on(self, tracks: Collection[str]) -> Self:
        """The suspects of these tracks, with the whole of their groups' units."""
        suspects = [suspect for suspect in self.suspects if suspect.track in tracks]
        groups = {suspect.unit.group for suspect in suspects}
        return type(self)([work for work in self.works if work.unit.group in groups], suspects, self.strangers)

    def first_half(self) -> list[Unit]:
        """The units of every other author. While only these are registered, the rest are innocent look-alikes."""
        authors = list(dict.fromkeys(unit.author for unit in self.units))[::2]
        return [unit for unit in self.units if unit.author in authors]


def sample[T](items: Sequence[T], most: int) -> list[T]:
    """The same choice in every run. A smaller sample is the start of a larger one, so they share cached features."""
    return Random(0).sample(items, len(items))[:most]
