"""Files that release 0.1.0 misread. All are made up, and `faults/expected.json` has the right result of each."""

import json
import math
from pathlib import Path

import pytest

from qa_anomaly import Project, ReadOptions
from qa_anomaly.core.trends.study import capability_study
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Ambiguous

FAULTS = Path(__file__).with_name("faults")
EXPECTED = json.loads((FAULTS / "expected.json").read_text("utf-8"))
REFUSED = {
    "comma_decimal_fixed_width.txt": "fixed-width report.* Export the results as CSV",
    "results_minimal_atml.xml": "ATML.* Export CSV",
    "results_minimal.stdf": "STDF.* export CSV",
    "stub_zero.xlsx": "formulas that were never calculated",
}
OPTIONS = {"torque_log_settings_as_measurements.csv": {"part": "all"}}


@pytest.fixture
def empty(tmp_path):
    with Project.create(tmp_path / "part.qaproj") as project:
        yield project


def verdicts(project, name, **options):
    found = []
    project.file_to_inspect(FAULTS / name, ReadOptions(**options)).record(found.extend)
    return [each.verdict for each in found]


def capability(project):
    units = project.units()
    return capability_study(units.plan.characteristics[0], units.values[:, 0]).capability


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in REFUSED])
def test_the_file_gives_its_right_result(read, empty, name):
    right, options = dict(EXPECTED[name]), OPTIONS.get(name, {})
    found = read(FAULTS / name, **options)
    empty.history.import_files(FAULTS / name, options=ReadOptions(**options))
    characteristics = right.pop("characteristics", [])
    if characteristics and isinstance(characteristics[0], dict):
        assert found.limits == [(each["lower"], each["upper"]) for each in characteristics]
        characteristics = [each["name"] for each in characteristics]
    assert found.names == (characteristics or found.names)
    outside = [serial for serial, out in zip(found.serials, found.whole.outside_own_limits(), strict=True) if out]
    got = {
        "units": lambda: len(found.values),
        "serial": lambda: found.serials[0],
        "serials": lambda: found.serials,
        "uoms": lambda: found.uoms,
        "defective": lambda: found.defective,
        "values": lambda: [value for row in found.values for value in row],
        "first_values": lambda: found.values[0],
        "first_time": lambda: found.times[0].isoformat(),
        "verdicts": lambda: verdicts(empty, name, **options),
        "first_verdict": lambda: verdicts(empty, name)[0],
        "out_of_tolerance": lambda: outside,
        "runout_mean": lambda: round(math.fsum(row[1] for row in found.values) / len(found.values), 4),
    }
    assert {key: got[key]() for key in right} == right
    assert not found.problems


@pytest.mark.parametrize("name", REFUSED)
def test_the_file_is_refused_by_name(read, name):
    with pytest.raises(InputError, match=REFUSED[name]):
        read(FAULTS / name)


def test_two_programs_with_their_own_limits_are_asked_about(read):
    path = FAULTS / "torque_log_settings_as_measurements.csv"
    with pytest.raises(Ambiguous, match=r"several programs.* part \(3, 7, all\)"):
        read(path)
    assert [read(path, part=program).limits[0] for program in "37"] == [(9, 11), (29, 31)]
    assert read(path, part="all").defective == [False, False, True, False, False, False]


def test_a_clock_time_that_is_a_number_is_no_reading_at_night_either(empty):
    empty.history.import_files(FAULTS / "clock_time_as_number.csv")
    empty.approve(empty.fit()[0])
    assert verdicts(empty, "clock_time_as_number.night.csv") == ["OK", "OK"]
    assert str(empty.inspections.attempts("N002")[0].entry.measured_at) == "2026-03-07 00:15:00"


def test_zero_is_a_natural_boundary_of_flatness(empty):
    empty.history.import_files(FAULTS / "zero_bound_cpk.csv")
    assert (capability(empty).cpk, capability(empty).ppk) == pytest.approx((10.84, 10.26), abs=0.02)


@pytest.mark.parametrize("name", ["natural.dfq", "natural_chr.txt"])
def test_a_natural_boundary_that_a_file_marks_gets_no_index(empty, name):
    empty.history.import_files(FAULTS / name)
    readings = empty.units().values[:, 0]
    assert capability(empty).ppk == pytest.approx((0.05 - readings.mean()) / 3 / readings.std(ddof=1))


def test_a_reading_below_the_detection_limit_is_within_tolerance(empty):
    empty.history.import_files(FAULTS / "below_detection.csv")
    empty.planning.edit("Zinc", tolerance="4 to 6")
    assert verdicts(empty, "below_detection.csv") == [*["OK"] * 6, "INSPECT", "OK"]


def test_sorted_readings_are_pointed_out(read):
    assert "sorted by column Bore" in read(FAULTS / "sorted_by_value.csv").notes


def test_a_lot_is_not_taken_for_a_serial(read):
    found = read(FAULTS / "lot_as_serial.dfq")
    assert (found.serials, found.tags) == ([None], {"Lot": ["LOT7"]})


def test_a_merged_lot_holds_for_all_its_rows(read):
    assert read(FAULTS / "merged.xlsx").tags == {"Lot": ["L7", "L7", "L7", "L8"]}
