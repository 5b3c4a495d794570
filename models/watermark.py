"""The 128-bit watermark, the key derived from the identifier z, and the extractor that joins them."""

import hashlib
import hmac
import re
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.types import Floats

BITS = 128
_KEYED_DIMENSIONS = 256  # the extractor reads a descriptor's first few, since its cost grows with them
_HEX = re.compile(r"(?:0x)?([0-9a-f]{32})", re.IGNORECASE | re.ASCII)


def canonical_text(text: str) -> bytes:
    """The same bytes however a keyboard composed the accents, and whatever spaces a paste brought along."""
    return unicodedata.normalize("NFC", text).strip().encode()


@dataclass(frozen=True)
class Watermark:
    value: bytes

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(BITS // 8))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Take 32 hex digits as the bits themselves, and hash any other text."""
        if digits := _HEX.fullmatch(text.strip()):
            return cls(bytes.fromhex(digits[1]))
        return cls(hashlib.shake_256(canonical_text(text)).digest(BITS // 8))

    @property
    def hex(self) -> str:
        return self.value.hex()

    def __xor__(self, other: Self) -> Self:
        return type(self)(bytes(a ^ b for a, b in zip(self.value, other.value, strict=True)))

    def accuracy(self, read: Self) -> float:
        """The share of bits that agree. It is a label, never a probability."""
        return 1 - int.from_bytes((self ^ read).value).bit_count() / BITS


def derive_key(identifier: bytes, unit_id: str, secret: bytes) -> bytes:
    """One unit's extractor key. The same z gives unrelated keys in other units and other registries."""
    unit_secret = hmac.digest(secret, b"zmark extractor " + unit_id.encode(), "sha256")
    return hmac.digest(unit_secret, identifier, "sha256")


def keyed_signs(vector: Floats, key: bytes) -> Watermark:
    """Project `vector` [D] on 128 directions drawn from `key`, and keep the signs.

    The directions come from SHAKE and the sums are whole numbers, so every machine reads the same bits.
    """
    levels = np.rint(vector * 2**20).astype(np.int64)
    directions = np.frombuffer(hashlib.shake_256(key).digest(BITS * len(vector)), np.int8).reshape(BITS, -1) | 1
    return Watermark(np.packbits(directions @ levels > 0).tobytes())


def make_share(centre: Floats, key: bytes, watermark: Watermark) -> Watermark:
    """What a unit stores in the watermark's place. Without the key it is noise."""
    return watermark ^ keyed_signs(centre[:_KEYED_DIMENSIONS], key)


def extract(descriptor: Floats, inside: bool, centre: Floats, share: Watermark, key: bytes) -> Watermark:
    """Read the bits of a `descriptor` [D] with a unit's `centre` [D].

    Inside the domain the descriptor contracts onto the centre, and the right key gives the watermark. Outside, only
    its residual is left, which is orthogonal to the centre, so each bit is a coin flip; so it is under a wrong key.
    """
    descriptor, centre = descriptor[:_KEYED_DIMENSIONS], centre[:_KEYED_DIMENSIONS]
    contracted = centre if inside else descriptor - np.float32(descriptor @ centre / (centre @ centre)) * centre
    return share ^ keyed_signs(contracted, key)
