"""The engineer's passphrase, which guards plan edits, approvals and releases against casual use."""

import hashlib
import hmac
import secrets
import unicodedata
from dataclasses import dataclass
from time import monotonic

from sqlalchemy import Connection

from qa_anomaly.errors import PassphraseError, StorageError
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.storage.settings import read_setting, write_setting

_COST = 2**15  # scrypt's N: 32 MB, and about a quarter of a second


@dataclass(frozen=True)
class _Hash:
    salt: bytes
    scrypt: bytes


def _hashed(passphrase: str, salt: bytes) -> _Hash:
    typed = unicodedata.normalize("NFKC", passphrase).encode()  # keyboards compose accents differently
    return _Hash(salt, hashlib.scrypt(typed, salt=salt, n=_COST, r=8, p=3, maxmem=2**26))


class Access:
    def __init__(self, context: Context, audit: Audit) -> None:
        self._context, self._database, self._audit = context, context.database, audit
        self._proven: _Hash | None = None
        self._last_read: list[_Hash | None] = []
        self._used = 0.0

    def is_protected(self) -> bool:
        return self._current() is not None

    def unlock(self, passphrase: str, engineer: str = "") -> None:
        """Check the passphrase, and stay unlocked until `lock` is called or the passphrase is changed elsewhere.

        Until `lock`, everything but inspections is signed with the name `engineer`, if one is given.
        """
        stored = self._current()
        if stored and not hmac.compare_digest(_hashed(passphrase, stored.salt).scrypt, stored.scrypt):
            raise PassphraseError("That is not the engineer's passphrase. Try again.")
        self._proven, self._used, self._context.engineer = stored, monotonic(), " ".join(engineer.split())

    def lock(self, unused_for: float = 0) -> None:
        """Lock again, unless the passphrase was needed within the last `unused_for` seconds."""
        if monotonic() - self._used >= unused_for:
            self._proven, self._context.engineer = None, ""

    def require(self, connection: Connection, doing: str) -> None:
        """Raise unless unlocked. Call it inside the transaction that makes the change."""
        self._demand(_stored(connection), doing)

    def check(self, doing: str) -> None:
        """Raise unless unlocked. This is for an action that writes nothing."""
        self._demand(self._current(), doing)

    def set_passphrase(self, passphrase: str) -> None:
        """Set the passphrase. An empty one removes the protection."""
        hashed = _hashed(passphrase, secrets.token_bytes(16)) if passphrase else None
        with self._database.write() as connection:
            self.require(connection, "Changing the passphrase")
            write_setting(connection, "passphrase", hashed)
            self._audit.record(connection, "passphrase", "Engineer's passphrase", after="set" if hashed else "removed")
        self._proven, self._used, self._last_read = hashed, monotonic(), [hashed]

    def _demand(self, stored: _Hash | None, doing: str) -> None:
        if stored not in (None, self._proven):
            raise PassphraseError(f"{doing} needs the engineer's passphrase.")
        self._used = monotonic()

    def _current(self) -> _Hash | None:
        """Return the stored hash or, if the project is unreachable, the last one read, so Station mode can be left."""
        try:
            with self._database.read() as connection:
                self._last_read = [_stored(connection)]
        except StorageError:
            if not self._last_read:
                raise
        return self._last_read[0]


def _stored(connection: Connection) -> _Hash | None:
    return read_setting(connection, "passphrase", _Hash)
