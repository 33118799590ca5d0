"""What reports read, on both engines."""

from datetime import timedelta

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.reports.style import ReportStyle
from tests.reports.plant import LOGO


def test_every_kind_of_report_is_built(example):
    example.reports.set_style(style := ReportStyle("Works", LOGO))
    example.marks.add([1], "excluded", "Cold stand")
    example.fit()
    since = example.inspections.latest(1)[0].time - timedelta(days=1)
    scopes = (UnitFilter("E-102001"), UnitFilter(since=since, tags=(("Lot", "L-2621"),)), UnitFilter())
    reports = [*map(example.reports.on_units, scopes), example.reports.on_model()]
    assert [each.contents for each in reports] == ["1 inspection", *["2 inspections"] * 2, "the record of model 2"]
    assert all(each.style == style for each in reports)
