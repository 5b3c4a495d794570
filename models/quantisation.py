"""Matrices at one byte a number and one scale a row, which keeps the package, the artefacts and the index small."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numkong
import numpy as np
from numpy.typing import NDArray

from models.types import Floats

Tensors = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Packed:
    levels: NDArray[np.int8]  # [n, D]
    scales: Floats  # [n, 1]

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """A scale is a power of two, so a matrix that has been through here passes again unchanged."""
        largest = np.abs(matrix).max(axis=1, keepdims=True).clip(1e-30)
        scales = np.exp2(np.ceil(np.log2(largest / 127))).astype(np.float32)
        return cls(np.ascontiguousarray(np.rint(matrix / scales), np.int8), scales)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.levels for part in parts]), np.concatenate([part.scales for part in parts]))

    @classmethod
    def from_tensors(cls, name: str, tensors: Mapping[str, NDArray[Any]]) -> Self:
        return cls(tensors[name], tensors[f"{name}.scale"])

    def tensors(self, name: str) -> Tensors:
        return {name: self.levels, f"{name}.scale": self.scales}

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def floats(self) -> Floats:
        return np.multiply(self.levels, self.scales, dtype=np.float32)

    def products(self, others: Self) -> Floats:
        """Every inner product, [these, others]. The sums are whole numbers, so every machine gets the same."""
        return np.asarray(numkong.cdist(self.levels, others.levels, "dot"), np.float32) * self.scales * others.scales.T


def as_stored(matrix: Floats) -> Floats:
    return Packed.of(matrix).floats
