"""Slow steps for many files, run beside the loop that needs them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

THREADS = 4  # beside a GPU or many cores, the steps around the encoder set the pace


def overlapped[Item, Result](
    step: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Each item's result, in order. It takes only a few items ahead, so memory is flat."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(step, items, buffersize=threads)
