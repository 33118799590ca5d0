"""A project of every format opens whole. Until a format is released, make_fixture.py may make its fixture again."""

import dataclasses
import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from qa_anomaly import Project, QaError
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.progress import quietly
from qa_anomaly.project.backups import backups_of
from qa_anomaly.project.copying import copy_database
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.document_types import _DOCUMENT_TYPES
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.rows import append, newest_id
from tests.formats.make_fixture import FOLDER, PASSPHRASE, USUAL, contents
from tests.servers import run_sql

# Dies in the upgrade's transaction, after the new tables, columns and chunks are written.
KILLED = """
import os, sys
from qa_anomaly import Project
Project.open(sys.argv[1], lambda share, doing: os._exit(9) if share == 1 else None)
"""


def stored_project(version, location, tmp_path):
    """Puts the fixture at the location in its own format."""
    fixture = shutil.copy(FOLDER / f"format-{version}.qaproj", tmp_path)
    with closing(FileDatabase.open(fixture)) as database:
        copy_database(database, location, quietly)
    return location


def rows_of_format_1(location):
    return {
        table.name: run_sql(
            location, f"SELECT {', '.join(f'{chr(34)}{c.name}{chr(34)}' for c in table.c)} FROM {table.name} ORDER BY 1"
        )
        for table in schema.record_tables(1)
    }


def assert_whole(project, version):
    expected = json.loads((FOLDER / f"format-{version}.json").read_text())
    expected["changes"] += version < schema.FORMAT_VERSION  # the upgrade is in the audit log
    assert contents(project) == {"process changes": [], "cleared": [], **expected}
    assert project.verify().problems == ()


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_a_project_of_each_format_opens_whole_and_works_on(version, new_location, tmp_path):
    with Project.open(stored_project(version, new_location, tmp_path)) as project:
        assert_whole(project, version)
        assert project.inspect("new", USUAL).verdict == "OK"
        assert project.inspect("Ø-孔 1", USUAL).verdict == "INSPECT"
        assert project.access.is_protected()
        project.access.unlock(PASSPHRASE)
        project.approve(1)
        project.holds.place(["B1"], "Recall")
        project.reports.export(tmp_path / "all.csv")
        assert project.copy_to(tmp_path / "copy.qaproj").problems == ()


def test_an_upgrade_rewrites_no_row_and_keeps_a_backup_out_of_the_rotation(new_location, tmp_path):
    before, shares = rows_of_format_1(stored_project(1, new_location, tmp_path)), []
    with Project.open(new_location, lambda share, doing: shares.append(share)) as project:
        (backup,) = backups_of(project.database.location)
        for _ in range(4):
            project.back_up()
        assert backup in backups_of(project.database.location)
    after = rows_of_format_1(new_location)
    assert {name: rows[: len(before[name])] for name, rows in after.items()} == before
    assert rows_of_format_1(backup.path) == before
    assert shares == sorted(shares) and shares[-1] == 1


def test_a_kill_in_mid_upgrade_leaves_format_1_which_then_opens_whole(new_location, tmp_path):
    before = rows_of_format_1(stored_project(1, new_location, tmp_path))
    assert subprocess.run([sys.executable, "-c", KILLED, str(new_location)]).returncode == 9
    assert rows_of_format_1(new_location) == before
    with Project.open(new_location) as project:
        assert_whole(project, 1)


