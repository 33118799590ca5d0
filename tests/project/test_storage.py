"""What holds on both engines: append-only rows, whole transactions, retries and writers side by side."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psycopg
import pytest

from qa_anomaly import Characteristic, Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import Cancelled, ConflictError, StorageError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import start_project
from qa_anomaly.project.storage.engines import engine_for
from tests.servers import run_sql

REFUSED = (sqlite3.IntegrityError, psycopg.errors.RaiseException)


def test_the_database_itself_refuses_to_change_or_delete_records(example, engine):
    example.holds.dispose(["E-102002"], "good", "release")
    location = example.database.location
    for table in ("inspections", "dispositions", "models", "approvals", "audit_log", "plans", "chunks"):
        before = run_sql(location, f"SELECT * FROM {table}")
        replacing = f"REPLACE INTO {table} SELECT * FROM {table}" if engine == "sqlite" else f"TRUNCATE {table} CASCADE"
        for statement in (f"UPDATE {table} SET checksum = ''", f"DELETE FROM {table}", replacing):
            with pytest.raises(REFUSED, match="cannot be changed or deleted"):
                run_sql(location, statement)
        assert before and run_sql(location, f"SELECT * FROM {table}") == before


def test_a_cancel_keeps_whole_batches_and_the_same_call_records_the_rest(example, usual_engine, small_batches):
    def cancel_late(share, doing):
        if share > 0.5:
            raise Cancelled

    entries = [Entry(f"B-{n}", usual_engine) for n in range(20)]
    with pytest.raises(Cancelled):
        example.inspections.record(entries, cancel_late)
    assert example.state().inspection_count == 2 + 8
    assert [each.id for each in example.inspections.record(entries)] == list(range(3, 23))


@pytest.mark.parametrize("meanwhile", ["another unit", "a hold", "a tolerance", "the same key"])
def test_a_station_works_on_while_a_batch_is_judged_and_the_batch_heeds_it(example, usual_engine, meanwhile):
    entries = [Entry(f"B-{n}", usual_engine) for n in range(150)]
    with Project.open(example.database.location) as other:
        pending = [
            {
                "another unit": lambda: other.inspect("C", usual_engine),
                "a hold": lambda: other.inspect("b-7", {}),
                "a tolerance": lambda: other.plans.put(replace(other.plans.current()["Heat"], upper=600)),
                "the same key": lambda: other.inspections.record([entries[7]]),
            }[meanwhile]
        ]
        recorded = example.inspections.record(entries, lambda *_: pending and pending.pop()())
    held = [n for n, each in enumerate(recorded) if each.verdict == "INSPECT"]
    assert held == {"a hold": [7], "a tolerance": list(range(150))}.get(meanwhile, [])
    assert example.state().inspection_count == 152 + (meanwhile in ("another unit", "a hold"))
    assert example.verify().ok


def test_a_hold_raised_in_one_batch_stands_in_the_next(project, small_batches):
    project.plans.put(Characteristic("a", upper=1))
    entries = [Entry(str(n % 10), {"a": "2" if n == 0 else "0"}) for n in range(12)]
    assert [each.verdict for each in project.inspections.record(entries)[-2:]] == ["INSPECT", "OK"]


def test_a_retry_is_recorded_once_and_its_key_serves_no_other_readings(example, usual_engine):
    first = example.inspect("R-1", usual_engine, key="k")
    assert example.inspect("R-1", usual_engine, key="k") == first
    with pytest.raises(ConflictError):
        example.inspect("R-1", {**usual_engine, "Heat": "700"}, key="k")
    assert example.state().inspection_count == 3


def test_a_key_does_not_lend_a_verdict_to_the_same_numbers_under_other_names(project):
    project.plans.put(Characteristic("a", upper=1), Characteristic("b", upper=9))
    assert project.inspect("1", {"a": "0.5", "b": "5"}, key="k").verdict == "OK"
    assert project.inspect("1", {"B": "5", "A": "0.5"}, key="k").verdict == "OK"
    with pytest.raises(ConflictError):
        project.inspect("1", {"b": "0.5", "a": "5"}, key="k")


def test_two_units_of_one_batch_cannot_share_a_key(example, usual_engine):
    good = Entry("A", usual_engine, key="k")
    with pytest.raises(ConflictError):
        example.inspections.record([replace(good, serial="B", readings={**usual_engine, "Heat": "900"}), good])
    assert [each.id for each in example.inspections.record([good, good])] == [3, 3]


def test_readings_typed_under_an_older_plan_are_not_judged_by_the_new_one(example, usual_engine):
    typed_under = example.plans.current().version
    example.plans.put(replace(example.plans.current()["Heat"], upper=700))
    with pytest.raises(ConflictError, match="plan"):
        example.inspections.record([Entry("A", usual_engine)], plan_version=typed_under)


def test_stations_side_by_side_lose_and_double_nothing(example_location, usual_engine):
    def station(number):
        with Project.open(example_location) as project:
            return [project.inspect(f"{number}-{n}", usual_engine).id for n in range(15)]

    with ThreadPoolExecutor(4) as pool:
        ids = [each for found in pool.map(station, range(4)) for each in found]
    assert sorted(ids) == list(range(3, 63))


def test_an_inspection_names_the_versions_that_another_program_just_put_in_force(example, usual_engine):
    assert example.inspect("A", usual_engine).verdict == "OK"
    with Project.open(example.database.location) as office:
        plan = office.plans.put(replace(office.plans.current()["Heat"], upper=600))
    judged = example.inspect("B", usual_engine)
    assert (judged.verdict, judged.plan_version) == ("INSPECT", plan.version)


def test_two_engineers_do_not_overwrite_each_other(example):
    seen = example.plans.current()
    with Project.open(example.database.location) as other:
        other.plans.save(replace(seen, revision="D"))
    with pytest.raises(ConflictError):
        example.plans.save(replace(seen, revision="E"))
    assert example.plans.current().revision == "D"


def test_creating_is_all_or_nothing_and_replaces_nothing(new_location, tmp_path):
    def interrupted(connection):
        start_project(connection)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine_for(new_location).create(new_location, interrupted)
    assert not Project.exists(new_location)
    assert not [each for each in tmp_path.iterdir() if each.is_file()]
    with pytest.raises(StorageError, match="no project"):
        Project.open(new_location)
    with Project.create(new_location) as project:
        project.plans.put(Characteristic("Bore"))
        with pytest.raises(StorageError, match="already"):
            Project.create(new_location)
        assert project.plans.current().names == ("Bore",)


def test_a_project_from_a_newer_version_is_refused_by_name(project):
    run_sql(project.database.location, "INSERT INTO project_format VALUES (?, '')", schema.FORMAT_VERSION + 1)
    with pytest.raises(StorageError, match=f"{project.database.name} has format 3, from a newer QA Anomaly"):
        Project.open(project.database.location)


def test_users_text_comes_back_as_it_was(project):
    project.plans.put(Characteristic("Ø 孔 %s :a", upper=1))
    project.operator = "O'Brien; --"
    made = project.inspect("1'); DROP TABLE plans; %(x)s", {"Ø 孔 %s :a": "0,5"}, {"Lot": "a\0b\\"})
    assert project.inspections.latest(1) == [made]
    batch = project.inspections.record([replace(made.entry, serial=each, key=each) for each in ("\\N", "\\.", "a\\tb")])
    assert project.inspections.latest(3) == batch[::-1]
