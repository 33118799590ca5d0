"""A project that has lost records gives no verdict until an engineer accepts that."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from qa_anomaly import Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.progress import quietly
from qa_anomaly.errors import InputError, LostRecordsError, PassphraseError, StorageError
from qa_anomaly.project.copying import copy_database
from tests.servers import run_sql, tamper


@pytest.fixture
def put_back(example_location, tmp_path):
    """Return a function that puts the project back as it was at the start of the test."""
    with Project.open(example_location) as project:
        copy_database(project.database, older := tmp_path / "older.qaproj", quietly)

    def put_back():
        if "://" not in example_location:
            return shutil.copyfile(older, example_location)
        run_sql(example_location, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        with Project.open(older) as source:
            return copy_database(source.database, example_location, quietly)

    return put_back


@pytest.fixture
def another_computer(monkeypatch, tmp_path):
    @contextmanager
    def there(location):
        with monkeypatch.context() as patch:
            patch.setenv("QA_ANOMALY_HOME", str(tmp_path / "another home"))
            with Project.open(location) as project:
                yield project

    return there


@pytest.mark.parametrize("later_units", [0, 3])
@pytest.mark.parametrize("stays_open", [True, False])
def test_a_deleted_inspection_frees_no_unit(example, usual_engine, later_units, stays_open, another_computer):
    example.inspections.record([Entry(f"N{n}", usual_engine) for n in range(later_units)])
    example.state()
    tamper(example, "inspections", "DELETE FROM inspections WHERE id = 2")
    with another_computer(example.database.location) as other:
        project = example if stays_open else other
        with pytest.raises(LostRecordsError, match="1 row of inspections"):
            project.inspect("E-102002", usual_engine)
        assert "deleted" in project.state().lost_records and len(project.units()) == 2001 + later_units


@pytest.mark.parametrize("table", ["dispositions", "interventions", "approvals", "settings", "audit_log"])
def test_no_deleted_decision_goes_unnoticed(example, usual_engine, table):
    example.holds.dispose(["E-102002"], "defective", "scrap")
    example.holds.place(["E-102001"], "Recall")
    example.access.set_passphrase("torque")
    example.state()
    tamper(example, table, f"DELETE FROM {table} WHERE id = 1")
    with pytest.raises(LostRecordsError, match=table):
        example.inspect("E-102001", usual_engine)


def test_work_goes_on_once_a_deletion_is_accepted_until_the_next(example, usual_engine, small_blocks):
    example.holds.dispose(["E-102002"], "defective", "scrap")
    tamper(example, "inspections", "DELETE FROM inspections WHERE id = 2")
    example.continuity.accept("E-102002 is in the scrap bin")
    recorded = example.inspections.record([Entry(f"N{n}", usual_engine) for n in range(20)])
    assert [each.id for each in recorded] == list(range(3, 23))
    assert len(example.units()) == 2021 and example.holds.waiting() == []
    assert example.verify().problems == ("Rows have been deleted from inspections: 1.",)
    assert example.back_up().damage and not example.continuity.damage_warning()
    tamper(example, "inspections", "DELETE FROM inspections WHERE id = 5")
    with pytest.raises(LostRecordsError):
        example.inspect("A", usual_engine)


@pytest.mark.parametrize("lost", ["a verdict", "an engineer's hold"])
def test_an_older_copy_in_its_place_gives_no_verdict_until_accepted(
    example_location, put_back, usual_engine, command, lost
):
    readings = [f"{name}={text}" for name, text in usual_engine.items()]
    with Project.open(example_location) as project:
        if lost == "a verdict":
            project.inspect("E-102001", usual_engine | {"Heat": "700"})
        else:
            project.holds.place(["E-102001"], "Recall")
    put_back()
    code, output, error = command("inspect", example_location, "--serial", "E-102001", *readings)
    assert (code, output) == (2, "") and "gone back in time" in error and "accept-records" in error
    code, output, _ = command("verify", example_location)
    assert code == 2 and "this computer saw" in output
    assert "gone back in time" in command("units", example_location)[2]
    assert command("accept-records", example_location, "--reason", "Restored after the crash")[::2] == (0, "")
    assert (
        command("inspect", example_location, "--serial", "A", *readings)[0]
        == command("verify", example_location)[0]
        == 0
    )
    assert "Restored after the crash" in command("audit", example_location)[1]


def test_as_many_new_records_do_not_hide_it_and_any_computer_can_accept(
    example_location, put_back, usual_engine, another_computer
):
    with Project.open(example_location) as station:
        station.inspect("A", usual_engine | {"Heat": "700"})
    put_back()
    with another_computer(example_location) as office:
        office.inspections.record([Entry(f"N{n}", usual_engine) for n in range(3)])
        office.access.set_passphrase("torque")
    with Project.open(example_location) as station:
        with pytest.raises(LostRecordsError, match="no longer in it"):
            station.inspect("A", usual_engine)
        with pytest.raises(PassphraseError):
            station.continuity.accept("Never mind")
        with another_computer(example_location) as office:
            office.access.unlock("torque")
            with pytest.raises(InputError, match="reason"):
                office.continuity.accept(" ")
            office.continuity.accept("A is held again by hand")
        assert station.inspect("B", usual_engine).verdict == "OK"
    put_back()
    with Project.open(example_location) as station:
        assert "gone back" in station.state().lost_records


def test_an_older_copy_is_noticed_while_open_even_without_a_folder_to_remember_in(example_path, usual_engine, tmp_path):
    (tmp_path / "home").write_text("not a folder")
    older = example_path.read_bytes()
    with Project.open(example_path) as project:
        project.inspect("A", usual_engine | {"Heat": "700"})
        example_path.write_bytes(older)
        with pytest.raises(LostRecordsError):
            project.inspect("A", usual_engine)


def test_a_copy_elsewhere_and_a_new_project_of_the_same_name_have_lost_nothing(example_path, usual_engine, tmp_path):
    copy = Path(shutil.copy(example_path, tmp_path / "copy.qaproj"))
    with Project.open(example_path) as project:
        project.inspect("A", usual_engine)
    with Project.open(copy) as project:
        assert project.inspect("B", usual_engine).verdict == "OK"
    example_path.unlink()
    with Project.create(example_path) as project:
        project.planning.edit("Bore", upper="1")
        assert project.inspect("A", {"Bore": "0"}).verdict == "OK"


def test_a_deletion_that_went_past_the_triggers_stops_verdicts_once_verify_has_found_it(example_url, usual_engine):
    with Project.open(example_url) as project:
        project.inspect("A", usual_engine)
        run_sql(example_url, "SET session_replication_role = replica; DELETE FROM inspections WHERE id = 2")
        assert not project.verify().ok
        with pytest.raises(LostRecordsError):
            project.inspect("E-102002", usual_engine)


def test_a_program_that_stayed_open_never_judges_by_a_plan_that_was_lost(
    example_location, put_back, usual_engine, another_computer
):
    with Project.open(example_location) as station:
        station.planning.edit("Heat", upper="700")
        station.inspect("A", usual_engine)
        put_back()
        with another_computer(example_location) as office:
            office.planning.edit("Heat", upper="600")
            office.continuity.accept("Restored")
        with pytest.raises(StorageError, match="Open the project again"):
            station.inspect("B", usual_engine)
    with Project.open(example_location) as station:
        assert station.inspect("B", usual_engine).verdict == "INSPECT"
