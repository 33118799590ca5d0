"""The capability table in words and figures, as the window and the command line show it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from qa_anomaly.core.trends.study import Study


class Cell(NamedTuple):
    text: str
    number: float | None = None  # to sort by


def _index(value: float | None) -> Cell:
    return Cell("–") if value is None else Cell(f"{value:.2f}", value)


def _interval(bounds: tuple[float, float] | None) -> Cell:
    return Cell("–") if bounds is None else Cell(f"{bounds[0]:.2f} … {bounds[1]:.2f}", bounds[0])


def _ppm(value: float | None) -> Cell:
    return Cell("–") if value is None else Cell(f"{value:,.0f}" if value >= 1 else "< 1", value)


def _reading(study: Study, field: str) -> Cell:
    """With as many decimals as give the spread three digits."""
    if study.limits is None:
        return Cell("–")
    value, sd = getattr(study.limits, field), study.limits.sd
    return Cell(f"{value:.{max(2 - math.floor(math.log10(sd)), 0)}f}" if sd else f"{value:g}", value)


COLUMNS: dict[str, Callable[[Study], Cell]] = {
    "Characteristic": lambda study: Cell(study.characteristic.title),
    "Tolerance": lambda study: Cell(study.characteristic.tolerance_text or "none"),
    "Cp": lambda study: _index(study.capability.cp),
    "Cpk": lambda study: _index(study.capability.cpk),
    "Pp": lambda study: _index(study.capability.pp),
    "Ppk": lambda study: _index(study.capability.ppk),
    "ppm": lambda study: _ppm(study.capability.ppm),
    "Note": lambda study: Cell("" if study.gaussian else "⚠ Not Gaussian"),
    "Units": lambda study: Cell(f"{study.limits.count:,}", study.limits.count) if study.limits else Cell("0", 0),
    "Mean": lambda study: _reading(study, "mean"),
    "σ within": lambda study: _reading(study, "sigma_within"),
    "sd": lambda study: _reading(study, "sd"),
    "LCL": lambda study: _reading(study, "lcl"),
    "UCL": lambda study: _reading(study, "ucl"),
    "Pp 95%": lambda study: _interval(study.capability.pp_interval),
    "Ppk 95%": lambda study: _interval(study.capability.ppk_interval),
}
NOT_GAUSSIAN = "Where readings are not Gaussian, the indices and the expected ppm can be far from the truth."
