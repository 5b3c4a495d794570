"""A backbone's pretrained layers, rearranged so that every constant is folded into a weight and tokens can merge.

Once the matrix products are in int8, the passes over memory between them would be a quarter of the time.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from torch import Tensor, nn
from torch.nn.functional import layer_norm, pad

from models.encoder.backbones import Backbone
from models.encoder.merging import Tokens
from models.intake.framing import VIEW_SIDE
from models.types import Floats

_HEAD_WIDTH = 64


def load_pretrained(backbone: Backbone) -> nn.Module:
    wanted = ["config.json", "model.safetensors"]
    folder = Path(snapshot_download(backbone.repository, revision=backbone.revision, allow_patterns=wanted))
    with (folder / "model.safetensors").open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != backbone.weights_sha256:
            raise RuntimeError(
                f"{folder} does not hold the weights that the method was fitted on. Delete it and retry."
            )
    transformers.logging.set_verbosity_error()  # or it lists every weight of the unused text tower
    model: nn.Module = getattr(transformers, backbone.architecture).from_pretrained(folder, dtype=torch.float32)
    return model.eval().requires_grad_(False)


class Transformer(nn.Module):
    """uint8 pixels [B, H, W, 3] to the layer-normed patch tokens [B, T, D] by block, and a summary."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        model: Any = load_pretrained(backbone)
        [blocks] = model.encoder.children()
        self.blocks = nn.ModuleList(map(_Block, blocks))
        self.last_norm = next(layer for layer in model.children() if isinstance(layer, nn.LayerNorm))
        self.pooling = None if backbone.class_tokens else _Pooling(model.head)

        # The embedding is linear in the pixels, so a black picture gives every constant: biases and positions.
        mean, std = torch.tensor([backbone.pixel_mean, backbone.pixel_std])
        black = (-mean / std).view(1, 3, 1, 1).repeat(1, 1, VIEW_SIDE, VIEW_SIDE)
        self.black = nn.Buffer(model.embeddings(black).transpose(0, 1))
        patching = next(layer for layer in model.embeddings.modules() if isinstance(layer, nn.Conv2d))
        self.patch = patching.stride[0]
        self.kernel = nn.Buffer((patching.weight.permute(0, 2, 3, 1) / (255 * std)).flatten(1).T.contiguous())

    def forward(self, pixels: Tensor) -> tuple[dict[int, Tensor], Tensor]:
        backbone, tokens, patches = self.backbone, Tokens(self._embedded(pixels)), {}
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens, dict(backbone.merges).get(number, 0))
            if number in (*backbone.moment_blocks, *backbone.covariance_blocks):
                x = tokens.unmerged()[:, backbone.class_tokens :].float()
                patches[number] = layer_norm(x, x.shape[-1:])
        last = tokens.unmerged()
        summary = self.pooling(self.last_norm(last)) if self.pooling else self.last_norm(last[:, 0])
        return patches, summary.float()

    def readers(self) -> Iterator[tuple[str, nn.Module]]:
        """The layers whose inputs are surveyed, each with its name in the survey."""
        for path, layer in self.blocks.named_modules():
            if path.endswith((".query", ".mix", ".widen", ".narrow")):
                yield f"{self.backbone.name}.spread.{path}", layer

    def smooth(self, survey: Mapping[str, Floats]) -> None:
        """Prepare for int8. The function stays the same."""
        spreads = {layer: torch.tensor(survey[name]) for name, layer in self.readers()}
        for block in self.blocks:
            assert isinstance(block, _Block)
            block.smooth(spreads)

    def _embedded(self, pixels: Tensor) -> Tensor:
        across = VIEW_SIDE // self.patch
        rows = pixels.reshape(len(pixels), across, self.patch, across, -1)
        patches = rows.permute(1, 3, 0, 2, 4).reshape(across**2, len(pixels), -1).float()
        return self.black + pad(patches @ self.kernel, (0, 0, 0, 0, self.backbone.class_tokens, 0))


