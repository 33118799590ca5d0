"""Roles, passwords and a server that gets lost."""

import os
import signal
import subprocess
import sys

import psycopg
import pytest

from qa_anomaly import Characteristic, Project, QaError
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import InputError, LoginError, StorageError, UnconfirmedError, UnreachableError
from qa_anomaly.project.storage.inspection_rows import append_inspections
from qa_anomaly.project.storage.locations import without_passwords
from qa_anomaly.project.storage.server_database import ServerDatabase
from tests.servers import binaries, run_sql

PASSWORD = "s3cret"


@pytest.fixture
def login_url(cluster, example_url):
    """Makes a login with a role, and gives its URL."""

    def make(role, password=f":{PASSWORD}"):
        with Project.open(example_url) as project:
            name = project.database.name
            project.roles.give(f"{name}-{role}", role, PASSWORD)
        return cluster.url(name, f"{name}-{role}{password}")

    return make


def test_a_station_reads_and_inspects_and_nothing_else(login_url, usual_engine, cluster, small_blocks):
    url = login_url("station")
    with Project.open(url) as station:
        assert {station.inspect(serial, usual_engine).verdict for serial in "ABCDEFG"} == {"OK"}  # and a chunk
        assert len(station.units()) == 2009 and station.verify().ok
        for forbidden in (
            lambda: station.approve(1, "again"),
            lambda: station.plans.put(Characteristic("Bore")),
            lambda: station.holds.dispose(["E-102002"], "good", "release"),
            lambda: station.access.set_passphrase("mine"),
            lambda: station.roles.give("friend", "engineer", "x"),
        ):
            with pytest.raises(StorageError, match="may not"):
                forbidden()
    for statement in ("ALTER TABLE inspections DISABLE TRIGGER USER", "UPDATE tallies SET added = 0"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run_sql(url, statement)
    assert PASSWORD not in cluster.log.read_text()


def test_an_engineer_decides_and_can_be_made_a_station(login_url, example_url):
    with Project.open(login_url("engineer")) as engineer, Project.open(example_url) as owner:
        engineer.holds.dispose(["E-102002"], "good", "release")
        engineer.approve(engineer.fit()[0])
        (login,) = owner.roles.logins()["engineer"]
        owner.roles.give(login, "station")
        assert owner.roles.logins() == {"station": [login], "engineer": []}
        with pytest.raises(StorageError, match="may not"):
            engineer.plans.put(Characteristic("Bore"))
        with pytest.raises(InputError, match="owns"):
            owner.roles.give("postgres", "station")


def test_a_password_comes_from_libpq_or_the_keyring(login_url, monkeypatch, tmp_path, own_keyring):
    url = login_url("station", password="")
    with pytest.raises(LoginError, match="needs a password"):
        Project.open(url)
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", "wrong")
        with pytest.raises(LoginError, match="refused"):
            Project.open(url)
    with monkeypatch.context() as patch:
        (file := tmp_path / "pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
        file.chmod(0o600)
        patch.setenv("PGPASSFILE", str(file))
        assert Project.exists(url)
    with Project.open(f"{url}?password={PASSWORD}") as project:
        assert project.database.location == url
        assert project.database.remember_password()
    assert Project.exists(url)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://nobody:s3cret@{server}/plant",
        "postgresql://nobody:s3@cret@{server}/plant",
        "postgresql://nobody:s3/cret@{server}/plant",
        "postgresql://nobody:s3%cret@{server}/plant",
        "postgresql://nobody:s3 cret@{server}/plant",
        "postgresql://nobody:s3cret@{server}",
        "postgresql://nobody@{server}/plant?password=s3cret&colour=red",
        "postgresql+psycopg://nobody:s3cret@{server}/plant",
    ],
)
def test_no_error_repeats_a_password(cluster, form):
    url = form.format(server=f"127.0.0.1:{cluster.port}")
    with pytest.raises(QaError) as raised:
        Project.open(url)
    assert "cret" not in f"{raised.value} {raised.value.__cause__} {without_passwords(f'got {url} here')}"


def test_a_lost_server_gives_no_verdict_and_is_found_again(cluster, example_url, usual_engine):
    with Project.open(example_url) as project:
        project.inspect("A", usual_engine)
        with cluster.stopped(), pytest.raises(UnreachableError, match=r"127\.0\.0\.1"):
            project.inspect("B", usual_engine)
        assert project.inspect("B", usual_engine).id == 4


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot freeze a process by a signal")
def test_a_frozen_connection_is_given_up_for_a_new_one(example_url, usual_engine, monkeypatch):
    monkeypatch.setattr("qa_anomaly.project.storage.server_database.GREETING_PATIENCE", 0.3)
    with Project.open(example_url) as project:
        with project.database.read() as connection:
            backend = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        os.kill(backend, signal.SIGSTOP)
        try:
            assert project.inspect("A", usual_engine).id == 3
        finally:
            os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize("committed", [True, False])
