"""The two roles of a project on a server, and the logins that have them."""

from collections.abc import Iterable
from typing import Any, Literal

import psycopg
from psycopg.sql import SQL, Identifier
from psycopg.sql import Literal as Quoted
from sqlalchemy import Connection, text

from qa_anomaly.errors import InputError
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import Database

Role = Literal["station", "engineer"]
_LONGEST_NAME = 63  # bytes; the server would cut a longer one short in silence
_TABLES = [table.name for table in schema.record_tables()]
_STATION_TABLES = ("inspections", "inspection_blocks")
_RIGHTS = """
GRANT CONNECT ON DATABASE {database} TO {station}, {engineer};
GRANT USAGE ON SCHEMA {schema} TO {station}, {engineer};
GRANT SELECT, INSERT ON {tables} TO {engineer};
GRANT SELECT ON {tables} TO {station};
GRANT SELECT ON tallies TO {station}, {engineer};
GRANT INSERT ON {station_tables} TO {station}
"""
_ABOVE_ROLES = text(
    "SELECT pg_has_role(:login, relowner, 'MEMBER') FROM pg_class WHERE oid = CAST('inspections' AS regclass)"
)
_MEMBERS = text(
    "SELECT rolname FROM pg_roles JOIN pg_auth_members ON member = pg_roles.oid "
    "WHERE rolcanlogin AND NOT admin_option AND pg_get_userbyid(roleid) = :name ORDER BY rolname"
)
# Roles outlive a database's name: a dump that is restored under another, or a rename, keeps the grants to the old ones.
_OTHER_ROLES = text(
    "SELECT DISTINCT rolname FROM pg_class, aclexplode(relacl) JOIN pg_roles ON pg_roles.oid = grantee "
    "WHERE pg_class.oid = CAST('inspections' AS regclass) AND privilege_type = 'INSERT' AND grantee <> relowner "
    "AND NOT rolcanlogin AND rolname ~ '_(station|engineer)$' AND rolname <> ALL(:own) ORDER BY rolname"
)
_MAY_INSERT = text("SELECT has_any_column_privilege(:login, CAST(:table AS text), 'INSERT')")


class Roles:
    """A server project's roles. Only the owner of its tables can change them, and needs the right to create roles."""

    def __init__(self, database: Database, audit: Audit) -> None:
        self._database, self._audit = database, audit
        self.names: dict[Role, str] = {"station": f"{database.name}_station", "engineer": f"{database.name}_engineer"}

    def logins(self) -> dict[Role, list[str]]:
        with self._database.read() as connection:
            return {role: list(connection.scalars(_MEMBERS, {"name": name})) for role, name in self.names.items()}

    def has_login(self, login: str) -> bool:
        with self._database.read() as connection:
            return _exists(connection, login)

    def set_up(self) -> None:
        """Create the roles if they are absent, and grant their rights."""
        with self._database.write() as connection:
            self._set_up(connection)

    def give(self, login: str, role: Role, password: str | None = None) -> None:
        """Give a login this role in place of the other. The password is set only if the login is new."""
        if role not in self.names or login in self.names.values():
            raise InputError("Name a login, and give it the role 'station' or 'engineer'.")
        with self._database.write() as connection:
            self._set_up(connection)
            if not _exists(connection, _checked(login)):
                # Hashed here, so that the server's log never sees it.
                driver = _driver(connection).pgconn
                hashed = driver.encrypt_password(password.encode(), login.encode()).decode() if password else None
                _run(connection, "CREATE ROLE {who} LOGIN PASSWORD {it}", who=Identifier(login), it=Quoted(hashed))
            elif connection.scalar(_ABOVE_ROLES, {"login": login}):
                raise InputError(f"{login} owns the project or the server, so no role can limit it. Use another login.")
            for each, name in self.names.items():
                change = "GRANT {role} TO {who}" if each == role else "REVOKE {role} FROM {who}"
                _run(connection, change, role=Identifier(name), who=Identifier(login))
            if role == "station":
                _limit_to_station(connection, login)
            self._audit.record(connection, "role", login, after=role)

    def _set_up(self, connection: Connection) -> None:
        for name in self.names.values():
            if not _exists(connection, _checked(name)):
                _run(connection, "CREATE ROLE {role}", role=Identifier(name))
        _run(
            connection,
            _RIGHTS,
            database=Identifier(self._database.name),
            schema=Identifier(connection.exec_driver_sql("SELECT current_schema()").scalar_one()),
            tables=_listed(_TABLES),
            station_tables=_listed(_STATION_TABLES),
            station=Identifier(self.names["station"]),
            engineer=Identifier(self.names["engineer"]),
        )
        for other in connection.scalars(_OTHER_ROLES, {"own": list(self.names.values())}).all():
            self._take_over(connection, other)

    def _take_over(self, connection: Connection, other: str) -> None:
        """Give the logins of an earlier name's role this project's own, and end that role's rights here."""
        role = self.names["station" if other.endswith("_station") else "engineer"]
        placed = {login for name in self.names.values() for login in connection.scalars(_MEMBERS, {"name": name})}
        for login in set(connection.scalars(_MEMBERS, {"name": other})) - placed:
            _run(connection, "GRANT {role} TO {who}", role=Identifier(role), who=Identifier(login))
        _run(connection, "REVOKE ALL ON {tables}, tallies FROM {role}", tables=_listed(_TABLES), role=Identifier(other))


def _limit_to_station(connection: Connection, login: str) -> None:
    """Revoke the login's own rights to add to other tables, and refuse if it keeps any through another role."""
    others = [name for name in _TABLES if name not in _STATION_TABLES]
    _run(connection, "REVOKE INSERT ON {tables} FROM {who}", tables=_listed(others), who=Identifier(login))
    if kept := [name for name in others if connection.scalar(_MAY_INSERT, {"login": login, "table": name})]:
        raise InputError(
            f"{login} could still add to {kept[0]}, through PUBLIC or a role that QA Anomaly did not make, so nothing "
            "was changed. Revoke that right on the server, or use another login."
        )


def _listed(tables: Iterable[str]) -> psycopg.sql.Composable:
    return SQL(", ").join(map(Identifier, tables))


def _checked(name: str) -> str:
    if not name.isprintable() or not 0 < len(name.encode()) <= _LONGEST_NAME:
        raise InputError(f"'{name}' cannot name a role: that takes 1 to {_LONGEST_NAME} printable characters.")
    return name


def _exists(connection: Connection, name: str) -> bool:
    return bool(connection.scalar(text("SELECT count(*) FROM pg_roles WHERE rolname = :name"), {"name": name}))


def _driver(connection: Connection) -> psycopg.Connection[Any]:
    return connection.connection.driver_connection  # type: ignore[return-value]


def _run(connection: Connection, template: str, **parts: psycopg.sql.Composable) -> None:
    statement = SQL(template).format(**parts).as_string(_driver(connection))
    connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
