"""`verify` passes an honest record, and finds damage and edits."""

import random
from dataclasses import replace

import polars as pl
import pytest

from qa_anomaly import Project, QaError
from qa_anomaly.core.inspection import Entry
from qa_anomaly.errors import Cancelled, DamagedError
from qa_anomaly.project.storage import documents, schema
from tests.servers import forge, run_sql, tamper


def test_a_record_across_holds_plans_and_models_is_intact(example, usual_engine):
    verdicts = [example.inspect("E-102002", usual_engine).verdict]  # still held
    example.holds.dispose(["E-102002"], "measurement error", "release")
    verdicts.append(example.inspect("E-102002", usual_engine).verdict)
    example.holds.dispose(["E-102001"], "defective", "scrap")
    verdicts.append(example.inspect("E-102001", usual_engine).verdict)
    example.plans.put(replace(example.plans.current()["Heat"], upper=611))
    verdicts.append(example.inspect("E-3", usual_engine).verdict)
    example.approve(example.fit()[0])
    verdicts.append(example.inspect("E-4", {**usual_engine, "Heat": ""}).verdict)
    assert verdicts == ["INSPECT", "OK", "INSPECT", "INSPECT", "INSPECT"]
    found = example.verify()
    assert (found.problems, found.inspections, found.imported_units) == ((), 7, 2000)


def test_a_flipped_byte_in_imported_readings_is_found(example):
    readings = bytearray(run_sql(example.database.location, "SELECT readings FROM chunks")[0][0])
    readings[5000] ^= 1
    tamper(example, "chunks", "UPDATE chunks SET readings = ?", bytes(readings))
    (problem,) = example.verify().problems
    assert "imported units 1 to 2,000" in problem


def test_an_edited_verdict_is_found_even_with_a_right_checksum(example):
    tamper(example, "inspections", "UPDATE inspections SET verdict = 'OK' WHERE id = 2")
    assert example.verify().problems == ("Inspection 2 (serial E-102002) fails its checksum.",)
    forge(example, schema.inspections, 2, "verdict", "OK")
    forge(example, schema.inspections, 2, "reasons", "[]")
    example.continuity.accept("So that only the row itself can tell")
    (problem,) = example.verify().problems
    assert "E-102002" in problem and "stored as OK" in problem and "judge it INSPECT" in problem


@pytest.mark.parametrize(("column", "value", "said"), [("log_density", 1.5, "density"), ("numbers", b"x", "numbers")])
def test_forged_figures_are_found(example, column, value, said):
    forge(example, schema.inspections, 1, column, value)
    (problem,) = example.verify().problems
    assert said in problem


def test_deleted_rows_and_removed_guards_are_found(example, engine):
    tamper(example, "inspections", "DELETE FROM inspections WHERE id = 1")
    tamper(example, "chunks", "DELETE FROM chunks")
    guard = "guard_plans_update" if engine == "sqlite" else "guard_plans ON plans"
    run_sql(example.database.location, f"DROP TRIGGER {guard}")
    said = "\n".join(example.verify().problems)
    assert "deleted from inspections: 1" in said and "lacks 2,000" in said and "guard_plans" in said


def test_cutting_off_the_newest_rows_is_found_in_a_copy_too(example, tmp_path):
    tamper(example, "inspections", "DELETE FROM inspections WHERE id = 2")
    assert example.verify().problems == ("Rows have been deleted from inspections: 1.",)
    assert example.copy_to(tmp_path / "copy.qaproj").problems == example.verify().problems


def test_columns_that_differ_from_their_rows_are_found(example, usual_engine, small_blocks):
    example.inspections.record([Entry(f"N{n}", usual_engine) for n in range(9)])
    assert example.verify().ok
    ((facts, numbers),) = run_sql(example.database.location, "SELECT facts, readings FROM inspection_blocks")
    facts = documents.dump_frame(documents.load_frame(facts).with_columns(verdict=pl.lit("OK")))
    tamper(example, "inspection_blocks", "UPDATE inspection_blocks SET facts = ?", facts)
    assert example.verify().problems == ("The readings of inspections 1 to 8 fail their checksum.",)
    assert example.units().facts["verdict"][2001] == "INSPECT"
    tamper(
        example, "inspection_blocks", "UPDATE inspection_blocks SET checksum = ?", documents.checksum(facts, numbers)
    )
    assert example.verify().problems == ("The columns of inspections 1 to 8 differ from their rows.",)


def test_an_edited_tolerance_judges_nothing(example):
    tamper(example, "plans", 'UPDATE plans SET plan = replace(plan, \'"upper":"6\', \'"upper":"9\')')
    assert "of plans fails its checksum" in example.verify().problems[0]
    with pytest.raises(DamagedError, match="plans"):
        Project.open(example.database.location)


def test_verify_can_be_cancelled(example):
    def cancel(share, doing):
        if share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        example.verify(cancel)
    assert example.verify().ok


def test_a_flipped_bit_anywhere_in_a_file_is_reported_or_changes_no_row(example_path, tmp_path):
    def rows(path):
        return [run_sql(path, f"SELECT * FROM {table.name}") for table in schema.record_tables()]

    sound, checked_rows, chance, reported = example_path.read_bytes(), rows(example_path), random.Random(1), 0
    # Mostly in the headers, the schema and the small tables, which come first.
    used = [place for place, byte in enumerate(sound[:240_000]) if byte]
    for place in [*chance.sample(used, 30), *chance.sample(range(len(sound)), 10)]:
        flipped = bytearray(sound)
        flipped[place] ^= 1 << chance.randrange(8)
        example_path.write_bytes(flipped)
        try:
            with Project.open(example_path) as project:
                ok = project.verify().ok
        except QaError:
            ok = False
        reported += not ok
        assert not ok or rows(example_path) == checked_rows, place
        assert example_path.read_bytes() == flipped
    assert reported > 20
