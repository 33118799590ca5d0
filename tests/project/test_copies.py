"""Copies between engines, and rotating backups."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from qa_anomaly import Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import Cancelled, DamagedError, StorageError
from qa_anomaly.project import backups
from qa_anomaly.project.storage import file_copies, schema
from tests.servers import forge, run_sql, tamper


def all_rows(location):
    return {table.name: run_sql(location, f"SELECT * FROM {table.name} ORDER BY 1") for table in schema.record_tables()}


def test_a_project_goes_to_a_server_and_back_row_for_row(example_path, server_url, tmp_path, usual_engine):
    with Project.open(example_path) as project:
        project.holds.dispose(["E-102002"], "defective", "scrap", "cracked")
        project.marks.add([1, 2], "excluded", "trial run")
        project.access.set_passphrase("torque")
        assert project.copy_to(server_url).inspections == 2
    with Project.open(server_url) as shared:
        assert shared.copy_to(tmp_path / "back.qaproj").ok
        assert all_rows(example_path) == all_rows(server_url) == all_rows(tmp_path / "back.qaproj")
        assert shared.inspect("E-102002", usual_engine).verdict == "INSPECT"


def test_a_copy_replaces_nothing_and_a_cancelled_one_leaves_nothing(example, new_location, tmp_path):
    def cancel(share, doing):
        raise Cancelled

    with pytest.raises(StorageError, match="already"):
        example.copy_to(example.database.location)
    with pytest.raises(Cancelled):
        example.copy_to(tmp_path / "copy.qaproj", cancel)
    assert not [*tmp_path.glob("copy*"), *tmp_path.glob(".*")]


@pytest.mark.parametrize("writer", ["the same program", "another program"])
def test_units_are_inspected_during_a_copy_and_it_still_ends(example, tmp_path, usual_engine, monkeypatch, writer):
    monkeypatch.setattr(file_copies, "_PAGES_A_STEP", 16)
    recorded = []
    with Project.open(example.database.location) as other:

        def inspect_meanwhile(share, doing):
            if doing == "Copying the project" and len(recorded) < (3 if writer == "another program" else 99):
                project = other if writer == "another program" else example
                recorded.append(project.inspect(f"C-{len(recorded)}", usual_engine))

        assert example.copy_to(tmp_path / "copy.qaproj", inspect_meanwhile).ok
    assert len(recorded) >= 3
    copied = run_sql(tmp_path / "copy.qaproj", "SELECT * FROM inspections")
    assert copied == all_rows(example.database.location)["inspections"][: len(copied)]


def test_a_copy_too_long_for_another_program_to_wait_goes_by_rows(example_path, usual_engine, monkeypatch):
    monkeypatch.setattr(file_copies, "_PAGES_A_STEP", 4)
    monkeypatch.setattr(file_copies, "_LONGEST_HOLD", 0)
    with Project.open(example_path) as project, Project.open(example_path) as station:

        def inspect_meanwhile(share, doing):
            if doing == "Copying the project":
                station.inspect("A", usual_engine)

        found = project.verify(inspect_meanwhile)
        assert found.ok and found.inspections > 2 and "structure of the file was not checked" in found.summary
        with Project.open(project.back_up(inspect_meanwhile).path) as backup:
            assert backup.verify().summary.startswith("The project is intact. Imported units checked: 2,000.")


def test_closing_a_changed_project_backs_it_up_once_an_hour(example_path, usual_engine):
    with Project.open(example_path) as project:
        project.state()
    assert backups.backups_of(str(example_path)) == []
    for serial in "AB":
        with Project.open(example_path) as project:
            project.inspect(serial, usual_engine)
    (backup,) = backups.backups_of(str(example_path))
    example_path.unlink()
    with Project.open(backups.every_backup()[0].path) as old:
        assert old.copy_to(example_path).inspections == 3
    age(backup, timedelta(minutes=61))
    with Project.open(example_path) as project:
        assert backups.is_due(project.database)


def age(backup, by, keep=False):
    name = f"{(backup.time - by).astimezone(UTC):%Y-%m-%dT%H-%M-%S.%fZ}.qaproj"
    backup.path.with_name(name).touch() if keep else backup.path.rename(backup.path.with_name(name))


def test_rotation_keeps_the_newest_and_some_of_each_day_and_week(example_path):
    with Project.open(example_path) as project:
        first = project.back_up()
        for hours in range(1, 24 * 60):
            age(first, timedelta(hours=hours), keep=True)
        project.back_up()
    ages = [datetime.now(UTC) - each.time for each in backups.backups_of(str(example_path))]
    assert 7 <= len(ages) <= 9
    assert ages[2] < timedelta(hours=2) and timedelta(days=14) <= ages[-1] <= timedelta(days=28)


def test_a_damaged_project_pushes_out_no_backup_and_takes_no_more_records(example_path, usual_engine):
    with Project.open(example_path) as project:
        project.inspections.record([Entry(f"D-{n}", usual_engine) for n in range(50)])
        good = project.back_up()
    (page,) = run_sql(example_path, "SELECT rootpage FROM sqlite_master WHERE name = 'marks'")[0]
    with example_path.open("r+b") as file:
        file.seek((page - 1) * run_sql(example_path, "PRAGMA page_size")[0][0])
        file.write(b"\xff" * 100)
    damaged = example_path.read_bytes()
    with Project.open(example_path) as project:
        with pytest.raises(DamagedError):
            project.back_up()
        with pytest.raises(DamagedError):
            project.inspect("A", usual_engine)
        assert "structure" in project.verify().problems[0]
    assert backups.backups_of(str(example_path)) == [good]
    assert example_path.read_bytes() == damaged


def test_a_backup_does_not_take_the_last_room(example_path, monkeypatch):
    usage = shutil.disk_usage(example_path.parent)._replace(free=example_path.stat().st_size)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with Project.open(example_path) as project, pytest.raises(StorageError, match="no room"):
        project.back_up()


def flip_a_reading(project):
    readings = bytearray(run_sql(project.database.location, "SELECT readings FROM chunks")[0][0])
    readings[5000] ^= 1
    tamper(project, "chunks", "UPDATE chunks SET readings = ?", bytes(readings))


def verifies(backup):
    with Project.open(backup.path) as project:
        return project.verify().ok


def test_the_last_sound_backup_outlives_any_number_of_damaged_ones(example, usual_engine, command):
    example.back_up()
    example.inspect("A", usual_engine)
    sound = example.back_up()
    flip_a_reading(example)
    example.inspect("B", usual_engine)
    for _ in range(5):
        example.back_up()
    kept = backups.backups_of(example.database.location)
    assert [(each.note, verifies(each)) for each in kept] == [("Damaged", False)] * 3 + [("Kept: last sound", True)]
    assert kept[-1].time == sound.time
    assert run_sql(kept[0].path, "SELECT max(id) FROM inspections") == [(4,)]
    code, _, error = command("backup", example.database.location)
    assert code == 2 and "found damaged records" in error
    assert "Kept: last sound" in command("backup", example.database.location, "--list")[1]


def test_a_backup_that_was_never_checked_does_not_pass_for_the_last_sound_one(example):
    sound = example.back_up()
    flip_a_reading(example)
    unchecked = sound.path.with_name(f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S.%fZ}.qaproj")
    example.copy_to(unchecked)
    for _ in range(4):
        example.back_up()
    assert [each.time for each in backups.backups_of(example.database.location) if verifies(each)] == [sound.time]


def test_the_backup_with_records_that_the_project_has_lost_is_kept(example_path, usual_engine):
    older = example_path.read_bytes()
    with Project.open(example_path) as project:
        project.inspect("A", usual_engine)
        project.back_up()
    example_path.write_bytes(older)
    with Project.open(example_path) as project:
        for _ in range(5):
            project.back_up()
    *rotated, kept = backups.backups_of(str(example_path))
    assert (len(rotated), kept.note) == (3, "Kept: before records were lost")
    assert run_sql(kept.path, "SELECT serial FROM inspections WHERE id = 3") == [("A",)]


def test_backups_from_a_clock_that_ran_ahead_push_out_no_real_one(example_path):
    with Project.open(example_path) as project:
        made = [project.back_up()]
        for weeks in range(1, 6):
            age(made[0], -timedelta(weeks=weeks), keep=True)
        made += [project.back_up(), project.back_up()]
    assert backups.backups_of(str(example_path))[5:] == made[::-1]


def test_a_large_file_that_only_commands_write_to_is_backed_up_daily(example_path, usual_engine, monkeypatch):
    def backups_after_a_verdict():
        with Project.open(example_path) as project:
            project.inspect("A", usual_engine)
        return backups.backups_of(str(example_path))

    monkeypatch.setattr("qa_anomaly.project.project._QUICK_TO_BACK_UP", 0)
    assert backups_after_a_verdict() == []
    with Project.open(example_path) as project:
        forge(project, schema.audit_log, 1, "time", (datetime.now(UTC) - timedelta(days=2)).isoformat())
    age(*backups_after_a_verdict(), timedelta(hours=23))
    age(*backups_after_a_verdict(), timedelta(hours=2))
    assert len(backups_after_a_verdict()) == 2


def test_a_backup_is_restored_in_the_projects_place_and_then_needs_accepting(example_path, usual_engine, command):
    with Project.open(example_path) as project:
        backup = project.back_up()
        project.inspect("A", usual_engine | {"Heat": "700"})
    example_path.unlink()
    assert command("copy", backup.path, example_path)[0] == 0
    code, _, error = command("verify", example_path)
    assert code == 2 and "later ones are lost" in error
