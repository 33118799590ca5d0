"""An export of all units comes back as it was."""

import numpy as np
import polars as pl
import pytest

from qa_anomaly import Project
from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.populations import good_units
from qa_anomaly.importers.files import read_file
from qa_anomaly.reports.style import ReportStyle

FORMS = [("csv", False), ("csv", True), ("xlsx", False)]


def there_and_back(project, folder, kind, comma):
    project.reports.set_style(ReportStyle(decimal_comma=comma))
    project.reports.export(folder / f"all.{kind}", history=True)
    with Project.create(folder / "again.qaproj") as again:
        again.history.add(read_file(folder / f"all.{kind}"))
        return project.units(), again.units()


def assert_same(before, after, kind):
    def drawing(plan):
        return [(each.name, each.uom, each.lower, each.nominal, each.upper) for each in plan.characteristics]

    assert drawing(after.plan) == drawing(before.plan)
    np.testing.assert_array_equal(after.values, before.values)
    times = [each.facts["time"].cast(pl.Int64).fill_null(0).to_numpy() for each in (before, after)]
    np.testing.assert_allclose(*times, rtol=0, atol=1000 if kind == "xlsx" else 0)  # Excel keeps milliseconds
    facts = ["serial", "defective"]
    assert after.facts.select(facts).rows() == before.facts.select(facts).rows()
    assert all(after.tag(each.name).to_list() == each.to_list() for each in before.tags)


@pytest.mark.parametrize(("kind", "comma"), FORMS[1:])
def test_history_and_inspections_come_back(example, tmp_path, kind, comma):
    example.marks.add([7], "excluded", "Cold stand")
    before, after = there_and_back(example, tmp_path, kind, comma)
    assert_same(before, after, kind)
    assert after.tag("Verdict").to_list()[-2:] == ["OK", "INSPECT"]
    np.testing.assert_array_equal(
        good_units(after), good_units(before)
    )  # the held and the excluded unit are not learnt from


@pytest.mark.parametrize(("kind", "comma"), FORMS)
def test_awkward_names_and_numbers_come_back(project, tmp_path, kind, comma):
    serials = ["LSL", "000123", "=1+1", "'=x", 'a,"b";c', "发动机", "Mean", "1e5", "-5"]
    characteristics = (
        Characteristic("Time", "s", 1, "0.50", "1.5"),
        Characteristic("Bore (left)"),
        Characteristic("-Offset", "µm", upper="-1e-3"),
        Characteristic("Label"),
    )
    values = np.random.default_rng(1).normal(size=(9, 4)) * [1, 1e-12, 1e20, 1000]
    values[2, 1], values[3], values[4, 3] = np.nan, [0.1 + 0.2, -200, 1.234, 9999], 1
    facts = {"serial": serials, "time": [None] * 9, "defective": [True, False, None] * 3}
    facts = pl.DataFrame(facts, schema_overrides={"time": pl.Datetime("us")})
    tags = pl.DataFrame({"Oven": ["3", "04", None] * 3, "Status": ["new\nline", "@x", "FAIL"] * 3})
    project.history.add(Measurements("made.csv", "1", characteristics, facts, tags, values, pl.DataFrame()))
    assert_same(*there_and_back(project, tmp_path, kind, comma), kind)


def test_a_project_of_inspections_alone_comes_back_with_its_tolerances(project, tmp_path):
    project.plans.save(project.plans.current().with_characteristics([Characteristic("Bore", "mm", 10, "9.9", "10.1")]))
    for serial, bore in (("A1", "10.01"), ("A2", "10.20"), ("A3", "")):
        project.inspect(serial, {"Bore": bore})
    assert_same(*there_and_back(project, tmp_path, "csv", False), "csv")
