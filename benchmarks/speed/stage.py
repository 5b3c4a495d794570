"""What the sections share: two running registries, the plain script, and pictures. Each is made when first needed."""

import statistics
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from app.demo.launch import launched
from app.demo.painter import MANNERS
from app.registry import Registry
from app.settings import Settings
from benchmarks import ledger
from benchmarks.speed.crowd import Crowd
from benchmarks.speed.people import Cast
from benchmarks.speed.pictures import SMALL, Pictures
from benchmarks.speed.plan import Plan
from benchmarks.speed.report import each_timed

if TYPE_CHECKING:
    from benchmarks.speed.plain import PlainScript

MANNER = MANNERS[0]  # of the cast's unit
_REAL_WORKS = 8


@dataclass(frozen=True)
class Site:
    """`zmark serve` with its default settings, but for quotas."""

    units: int
    registry: Registry
    settings: dict[str, str]
    cast: Cast
    api: psutil.Process
    seconds_to_ready: float

    @property
    def worker(self) -> psutil.Process:
        [worker] = self.api.children()
        return worker


class Stage:
    def __init__(self, plan: Plan, folder: Path, stack: ExitStack) -> None:
        self.plan, self.folder, self._stack = plan, folder, stack
        self.pictures = Pictures(folder / "pictures")

    @cached_property
    def small(self) -> Site:
        return self._site(self.plan.units // 10, self.plan.log_entries // 10)

    @cached_property
    def large(self) -> Site:
        return self._site(self.plan.units, self.plan.log_entries)

    @cached_property
    def plain(self) -> PlainScript:
        from benchmarks.speed.plain import PlainScript  # torch

        return PlainScript()

    def plain_seconds(self, files: list[Path]) -> float:
        """Measured anew beside each comparison, because a machine's speed drifts."""
        return statistics.median(each_timed(self.plain, files))

    def _site(self, units: int, log_entries: int) -> Site:
        folder = self.folder / f"{units} units"
        settings, log = {"ZMARK_DATA_DIR": str(folder), "ZMARK_RATE_LIMITS": "off"}, folder / "server.log"
        registry = Registry(Settings.model_construct(data_dir=folder))  # which reads no variable of a real registry
        self._stack.enter_context(closing(registry.db))
        ledger.fill(registry, log_entries)
        with launched(settings, log) as server:
            server.wait_until_ready()
            works, outputs = self.pictures.files(_REAL_WORKS, manner=MANNER), self.pictures.files(2, SMALL)
            cast = Cast.enter(registry, server.url, works, outputs)
        Crowd(registry, cast).grow(units)
        registry.db.scrub()

        started = time.perf_counter()
        server = self._stack.enter_context(launched(settings, log))
        server.wait_until_ready()
        cast.move_to(server.url)
        return Site(units, registry, settings, cast, psutil.Process(server.process.pid), time.perf_counter() - started)
