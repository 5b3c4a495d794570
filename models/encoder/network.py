"""From pixels to named statistics of the backbones' tokens, in torch. Every device runs this one definition."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from models.encoder.backbones import BACKBONES, TOKEN_AXES
from models.encoder.transformer import Transformer
from models.types import Floats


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

    def __init__(self, survey: Mapping[str, Floats]) -> None:
        super().__init__()
        self.backbones = nn.ModuleList(map(Transformer, BACKBONES))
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
        for backbone, transformer in zip(BACKBONES, self.backbones, strict=True):
            with torch.autocast(pixels.device.type, torch.float16, enabled=half):
                patches, groups[f"{backbone.name}.summary.0"] = transformer(pixels)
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
