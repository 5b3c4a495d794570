"""What a copier or an evader does to a picture."""

import io
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from models.intake import Picture, read_picture
from models.intake.framing import VIEW_SIDE
from models.proxies import VAE_REVISION, regenerate


def _turn_hues(image: Image.Image) -> Image.Image:
    channels = np.array(image.convert("HSV"))
    channels[..., 0] += 64  # a quarter turn; bytes wrap round
    return Image.frombytes("HSV", image.size, channels.tobytes()).convert("RGB")


def _keep_centre(image: Image.Image) -> Image.Image:
    width, height = image.size
    return image.crop((width // 5, height // 5, 4 * width // 5, 4 * height // 5))


def _screenshot(image: Image.Image) -> Image.Image:
    width, height = image.size
    left, top = width // 8, height // 3
    return ImageOps.expand(image, (left, top, width // 2 - left, height - top), "#202428")


_CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "contrast": lambda image: ImageEnhance.Contrast(image).enhance(0.5),
    "jpeg": Image.Image.copy,
    "blur": lambda image: image.filter(ImageFilter.GaussianBlur(2)),
    "brightness": lambda image: ImageEnhance.Brightness(image).enhance(1.5),
    "crop": _keep_centre,
    "hue": _turn_hues,
    "rotation": lambda image: image.rotate(30, Image.Resampling.BICUBIC),
    "mirror": ImageOps.mirror,
    "screenshot": _screenshot,
}
EDITS = tuple(_CHANGES)
PAPER_ATTACKS = tuple(name for name in EDITS if name not in ("mirror", "screenshot"))  # the supplement's Table 5
STRENGTHS = (
    "Contrast is halved, JPEG has quality 25, blur has a radius of 2 pixels, brightness is 1.5 times, the crop keeps "
    "the middle 60% of each side, hues turn by a quarter and rotation is 30 degrees. Other edits are then saved as "
    "JPEG of quality 85."
)


def read_file(path: Path) -> Picture:
    with path.open("rb") as source:
        return read_picture(source, str(path))


def edited(picture: Picture, edit: str) -> Picture:
    saved = io.BytesIO()
    _CHANGES[edit](picture.image).save(saved, "JPEG", quality=25 if edit == "jpeg" else 85)
    return read_picture(saved, edit)


def as_png(image: Image.Image) -> Picture:
    image.save(saved := io.BytesIO(), "PNG", compress_level=0)
    return read_picture(saved, "picture")


def regenerated(picture: Picture, cache: Path) -> Picture:
    """As Stable Diffusion's autoencoder redraws it. That takes seconds, so the result is kept."""
    file = cache / f"regenerated-{VAE_REVISION[:12]}-{VIEW_SIDE}" / f"{picture.digest}.png"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_suffix(".partial")
        regenerate(picture.image, Random(0), VIEW_SIDE).save(unfinished, "PNG")
        unfinished.replace(file)
    return read_file(file)