class _Block(nn.Module):
    def __init__(self, block: Any) -> None:
        super().__init__()
        layers = {path.rpartition(".")[2]: layer for path, layer in block.named_modules()}
        self.query, self.key, self.value = layers["q_proj"], layers["k_proj"], layers["v_proj"]
        self.mix = layers.get("o_proj") or layers["out_proj"]
        self.widen, self.activation, self.narrow = block.mlp.fc1, block.mlp.activation_fn, block.mlp.fc2
        self.first_norm, self.second_norm = (layer for layer in block.children() if isinstance(layer, nn.LayerNorm))
        self.gain = nn.Buffer(torch.ones(self.narrow.in_features))
        _scale_output(self.query, torch.tensor(_HEAD_WIDTH**-0.5))
        if "layer_scale1" in layers:
            _scale_output(self.mix, block.layer_scale1.lambda1)
            _scale_output(self.narrow, block.layer_scale2.lambda1)

    def forward(self, tokens: Tokens, merges: int) -> Tokens:
        tokens = replace(tokens, states=tokens.states + self._attended(self.first_norm(tokens.states), tokens.sizes))
        tokens = tokens.merged(merges) if merges else tokens
        hidden = self.activation(self.widen(self.second_norm(tokens.states)))
        return replace(tokens, states=tokens.states.float() + self.narrow(hidden * self.gain))

    def smooth(self, spreads: Mapping[nn.Module, Tensor]) -> None:
        _scale_output(self.first_norm, _smoothed(spreads[self.query], self.query, self.key, self.value))
        _scale_output(self.value, _smoothed(spreads[self.mix], self.mix))
        _scale_output(self.second_norm, _smoothed(spreads[self.widen], self.widen))
        self.gain.mul_(_smoothed(spreads[self.narrow], self.narrow))

    def _attended(self, x: Tensor, sizes: Tensor | None) -> Tensor:
        # With the tokens first and three axes, ONNX Runtime reads these permutations in place.
        q, k, v = (layer(x).view(len(x), -1, _HEAD_WIDTH) for layer in (self.query, self.key, self.value))
        logits = q.permute(1, 0, 2) @ k.permute(1, 2, 0)
        if sizes is not None:  # a merged token draws the attention of all that it stands for
            logits = (logits.unflatten(0, (len(sizes), -1)) + sizes.log()[:, None]).flatten(0, 1)
        mixed: Tensor = self.mix((logits.softmax(2) @ v.permute(1, 0, 2)).permute(1, 0, 2).reshape(x.shape))
        return mixed


class _Pooling(nn.Module):
    """SigLIP's head. Its one query never changes, so the tokens are pooled first and projected after."""

    def __init__(self, head: Any) -> None:
        super().__init__()
        weights = head.attention.in_proj_weight.view(3, -1, _HEAD_WIDTH, head.probe.shape[-1])
        biases = head.attention.in_proj_bias.view(3, -1, 1, _HEAD_WIDTH)
        query = (head.probe @ weights[0].mT + biases[0]) * _HEAD_WIDTH**-0.5
        self.keys = nn.Buffer((query @ weights[1])[:, 0])  # a key's bias is the same for every token, so it cancels
        self.values, self.value_bias = nn.Buffer(weights[2].clone()), nn.Buffer(biases[2].mT.clone())
        self.mix, self.norm, self.mlp = head.attention.out_proj, head.layernorm, head.mlp

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = (self.keys @ tokens.mT).softmax(2) @ tokens
        x = self.mix((self.values @ pooled[..., None] + self.value_bias).flatten(1))
        summary: Tensor = x + self.mlp(self.norm(x))
        return summary


def _scale_output(layer: nn.Linear | nn.LayerNorm, gain: Tensor) -> None:
    layer.weight.movedim(0, -1).mul_(gain)
    layer.bias.mul_(gain)


def _smoothed(spread: Tensor, *readers: nn.Linear) -> Tensor:
    """Move half of each input channel's scale into the weights (SmoothQuant), and return the gain that inputs now need.

    A few channels are far louder than the rest, and would otherwise take all 256 levels for themselves.
    """
    weights = torch.cat([reader.weight for reader in readers])
    scale = (spread.clamp(min=1e-3) / weights.square().mean(0).sqrt().clamp(min=1e-5)).sqrt()
    for reader in readers:
        reader.weight.mul_(scale)
    return 1 / scale
