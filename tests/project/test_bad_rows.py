"""One bad row never stops a plant: it is reported and set aside, and its unit is held."""

import numpy as np
import polars as pl
import psycopg
import pytest
from sqlalchemy import select

from qa_anomaly import Project, UnitFilter
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.chunks import encode_chunk
from qa_anomaly.project.storage.inspection_blocks import columns_of
from qa_anomaly.project.storage.rows import checksum_of
from tests.servers import run_sql, tamper

NO_FIGURES = '[{"kind":"out_of_tolerance","characteristics":["Heat"],"figures":[],"cause":"","similar":null}]'


@pytest.fixture
def station(example, engine, request):
    """The location of the example for a login that may only record inspections. A file has no logins."""
    if engine == "sqlite":
        return example.database.location
    example.roles.give(login := f"{example.database.name}_line", "station", "secret")
    return request.getfixturevalue("cluster").url(example.database.name, f"{login}:secret")


def insert(location, table, row):
    run_sql(location, f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(row))})", *map(row.get, table.c.keys()))


def insert_inspection(project, location, **changed):
    """Append a copy of the newest inspection under the serial X, with a right checksum unless one is given."""
    with project.database.read() as connection:
        newest = connection.execute(select(schema.inspections).order_by(schema.inspections.c.id.desc())).mappings()
        row = dict(newest.first())
    row |= {"id": row["id"] + 1, "key": "x", "serial": "X", "serial_key": "x", **changed}
    checksum = changed.get("checksum") or checksum_of(schema.inspections, list(row.values()))
    insert(location, schema.inspections, row | {"checksum": checksum})


def assert_work_goes_on(project, usual_engine, tmp_path):
    recorded = project.inspections.record([Entry(f"N{n}", usual_engine) for n in range(20)])
    assert {each.verdict for each in recorded} == {"OK"}
    assert project.fit()[0] == 2
    for name in ("all.csv", "all.pdf"):
        project.reports.export(tmp_path / name)
    return project.units()


@pytest.mark.parametrize(
    "fault",
    [
        {"checksum": "wrong"},
        {"verdict": "FINE"},
        {"tags": "{"},
        {"readings": "[1]"},
        {"time": 2**62},
        {"utc_offset": 10**6},
        {"measured_at": ""},
        {"serial": "Y"},
        {"verdict": "INSPECT"},
        {"verdict": "INSPECT", "reasons": NO_FIGURES},
    ],
    ids=str,
)
def test_a_malformed_inspection_holds_its_unit_and_stops_nothing(
    example, station, usual_engine, small_blocks, tmp_path, command, fault
):
    example.inspect("A", usual_engine)
    insert_inspection(example, station, **fault)
    units = assert_work_goes_on(example, usual_engine, tmp_path)
    assert units.facts.filter(units.with_serial("X")).select("status", "reason").rows() == [
        ("on_hold", "Damaged record")
    ]
    assert [each.serial.upper() for each in example.holds.waiting()] == ["E-102002", "X"]
    assert "set aside" in command("attempts", station, "X")[1]
    example.reports.export(tmp_path / "x.pdf", UnitFilter(serial="X"))
    assert example.inspect("X", usual_engine).verdict == "INSPECT"
    example.holds.dispose(["X"], "measurement error", "release")
    assert example.inspect("X", usual_engine).verdict == "OK"
    (problem,) = example.verify().problems
    assert problem.startswith("Inspection 4 ")


def test_an_edited_verdict_frees_no_unit(example, usual_engine):
    tamper(example, "inspections", "UPDATE inspections SET verdict = 'OK', reasons = '[]' WHERE id = 2")
    assert example.inspect("E-102002", usual_engine).verdict == "INSPECT"
    assert example.units().facts["status"].tail(3).to_list() == ["ok", "on_hold", "on_hold"]


@pytest.mark.parametrize("table", ["dispositions", "interventions"])
def test_a_damaged_decision_holds_its_unit_until_an_engineer_decides_again(example, usual_engine, tmp_path, table):
    example.holds.place(["E-102001"], "Recall")
    if table == "dispositions":
        example.holds.dispose(["E-102001"], "defective", "scrap")
    tamper(example, table, f"UPDATE {table} SET {'decision' if table == 'dispositions' else 'action'} = 'release'")
    assert {each.serial for each in example.holds.waiting()} == {"E-102001", "E-102002"}
    assert assert_work_goes_on(example, usual_engine, tmp_path).facts["status"][2000] == "on_hold"
    assert example.inspect("E-102001", usual_engine).verdict == "INSPECT"
    example.holds.dispose(["E-102001"], "defective", "scrap")
    assert example.holds.records(["E-102001"])[0].status == "scrapped"
    assert example.verify().problems == (f"Row 1 of {table} fails its checksum.",)


