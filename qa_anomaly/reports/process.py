"""Capability and histograms of the units in a report."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from qa_anomaly.core.inspection import Finding
from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.trends import capability_table
from qa_anomaly.core.trends.study import Study
from qa_anomaly.reports.charts import histogram_chart
from qa_anomaly.reports.document import Block, Cell, Chart, Charts, Column, Heading, Paragraph, Table
from qa_anomaly.reports.evidence import Evidence, each_once
from qa_anomaly.stats.arrays import Bools, Floats, spread_sample
from qa_anomaly.stats.capability import capability
from qa_anomaly.stats.control_charts import control_limits
from qa_anomaly.stats.normality import anderson_darling

FEWEST_READINGS = 8
MOST_HISTOGRAMS = 60
_NOT_GAUSSIAN = 0.01  # the p-value below which the indices get a warning
_FIGURES = ("Mean", "sd", "Cp", "Cpk", "Pp", "Ppk", "Ppk 95%")
_COLUMNS = (
    Column("Characteristic", 1),
    Column("Tolerance"),
    *(Column(each, numeric=True) for each in ("n", "Out", *_FIGURES)),
)


@dataclass
class _Series:
    """The readings of one characteristic under one uom, formula and tolerance."""

    characteristic: Characteristic
    limits: tuple[float, float]
    plans: list[int] = field(default_factory=list)
    parts: list[tuple[Floats, slice]] = field(default_factory=list)


def process_blocks(evidence: Evidence, progress: Progress) -> tuple[list[Block], list[Block]]:
    """The capability table, and the histograms."""
    counts = _counted_rows(evidence)
    if np.count_nonzero(counts) < FEWEST_READINGS:
        return [
            Heading("Capability"),
            Paragraph(f"Capability and histograms need {FEWEST_READINGS} units or more."),
        ], []
    times, is_history = evidence.facts["time"], evidence.inspected.is_empty()
    unordered = is_history and not times.has_nulls() and not times.is_sorted()
    in_time_order = np.argsort(times.to_numpy(), kind="stable") if unordered else slice(None)

    def readings_of(series: _Series) -> Floats:
        readings = np.concatenate([values[counts[rows]] for values, rows in series.parts])[in_time_order]
        return np.asarray(readings[np.isfinite(readings)])

    def chart(series: _Series, caption: str) -> Chart:
        return histogram_chart(readings_of(series), series.characteristic, caption)

    rows, charts, all_series = [], list[tuple[float, Callable[[], Chart]]](), list(_series(evidence))
    for place, (series, note) in enumerate(all_series):
        progress(0.5 * place / len(all_series), "Working out capability")
        readings = readings_of(series)
        row, ppk = _capability_row(series, readings, note)
        rows.append(row)
        if len(readings):
            caption = [note, f"n = {len(readings):,}", f"Ppk {ppk:.2f}" if ppk < math.inf else ""]
            charts.append((ppk, partial(chart, series, " · ".join(filter(None, caption)))))
    method = "" if is_history else "Each unit counts once, by its last attempt here; measurement errors are left out. "
    method += (
        "Cp and Cpk use the mean moving range / 1.128, Pp and Ppk the standard deviation (sd). "
        "Out: readings outside the tolerance. "
        f"† Not Gaussian (Anderson-Darling, p < {_NOT_GAUSSIAN}), so the indices may mislead."
    )
    return [Heading("Capability", method), Table(_COLUMNS, rows, dense=True)], _histograms(charts, progress)


def _counted_rows(evidence: Evidence) -> Bools:
    is_history = pl.col("id") > 0
    last = pl.col("last") & pl.col("finding").ne_missing(Finding.MEASUREMENT_ERROR)
    counts = is_history if evidence.inspected.is_empty() else ~is_history & last
    return evidence.facts.select(counts).to_series().to_numpy()


def _series(evidence: Evidence) -> Iterator[tuple[_Series, str]]:
    """Each with the plan versions that it stands for, where a characteristic changed within the report."""
    found: dict[tuple[str, float, float], _Series] = {}
    for run in evidence.runs:
        if not run.inspected and not evidence.inspected.is_empty():
            continue
        for column, key in enumerate(zip(run.plan.meanings, *run.plan.limits, strict=True)):
            series = found.setdefault(key, _Series(run.plan.characteristics[column], key[1:]))
            series.characteristic = run.plan.characteristics[column]
            series.plans.append(run.plan.version)
            series.parts.append((run.values[:, column], run.rows))
    newest = list(evidence.plans.values())[-1]
    for series in sorted(found.values(), key=lambda each: (newest.find(each.characteristic.name) or 0, each.plans)):
        yield series, "" if set(series.plans) == set(evidence.plans) else f"Plan {each_once(series.plans)}"


def _capability_row(series: _Series, readings: Floats, note: str) -> tuple[list[str | Cell], float]:
    each, (lower, upper), process = series.characteristic, series.limits, control_limits(readings)
    indices = capability(process if len(readings) >= FEWEST_READINGS else None, lower, upper)
    outside = int(np.count_nonzero((readings < lower) | (readings > upper)))
    gaussian = not anderson_darling(readings[spread_sample(len(readings), 2000)])[1] < _NOT_GAUSSIAN
    study = Study(each, process, indices, gaussian)
    row: list[str | Cell] = [
        Cell(each.title + (" †" if indices.ppk is not None and not gaussian else ""), note=note),
        each.tolerance_text or "–",
        f"{len(readings):,}",
        Cell(f"{outside:,}", "bad" if outside else "") if each.has_tolerance else "–",
        *(_short(capability_table.COLUMNS[name](study)) for name in _FIGURES),
    ]
    return row, math.inf if indices.ppk is None else indices.ppk


def _short(figure: capability_table.Cell) -> str:
    """A gauge's overload code, such as 9.9e37, must not push the other columns off the page."""
    if len(figure.text) <= 16 or figure.number is None:
        return figure.text
    return "–" if "…" in figure.text else f"{figure.number:.4g}"


def _histograms(charts: list[tuple[float, Callable[[], Chart]]], progress: Progress) -> list[Block]:
    """From each one's Ppk, and what draws it."""
    note = "Bars: units. Curve: the fitted Gaussian. Dashed: tolerance limits."
    shown = sorted(sorted(range(len(charts)), key=lambda place: charts[place][0])[:MOST_HISTOGRAMS])
    if len(shown) < len(charts):
        note += f" Of {counted(len(charts), 'characteristic')}, the {len(shown)} with the lowest Ppk are shown."
    across, height = (2, 34) if len(shown) in (1, 2, 4) else (3, 22)
    drawn = []
    for number, place in enumerate(shown):
        progress(0.5 + 0.5 * number / len(shown), "Drawing the histograms")
        drawn.append(charts[place][1]())
    return [Heading("Histograms", note, True), Charts(drawn, across, height)] if drawn else []
