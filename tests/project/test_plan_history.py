"""Stored readings keep their meaning through renames, removals and changes of the unit of measure."""

import json
from decimal import Decimal

import numpy as np
import pytest

from qa_anomaly import Project
from qa_anomaly.core.uoms import conversion
from qa_anomaly.project.storage import schema
from tests.formats.make_fixture import PASSPHRASE
from tests.formats.test_formats import stored_project
from tests.project.test_unit_loading import add_file, assert_same
from tests.servers import forge


def file_of(header, readings, start=0):
    return f"Serial,{header}\n" + "".join(f"S{n},{each}\n" for n, each in enumerate(readings, start))


@pytest.mark.parametrize(
    ("number", "uom", "wanted", "expected"),
    [
        ("10.1", "mm", "µm", "10100"),
        ("10.1", "MM", "um", "10100"),
        ("0.5", "inch", "mm", "12.7"),
        ("100", "°C", "°F", "212"),
        ("32", "degF", "°C", "0"),
        ("-273.15", "°C", "K", "0"),
        ("4.2", "bar", "kPa", "420"),
        ("1", "psi", "Pa", "6894.75729317"),
        ("3", "mW", "MW", "0.000000003"),
        ("3", "Nm", "mNm", "3000"),
        ("3", "kΩ", "Ohm", "3000"),
        ("3", "", "mm", "3"),
    ],
)
def test_a_number_is_converted_there_and_back(number, uom, wanted, expected):
    there = conversion(uom, wanted)
    assert str(there.of_number(Decimal(number))) in (expected, str(Decimal(expected)))
    assert there.of_readings(np.array([float(number)])).tolist() == [float(expected)]
    assert conversion(wanted, uom).of_number(Decimal(expected)) == Decimal(number)


@pytest.mark.parametrize(("uom", "wanted"), [("mm", "g"), ("nm", "Nm"), ("HRC", "HV"), ("mm", "mm²"), ("ms", "mS")])
def test_other_quantities_are_not_converted(uom, wanted):
    assert conversion(uom, wanted) is None


def test_readings_and_limits_follow_a_new_uom_and_capability_stays(project, tmp_path, command):
    def ppk():
        return json.loads(command("stats", project.database.location, "--json")[1])["characteristics"][0]["ppk"]

    microns = np.random.default_rng(0).normal(10_000, 20, 400).round()
    add_file(project, tmp_path, file_of("Bore (mm)", microns[:200] / 1000))
    project.planning.edit("Bore", tolerance="10 ±0.1", resolution="0.001")
    project.inspect("on the limit", {"Bore": "10.1"})
    earlier, before = project.units(), ppk()
    bore = project.planning.edit("Bore", uom="µm")["Bore"]
    assert (bore.tolerance_text, bore.resolution, ppk()) == ("9900 … 10100", 1, pytest.approx(before))
    add_file(project, tmp_path, file_of("Bore (µm)", microns[200:], 200))
    project.inspect("later", {"Bore": "9990"})
    units = project.units(earlier)
    assert_same(units, project.units())
    assert units.values[:, 0].tolist() == [*microns, 10_100, 9990] and not units.out_of_tolerance().any()
    project.approve(project.fit()[0])
    assert [project.inspect(bore, {"Bore": bore}).verdict for bore in ("10001", "10.001")] == ["OK", "INSPECT"]
    assert project.verify().ok


def test_readings_that_cannot_be_converted_are_kept_apart_after_a_warning(project, tmp_path):
    add_file(project, tmp_path, file_of("Hardness", [58, 59]))
    project.planning.edit("Hardness", uom="HRC")
    with pytest.warns(UserWarning, match="HRC cannot be converted to HV"):
        project.planning.edit("Hardness", uom="HV")
    project.inspect("A", {"Hardness": "660"})
    np.testing.assert_array_equal((units := project.units()).values[:, 0], [np.nan, np.nan, 660])
    with pytest.warns(UserWarning):
        project.planning.edit("Hardness", uom="HRC")
    np.testing.assert_array_equal(project.units(units).values[:, 0], [58, 59, np.nan])


@pytest.mark.parametrize("detour", ["cleared", "removed", "renamed"])
def test_no_detour_relabels_a_reading(project, tmp_path, detour):
    add_file(project, tmp_path, file_of("Bore (mm)", [10.01, 10.02]))
    units, name = project.units(), "Hole" if detour == "renamed" else "Bore"
    if detour == "cleared":
        project.planning.edit("Bore", uom="")
    elif detour == "removed":
        project.planning.remove("Bore")
    else:
        project.planning.rename("Bore", name)
    if detour != "removed":
        project.planning.edit(name, uom="µm")
    add_file(project, tmp_path, file_of(f"{name} (µm)", [10_030, 10_040], 2))
    assert project.units(units).values[:, 0].tolist() == [10_010, 10_020, 10_030, 10_040]


@pytest.mark.parametrize("name", ["Bore", "Hole", "Diameter"])
def test_a_renamed_and_removed_characteristic_comes_back_whole_under_any_of_its_names(project, tmp_path, name):
    add_file(project, tmp_path, file_of("Bore", range(200)))
    project.planning.rename("Bore", "Hole")
    add_file(project, tmp_path, file_of("Hole", range(200, 400), 200))
    project.planning.rename("Hole", "Diameter")
    project.inspect("A", {"Diameter": "400"})
    project.planning.remove("Diameter")
    earlier = project.units()
    project.planning.edit(name)
    assert project.units(earlier).values[:, 0].tolist() == project.units().values[:, 0].tolist() == list(range(401))
    project.reports.export(path := tmp_path / "all.csv", history=True)
    assert ",399" in path.read_text()


@pytest.mark.filterwarnings("ignore:This suspends")
def test_the_imports_of_format_1_are_placed_among_its_plans(new_location, tmp_path):
    with Project.open(stored_project(1, new_location, tmp_path)) as project:
        project.access.unlock(PASSPHRASE)
        before = project.units().values[:, 0]
        project.planning.edit("Bore", uom="µm")
        np.testing.assert_allclose(project.units().values[:, 0], 1000 * before)


def test_format_1_imports_on_both_sides_of_a_new_uom_are_told_apart(project, tmp_path):
    add_file(project, tmp_path, "Serial,Bore (mm),Pin (mm)\nA,10.01,5\nB,10.02,5\n")
    project.planning.paste("Name\tUom\nBore\tµm\nPin\tµm\n")
    project.planning.move("Pin", 1)
    add_file(project, tmp_path, "Serial,Bore (µm),Depth\nC,10030,1\nD,10040,2\n")
    project.planning.edit("Bore", uom="cm")
    for import_id in (1, 2):
        forge(project, schema.imports, import_id, "plan_version", None)
    assert project.units().values[:, 1].tolist() == [1.001, 1.002, 1.003, 1.004]


def test_numbers_are_never_taken_for_pass_or_fail_results(project, tmp_path):
    add_file(project, tmp_path, file_of("Leak", [0.2, 0.7]))
    earlier = project.units()
    with pytest.warns(UserWarning, match="do not mix"):
        project.planning.edit("Leak", attribute=True)
    project.inspect("A", {"Leak": "NOK"})
    np.testing.assert_array_equal(project.units(earlier).values[:, 0], [np.nan, np.nan, 1])
