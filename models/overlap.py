"""Slow steps for many files, run beside the loop that needs them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = 4  # beside a GPU or many cores, the steps around the encoder set the pace


def overlapped(step: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS) -> Iterator[Result]:
    """Each item's result, in order. Unlike an executor's `map`, it takes only a few items ahead, so memory is flat."""
    with ThreadPoolExecutor(threads) as pool:
        ahead = deque[Future[Result]]()
        for item in items:
            ahead.append(pool.submit(step, item))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
