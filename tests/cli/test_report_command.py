"""The `report` and `report-style` commands."""

from datetime import datetime, timedelta

import pytest

from tests.reports.plant import LOGO
from tests.reports.reading import csv_rows, pdf_text, says


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ([], 2),
        (["--serial", "e-102002"], 1),
        (["--lot", "L-2621", "--tag", "stand=a"], 2),
        (["--history"], 2002 + 4),
    ],
)
def test_options_choose_the_units(command, example_path, tmp_path, options, rows):
    assert command("report", example_path, tmp_path / "out.CSV", *options)[0] == 0
    assert len(csv_rows(tmp_path / "out.CSV")) == rows


def test_the_last_day_counts_whole_and_a_time_ends_a_shift(command, example, example_path, tmp_path):
    time = example.inspections.latest(1)[0].time.replace(tzinfo=None)
    out, day = tmp_path / "out.csv", time.date()
    assert "inspection" in command("report", example_path, out, "--from", day, "--to", day)[1]
    midnight = datetime(day.year, day.month, day.day)
    assert "inspection" not in command("report", example_path, out, "--to", midnight)[1]
    assert command("report", example_path, out, "--from", time + timedelta(days=400))[0] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lot", "nope"], "No unit matches 'Lot nope'"),
        (["--lot", ""], "The Lot is empty"),
        (["--from", "03/04/2026"], "as a date. Give a day, such as 2026-03-31"),
        (["--from", "2026-02-02", "--to", "2026-01-01"], "Swap them"),
        (["--tag", "Stand"], "NAME=VALUE"),
        (["--model", "7"], "no model 7"),
        (["--model", "1", "--lot", "x"], "--model alone"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(command, example_path, tmp_path, options, message):
    code, _, error = command("report", example_path, tmp_path / "out.pdf", *options)
    assert (code, message in error, (tmp_path / "out.pdf").exists()) == (2, True, False)


def test_the_style_is_kept_for_later_reports(command, example_path, tmp_path):
    (tmp_path / "logo.svg").write_bytes(LOGO)
    command("report-style", example_path, "--company", "Works", "--logo", tmp_path / "logo.svg")
    assert command("report-style", example_path, "--paper", "letter")[1].startswith(
        f"Works, a logo of {len(LOGO)} bytes, Letter"
    )
    command("report", example_path, tmp_path / "model.pdf", "--model", 1)
    assert all(says(pdf_text(tmp_path / "model.pdf"), words) for words in ("Model record", "Works"))
