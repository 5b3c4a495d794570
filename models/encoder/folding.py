"""The backbones rearranged for int8 on a CPU: the same functions, with every constant folded into a weight.

Once the matrix products are in int8, the passes over memory between them are a quarter of the time.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from models.encoder.backbones import Backbone
from models.encoder.network import Tokens
from models.intake.framing import VIEW_SIDE
from models.types import Floats

_HEAD_WIDTH = 64


def _scale_output(layer: nn.Linear | nn.LayerNorm, gain: Tensor) -> None:
    layer.weight.copy_((layer.weight.movedim(0, -1) * gain).movedim(-1, 0))
    layer.bias *= gain


def _smooth(spread: Tensor, *readers: nn.Linear) -> Tensor:
    """Move half of each input channel's scale into the weights (SmoothQuant), and return the gain that inputs now need.

    A few channels are far louder than the rest, and would otherwise take all 256 levels for themselves.
    """
    weights = torch.cat([reader.weight for reader in readers])
    scale = (spread.clamp(min=1e-3) / weights.square().mean(0).sqrt().clamp(min=1e-5)).sqrt()
    for reader in readers:
        reader.weight *= scale
    return 1 / scale


class _Block(nn.Module):
    """A transformer block on the tokens [1, T, D] of one picture."""

    def __init__(self, block: Any, spread_of: Callable[[nn.Linear], Tensor]) -> None:
        super().__init__()
        named = dict(block.named_modules())
        linear = {path.rpartition(".")[2]: layer for path, layer in named.items() if isinstance(layer, nn.Linear)}
        self.query, self.key, self.value = (linear[name] for name in ("q_proj", "k_proj", "v_proj"))
        self.merge = linear.get("o_proj") or linear["out_proj"]
        self.widen, self.activation, self.narrow = block.mlp.fc1, block.mlp.activation_fn, block.mlp.fc2
        self.first_norm, self.second_norm = (layer for layer in named.values() if isinstance(layer, nn.LayerNorm))

        _scale_output(self.first_norm, _smooth(spread_of(self.query), self.query, self.key, self.value))
        _scale_output(self.value, _smooth(spread_of(self.merge), self.merge))
        _scale_output(self.second_norm, _smooth(spread_of(self.widen), self.widen))
        self.gain = nn.Buffer(_smooth(spread_of(self.narrow), self.narrow))
        _scale_output(self.query, torch.tensor(_HEAD_WIDTH**-0.5))
        if "layer_scale1" in named:
            _scale_output(self.merge, block.layer_scale1.lambda1)
            _scale_output(self.narrow, block.layer_scale2.lambda1)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.first_norm(x)
        q, k, v = (layer(normed).view(x.shape[1], -1, _HEAD_WIDTH) for layer in (self.query, self.key, self.value))
        # With three axes, ONNX Runtime reads these permutations in place.
        attended = (q.permute(1, 0, 2) @ k.permute(1, 2, 0)).softmax(-1) @ v.permute(1, 0, 2)
        x = x + self.merge(attended.permute(1, 0, 2).reshape(x.shape))
        output: Tensor = x + self.narrow(self.activation(self.widen(self.second_norm(x))) * self.gain)
        return output


class _Pooling(nn.Module):
    """SigLIP's head. Its one query never changes, so the tokens are pooled first and projected after."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        self.head = head
        weights = head.attention.in_proj_weight.view(3, -1, _HEAD_WIDTH, head.probe.shape[-1])
        biases = head.attention.in_proj_bias.view(3, -1, 1, _HEAD_WIDTH)
        query = (head.probe @ weights[0].mT + biases[0]) * _HEAD_WIDTH**-0.5
        self.keys = nn.Buffer((query @ weights[1])[:, 0])  # a key's bias is the same for every token, so it cancels
        self.values, self.value_bias = nn.Buffer(weights[2].clone()), nn.Buffer(biases[2].mT.clone())

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = (self.keys @ tokens[0].T).softmax(-1) @ tokens[0]
        x = self.head.attention.out_proj((self.values @ pooled[..., None] + self.value_bias).view(1, -1))[None]
        output: Tensor = x + self.head.mlp(self.head.layernorm(x))
        return output[0]


class FoldedTokens(Tokens):
    """`Tokens` for one picture at a time."""

    def __init__(self, backbone: Backbone, survey: Mapping[str, Floats]) -> None:
        super().__init__(backbone)
        model: Any = self.model
        spreads = {layer: survey[f"{backbone.name}.spread.{path}"] for path, layer in self.linear_layers()}
        blocks = next(module for module in model.encoder.modules() if isinstance(module, nn.ModuleList))
        self.blocks = nn.ModuleList(_Block(block, lambda layer: torch.tensor(spreads[layer])) for block in blocks)
        self.last_norm = next(module for module in model.children() if isinstance(module, nn.LayerNorm))
        self.pooling = None if backbone.class_tokens else _Pooling(model.head)

        # The embedding is linear in the pixels, so a black picture gives every constant: biases and positions.
        patching = next(module for module in model.embeddings.modules() if isinstance(module, nn.Conv2d))
        self.patch = patching.stride[0]
        self.kernel = nn.Buffer((patching.weight.permute(0, 2, 3, 1) / self.std).flatten(1).T.contiguous())
        self.black = nn.Buffer(model.embeddings(self.scaled(torch.zeros(1, VIEW_SIDE, VIEW_SIDE, 3))))

    def states(self, pixels: Tensor) -> tuple[list[Tensor], Tensor]:
        across = VIEW_SIDE // self.patch
        patches = pixels.view(across, self.patch, across, -1).transpose(1, 2).reshape(across**2, -1).float()
        states = [self.black + nn.functional.pad(patches @ self.kernel, (0, 0, self.backbone.class_tokens, 0))]
        for block in self.blocks:
            states.append(block(states[-1]))
        return states, self.pooling(self.last_norm(states[-1])) if self.pooling else self.last_norm(states[-1][:, 0])
