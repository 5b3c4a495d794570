"""The fitted statistics that ship in the package, and their files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from models import copies
from models.calibration import Calibration
from models.config import CONFIG
from models.encoder.runtime import encoder_identity
from models.space import Cohort, Projection, Space
from models.types import Floats, Kind

SHIPPED = Path(__file__).parent
SURVEY_FILE, SPACES_FILE = "survey.safetensors", "spaces.safetensors"


def version_of(folder: Path) -> str:
    """Names the weights, the fitted statistics and the constants together."""
    described = f"{CONFIG!r} {copies.CONFIG!r} {encoder_identity(folder / SURVEY_FILE)}".encode()
    return f"{CONFIG.generation}-{hashlib.sha256(described + (folder / SPACES_FILE).read_bytes()).hexdigest()[:12]}"


def save_spaces(spaces: Mapping[Kind, Space], folder: Path) -> None:
    tensors: dict[str, NDArray[Any]] = {}
    for kind, space in spaces.items():
        fields = {
            "groups": np.frombuffer(" ".join(space.projection.groups).encode(), np.uint8),
            "mean": space.projection.mean,
            **_to_bytes("matrix", space.projection.matrix),
            **_to_bytes("cohort", space.cohort.members),
            "closenesses": space.calibration.closenesses,
            "levels": space.calibration.levels,
            "least_rate": np.array([space.calibration.least_rate]),
        }
        tensors |= {f"{kind}.{name}": np.ascontiguousarray(array) for name, array in fields.items()}
    save_file(tensors, folder / SPACES_FILE)


def load_spaces(folder: Path) -> dict[Kind, Space]:
    tensors = load_file(folder / SPACES_FILE)
    return {
        kind: Space(
            Projection(
                tuple(tensors[f"{kind}.groups"].tobytes().decode().split()),
                tensors[f"{kind}.mean"],
                _from_bytes(f"{kind}.matrix", tensors),
            ),
            Cohort(_from_bytes(f"{kind}.cohort", tensors)),
            Calibration(
                tensors[f"{kind}.closenesses"], tensors[f"{kind}.levels"], tensors[f"{kind}.least_rate"].item()
            ),
        )
        for kind in Kind
    }


def _to_bytes(name: str, matrix: Floats) -> dict[str, NDArray[Any]]:
    """One byte a number and one scale a row, to keep the package small."""
    scale = np.abs(matrix).max(axis=1, keepdims=True) / 127 + np.finfo(np.float32).tiny
    return {name: np.rint(matrix / scale).astype(np.int8), f"{name}.scale": scale}


def _from_bytes(name: str, tensors: Mapping[str, Floats]) -> Floats:
    return tensors[name] * tensors[f"{name}.scale"]
