"""A project in a PostgreSQL database, which many stations share."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine, exc

from qa_anomaly.errors import (
    DamagedError,
    InputError,
    LoginError,
    QaError,
    StorageError,
    UnconfirmedError,
    UnreachableError,
)
from qa_anomaly.project.storage import guards, schema
from qa_anomaly.project.storage.database import LOCK_TIMEOUT, Database, Fill, is_empty, is_project
from qa_anomaly.project.storage.locations import URL_FORM, without_passwords
from qa_anomaly.project.storage.server_connection import GREETING_PATIENCE, ServerConnection

_KEYRING_SERVICE = "QA Anomaly"
# An advisory lock needs no rights on a table. Read committed, so that what follows sees the last holder's rows.
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({int.from_bytes(b'QAanomal')})"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A lost server is noticed within about ten seconds; on Windows, which ignores the last two, within about 25.
# The URL can override these.
_DEFAULTS = {
    "application_name": "QA Anomaly",
    "client_encoding": "UTF8",
    "connect_timeout": GREETING_PATIENCE,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
# A station that dies while it holds the write lock loses it before the others give up waiting.
# With a query plan or statistics from when a table was small, the server would go on reading it whole. Forbidding
# that makes queries look costly, which must not set off the compiler or parallel workers.
_SESSION = (
    f"SET lock_timeout = '{LOCK_TIMEOUT}s'; SET idle_in_transaction_session_timeout = '{LOCK_TIMEOUT - 5}s'; "
    "SET synchronous_commit = on; SET extra_float_digits = 3; SET plan_cache_mode = force_custom_plan; "
    "SET enable_seqscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0"
)


class ServerDatabase(Database):
    def __init__(self, target: str | Path) -> None:
        self._parameters = _parsed(str(target))
        self.location = without_passwords(str(target)).rstrip("?&")
        self.name = str(self._parameters["dbname"])
        self.server = str(self._parameters["host"])
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            pool_size=2,
            use_native_hstore=False,
            hide_parameters=True,
        )

    @classmethod
    def create(cls, target: str | Path, fill: Fill, version: int = schema.FORMAT_VERSION) -> Self:
        database = cls(target)
        try:
            with database.write() as connection:
                if is_project(connection):
                    raise StorageError(f"{database.location} holds a project already. Choose an empty database.")
                if connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
                    raise StorageError(f"{database.name} cannot hold every name. Create it with the encoding UTF8.")
                if not connection.exec_driver_sql("SELECT has_schema_privilege(current_schema(), 'CREATE')").scalar():
                    raise StorageError(
                        f"This login may not create tables in {database.name}, because it does not own that database. "
                        "Connect as the database's owner, or create one with 'createdb --owner=LOGIN'."
                    )
                schema.metadata_of(version).create_all(connection, checkfirst=False)
                fill(connection)
                guards.add_guards(connection, schema.record_tables(version))
        except BaseException:
            database.close()
            raise
        return database

    @property
    def address(self) -> str:
        return f"{self._account().rpartition('@')[2]}/{self.name}"

    def exists(self) -> bool:
        with self.read() as connection:
            return is_project(connection)

    def close(self) -> None:
        self.written = False
        self._engine.dispose()

    def discard_if_empty(self) -> None:
        with self.write() as connection:
            if is_empty(connection):
                schema.metadata.drop_all(connection, checkfirst=False)
                connection.exec_driver_sql(f"DROP FUNCTION {guards.SERVER_FUNCTIONS}")
        self.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._transaction(_BEGIN_READ) as connection:
                yield connection
        except exc.DBAPIError as error:
            raise self._translated(error) from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        committing = False
        try:
            with self._transaction(_BEGIN_WRITE) as connection:
                yield connection
                committing = self.written = True
        except (exc.DBAPIError, psycopg.Error) as error:  # a COPY goes past SQLAlchemy
            translated = self._translated(error)
            if committing and isinstance(translated, UnreachableError):
                translated = UnconfirmedError(
                    f"The server {self.server} was lost before it confirmed this, so it may or may not be stored. "
                    "Check when the server is back."
                )
            raise translated from error

    def remember_password(self) -> bool:
        """Put this connection's password into the system keyring. Return False if this computer has no keyring."""
        import keyring.errors

        try:
            keyring.set_password(_KEYRING_SERVICE, self._account(), self._parameters["password"])
        except keyring.errors.KeyringError:
            return False
        return True

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        connection = self._engine.connect()
        driver: ServerConnection = connection.connection.driver_connection  # type: ignore[assignment]
        with connection:
            driver.patience = LOCK_TIMEOUT + GREETING_PATIENCE  # the server says nothing while it waits for the lock
            try:
                with connection.begin():
                    connection.exec_driver_sql(begin)
                    yield connection
            finally:
                driver.patience = GREETING_PATIENCE

    def _account(self) -> str:
        user = self._parameters.get("user") or os.environ.get("PGUSER") or getpass.getuser()
        return f"{user}@{self.server}:{self._parameters.get('port') or os.environ.get('PGPORT') or 5432}"

    def _remembered_password(self) -> str | None:
        import keyring.errors

        try:
            return keyring.get_password(_KEYRING_SERVICE, self._account())
        except keyring.errors.KeyringError:
            return None

    def _connect(self) -> ServerConnection:
        """Connect by libpq's own means (URL, PGPASSWORD, password file, Kerberos, certificate), then by the keyring."""
        parameters = dict(self._parameters)
        try:
            connection = ServerConnection.connect(autocommit=True, **parameters)
        except psycopg.OperationalError as error:
            if not (error.pgconn and error.pgconn.needs_password and (password := self._remembered_password())):
                raise
            parameters["password"] = password
            connection = ServerConnection.connect(autocommit=True, **parameters)
        connection.execute(_SESSION)
        return connection

    def _no_project(self) -> StorageError:
        return StorageError(f"There is no project in {self.location}. Put one there with 'qa-anomaly copy'.")

    def _translated(self, error: exc.DBAPIError | psycopg.Error) -> QaError:
        cause, errors = getattr(error, "orig", error), psycopg.errors
        message = str(cause).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip(" .")
        state, attempt = getattr(cause, "sqlstate", None) or "", getattr(cause, "pgconn", None)
        if attempt and (attempt.needs_password or (attempt.used_password and "password" in message.lower())):
            problem = "needs a password" if attempt.needs_password else "refused the user name or password"
            return LoginError(f"The server {self.server} {problem} for {self._account().rpartition('@')[0]}.")
        if isinstance(cause, errors.InsufficientPrivilege):
            return StorageError(
                f"This login may not do that on {self.server} ({message}). A station's login only records inspections: "
                "connect as an engineer, or see 'qa-anomaly roles'."
            )
        if isinstance(cause, errors.LockNotAvailable):
            return StorageError(f"Another station has kept {self.name} busy for {LOCK_TIMEOUT} s. Try again.")
        if isinstance(cause, errors.DiskFull):
            return StorageError(f"The disk of the server {self.server} is full. Free some space, then try again.")
        if isinstance(cause, errors.DataCorrupted | errors.IndexCorrupted):
            return DamagedError(f"the server reports '{message}'")
        if isinstance(cause, psycopg.DataError):
            return InputError(f"The server cannot store this ({message}). Remove the unusual characters.")
        if not state and "does not exist" in message:
            return StorageError(f"The server {self.server} says: {message}. Check the name, or create it there.")
        if getattr(error, "connection_invalidated", False) or (
            isinstance(cause, psycopg.OperationalError) and not state
        ):
            return UnreachableError(f"Cannot reach the server {self.server} ({message}). Check it and the network.")
        return StorageError(f"The server {self.server} refused this ({message}). Nothing was changed.")


def _parsed(url: str) -> dict[str, Any]:
    """Parse a URL. No error quotes it, because a mistyped one could have its password anywhere."""
    advice = f"Write it as {URL_FORM}, with %40 for an @ and %2F for a / in a name or password."
    authority, _, rest = url.partition("://")[2].partition("/")
    try:
        parameters = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        parameters = {}
    if authority.count("@") > 1 or "@" in rest or not parameters.get("dbname"):
        raise InputError(f"That is not the URL of a database. {advice}")
    if not all(str(parameters.get("host", "")).split(",")):  # libpq would take whichever server this computer runs
        raise InputError(f"That URL names no server. {advice}")
    return _DEFAULTS | parameters
