"""Builds the PDF's unit list and tables of readings, up to a size that is fit for printing."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.status import Status
from qa_anomaly.reports.document import Block, Cell, Column, Heading, Paragraph, Table
from qa_anomaly.reports.evidence import Evidence
from qa_anomaly.reports.statuses import status_cell, verdict_cell
from qa_anomaly.reports.unit_list import Rows, UnitList
from qa_anomaly.stats.arrays import blocks

MOST_ROWS = 2500
MOST_READINGS = 8000
_ACROSS = 8  # readings that fit beside a serial


def printed_lists(evidence: Evidence, progress: Progress) -> list[Block]:
    units = UnitList(evidence)
    noun = "imported unit" if evidence.inspected.is_empty() else "row" if units.has_history else "attempt"
    if len(units) > MOST_ROWS:
        too_long = f"{counted(len(units), noun)} are more than the {MOST_ROWS:,} that a PDF lists."
        return [Heading("Unit list"), Paragraph(f"{too_long} The full list is in the workbook (XLSX).", "warning")]
    parts = list(units.blocks(progress))
    marks = (np.vstack([each.outside for each in parts]), np.vstack([each.unusual for each in parts]))
    rows = Rows(pl.concat(each.texts for each in parts), *marks)
    listing = [*_history(rows.texts, units)] if evidence.inspected.is_empty() else [*_attempts(rows.texts)]
    if (count := len(units) * len(units.readings)) > MOST_READINGS:
        too_many = f"The {count:,} readings are more than the {MOST_READINGS:,} that a PDF lists."
        return [listing[0], Paragraph(f"{too_many} They are all in the workbook (XLSX).", "warning"), *listing[1:]]
    return [*listing, *_readings(rows, units)]


def _attempts(texts: pl.DataFrame) -> Iterator[Block]:
    yield Heading(
        "Unit list", "Each row is one attempt, with its verdict. The status is the unit's at the time of issue."
    )
    times = _time_columns(texts)
    cells = texts.select("Serial", *times.values(), "Operator", "Plan version", "Model version")
    columns = [Column("Row", numeric=True), Column("Serial", 1.3), *times, Column("Operator", 1)]
    numbers = [Column(each, numeric=True) for each in ("Plan", "Model")]
    rows = zip(cells.fill_null("–").rows(), texts["Verdict"], texts["Status"], strict=True)
    yield Table(
        [*columns, *numbers, Column("Verdict"), Column("Status")],
        [[str(number), *row, *_judged(verdict, status)] for number, (row, verdict, status) in enumerate(rows, 1)],
        dense=True,
    )


def _time_columns(texts: pl.DataFrame) -> dict[Column, pl.Expr]:
    """Return a column for the units' times and, if a file gave any of those, one for when they were recorded."""
    time, recorded = pl.col("Time").str.head(16), pl.col("Recorded").str.head(16)
    with_zone, zones = pl.format("{} {}", recorded, "UTC offset"), texts["UTC offset"].drop_nulls().unique()
    if not (texts["Time"] != texts["Recorded"]).any():
        return {Column("Time"): pl.coalesce(with_zone, time)}
    if len(zones) == 1:  # in the heading, it leaves room for the serials
        return {Column("Time"): time, Column("Recorded", note=zones[0]): recorded}
    return {Column("Time"): time, Column("Recorded"): with_zone}


def _judged(verdict: str, text: str) -> tuple[str | Cell, str | Cell]:
    if not verdict:
        return "–", text
    status = Status.from_text(text)
    return verdict_cell(verdict, status).text, status_cell(status)


def _history(texts: pl.DataFrame, units: UnitList) -> Iterator[Block]:
    yield Heading("Unit list")
    tags = [each for each in units.fields if each.key.startswith("tag:")][:3]
    cells = texts.select("Serial", pl.col("Time").str.head(16), *(pl.lit(texts[each.key]) for each in tags), "Label")
    yield Table(
        [Column("Row", numeric=True), Column("Serial", 1.3), Column("Time")]
        + [Column(name, 1) for name in (*(each.header for each in tags), "Label")],
        [[str(number), *row] for number, row in enumerate(cells.fill_null("–").rows(), 1)],
        dense=True,
    )


def _readings(rows: Rows, units: UnitList) -> Iterator[Block]:
    """Yield the readings in tables of a few characteristics each, so that any number of them stays legible."""
    fields, serials = units.readings, rows.texts["Serial"].fill_null("–").to_list()
    longest = max(len(text) for each in fields for text in rows.texts[each.key].fill_null(""))
    wordy = any(len(word) > 12 for each in fields for word in each.header.split())
    serial_width = 1.5 if max(map(len, serials)) < 15 else 2.5
    across = (3 if longest > 14 else 5 if longest > 8 else 6 if wordy else _ACROSS) - (serial_width > 2)
    for group in blocks(len(fields), math.ceil(len(fields) / math.ceil(len(fields) / across))):
        part = f", {group.start + 1} to {group.stop} of {len(fields)}" if len(fields) > across else ""
        yield Heading(
            f"Readings{part}", "× Out of tolerance.  * Unusual or unusable.  Rows are those of the unit list."
        )
        columns = [_column(each.characteristic, each.tolerance_varies) for each in fields[group] if each.characteristic]
        texts = rows.texts.select(pl.lit(rows.texts[each.key]) for each in fields[group]).fill_null("–").rows()
        yield Table(
            [Column("Row", numeric=True), Column("Serial", serial_width), *columns],
            [
                [str(row + 1), serial, *map(_marked, texts[row], rows.outside[row, group], rows.unusual[row, group])]
                for row, serial in enumerate(serials)
            ],
            dense=True,
        )


def _column(each: Characteristic, tolerance_varies: bool) -> Column:
    tolerance = "limits by plan" if tolerance_varies else each.tolerance_text or "no tolerance"
    return Column(each.name, 1, numeric=True, note=f"{each.uom or ' '}\n{tolerance}")


def _marked(text: str, outside: bool, unusual: bool) -> str | Cell:
    return Cell(f"×\u00a0{text}", "bad") if outside else Cell(f"*\u00a0{text}", "warning") if unusual else text
