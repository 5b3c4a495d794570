"""Where the networks run, and how much they are given at once."""

from collections.abc import Callable
from dataclasses import dataclass

import torch


def choose_device(device: str) -> torch.device:
    """`device` is `cpu`, a CUDA device, or `auto`."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(device)


@dataclass
class Batch:
    """A batch size that halves whenever the device runs out of memory, and stays halved."""

    size: int

    def attempt[T](self, work: Callable[[int], T]) -> T:
        while True:
            try:
                return work(self.size)
            except torch.OutOfMemoryError:
                if self.size == 1:
                    raise
            # Not in the handler, where the traceback still holds the failed attempt's tensors.
            self.size //= 2
            torch.cuda.empty_cache()
