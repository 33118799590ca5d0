"""A model's density over a pair of characteristics, as a slice through one unit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.trials import follow_formulas, spread_of
from qa_anomaly.stats.arrays import Floats, Ints

_STEPS, _CURVE_STEPS = 90, 400
STRIP = (-0.17, -0.03)  # below a curve whose peak is 1
_LOG_TEN = math.log(10)


@dataclass(frozen=True, eq=False)
class Slice:
    """With more than two characteristics the OK boundary depends on the other readings: these are `through`'s."""

    pair: tuple[int, int]  # model inputs; the same one twice gives a curve, with two equal rows at y = 0 and 1
    through: Floats
    x: Floats
    y: Floats
    log_density: Floats  # (len(y), len(x)), finite
    usual: Floats  # the same shape: 1 where no single reading is unusual, else 0

    @property
    def is_curve(self) -> bool:
        return self.pair[0] == self.pair[1]

    def points(self, across: Floats, up: Floats) -> Floats:
        """(n, 2): where units with these readings are drawn. Under a curve they are scattered in a strip."""
        return np.array([across, np.random.default_rng(0).uniform(*STRIP, len(up)) if self.is_curve else up]).T

    def lines(self, level: float) -> list[Floats]:
        """The contour at a log density, as (k, 2) paths."""
        return [np.asarray(path) for path in self._tracer(self.log_density).lines(level)]

    def area(self, level: float) -> list[Floats]:
        """The closed outlines, holes included, of where the log density is above `level`."""
        points, offsets = self._tracer(self.log_density).filled(level, math.inf)
        return [ring for each, ends in zip(points, offsets, strict=True) for ring in np.split(each, ends[1:-1])]

    def boundary(self, log_epsilon: float) -> list[Floats]:
        """The edge of what the model passes."""
        margin = self.log_density - log_epsilon
        # Mirrored, so that the edge at a value limit falls midway between two grid lines and runs straight.
        heights = np.where(self.usual > 0, margin, -np.abs(margin))
        return [np.asarray(path) for path in self._tracer(heights).lines(0)]

    def levels(self, log_epsilon: float) -> list[float]:
        """Log densities with round values, ascending, that would lie evenly on a Gaussian out to beyond epsilon."""
        peak = float(self.log_density.max())
        depth = min(peak - log_epsilon if peak > log_epsilon else 6.0, np.ptp(self.log_density) / 1.7)
        digits = max(math.ceil(1.4 - math.log10(max(depth, 1e-4))), 1)  # a flat density needs more of them
        rounded = (_rounded(peak - depth * radius**2, digits) for radius in (1.25, 0.8, 0.55, 0.3))
        return sorted({level for level in rounded if self.log_density.min() < level < peak})

    def _tracer(self, heights: Floats) -> Any:
        from contourpy import contour_generator

        return contour_generator(self.x, self.y, heights, fill_type="OuterOffset")


def density_slice(
    model: Model, pair: tuple[int, int], through: Floats | None = None, *shown: Floats, plan: Plan | None = None
) -> Slice:
    """`through` defaults to a typical unit. The grid covers the sample and the units in `shown`.

    With the `plan`, derived inputs follow the pair, as they would in a real unit.
    """
    typical = model.typical
    unit = typical if through is None else np.where(np.isfinite(through), through, typical)
    others = np.vstack([unit, *shown])
    if pair[0] == pair[1]:
        x, y = _axis(model, others, pair[0], _CURVE_STEPS), np.array([0.0, 1.0])
    else:
        x, y = (_axis(model, others, column, _STEPS) for column in pair)
    view = _on_grid(model, pair, unit, x, y, plan)
    if view.is_curve:
        return view
    # Where the other readings pin the pair down, OK is a speck on this grid: more lines are drawn through it.
    near = view.log_density >= min(model.log_epsilon, view.log_density.max())
    finer = _refined(x, np.flatnonzero(near.any(axis=0))), _refined(y, np.flatnonzero(near.any(axis=1)))
    return view if finer[0] is x and finer[1] is y else _on_grid(model, pair, unit, *finer, plan)


def _refined(axis: Floats, places: Ints) -> Floats:
    if np.ptp(places) > _STEPS / 5:
        return axis
    first, last = max(places[0] - 2, 0), min(places[-1] + 2, len(axis) - 1)
    return np.concatenate([axis[:first], np.linspace(axis[first], axis[last], _STEPS * 2 // 3), axis[last + 1 :]])


def _on_grid(model: Model, pair: tuple[int, int], unit: Floats, x: Floats, y: Floats, plan: Plan | None) -> Slice:
    trials = np.tile(unit, (len(y) * len(x), 1))
    trials[:, pair[1]] = np.repeat(y, len(x))
    trials[:, pair[0]] = np.tile(x, len(y))
    if plan:
        follow_formulas(model, plan, trials, pair)
    scores = model.log_density(trials).reshape(len(y), len(x))
    floor = scores[np.isfinite(scores)].min(initial=model.log_epsilon - 1)
    usual = ~model.unusual_values(trials).reshape(scores.shape)
    return Slice(pair, unit, x, y, np.maximum(scores, floor), usual.astype(float))


def best_pair(model: Model, unit: Floats) -> tuple[int, int]:
    """The two inputs on whose plot the unit lies farthest from the good units, by Mahalanobis distance."""
    if len(model.inputs) == 1:
        return 0, 0
    mean, sigma = model.sample.mean(axis=0), spread_of(model)
    standard, z = (model.sample - mean) / sigma, np.nan_to_num((unit - mean) / sigma).clip(-1e6, 1e6)
    correlation = (standard.T @ standard / len(standard)).clip(-0.9999, 0.9999)
    distances = (z[:, None] ** 2 + z**2 - 2 * correlation * np.outer(z, z)) / (1 - correlation**2)
    first, second = np.triu_indices(len(z), 1)
    best = np.argmax(distances[first, second])
    return int(first[best]), int(second[best])


def nearby(model: Model, units: Floats, pair: tuple[int, int]) -> Floats:
    """Those that a plot of the pair can take in without shrinking the good units to a dot."""
    good = model.sample[:, pair]
    return np.asarray(units[(np.abs(units[:, pair] - good.mean(axis=0)) <= 2.5 * np.ptp(good, axis=0)).all(axis=1)])


def _axis(model: Model, others: Floats, column: int, steps: int) -> Floats:
    good = model.sample[:, column]
    room = 0.3 if len(good) > 200 else 0.7  # few units fill less of what the model passes
    margin = room * np.ptp(good) or abs(good[0]) / 20 or 1.0
    readings = np.concatenate([good, others[np.isfinite(others[:, column]), column]])
    edge = 0.06 * np.ptp(readings)
    return np.linspace(
        min(good.min() - margin, readings.min() - edge), max(good.max() + margin, readings.max() + edge), steps
    )


def _rounded(log_density: float, digits: int) -> float:
    """The log of the density rounded to a few digits, which works where the density itself would underflow."""
    exponent, fraction = divmod(log_density / _LOG_TEN, 1)
    return exponent * _LOG_TEN + math.log(round(10**fraction, digits - 1))
