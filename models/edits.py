"""Random changes that leave a picture's manner alone. They serve both as fitting pairs and as proxies."""

import io
import math
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

_KERNELS = [Image.Resampling[name] for name in ("NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS")]


def rescan(view: Image.Image, random: Random) -> Image.Image:
    """As another scanner, web site or camera would have left it."""
    # A sliver is cut off, or the source's own JPEG blocks would stay aligned with the encoder's patches.
    left, top, right, bottom = (random.uniform(0, 0.04) * side for side in view.size * 2)
    scale = random.choice([1, 2 ** random.uniform(-0.6, 0.8), 2 ** random.uniform(0, 0.8)])
    size = (round(view.width * scale), round(view.height * scale))
    picture = view.resize(size, random.choice(_KERNELS), (left, top, view.width - right, view.height - bottom))
    picture = _denoised(picture, random) if random.random() < 0.5 else picture
    if random.random() < 0.3:
        picture = picture.filter(ImageFilter.GaussianBlur(random.uniform(0, 1)))
    else:
        picture = picture.filter(ImageFilter.UnsharpMask(random.uniform(0.5, 2), random.randint(0, 180), 0))
    if random.random() < 0.2:
        grain = np.random.default_rng(random.getrandbits(32)).normal(0, random.uniform(1, 6), (*size[::-1], 1))
        picture = Image.fromarray((np.asarray(picture) + grain).round().clip(0, 255).astype(np.uint8))
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = quality(picture).enhance(random.uniform(0.88, 1.12))
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=random.choice([100, random.randint(35, 98)]))
    return Image.open(saved).resize(view.size, random.choice(_KERNELS[2:]))


def restore(view: Image.Image, random: Random) -> Image.Image:
    """As a heavy-handed restorer or upscaler would have left it: smoothed into patches, and then sharpened."""
    pixels = np.asarray(view)
    match random.randrange(4):
        case 0:
            pixels = cv2.fastNlMeansDenoisingColored(pixels, None, random.uniform(5, 18), 10, 5, 11)
        case 1:
            for _ in range(random.randint(1, 4)):
                pixels = cv2.bilateralFilter(pixels, 7, random.uniform(15, 60), 3)
        case 2:
            pixels = cv2.medianBlur(pixels, random.choice([3, 5]))
        case 3:
            pixels = np.asarray(
                Image.fromarray(cv2.medianBlur(pixels, 3)).quantize(random.randint(16, 96)).convert("RGB")
            )
    return Image.fromarray(pixels).filter(ImageFilter.UnsharpMask(random.uniform(0.5, 2), random.randint(50, 450), 0))


def _denoised(picture: Image.Image, random: Random) -> Image.Image:
    if random.random() < 0.3:
        return picture.filter(ImageFilter.MedianFilter(3))
    return Image.fromarray(cv2.bilateralFilter(np.asarray(picture), 7, random.uniform(8, 40), 2))


def reframe(view: Image.Image, random: Random) -> Image.Image:
    """Another composition of the same strokes: a part of the picture, in other proportions, perhaps mirrored."""
    area, aspect = random.uniform(0.4, 1), 1.4 ** random.uniform(-1, 1)
    width = view.width * min(math.sqrt(area * aspect), 1)
    height = view.height * min(math.sqrt(area / aspect), 1)
    left, top = random.uniform(0, view.width - width), random.uniform(0, view.height - height)
    part = view.resize(view.size, Image.Resampling.BICUBIC, (left, top, left + width, top + height))
    return ImageOps.mirror(part) if random.random() < 0.5 else part
