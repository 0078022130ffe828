"""The Ed25519 key with which a workspace signs its archives."""

import hashlib
import secrets
from typing import TYPE_CHECKING

from facetool.errors import FileError
from facetool.store.database import Database

if TYPE_CHECKING:  # It is imported on use, so that a search starts without it.
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

_SETTING = "signing-key"
_KEY_BYTES = 32


def make_key(database: Database) -> None:
    """Give a new or upgraded workspace its key. An Ed25519 private key is any 32 random bytes."""
    database.set_setting(_SETTING, secrets.token_hex(_KEY_BYTES))


def own_fingerprint(database: Database) -> str:
    """Return the fingerprint of the workspace's key."""
    return _fingerprint(_key(database).public_key().public_bytes_raw())


def sign(database: Database, message: bytes) -> bytes:
    """Return the workspace's public key, followed by its signature of the message."""
    key = _key(database)
    return key.public_key().public_bytes_raw() + key.sign(message)


def signer_of(signed: bytes, message: bytes) -> str | None:
    """Return the fingerprint in what `sign` gave, or None unless it is of this very message."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    public_key, signature = signed[:_KEY_BYTES], signed[_KEY_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(public_key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return None
    return _fingerprint(public_key)


def _key(database: Database) -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    try:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(database.setting(_SETTING) or ""))
    except ValueError:
        reason = "the workspace's signing key is damaged. Restore a backup"
        raise FileError(database.path, reason) from None


def _fingerprint(public_key: bytes) -> str:
    return hashlib.sha256(public_key).hexdigest()[:32]
