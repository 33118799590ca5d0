"""A project file on a disk that fills, a share that goes, or in the hands of another computer."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from qa_anomaly import Characteristic, Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import DamagedError, ReadOnlyError, StorageError
from tests.servers import run_sql

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody do this to an open file")


@pytest.fixture
def opened(example_path):
    with Project.open(example_path) as project:
        yield project


@pytest.fixture
def on_computer(monkeypatch):
    @contextmanager
    def open_there(name, path):
        with monkeypatch.context() as patch:
            patch.setattr(socket, "gethostname", lambda: name)
            project = Project.open(path)
        with project:
            yield project

    return open_there


def crash_on(computer, path):
    program = (
        "import os, socket, sys, qa_anomaly; socket.gethostname = lambda: sys.argv[1];"
        "project = qa_anomaly.Project.open(sys.argv[2]); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, computer, path], check=True)


def test_a_full_disk_records_nothing_and_the_retry_works(opened, usual_engine):
    entries = [Entry(f"F-{n}", usual_engine) for n in range(200)]
    with opened.database.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1").all()  # no more than it has
    with pytest.raises(StorageError, match="disk is full"):
        opened.inspections.record(entries)
    assert opened.state().inspection_count == 2
    assert len(opened.inspections.record(entries)) == 200
    assert opened.verify().ok


@posix_only
def test_writes_that_the_system_refuses_half_way_leave_nothing(opened, example_path, usual_engine, tmp_path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (example_path.stat().st_size + 8192, limits[1]))
    try:
        with pytest.raises(StorageError, match="disk is full"):
            opened.inspections.record([Entry(f"F-{n}", usual_engine) for n in range(200)])
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
        with pytest.raises(StorageError, match="disk is full"):
            opened.copy_to(tmp_path / "copies.qaproj")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not [*tmp_path.glob("copies*"), *tmp_path.glob(".*")]
    found = opened.verify()
    assert (found.ok, found.inspections) == (True, 2)


def test_a_file_that_turns_read_only_refuses_until_it_is_writable_again(opened, example_path, usual_engine):
    example_path.chmod(0o444)
    with pytest.raises(StorageError, match="read-only"):
        opened.inspect("A", usual_engine)
    assert opened.state().inspection_count == 2
    example_path.chmod(0o644)
    assert opened.inspect("A", usual_engine).id == 3


@posix_only
def test_a_file_that_vanishes_gives_no_verdict_until_it_is_back(opened, example_path, usual_engine):
    opened.inspect("A", usual_engine)
    away = example_path.rename(example_path.with_name("away"))
    with pytest.raises(StorageError, match="is gone"):
        opened.inspect("B", usual_engine)
    assert not example_path.exists()
    shutil.copy(away, example_path)
    with pytest.raises(StorageError, match="replaced"):
        opened.inspect("B", usual_engine)
    away.replace(example_path)
    assert opened.inspect("B", usual_engine).id == 4


@posix_only
def test_a_file_deleted_during_a_transaction_gives_no_verdict(opened, example_path, usual_engine):
    with pytest.raises(StorageError):
        opened.inspections.record([Entry("A", usual_engine)], lambda *_: example_path.unlink())


def test_an_older_copy_written_over_the_open_file_is_noticed(opened, example_path, usual_engine):
    older = example_path.read_bytes()
    opened.plans.put(Characteristic("Bore", upper=1))
    opened.state()
    example_path.write_bytes(older)
    with pytest.raises(StorageError, match="older state"):
        opened.inspect("A", usual_engine)


@pytest.mark.parametrize("content", [b"", b"serial,heat\n1,2\n" * 50])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    (path := tmp_path / "x.qaproj").write_bytes(content)
    with pytest.raises(StorageError, match="not a QA Anomaly project"):
        Project.open(path)
    assert [(each.name, each.read_bytes()) for each in tmp_path.glob("x.*")] == [("x.qaproj", content)]


def test_a_file_cut_short_is_reported_and_left_alone(example_path):
    example_path.write_bytes(half := example_path.read_bytes()[:200_000])
    with pytest.raises(DamagedError, match="Restore a backup"):
        Project.open(example_path)
    assert example_path.read_bytes() == half


@pytest.mark.parametrize(
    "statements",
    [
        ["CREATE TRIGGER quiet BEFORE INSERT ON inspections BEGIN SELECT RAISE(IGNORE); END"],
        ["DROP TABLE marks", "CREATE VIEW marks AS SELECT 1 AS id"],
        [
            "DROP TABLE plans",
            "CREATE VIEW plans AS WITH RECURSIVE n(version) AS (SELECT 1 UNION ALL SELECT version + 1 FROM n) "
            "SELECT version, 1 plan, 1 author, 1 time, 1 checksum FROM n",
        ],
        ["ALTER TABLE inspections ADD COLUMN extra"],
    ],
)
def test_a_file_with_logic_of_its_own_is_refused(example_path, statements):
    for each in statements:
        run_sql(example_path, each)
    with pytest.raises(DamagedError):
        Project.open(example_path)


def test_a_damaged_table_definition_is_reported(example_path):
    example_path.write_bytes(example_path.read_bytes().replace(b"BEFORE DELETE", b"BEFORE D\xc5LETE"))
    with pytest.raises(DamagedError):
        Project.open(example_path)


def test_a_users_own_view_does_no_harm(example_path):
    run_sql(example_path, "CREATE VIEW flagged AS SELECT serial FROM inspections WHERE verdict = 'INSPECT'")
    with Project.open(example_path) as project:
        assert project.verify().ok


@pytest.mark.parametrize("name", ["a#1?mode=ro %41 孔.qaproj".replace("?", "?" * (sys.platform != "win32"))])
def test_any_file_name_works(tmp_path, name):
    with Project.create(tmp_path / name) as project:
        project.plans.put(Characteristic("Bore"))
    assert [each.name for each in tmp_path.iterdir() if each.is_file()] == [name]


def test_a_second_computer_reads_and_is_told_who_writes(on_computer, example_path, usual_engine):
    with on_computer("LINE-1", example_path) as line, on_computer("OFFICE", example_path) as office:
        with pytest.raises(ReadOnlyError, match=r"on LINE-1 .* PostgreSQL"):
            office.inspect("A", usual_engine)
        line.inspect("B", usual_engine)
        assert (office.state().inspection_count, len(office.units())) == (3, 2003)
        assert "LINE-1" in office.state().read_only and not line.state().read_only
        line.close()
        assert not office.state().read_only
        assert not example_path.with_name("engines.qaproj.lock").exists()  # the line may be restarting
        assert office.inspect("A", usual_engine).id == 4


def test_the_lock_stays_until_the_last_program_of_its_computer_closes(on_computer, example_path):
    with on_computer("LINE-1", example_path):
        with on_computer("LINE-1", example_path) as second:
            assert not second.state().read_only
        with on_computer("OFFICE", example_path) as office:
            assert office.state().read_only
    assert not list(example_path.parent.glob("*.lock"))


def test_a_lock_left_by_a_crash_is_cleared(on_computer, example_path, usual_engine):
    crash_on("LINE-1", example_path)
    lock = example_path.with_name("engines.qaproj.lock")
    left = lock.read_bytes()
    with on_computer("LINE-1", example_path) as restarted:  # by itself on the same computer
        restarted.inspect("A", usual_engine)
    assert not lock.exists()
    lock.write_bytes(left)
    with on_computer("OFFICE", example_path) as office:
        assert office.state().read_only
        office.clear_lock()
        assert office.inspect("B", usual_engine).id == 4
    lock.write_bytes(b"torn by a power cut" * 99)
    with on_computer("OFFICE", example_path) as office:
        assert office.inspect("C", usual_engine).id == 5


@posix_only
def test_a_computer_whose_lock_was_cleared_stops_writing(on_computer, example_path, usual_engine):
    with on_computer("LINE-1", example_path) as line, on_computer("OFFICE", example_path) as office:
        office.clear_lock()
        with pytest.raises(ReadOnlyError, match="OFFICE"):
            line.inspect("A", usual_engine)
        line.close()
        assert example_path.with_name("engines.qaproj.lock").exists()
