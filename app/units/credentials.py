"""A unit's secrets. The identifier z is never kept: only a commitment to it and, sealed, the key it derives."""

from dataclasses import dataclass

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from app.errors import InvalidIdentifier
from app.units.tables import Unit
from app.uploads import Upload
from app.vault import Vault
from models.intake.limits import MEGABYTE
from models.watermark import Watermark, canonical_text

MAX_IDENTIFIER_BYTES = 100 * MEGABYTE
_argon2id = PasswordHasher()


@dataclass(frozen=True, repr=False)
class Credentials:
    key: bytes
    watermark: Watermark


def read_identifier(text: str | None, file: Upload | None) -> bytes | None:
    if file is None:
        return None if text is None else canonical_text(text)
    if text is not None:
        raise InvalidIdentifier("Send `identifier` or `identifier_file`, not both.")
    identifier = file.open().read(MAX_IDENTIFIER_BYTES + 1)
    if not 0 < len(identifier) <= MAX_IDENTIFIER_BYTES:
        raise InvalidIdentifier(f"{file.name} is empty or over 100 MB. Choose another file as the identifier.")
    return identifier


def seal(vault: Vault, unit: Unit, identifier: bytes, watermark: Watermark) -> None:
    unit.identifier_commitment = _argon2id.hash(identifier)
    unit.sealed_key = vault.seal(vault.extractor_key(identifier, unit.id), f"key of {unit.id}")
    unit.sealed_watermark = vault.seal(watermark.value, f"watermark of {unit.id}")


def unseal(vault: Vault, unit: Unit) -> Credentials:
    return Credentials(
        vault.unseal(unit.sealed_key, f"key of {unit.id}"),
        Watermark(vault.unseal(unit.sealed_watermark, f"watermark of {unit.id}")),
    )


def is_identifier_of(unit: Unit, identifier: bytes) -> bool:
    try:
        return _argon2id.verify(unit.identifier_commitment, identifier)
    except VerifyMismatchError:
        return False
