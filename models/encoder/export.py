"""Compile the network to an int8 ONNX graph: `python -m models.encoder.export SURVEY GRAPH`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

from models.encoder.backbones import TOKEN_AXES
from models.encoder.network import Network
from models.encoder.transformer import Transformer
from models.intake.framing import VIEW_SIDE


def export(survey_file: Path, graph_file: Path) -> None:
    survey = load_file(survey_file)
    network = Network(survey).eval()
    for transformer in network.backbones:
        assert isinstance(transformer, Transformer)
        transformer.smooth(survey)
    pixels = torch.zeros(1, VIEW_SIDE, VIEW_SIDE, 3, dtype=torch.uint8)
    program = torch.onnx.export(network, (pixels,), input_names=["pixels"], output_names=list(network(pixels)))
    assert program is not None
    graph = program.model_proto
    del graph.graph.value_info[:]  # the quantiser transposes weights, then trips over their recorded shapes
    with TemporaryDirectory(dir=graph_file.parent) as scratch:
        full, small = Path(scratch, "fp32.onnx"), Path(scratch, "int8.onnx")
        onnx.save(graph, full)
        quantize_dynamic(
            full,
            small,
            op_types_to_quantize=["MatMul"],
            nodes_to_exclude=_delicate_products(graph),
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # full 8-bit weights overflow on x86 processors without VNNI
        )
        small.replace(graph_file)


def _delicate_products(graph: onnx.ModelProto) -> list[str]:
    """Those that embed the pixels and take the covariance are cheap, and their precision is the descriptor's."""
    weights = {w.name for w in graph.graph.initializer if w.name.endswith(".kernel") or w.dims[-1:] == [TOKEN_AXES]}
    return [node.name for node in graph.graph.node if weights.intersection(node.input)]


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