def test_a_lost_acknowledgement_records_the_unit_once(example_url, usual_engine, monkeypatch, committed):
    commit, losses = psycopg.Connection.commit, []

    def lose(connection):
        if not losses:
            return commit(connection)
        losses.pop()
        if committed:
            commit(connection)
        connection.close()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(psycopg.Connection, "commit", lose)
    with Project.open(example_url) as project:
        losses.append(1)
        assert project.inspect("A", usual_engine).id == 3
        assert (losses, project.state().inspection_count) == ([], 3)
        losses.append(1)
        with pytest.raises(UnconfirmedError, match="may or may not"):
            project.access.set_passphrase("torque")


def test_a_database_that_is_not_there_is_named(cluster):
    with pytest.raises(StorageError, match='"pump" does not exist') as raised:
        Project.open(cluster.url("pump"))
    assert not isinstance(raised.value, UnreachableError)


@pytest.mark.parametrize("url", ["postgresql:///pump", "postgresql://anna@/pump", "postgresql://:5432/pump"])
def test_a_url_must_name_its_server(url):
    with pytest.raises(InputError, match="names no server"):
        ServerDatabase(url)  # which connects to nothing


def test_a_batch_that_the_server_refuses_or_never_gets_is_explained(example_url, login_url, usual_engine, monkeypatch):
    entries = [Entry(f"B-{n}", usual_engine) for n in range(20)]
    with Project.open(login_url("station")) as station:
        with pytest.raises(InputError, match="cannot store"):
            station.inspections.record(entries[:2], operator="a\0b")

        def cut_off(*arguments):
            run_sql(example_url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'")
            return append_inspections(*arguments)

        monkeypatch.setattr("qa_anomaly.project.inspections.append_inspections", cut_off)
        with pytest.raises(UnreachableError):
            station.inspections.record(entries)
        assert station.state().inspection_count == 2


def test_an_engineer_who_is_made_a_station_after_a_restore_under_another_name_cannot_approve(
    login_url, example_url, cluster, usual_engine
):
    engineer, station, restored = login_url("engineer"), login_url("station"), cluster.new_database()
    dump = subprocess.run([binaries() / "pg_dump", example_url], check=True, capture_output=True).stdout
    subprocess.run([binaries() / "psql", restored], input=dump, check=True, capture_output=True)
    old, new = (each.rpartition("/")[2] for each in (example_url, restored))
    with Project.open(restored) as owner:
        owner.roles.give(f"{old}-engineer", "station")
        assert owner.roles.logins() == {"station": [f"{old}-engineer", f"{old}-station"], "engineer": []}
    for url in (engineer, station):
        with Project.open(url.removesuffix(old) + new) as project:
            assert project.inspect("A", usual_engine).verdict == "OK"
            with pytest.raises(StorageError, match="may not"):
                project.approve(1)
    with Project.open(engineer) as original:
        original.approve(1)


def test_no_login_is_called_a_station_while_it_keeps_other_rights(login_url, example_url):
    url, name = login_url("engineer"), example_url.rpartition("/")[2]
    login = f"{name}-engineer"
    run_sql(
        example_url, f'CREATE ROLE {name}_office ROLE "{login}"; GRANT ALL ON approvals TO {name}_office, "{login}"'
    )
    with Project.open(example_url) as owner, Project.open(url) as project:
        with pytest.raises(InputError, match="could still add to approvals"):
            owner.roles.give(login, "station")
        assert owner.roles.logins()["engineer"] == [login]
        run_sql(example_url, f"REVOKE ALL ON approvals FROM {name}_office")
        owner.roles.give(login, "station")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            run_sql(url, "INSERT INTO approvals SELECT * FROM approvals")
        assert len(project.units()) == 2002


def test_a_copy_into_another_logins_database_names_the_cause(example_path, server_url, cluster, command):
    name = server_url.rpartition("/")[2]
    run_sql(
        server_url, f"CREATE ROLE {name}_guest LOGIN PASSWORD '{PASSWORD}'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    )
    code, _, error = command("copy", example_path, cluster.url(name, f"{name}_guest:{PASSWORD}"))
    assert code == 2 and "does not own that database" in error and "engineer" not in error
