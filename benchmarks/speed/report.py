"""Measuring, and what a section has to say."""

import statistics
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Target:
    work: str
    goal: str
    measured: str
    met: bool


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    @classmethod
    def of(cls, targets: Iterable[Target]) -> Table:
        rows = [(target.work, target.goal, target.measured, "yes" if target.met else "NO") for target in targets]
        return cls(("work", "target", "measured", "met"), rows)

    def markdown(self) -> str:
        return "\n".join(f"| {' | '.join(row)} |" for row in (self.columns, ["---"] * len(self.columns), *self.rows))


Results = Iterator[Target | Table]


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def each_timed[Item](action: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    time.sleep(0.5)  # the threads of whatever ran before spin for a while after their last task
    return [timed(lambda: action(item)) for item in items]  # noqa: B023  (it is called at once)


def median_of(action: Callable[[], object], repeats: int) -> float:
    return statistics.median(timed(action) for _ in range(repeats))


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


@contextmanager
def sampled(measure: Callable[[], float], every_seconds: float) -> Iterator[list[float]]:
    """A list that gains a measurement at this interval until the block ends."""
    samples, stopped = [measure()], threading.Event()

    def sample() -> None:
        while not stopped.wait(every_seconds):
            samples.append(measure())

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        stopped.set()
        thread.join()


def resident(process: psutil.Process) -> float:
    return float(process.memory_info().rss)
