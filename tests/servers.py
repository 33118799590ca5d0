"""A throw-away PostgreSQL cluster on loopback, and projects on either engine."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import select

from qa_anomaly import Project
from qa_anomaly.project.copying import copy_database
from qa_anomaly.project.storage.guards import SQLITE_TRIGGERS
from qa_anomaly.project.storage.rows import checksum_of

OWNER = "postgres"  # trusted; every other login needs its password


def binaries():
    """Return the folder of the server's programs, or None."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


class Cluster:
    def __init__(self, folder, durable):
        self._folder, self._numbers = folder, count(1)
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # the server refuses to be root
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.log = folder / "log"
        self._run("initdb", "--username", OWNER, "--encoding", "UTF8", "--locale", "C", "--no-sync")
        (folder / "data" / "pg_hba.conf").write_text(
            f"host all {OWNER} 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        with (folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n")
            settings.write(f"fsync = {durable}\n")  # it matters only in a power cut, and for timings

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.log)

    def stop(self):
        """Stop the server as a crash would, with no checkpoint and no notice to its clients."""
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate")

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def url(self, database, login=OWNER):
        return f"postgresql://{login}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"plant{next(self._numbers)}"
        run_sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [binaries() / program, "--pgdata", self._folder / "data", *arguments]
        done = subprocess.run(command, user=self._user, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_cluster(durable=False):
    with tempfile.TemporaryDirectory(prefix="qa-anomaly-postgres-") as folder:
        cluster = Cluster(Path(folder), durable)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()


def run_sql(location, statement, *parameters):
    """Run SQL as an outside program would, and return any rows."""
    if "://" in str(location):
        import psycopg

        with psycopg.connect(location, autocommit=True) as connection:
            cursor = connection.execute(statement.replace("?", "%s"), parameters or None)
            return cursor.fetchall() if cursor.description else []
    import sqlite3

    connection = sqlite3.connect(location, isolation_level=None)
    try:
        return connection.execute(statement, parameters).fetchall()
    finally:
        connection.close()


@pytest.fixture(scope="session")
def cluster():
    if not binaries():
        absent = pytest.fail if os.environ.get("QA_ANOMALY_REQUIRE_POSTGRES") else pytest.skip
        absent("PostgreSQL is not installed (on Debian: apt-get install postgresql)")
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def own_keyring(monkeypatch):
    """Replace the system's keyring, so that none of the user's own passwords can be reached."""
    import keyring

    passwords = {}
    monkeypatch.setattr(keyring, "get_password", lambda *account: passwords.get(account))
    monkeypatch.setattr(keyring, "set_password", lambda *entry: passwords.update({entry[:2]: entry[2]}))
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", "no-password-file")
    return passwords


@pytest.fixture
def server_url(cluster, own_keyring):
    """Provide the URL of an empty database."""
    url = cluster.new_database()
    yield url
    run_sql(cluster.url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def example_url(built_example, server_url):
    """The engine example on the server."""
    with Project.open(built_example) as source:
        copy_database(source.database, server_url, lambda share, doing: None)
    return server_url


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request):
    return request.param


@pytest.fixture
def new_location(engine, request, tmp_path):
    """A place for a project, on each engine in turn."""
    return str(tmp_path / "part.qaproj") if engine == "sqlite" else request.getfixturevalue("server_url")


@pytest.fixture
def example_location(engine, request):
    """The engine example, on each engine in turn."""
    return str(request.getfixturevalue("example_path" if engine == "sqlite" else "example_url"))


def tamper(project, table, statement, *parameters):
    """Edit a table as someone would who knows the guards, and puts them back afterwards."""
    location = project.database.location
    if "://" in location:
        off, on = [f"ALTER TABLE {table} DISABLE TRIGGER ALL"], [f"ALTER TABLE {table} ENABLE TRIGGER ALL"]
    else:
        names = [f"guard_{table}_update", f"guard_{table}_delete"]
        off, on = [f"DROP TRIGGER {name}" for name in names], [SQLITE_TRIGGERS[name] for name in names]
    for each in off:
        run_sql(location, each)
    run_sql(location, statement, *parameters)
    for each in on:
        run_sql(location, each)


def forge(project, table, row_id, column, value):
    """Edit a row, and give it a right checksum."""
    with project.database.read() as connection:
        row = connection.execute(select(table).filter_by(id=row_id)).mappings().one()
    checksum = checksum_of(table, list({**row, column: value}.values()))
    tamper(
        project, table.name, f"UPDATE {table.name} SET {column} = ?, checksum = ? WHERE id = ?", value, checksum, row_id
    )
