"""Run the network: int8 in ONNX Runtime on a CPU, half precision in torch on a GPU."""

import ctypes
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from filelock import FileLock
from PIL import Image
from platformdirs import user_cache_path
from safetensors.numpy import load_file

from models.config import CONFIG
from models.encoder.backbones import BACKBONES
from models.types import Features


class Encoder(Protocol):
    identity: str
    on_gpu: bool

    def __call__(self, views: Sequence[Image.Image]) -> Features: ...


def encoder_identity(survey_file: Path) -> str:
    """Names the weights and the survey. A change of code is named by the method's generation."""
    return hashlib.sha256(repr(BACKBONES).encode() + survey_file.read_bytes()).hexdigest()[:16]


class OnnxEncoder:
    """Every core works on one view, which answers soonest. In `bulk` each has its own, which gets more done."""

    on_gpu = False

    def __init__(self, survey_file: Path, bulk: bool = False) -> None:
        import onnxruntime

        self.identity = encoder_identity(survey_file)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        threads = int(os.environ.get("OMP_NUM_THREADS") or 0)  # as torch does; 0 is every core
        options.intra_op_num_threads = 1 if bulk else threads
        # OpenCV's count heeds a container's quota.
        self._lanes = ThreadPoolExecutor(threads or cv2.getNumberOfCPUs(), "encoder") if bulk else None
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the search needs the cores next
        self._session = onnxruntime.InferenceSession(_graph(survey_file), options, ["CPUExecutionProvider"])
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, views: Sequence[Image.Image]) -> Features:
        # One view a run: int8 scales are taken over the whole input, so a batch would let pictures affect each other.
        inputs = [{"pixels": np.asarray(view)[None]} for view in views]
        run = partial(self._session.run, None)
        runs = self._lanes.map(run, inputs) if self._lanes else map(run, inputs)
        return {name: np.concatenate(group) for name, *group in zip(self._names, *runs, strict=True)}


class TorchEncoder:
    def __init__(self, survey_file: Path, device: str) -> None:
        from models.encoder.network import Network

        self.identity = encoder_identity(survey_file)
        self.on_gpu = device != "cpu"
        self._device = device
        self._network = Network(load_file(survey_file)).eval().to(device)

    def __call__(self, views: Sequence[Image.Image]) -> Features:
        import torch

        with torch.inference_mode():
            groups = self._network(torch.from_numpy(np.array(views)).to(self._device), half=self.on_gpu)
        return {name: group.cpu().numpy() for name, group in groups.items()}


def load_encoder(survey_file: Path, device: str, bulk: bool = False) -> Encoder:
    """`device` is `cpu`, a CUDA device, or `auto`."""
    if device == "auto":
        device = "cuda" if _has_cuda() else "cpu"
    return OnnxEncoder(survey_file, bulk) if device == "cpu" else TorchEncoder(survey_file, device)


def _has_cuda() -> bool:
    try:  # importing torch takes seconds and half a gigabyte, and without NVIDIA's driver its answer is known
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def _graph(survey_file: Path) -> Path:
    """The compiled graph, built on first use in a child process, so that this one never holds torch's memory."""
    name = f"encoder-{CONFIG.generation}-{encoder_identity(survey_file)}.onnx"
    graph = user_cache_path("zmark", ensure_exists=True) / name
    with FileLock(graph.with_suffix(".lock")):
        if not graph.exists():
            command = [sys.executable, "-P", "-m", "models.encoder.export", str(survey_file), str(graph)]
            build = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            if build.returncode:
                raise RuntimeError(
                    "The encoder could not be built. Its first use downloads weights from huggingface.co.\n"
                    + build.stderr[-2000:]
                )
    return graph
