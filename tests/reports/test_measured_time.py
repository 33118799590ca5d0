"""A unit that was measured last week and recorded today belongs to last week."""

import json
from datetime import date, datetime, timedelta

import pytest

from qa_anomaly.core.filters import UnitFilter, day_start
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.populations import charted_units
from qa_anomaly.project.storage.schema import BLOCK
from tests.reports.reading import csv_rows, pdf_text, says

TODAY = day_start(date.today())
LAST_WEEK = TODAY - timedelta(days=7, hours=-9)
THAT_DAY = UnitFilter(since=day_start(LAST_WEEK), before=day_start(LAST_WEEK) + timedelta(days=1))


@pytest.fixture
def line(project):
    project.plans.put(Characteristic("Bore", "mm", lower="9.9", upper="10.1"))
    project.inspect("Typed", {"Bore": "10.00"})
    late = {"Second": LAST_WEEK + timedelta(hours=1), "First": LAST_WEEK}
    project.inspections.record(
        [Entry(serial, {"Bore": "10.01"}, source="cmm.csv", measured_at=time) for serial, time in late.items()]
    )
    return project


@pytest.mark.parametrize("later", [0, BLOCK])
def test_filters_and_charts_go_by_the_measured_time(line, later):
    line.inspections.record([Entry(f"U-{number}", {"Bore": "10.00"}) for number in range(later)])
    units = line.units()
    assert units.facts["serial"].filter(THAT_DAY.matches(units)).to_list() == ["Second", "First"]
    assert UnitFilter(since=TODAY).matches(units).sum() == 1 + later
    assert units.names(charted_units(units))[:3] == ["First", "Second", "Typed"]
    assert line.reports.on_units(THAT_DAY).contents == "2 inspections"


def test_a_report_gives_both_times(line, tmp_path):
    report = line.reports.on_units(THAT_DAY)
    for name in ("day.csv", "day.pdf"):
        report.save(tmp_path / name)
    row, text = csv_rows(tmp_path / "day.csv")[1], pdf_text(tmp_path / "day.pdf")
    recorded = line.inspections.attempts("First")[0].time
    assert (row["Time"], row["Recorded"]) == (str(LAST_WEEK), f"{recorded:%Y-%m-%d %H:%M:%S}")
    assert says(text, f"First {LAST_WEEK:%Y-%m-%d} 09:00 Last {LAST_WEEK:%Y-%m-%d} 10:00")
    assert says(text, f"First {LAST_WEEK:%Y-%m-%d} 09:00 {recorded:%Y-%m-%d %H:%M}")


def test_the_units_command_gives_both_times(line, command):
    _, lines, _ = command("units", line.database.location, "--to", f"{LAST_WEEK:%Y-%m-%d} 09:30", "--json")
    unit = json.loads(lines)
    assert (unit["serial"], unit["time"]) == ("First", LAST_WEEK.isoformat())
    assert datetime.fromisoformat(unit["recorded_at"]) >= TODAY
