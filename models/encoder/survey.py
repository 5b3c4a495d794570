"""What the encoder learns from sample pictures before anything else is fitted."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from models.encoder.backbones import BACKBONES, TOKEN_AXES
from models.encoder.transformer import Transformer
from models.types import Floats


@torch.inference_mode()
def survey_backbones(views: Sequence[Image.Image]) -> dict[str, Floats]:
    """The principal axes of each covariance block's tokens, and the spread of each linear layer's inputs."""
    survey = {}
    for backbone in BACKBONES:
        transformer = Transformer(backbone)
        spreads: dict[str, list[Tensor]] = defaultdict(list)
        for name, layer in transformer.readers():
            layer.register_forward_pre_hook(partial(_note_spread, spreads[name]))
        seen = [transformer(torch.from_numpy(np.array(view))[None])[0] for view in views]
        for block in backbone.covariance_blocks:
            _, axes = torch.linalg.eigh(torch.cat([patches[block][0] for patches in seen]).T.cov())
            survey[f"{backbone.name}.axes.{block}"] = axes[:, -TOKEN_AXES:].contiguous().numpy()
        for name, squares in spreads.items():
            survey[name] = torch.stack(squares).mean(0).sqrt().numpy()
    return survey


def _note_spread(squares: list[Tensor], _layer: nn.Module, inputs: tuple[Tensor]) -> None:
    squares.append(inputs[0].square().mean((0, 1)))
