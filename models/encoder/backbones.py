"""The frozen networks that see the pictures, and which of their blocks are read."""

from dataclasses import dataclass

TOKEN_AXES = 64  # a block's covariance is taken in this many principal axes of its tokens


@dataclass(frozen=True)
class Backbone:
    name: str
    architecture: str  # the class in transformers
    repository: str
    revision: str
    weights_sha256: str
    pixel_mean: tuple[float, float, float]
    pixel_std: tuple[float, float, float]
    class_tokens: int
    moment_blocks: tuple[int, ...]  # the patch tokens' mean and deviation are read after these
    covariance_blocks: tuple[int, ...]  # and the root of their covariance after these
    merges: tuple[tuple[int, int], ...] = ()  # a block, and how many tokens it merges away


# SigLIP's earlier blocks see the scanner more than the artist.
BACKBONES = (
    Backbone(
        name="dinov2",
        architecture="Dinov2Model",
        repository="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        weights_sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        pixel_mean=(0.485, 0.456, 0.406),
        pixel_std=(0.229, 0.224, 0.225),
        class_tokens=1,
        moment_blocks=(2, 4, 6, 8, 10, 12),
        covariance_blocks=(2, 4, 6, 8),
    ),
    Backbone(
        name="siglip",
        architecture="SiglipVisionModel",
        repository="google/siglip-base-patch16-224",
        revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        weights_sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        pixel_mean=(0.5, 0.5, 0.5),
        pixel_std=(0.5, 0.5, 0.5),
        class_tokens=0,
        moment_blocks=(8, 10, 12),
        covariance_blocks=(),
        merges=((7, 70), (9, 50)),  # a quarter of its work; before block 7, merging moves the descriptor far more
    ),
)
