"""The engineer's passphrase, which guards plan edits, approvals and releases against casual use."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection

from qa_anomaly.errors import PassphraseError
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.settings import read_setting, write_setting


@dataclass(frozen=True)
class _Hash:
    salt: bytes
    scrypt: bytes


def _hashed(passphrase: str, salt: bytes) -> _Hash:
    return _Hash(salt, hashlib.scrypt(passphrase.encode(), salt=salt, n=2**15, r=8, p=3, maxmem=2**26))


class Access:
    def __init__(self, context: Context, audit: Audit) -> None:
        self._database, self._audit = context.database, audit
        self._proven: _Hash | None = None

    def is_protected(self) -> bool:
        with self._database.read() as connection:
            return _stored(connection) is not None

    def unlock(self, passphrase: str) -> None:
        """Lasts until `lock`, or until the passphrase is changed elsewhere."""
        with self._database.read() as connection:
            stored = _stored(connection)
        if stored and not hmac.compare_digest(_hashed(passphrase, stored.salt).scrypt, stored.scrypt):
            raise PassphraseError("That is not the engineer's passphrase. Try again.")
        self._proven = stored

    def lock(self) -> None:
        self._proven = None

    def require(self, connection: Connection, doing: str) -> None:
        if _stored(connection) not in (None, self._proven):
            raise PassphraseError(f"{doing} needs the engineer's passphrase.")

    def set_passphrase(self, passphrase: str) -> None:
        """An empty one removes the protection."""
        hashed = _hashed(passphrase, secrets.token_bytes(16)) if passphrase else None
        with self._database.write() as connection:
            self.require(connection, "Changing the passphrase")
            write_setting(connection, "passphrase", hashed)
            self._audit.record(connection, "passphrase", "Engineer's passphrase", after="set" if hashed else "removed")
        self._proven = hashed


def _stored(connection: Connection) -> _Hash | None:
    return read_setting(connection, "passphrase", _Hash)
