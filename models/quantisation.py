"""Matrices at one byte a number and one scale a row, which keeps the package and the artefacts small."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.types import Floats

Tensors = dict[str, NDArray[Any]]


def pack(name: str, matrix: Floats) -> Tensors:
    """A scale is a power of two, so a matrix that has been through here passes again unchanged."""
    scale = np.exp2(np.ceil(np.log2(np.abs(matrix).max(axis=1, keepdims=True).clip(1e-30) / 127))).astype(np.float32)
    return {name: np.ascontiguousarray(np.rint(matrix / scale), np.int8), f"{name}.scale": scale}


def unpack(name: str, tensors: Mapping[str, Floats]) -> Floats:
    return tensors[name] * tensors[f"{name}.scale"]


def as_stored(matrix: Floats) -> Floats:
    return unpack("", pack("", matrix))