@pytest.mark.parametrize("text", [b"E-102002e-102002", b"INSPECT"])
@pytest.mark.parametrize("bit", [1, 128])
def test_a_flipped_bit_in_a_held_units_row_frees_it_not(example_path, usual_engine, text, bit):
    data = bytearray(example_path.read_bytes())
    data[data.index(text, data.index(b"E-102002e-102002")) + len(text) - 1] ^= bit
    example_path.write_bytes(data)
    with Project.open(example_path) as project:
        assert [project.inspect(serial, usual_engine).verdict for serial in ("E-102002", "A")] == ["INSPECT", "OK"]
        assert len(project.units()) == 2004


@pytest.mark.parametrize("fault", ["checksum", "columns", "count", "place", "hides a hold"])
def test_a_malformed_chunk_is_passed_over(example, station, usual_engine, small_blocks, tmp_path, fault):
    ((_, facts, values),) = columns_of(list(example.inspections.by_id([1])) * 8, example.plans.version)
    facts = pl.DataFrame({"serial": range(8)}) if fault == "columns" else facts.drop("number")
    chunk = encode_chunk(3 if fault == "place" else 1, facts[: 5 if fault == "count" else 8], values)
    chunk |= {"checksum": "wrong"} if fault == "checksum" else {}
    insert(station, schema.inspection_blocks, chunk | {"plan_version": example.plans.current().version})
    units = assert_work_goes_on(example, usual_engine, tmp_path)
    assert units.names(np.arange(2000, len(units))) == ["E-102001", "E-102002", *(f"N{n}" for n in range(20))]
    assert units.hold_count == 1 and "inspections" in example.verify().problems[0]


@pytest.mark.parametrize("number", [0, 5, 2**63 - 1])
def test_a_server_refuses_an_inspection_that_is_out_of_order(example_url, number):
    with Project.open(example_url) as project, pytest.raises(psycopg.errors.RaiseException, match="in order"):
        insert_inspection(project, example_url, id=number)


def test_a_wild_number_in_a_file_stops_nothing(example_path, usual_engine, tmp_path):
    with Project.open(example_path) as project:
        insert_inspection(project, example_path, id=10**6, checksum="wrong")
        assert len(assert_work_goes_on(project, usual_engine, tmp_path)) == 2023


@pytest.mark.parametrize(
    ("table", "change"),
    [("chunks", "checksum = 'x'"), ("imports", "characteristics = replace(characteristics, 'Heat', 'Beat')")],
)
def test_a_damaged_import_says_how_to_get_past_it(example, command, table, change):
    tamper(example, table, f"UPDATE {table} SET {change}")
    with pytest.raises(DamagedError):
        example.units()
    assert "withdraw import 1" in command("units", example.database.location)[2]
    assert command("withdraw", example.database.location, 1, "--reason", "Damaged")[0] == 0
    assert len(example.units()) == 2


@pytest.mark.parametrize("named", ["no model", "an earlier model", "an earlier plan", "no rule"])
def test_verify_knows_what_was_in_force(example, station, usual_engine, named):
    example.inspect("A", usual_engine)
    plan, ((density,),) = (
        example.plans.current().version,
        run_sql(station, "SELECT log_density FROM inspections WHERE id = 3"),
    )
    example.approve(example.fit()[0])
    example.planning.edit("Heat", upper="640")
    example.inspect("B", usual_engine)
    assert example.verify().ok
    changed, said = {
        "no model": ({"model_version": None, "log_density": None}, "names no model, but model 2 was in force"),
        "an earlier model": ({"model_version": 1, "log_density": density}, "names model 1, but model 2 was in force"),
        "an earlier plan": ({"plan_version": plan}, f"names plan {plan}, but plan {plan + 1} was in force"),
        "no rule": ({"rule": None}, "does not say by which rule it was judged"),
    }[named]
    insert_inspection(example, station, **changed)
    assert example.verify().problems == (f"Inspection 5 (serial X) {said}.",)
