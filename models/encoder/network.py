"""From pixels to named statistics of the backbones' tokens, in torch."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from models.encoder.backbones import BACKBONES, TOKEN_AXES, Backbone
from models.types import Floats


def load_pretrained(backbone: Backbone, attention: str = "eager") -> nn.Module:
    wanted = ["config.json", "model.safetensors"]
    folder = Path(snapshot_download(backbone.repository, revision=backbone.revision, allow_patterns=wanted))
    with (folder / "model.safetensors").open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != backbone.weights_sha256:
            raise RuntimeError(
                f"{folder} does not hold the weights that the method was fitted on. Delete it and retry."
            )
    transformers.logging.set_verbosity_error()  # or it lists every weight of the unused text tower
    architecture = getattr(transformers, backbone.architecture)
    model: nn.Module = architecture.from_pretrained(folder, attn_implementation=attention, dtype=torch.float32)
    return model.eval().requires_grad_(False)


class Tokens(nn.Module):
    """One backbone: uint8 pixels [B, H, W, 3] to its layer-normed patch tokens [B, T, D] by block, and its summary."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone
        self.model = load_pretrained(backbone)
        self.mean = nn.Buffer(255 * torch.tensor(backbone.pixel_mean))
        self.std = nn.Buffer(255 * torch.tensor(backbone.pixel_std))

    def forward(self, pixels: Tensor) -> tuple[dict[int, Tensor], Tensor]:
        states, summary = self.states(pixels)
        blocks = sorted({*self.backbone.moment_blocks, *self.backbone.covariance_blocks})
        patches = {block: states[block][:, self.backbone.class_tokens :].float() for block in blocks}
        return {block: layer_norm(x, x.shape[-1:]) for block, x in patches.items()}, summary.float()

    def states(self, pixels: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        """All the tokens, before the first block and after each, and the summary."""
        output = self.model(pixel_values=self.scaled(pixels), output_hidden_states=True)
        return output.hidden_states, output.pooler_output

    def scaled(self, pixels: Tensor) -> Tensor:
        return ((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2)

    def linear_layers(self) -> Iterator[tuple[str, nn.Linear]]:
        for path, layer in self.model.named_modules():
            if isinstance(layer, nn.Linear) and path.startswith("encoder."):
                yield path, layer


def matrix_root(covariance: Tensor, steps: int = 6) -> Tensor:
    """The approximate square root of [B, A, A] by Newton-Schulz, which needs nothing but products."""
    identity = torch.eye(covariance.shape[-1], device=covariance.device)
    trace = (covariance * identity).sum((1, 2), keepdim=True) + 1e-6
    root, inverse = covariance / trace, identity
    for _ in range(steps):
        step = 1.5 * identity - 0.5 * inverse @ root
        root, inverse = root @ step, step @ inverse
    return root * trace.sqrt()


class Network(nn.Module):
    """uint8 pixels [B, H, W, 3] to groups of statistics, each [B, its own width], named `backbone.kind.block`."""

    def __init__(self, survey: Mapping[str, Floats], tokens: Callable[[Backbone], Tokens] = Tokens) -> None:
        super().__init__()
        self.backbones = nn.ModuleList(tokens(backbone) for backbone in BACKBONES)
        self.axes = nn.ParameterDict(
            {
                f"{backbone.name}_{block}": torch.tensor(survey[f"{backbone.name}.axes.{block}"])
                for backbone in BACKBONES
                for block in backbone.covariance_blocks
            }
        ).requires_grad_(False)
        rows, columns = torch.triu_indices(TOKEN_AXES, TOKEN_AXES)
        self.upper = nn.Buffer(rows * TOKEN_AXES + columns)

    def forward(self, pixels: Tensor, half: bool = False) -> dict[str, Tensor]:
        groups = {}
        for backbone, tokens in zip(BACKBONES, self.backbones, strict=True):
            with torch.autocast(pixels.device.type, torch.float16, enabled=half):
                patches, groups[f"{backbone.name}.summary.0"] = tokens(pixels)
            for block, x in patches.items():
                mean = x.mean(1)
                x = x - mean[:, None]
                if block in backbone.moment_blocks:
                    groups[f"{backbone.name}.mean.{block}"] = mean
                    groups[f"{backbone.name}.deviation.{block}"] = (x * x).mean(1).sqrt()
                if block in backbone.covariance_blocks:
                    x = x @ self.axes[f"{backbone.name}_{block}"]
                    root = matrix_root(x.mT @ x / x.shape[1])
                    groups[f"{backbone.name}.covariance.{block}"] = root.flatten(1).index_select(1, self.upper)
        return groups
