"""The capability table in words and figures, as the window and the command line show it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from qa_anomaly.core.trends.study import CapabilityStudy


class FigureCell(NamedTuple):
    text: str
    number: float | None = None  # to sort by


def _index(value: float | None) -> FigureCell:
    return FigureCell("–") if value is None else FigureCell(f"{value:.2f}", value)


def _interval(bounds: tuple[float, float] | None) -> FigureCell:
    return FigureCell("–") if bounds is None else FigureCell(f"{bounds[0]:.2f} … {bounds[1]:.2f}", bounds[0])


def _ppm(value: float | None) -> FigureCell:
    return FigureCell("–") if value is None else FigureCell(f"{value:,.0f}" if value >= 1 else "< 1", value)


def _reading(study: CapabilityStudy, field: str) -> FigureCell:
    """Format a statistic with enough decimals to give the standard deviation three digits."""
    if (source := study.limits if field in ("lcl", "ucl") else study.statistics) is None:
        return FigureCell("–")
    value, sd = getattr(source, field), source.sd
    return FigureCell(f"{value:.{max(2 - math.floor(math.log10(sd)), 0)}f}" if sd else f"{value:g}", value)


COLUMNS: dict[str, Callable[[CapabilityStudy], FigureCell]] = {
    "Characteristic": lambda study: FigureCell(study.characteristic.title),
    "Tolerance": lambda study: FigureCell(study.characteristic.tolerance_text or "none"),
    "Cp": lambda study: _index(study.capability.cp),
    "Cpk": lambda study: _index(study.capability.cpk),
    "Pp": lambda study: _index(study.capability.pp),
    "Ppk": lambda study: _index(study.capability.ppk),
    "ppm": lambda study: _ppm(study.capability.ppm),
    "Note": lambda study: FigureCell("" if study.gaussian else "⚠ Not Gaussian"),
    "Units": lambda study: (
        FigureCell(f"{study.statistics.count:,}", study.statistics.count) if study.statistics else FigureCell("0", 0)
    ),
    "Mean": lambda study: _reading(study, "mean"),
    "σ within": lambda study: _reading(study, "sigma_within"),
    "sd": lambda study: _reading(study, "sd"),
    "LCL": lambda study: _reading(study, "lcl"),
    "UCL": lambda study: _reading(study, "ucl"),
    "Pp 95%": lambda study: _interval(study.capability.pp_interval),
    "Ppk 95%": lambda study: _interval(study.capability.ppk_interval),
}
NOT_GAUSSIAN = "Where readings are not Gaussian, the indices and the expected ppm can be far from the truth."
