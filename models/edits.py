"""Random changes that leave a picture's manner alone. They serve both as fitting pairs and as proxies."""

import io
import math
from random import Random

from PIL import Image, ImageEnhance, ImageFilter, ImageOps

_KERNELS = [Image.Resampling[name] for name in ("NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS")]


def rescan(view: Image.Image, random: Random) -> Image.Image:
    """As another scanner, web site or camera would have left it."""
    scale = 2 ** random.uniform(-0.8, 0.8)
    picture = view.resize((round(view.width * scale), round(view.height * scale)), random.choice(_KERNELS))
    picture = picture.filter(
        random.choice(
            [
                ImageFilter.GaussianBlur(random.uniform(0, 1.2)),
                ImageFilter.UnsharpMask(random.uniform(0.5, 2), random.randint(0, 150)),
            ]
        )
    )
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = quality(picture).enhance(random.uniform(0.88, 1.12))
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=random.randint(35, 98))
    return Image.open(saved).resize(view.size, random.choice(_KERNELS[2:]))


def reframe(view: Image.Image, random: Random) -> Image.Image:
    """Another composition of the same strokes: a part of the picture, in other proportions, perhaps mirrored."""
    area, aspect = random.uniform(0.4, 1), 1.4 ** random.uniform(-1, 1)
    width = view.width * min(math.sqrt(area * aspect), 1)
    height = view.height * min(math.sqrt(area / aspect), 1)
    left, top = random.uniform(0, view.width - width), random.uniform(0, view.height - height)
    part = view.resize(view.size, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
    return ImageOps.mirror(part) if random.random() < 0.5 else part