def test_there_is_no_upgrade_without_a_backup(tmp_path, monkeypatch):
    path = stored_project(1, tmp_path / "old.qaproj", tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(QaError, match="no room for a backup"):
        Project.open(path)
    assert run_sql(path, "SELECT version FROM project_format") == [(1,)]


def test_an_old_backup_is_read_and_restored_without_being_changed(tmp_path):
    path = Path(shutil.copy(FOLDER / "format-1.qaproj", tmp_path))
    path.chmod(0o400)
    with Project.open(path) as backup:
        assert_whole(backup, 1)
        assert backup.copy_to(tmp_path / "restored.qaproj").ok
        with pytest.raises(QaError, match="read-only"):
            backup.inspect("new", USUAL)
    assert path.read_bytes() == (FOLDER / "format-1.qaproj").read_bytes()


def test_on_a_server_the_owner_upgrades_and_the_stations_keep_their_rights(server_url, tmp_path):
    login = f"{stored_project(1, server_url, tmp_path).rpartition('/')[2]}_line"
    run_sql(server_url, f"CREATE ROLE {login} LOGIN PASSWORD 'secret'")
    run_sql(
        server_url, f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login}; GRANT INSERT ON inspections TO {login}"
    )
    station = f"postgresql://{login}:secret@{server_url.rpartition('@')[2]}"
    with pytest.raises(QaError, match="login that owns its tables"):
        Project.open(station)
    Project.open(server_url).close()
    with Project.open(station) as project:
        project.inspections.record([Entry(f"S{n}", USUAL) for n in range(schema.BLOCK)])
        assert project.verify().problems == ()
    old_columns = [each.name for each in schema.metadata_of(1).tables["inspections"].c]
    as_release_1_would = ", ".join(["99999", "'new key'", *(f'"{each}"' for each in old_columns[2:])])
    with pytest.raises(Exception, match="update_qa_anomaly"):
        run_sql(station, f"INSERT INTO inspections SELECT {as_release_1_would} FROM inspections WHERE id = 1")


@pytest.mark.parametrize(("label_comes_last", "status"), [(True, "defective"), (False, "released")])
def test_an_old_label_keeps_its_order_among_the_dispositions_whatever_the_clock_said(
    label_comes_last, status, tmp_path
):
    path = stored_project(1, tmp_path / "old.qaproj", tmp_path)
    tables, stamp = schema.metadata_of(1).tables, {"author": "Engineer", "time": "2026-01-01T00:00:00+00:00"}
    label = "marks", {"mark": "defective", "reason": "", "unit_ids": np.array([-2050], "<i8").tobytes()}, "label"
    release = {
        "inspection_id": 2050,
        "serial_key": "autousual",
        "after_inspection": 2063,
        "finding": "good",
        "decision": "release",
    }
    steps = [label, ("dispositions", {**release, "note": ""}, "disposition")]
    with closing(FileDatabase.open(path)) as database, database.write() as connection:
        for table, row, action in reversed(steps) if label_comes_last else steps:
            append(connection, tables[table], **row, **stamp)
            append(connection, tables["audit_log"], action=action, subject="auto usual", before="", after="", **stamp)
    with Project.open(path) as project:
        assert project.holds.records(["auto usual"])[0].status == status
        assert project.units().facts.filter(serial="auto usual")["defective"].item() == label_comes_last


def test_the_newest_fixture_uses_every_table_that_is_still_written(tmp_path):
    path = shutil.copy(FOLDER / f"format-{schema.FORMAT_VERSION}.qaproj", tmp_path)
    with Project.open(path) as project, project.database.read() as connection:
        assert [table for table in schema.record_tables() if not newest_id(connection, table)] == [
            schema.format_1_chunks
        ]


@pytest.mark.parametrize("live", _DOCUMENT_TYPES, ids=lambda live: live.__name__)
def test_a_stored_document_has_every_field_of_its_live_class(live):
    fields = getattr(live, "__struct_fields__", None) or [each.name for each in dataclasses.fields(live)]
    assert set(_DOCUMENT_TYPES[live].__struct_fields__) == set(fields)


def test_an_old_file_that_another_computer_holds_names_it_and_can_be_unlocked(tmp_path, command, monkeypatch):
    path = stored_project(1, tmp_path / "old.qaproj", tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "LINE-1")
        line = FileDatabase.open(path)
    with closing(line), Project.open(path) as office:
        assert "LINE-1" in office.state().read_only and "open it again" in office.state().read_only
        with pytest.raises(QaError, match="on LINE-1"):
            office.inspect("new", USUAL)
        left = line.lock.path.read_bytes()
    line.lock.path.write_bytes(left)
    assert command("unlock", path)[1] == "The lock is cleared.\n"
    with Project.open(path) as office:
        assert office.inspect("new", USUAL).verdict == "OK"
