"""Turns histograms and contour plots into shapes, which the template draws as vector graphics."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.core.workbench.contours import density_slice
from qa_anomaly.core.workbench.figures import round_step
from qa_anomaly.reports.document import Chart, Point
from qa_anomaly.stats.arrays import Floats, stratified_rows
from qa_anomaly.stats.histogram import histogram


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float

    def at(self, value: float) -> float:
        return round(float((value - self.low) / (self.high - self.low)), 4)

    def ticks(self, most: int, least_step: float = 0) -> list[tuple[float, str]]:
        """Return tick positions and labels at round numbers. Every second tick is dropped if the labels are long."""
        step = round_step(max((self.high - self.low) / most, least_step))
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) + 0.0
        decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
        texts = [f"{each:.{decimals}f}" if decimals < 8 and abs(each) < 1e9 else f"{each:.10g}" for each in values]
        every = 2 if len(texts) > 3 and max(map(len, texts)) > 6 else 1
        return list(zip(map(self.at, values), texts, strict=True))[::every]

    def limits(self, characteristic: Characteristic) -> list[tuple[float, str]]:
        """Return the positions and labels of the tolerance limits that lie on this axis."""
        limits = [each for each in (characteristic.lower, characteristic.upper) if each is not None]
        return [(self.at(float(each)), decimal_text(each)) for each in limits if self.low <= each <= self.high]


def histogram_chart(readings: Floats, characteristic: Characteristic, note: str, unit: float | None = None) -> Chart:
    """Return a histogram whose range includes the tolerance limits and, if given, the reading `unit`."""
    bins = histogram(readings)
    wanted = [float(each) for each in (characteristic.lower, characteristic.upper, unit) if each is not None]
    low, high = bins.span(*wanted)
    close = bins.far[np.abs(bins.far - (low + high) / 2) < high - low]  # farther ones would squeeze the rest
    x, y = _Axis(*bins.span(*wanted, *close[:1], *close[-1:])), _Axis(0, 1.08 * bins.top)
    width, far = bins.edges[1] - bins.edges[0], bins.far[(bins.far > x.low) & (bins.far < x.high)]
    places, counts = np.unique((far - bins.edges[0]) // width, return_counts=True)
    bars = zip([*bins.edges[:-1], *(bins.edges[0] + width * places)], [*bins.counts, *counts], strict=True)
    if off_the_scale := len(bins.far) - len(far):
        note += f" · {off_the_scale:,} off the scale"
    curve = np.column_stack([bins.curve_x, bins.curve_y])[::2]
    return Chart(
        characteristic.title,
        note,
        "",
        "",
        x.ticks(6),
        y.ticks(4, least_step=1),
        bars=[(x.at(left), x.at(left + width), y.at(count)) for left, count in bars if count],
        curves=[_points(curve, x, y)] if len(curve) else [],
        x_limits=x.limits(characteristic),
        unit=None if unit is None else (x.at(unit), 0.06),
    )


def contour_chart(model: Model, plan: Plan, pair: tuple[int, int], unit: Floats) -> Chart:
    """Return a contour plot of a unit and the boundary of the OK region. `unit` has shape (inputs,)."""
    view = density_slice(model, pair, unit, plan=plan)
    axes = [plan[model.inputs[each].name] for each in pair]
    x, y = _Axis(float(view.x[0]), float(view.x[-1])), _Axis(float(view.y[0]), float(view.y[-1]))
    levels = [each for each in view.levels(model.log_epsilon) if each > model.log_epsilon]
    boundary = view.boundary(model.log_epsilon)
    note = "Dots: good units. Cross: this unit. Dashed: tolerance. "
    if not boundary:
        note += "No values of these two alone would make it usual."
    else:
        note += "Inside the bold line is usual" + (", given its other readings." if len(unit) > 2 else ".")
    return Chart(
        f"{axes[1].name} against {axes[0].name}",
        note,
        axes[0].title,
        axes[1].title,
        x.ticks(7),
        y.ticks(6),
        curves=[_points(path, x, y) for level in levels for path in view.lines(level)],
        boundary=[_points(path, x, y) for path in boundary],
        dots=_points(model.sample[stratified_rows(len(model.sample), 300)][:, pair], x, y),
        x_limits=x.limits(axes[0]),
        y_limits=y.limits(axes[1]),
        unit=(x.at(unit[pair[0]]), y.at(unit[pair[1]])),
    )


def _points(path: Floats, x: _Axis, y: _Axis) -> list[Point]:
    shares = (path - (x.low, y.low)) / (x.high - x.low, y.high - y.low)
    return [(across, up) for across, up in shares.round(4).tolist()]
