"""Compile the network to an int8 ONNX graph: `python -m models.encoder.export SURVEY GRAPH`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file
from torch import Tensor, nn

from models.encoder.backbones import TOKEN_AXES
from models.encoder.network import Network, Tokens
from models.intake.framing import VIEW_SIDE


class Smoothed(nn.Module):
    """The same linear map, with half of each input channel's scale moved into the weights (SmoothQuant).

    A few channels are far louder than the rest, and would otherwise take all 256 levels for themselves.
    """

    def __init__(self, layer: nn.Linear, spread: Tensor) -> None:
        super().__init__()
        scale = (spread.clamp(min=1e-3) / layer.weight.square().mean(0).sqrt().clamp(min=1e-5)).sqrt()
        layer.weight *= scale
        self.layer = layer
        self.gain = nn.Buffer(1 / scale)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.layer(x * self.gain)
        return output


def export(survey_file: Path, graph_file: Path) -> None:
    survey = load_file(survey_file)
    network = Network(survey).eval()
    for tokens in network.backbones:
        assert isinstance(tokens, Tokens)
        for path, layer in list(tokens.linear_layers()):
            spread = torch.tensor(survey[f"{tokens.backbone.name}.spread.{path}"])
            tokens.model.set_submodule(path, Smoothed(layer, spread))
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
            nodes_to_exclude=_pooling_products(graph),
            weight_type=QuantType.QInt8,
            per_channel=True,
            reduce_range=True,  # full 8-bit weights overflow on x86 processors without VNNI
        )
        small.replace(graph_file)


def _pooling_products(graph: onnx.ModelProto) -> list[str]:
    """The products that take the covariance are cheap, and their precision is the descriptor's."""
    axes = {tensor.name for tensor in graph.graph.initializer if tensor.dims[-1:] == [TOKEN_AXES]}
    return [node.name for node in graph.graph.node if axes.intersection(node.input)]


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
