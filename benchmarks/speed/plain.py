"""What a user would write instead, against which every time is a ratio."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image

from models.diffusion.devices import choose_device
from models.encoder.backbones import BACKBONES
from models.encoder.transformer import load_pretrained
from models.intake.framing import VIEW_SIDE

_UNITS = 1000


class PlainScript:
    """Decode, one fp32 pass of the same backbones through transformers, and a cosine to each unit.

    Like the registry, it uses a GPU if there is one.
    """

    def __init__(self) -> None:
        self._device = choose_device("auto")
        self._backbones = [load_pretrained(backbone).to(self._device) for backbone in BACKBONES]
        self._units = torch.randn(_UNITS, self._embed(Image.new("RGB", (1, 1))).numel(), device=self._device)

    def __call__(self, file: Path) -> int:
        return int(torch.cosine_similarity(self._units, self._embed(Image.open(file))).argmax())

    @torch.inference_mode()
    def _embed(self, image: Image.Image) -> torch.Tensor:
        levels = np.array(image.convert("RGB").resize((VIEW_SIDE, VIEW_SIDE)))
        pixels = torch.tensor(levels, device=self._device).permute(2, 0, 1) / 255
        return torch.hstack([backbone(pixel_values=pixels[None]).pooler_output[0] for backbone in self._backbones])
