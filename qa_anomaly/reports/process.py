"""Builds the capability table and the histograms of a report."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from qa_anomaly.core.language import counted
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.trends import capability_table
from qa_anomaly.core.trends.study import capability_study
from qa_anomaly.reports.charts import histogram_chart
from qa_anomaly.reports.document import Block, Cell, Chart, Charts, Column, Heading, Paragraph, Table
from qa_anomaly.reports.evidence import Evidence, each_once
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.capability import Capability

FEWEST_READINGS = 8
MOST_HISTOGRAMS = 60
_FIGURES = ("Mean", "sd", "Cp", "Cpk", "Pp", "Ppk", "Ppk 95%")
_COLUMNS = (
    Column("Characteristic", 1),
    Column("Tolerance"),
    *(Column(each, numeric=True) for each in ("n", "Out", *_FIGURES)),
)


@dataclass
class _Series:
    """Holds the readings of a characteristic for which unit of measure, formula and tolerance stayed the same."""

    characteristic: Characteristic
    limits: tuple[float, float]
    plans: list[int] = field(default_factory=list)
    parts: list[tuple[Floats, slice]] = field(default_factory=list)


def process_blocks(evidence: Evidence, progress: Progress) -> tuple[list[Block], list[Block]]:
    """Return the blocks of the capability section, and those of the histogram section."""
    counts = evidence.facts["in_process"].to_numpy()
    if np.count_nonzero(counts) < FEWEST_READINGS:
        return [
            Heading("Capability"),
            Paragraph(f"Capability and histograms need {FEWEST_READINGS} units or more."),
        ], []
    times = evidence.facts["time"].to_physical().fill_null(np.iinfo(np.int64).min).to_numpy()

    def readings_of(series: _Series) -> Floats:
        order = np.argsort(np.concatenate([times[rows][counts[rows]] for _, rows in series.parts]), kind="stable")
        readings = np.concatenate([values[counts[rows]] for values, rows in series.parts])[order]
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
    method = (
        "Each unit counts once, by its last valid attempt here. Measurement errors and excluded units are left out. "
        "Cp and Cpk use the mean moving range / 1.128, Pp and Ppk the standard deviation (sd). "
        "Out: readings outside the tolerance. "
        "† Not Gaussian, so the indices may mislead."
    )
    return [Heading("Capability", method), Table(_COLUMNS, rows, dense=True)], _histograms(charts, progress)


def _series(evidence: Evidence) -> Iterator[tuple[_Series, str]]:
    """Yield each series with a note. If the characteristic changed within the report, the note names its plans."""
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
    each, (lower, upper), study = (
        series.characteristic,
        series.limits,
        capability_study(series.characteristic, readings),
    )
    if len(readings) < FEWEST_READINGS:
        study = replace(study, capability=Capability())
    indices = study.capability
    outside = int(np.count_nonzero((readings < lower) | (readings > upper)))
    row: list[str | Cell] = [
        Cell(each.title + (" †" if indices.ppk is not None and not study.gaussian else ""), note=note),
        each.tolerance_text or "–",
        f"{len(readings):,}",
        Cell(f"{outside:,}", "bad" if outside else "") if each.has_tolerance else "–",
        *(_short(capability_table.COLUMNS[name](study)) for name in _FIGURES),
    ]
    return row, math.inf if indices.ppk is None else indices.ppk


def _short(figure: capability_table.FigureCell) -> str:
    """Shorten a long figure, so that an overload code such as 9.9e37 cannot push other columns off the page."""
    if len(figure.text) <= 16 or figure.number is None:
        return figure.text
    return "–" if "…" in figure.text else f"{figure.number:.4g}"


def _histograms(charts: list[tuple[float, Callable[[], Chart]]], progress: Progress) -> list[Block]:
    """Return the histogram section. `charts` holds each characteristic's Ppk, and a function that draws it."""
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
