"""The pretrained style encoder: its file, and its place beside the default encoder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from models.diffusion import UnusableModel
from models.diffusion.devices import choose_device
from models.diffusion.latents import LATENT, Autoencoder
from models.diffusion.networks import StyleNetwork
from models.diffusion.recipe import Recipe
from models.encoder.cache import CachedEncoder
from models.encoder.runtime import Encoder
from models.intake.framing import VIEW_SIDE
from models.types import Features

FORMAT = "zmark style encoder 1"
STYLE_CODE = "style_code.mean.0"  # named as the default's groups are; s is a mean over the latent's positions


def save_style_encoder(network: StyleNetwork, recipe: Recipe, file: Path) -> None:
    partial = file.with_suffix(".partial")
    metadata = {"format": FORMAT, "side": str(recipe.side), "autoencoder_dtype": recipe.autoencoder_dtype}
    save_file(network.state_dict(), partial, metadata)
    partial.replace(file)


class StyleEncoder:
    """An `Encoder` whose one group is s. The latents stay in `cache`, if there is one, and serve any weights."""

    def __init__(self, file: Path, device: str, cache: Path | None = None) -> None:
        metadata = _metadata(file)
        self._device = choose_device(device)
        autoencoder = Autoencoder(int(metadata["side"]), metadata["autoencoder_dtype"], self._device)
        self.identity = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        self.on_gpu, self.view_side = autoencoder.on_gpu, autoencoder.view_side
        self._latents = CachedEncoder(autoencoder, cache) if cache else autoencoder
        self._network = StyleNetwork().eval().to(self._device)
        self._network.load_state_dict(load_file(file))

    @torch.inference_mode()
    def __call__(self, views: Sequence[Image.Image]) -> Features:
        # One view at a time: a batch of large ones would not fit in memory.
        latents = torch.cat([torch.from_numpy(self._latents([view])[LATENT]) for view in views]).to(self._device)
        return {STYLE_CODE: self._network(latents).cpu().numpy()}


class PairedEncoder:
    """s for manners, with the default encoder's groups for copies and subjects."""

    def __init__(self, default: Encoder, style: StyleEncoder) -> None:
        self.identity = f"{default.identity}-{style.identity}"
        self.on_gpu, self.view_side = style.on_gpu, style.view_side
        self._default, self._style = default, style

    def __call__(self, views: Sequence[Image.Image]) -> Features:
        reduced = [view.resize((VIEW_SIDE, VIEW_SIDE), Image.Resampling.BICUBIC) for view in views]
        return self._default(reduced) | self._style(views)


def _metadata(file: Path) -> dict[str, str]:
    refusal = UnusableModel(f"{file} is not a style encoder that this version of `zmark pretrain` writes.")
    try:
        with safe_open(file, "pt") as tensors:
            metadata: dict[str, str] = tensors.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise refusal from error
    if metadata.get("format") != FORMAT:
        raise refusal
    return metadata
