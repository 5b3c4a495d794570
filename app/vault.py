"""Everything that depends on the registry's secret."""

import hmac
import secrets

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from models.watermark import derive_key

SECRET_BYTES = 32
_NONCE_BYTES = 12


class Vault:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._cipher = AESGCM(self.digest("sealing", ""))

    def digest(self, purpose: str, message: str) -> bytes:
        """A keyed hash: a copy of the database is not enough to test guesses at `message`."""
        return hmac.digest(self._secret, f"{purpose}\0{message}".encode(), "sha256")

    def extractor_key(self, identifier: bytes, unit_id: str) -> bytes:
        return derive_key(identifier, unit_id, self._secret)

    def seal(self, data: bytes, context: str) -> bytes:
        """Encrypt `data` so that it opens under the same `context` only, and not from another row."""
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, data, context.encode())

    def unseal(self, sealed: bytes, context: str) -> bytes:
        return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], context.encode())
