"""A model's density over a pair of characteristics, as a slice through one unit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from contourpy import contour_generator

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.workbench.trials import follow_formulas, spread_of
from qa_anomaly.stats.arrays import Bools, Floats, Ints, sample_of
from qa_anomaly.stats.outliers.univariate import bulk_of

_STEPS, _CURVE_STEPS = 90, 400
STRIP = (-0.17, -0.03)  # below a curve whose peak is 1
_MOST_WIDENINGS, _MOST_DISTANCES = 5, 1_000_000
_FAR_OUT = 16  # squared sigmas, past which a defect counts no more
_LOG_TEN = math.log(10)


@dataclass(frozen=True, eq=False)
class Plane:
    """The grid of a plot of two characteristics."""

    pair: tuple[int, int]  # the same one twice gives a curve, with y from 0 to 1
    x: Floats
    y: Floats

    @property
    def is_curve(self) -> bool:
        return self.pair[0] == self.pair[1]

    def points(self, across: Floats, up: Floats) -> Floats:
        """Return the (n, 2) positions of units with these readings. Under a curve they are jittered in a strip."""
        return np.array([across, np.random.default_rng(0).uniform(*STRIP, len(up)) if self.is_curve else up]).T


@dataclass(frozen=True, eq=False)
class Slice(Plane):
    """The density over a pair of model inputs, with the other inputs fixed at the readings of the unit `through`."""

    through: Floats
    log_density: Floats  # (len(y), len(x)), finite
    usual: Bools  # the same shape: where no single reading is unusual
    plan: Plan | None  # for its formulas and tolerances

    def scores_of(self, model: Model, units: Floats) -> Floats:
        """Return (2, n) log densities, with each unit's other readings and the slice's. Unusual values give -inf."""
        moved = np.tile(self.through, (len(units), 1))
        moved[:, self.pair] = units[:, self.pair]
        if self.plan:
            follow_formulas(model, self.plan, moved, self.pair)
        return np.array([np.where(unusual, -np.inf, scores) for scores, unusual in map(model.scores, (units, moved))])

    def share_inside(self, units: Floats, level: float) -> float:
        """Return the share of units that are plotted inside a contour, to the nearest grid line."""
        x, y = (
            np.searchsorted((a[1:] + a[:-1]) / 2, units[:, i]) for a, i in zip((self.x, self.y), self.pair, strict=True)
        )
        return float(np.mean(self.log_density[y, x] >= level))

    def lines(self, level: float) -> list[Floats]:
        """Return the contour at a log density, as (k, 2) paths."""
        return [np.asarray(path) for path in self._tracer(self.log_density).lines(level)]

    def area(self, level: float) -> list[Floats]:
        """Return the closed outlines, holes included, of the region where the log density is above `level`."""
        points, offsets = self._tracer(self.log_density).filled(level, math.inf)
        return [ring for each, ends in zip(points, offsets, strict=True) for ring in np.split(each, ends[1:-1])]

    def boundary(self, log_epsilon: float) -> list[Floats]:
        """Return the outline of the region that the model passes, as (k, 2) paths."""
        margin = self.log_density - log_epsilon
        # Mirrored, so that the edge at a value limit falls midway between two grid lines and runs straight.
        heights = np.where(self.usual, margin, -np.abs(margin))
        return [np.asarray(path) for path in self._tracer(heights).lines(0)]

    def levels(self, log_epsilon: float) -> list[float]:
        """Return ascending round contour levels that would be evenly spaced on a Gaussian, to just beyond epsilon."""
        peak = float(self.log_density.max())
        depth = min(peak - log_epsilon if peak > log_epsilon else 6.0, np.ptp(self.log_density) / 1.7)
        digits = max(math.ceil(1.4 - math.log10(max(depth, 1e-4))), 1)  # a flat density needs more of them
        rounded = (_rounded(peak - depth * radius**2, digits) for radius in (1.25, 0.8, 0.55, 0.3))
        return sorted({level for level in rounded if self.log_density.min() < level < peak})

    def _tracer(self, heights: Floats) -> Any:
        return contour_generator(self.x, self.y, heights, fill_type="OuterOffset")


def density_slice(
    model: Model, pair: tuple[int, int], through: Floats | None = None, *shown: Floats, plan: Plan | None = None
) -> Slice:
    """Slice the density through a unit, by default a typical one. The grid covers the sample and `shown`.

    With the `plan`, derived inputs follow the pair, as they would in a real unit.
    """
    typical = model.typical
    unit = typical if through is None else np.where(np.isfinite(through), through, typical)
    others = np.vstack([unit, *shown])
    plane = _plane(model.sample, others, pair)
    view = _on_grid(model, plane, unit, plan)
    for _ in range(_MOST_WIDENINGS):  # a model from few units can pass all that lies near them
        if not (view.usual & (view.log_density >= model.log_epsilon)).all():
            break
        plane = Plane(pair, _widened(plane.x), plane.y if plane.is_curve else _widened(plane.y))
        view = _on_grid(model, plane, unit, plan)
    # Where the pair is pinned down or never varies, OK is a speck on this grid: more lines are drawn through it.
    near = view.log_density >= min(model.log_epsilon, view.log_density.max())
    x = _refined(view.x, np.flatnonzero(near.any(axis=0)), unit[pair[0]])
    y = view.y if view.is_curve else _refined(view.y, np.flatnonzero(near.any(axis=1)), unit[pair[1]])
    return view if x is view.x and y is view.y else _on_grid(model, Plane(pair, x, y), unit, plan)


def plane_around(units: Floats, pair: tuple[int, int]) -> Plane:
    """Return a plane around (n, d) units, for use without a model. Gross outliers are left outside it."""
    bulk = units.copy()
    for column in pair:
        if (kept := bulk_of(units[:, column]).kept).size:
            bulk[:, column] = np.nan_to_num(units[:, column], nan=kept[0]).clip(kept[0], kept[-1])
    return _plane(np.nan_to_num(bulk), bulk[:0], pair)


def _plane(good: Floats, others: Floats, pair: tuple[int, int]) -> Plane:
    if pair[0] == pair[1]:
        return Plane(pair, _axis(good[:, pair[0]], others[:, pair[0]], _CURVE_STEPS), np.array([0.0, 1.0]))
    steps = _STEPS if good.shape[1] < 100 else _STEPS * 2 // 3  # each grid point is a whole unit to score
    return Plane(pair, *(_axis(good[:, column], others[:, column], steps) for column in pair))


def _widened(axis: Floats) -> Floats:
    return np.linspace(axis[0] - np.ptp(axis) / 2, axis[-1] + np.ptp(axis) / 2, len(axis))


def _refined(axis: Floats, places: Ints, reading: float) -> Floats:
    if np.ptp(places) > _STEPS / 5:
        return axis
    first, last = max(places[0] - 2, 0), min(places[-1] + 2, len(axis) - 1)
    finer = np.append(np.linspace(axis[first], axis[last], _STEPS * 2 // 3), reading)
    return np.unique(np.concatenate([axis[:first], finer, axis[last + 1 :]]))


def _on_grid(model: Model, plane: Plane, unit: Floats, plan: Plan | None) -> Slice:
    pair, x, y = plane.pair, plane.x, plane.y
    trials = np.tile(unit, (len(y) * len(x), 1))
    trials[:, pair[1]] = np.repeat(y, len(x))
    trials[:, pair[0]] = np.tile(x, len(y))
    if plan:
        follow_formulas(model, plan, trials, pair)
    scores, unusual = model.scores(trials)
    scores, unusual = scores.reshape(len(y), len(x)), unusual.reshape(len(y), len(x))
    floor = scores[np.isfinite(scores)].min(initial=model.log_epsilon - 1)
    return Slice(pair, x, y, unit, np.maximum(scores, floor), ~unusual, plan)


def best_pair(model: Model, unit: Floats) -> tuple[int, int]:
    """Return the two inputs in which the unit lies farthest from the good units, by Mahalanobis distance."""
    return _greatest(_pair_distances(model, unit[None])[0])


def most_informative_pair(model: Model) -> tuple[int, int]:
    """Return the pair to plot first: where the known defects stand out most or, without any, the most correlated."""
    defects = sample_of(model.defects.reshape(-1, len(model.inputs)), _MOST_DISTANCES // len(model.inputs) ** 2 + 1)
    if not len(defects):
        return _greatest(np.abs(_correlations(model)))
    return _greatest(_pair_distances(model, defects).clip(max=_FAR_OUT).sum(axis=0))


def _pair_distances(model: Model, units: Floats) -> Floats:
    """Return the (n, d, d) squared Mahalanobis distances of (n, d) units within each pair of inputs."""
    z, r = np.nan_to_num((units - model.sample.mean(axis=0)) / spread_of(model)).clip(-1e6, 1e6), _correlations(model)
    across, up = z[:, :, None], z[:, None, :]
    return np.asarray((across**2 + up**2 - 2 * r * across * up) / (1 - r**2))


def _correlations(model: Model) -> Floats:
    standard = (model.sample - model.sample.mean(axis=0)) / spread_of(model)
    return np.asarray((standard.T @ standard / len(standard)).clip(-0.9999, 0.9999))


def _greatest(by_pair: Floats) -> tuple[int, int]:
    first, second = np.triu_indices(len(by_pair), min(len(by_pair) - 1, 1))
    best = np.argmax(by_pair[first, second])
    return int(first[best]), int(second[best])


def nearby(model: Model, units: Floats, pair: tuple[int, int]) -> Floats:
    """Return the units that a plot of the pair can include without shrinking the good units to a dot."""
    good = model.sample[:, pair]
    return np.asarray(units[(np.abs(units[:, pair] - good.mean(axis=0)) <= 2.5 * np.ptp(good, axis=0)).all(axis=1)])


def _axis(good: Floats, others: Floats, steps: int) -> Floats:
    room = 0.2 if len(good) > 200 else 0.7  # few units fill less of what the model passes
    margin = room * np.ptp(good) or abs(good[0]) / 20 or 1.0
    readings = np.concatenate([good, others[np.isfinite(others)]])
    edge = 0.06 * np.ptp(readings)
    return np.linspace(
        min(good.min() - margin, readings.min() - edge), max(good.max() + margin, readings.max() + edge), steps
    )


def _rounded(log_density: float, digits: int) -> float:
    """Return the log of the density rounded to a few digits, even where the density itself would underflow."""
    exponent, fraction = divmod(log_density / _LOG_TEN, 1)
    return exponent * _LOG_TEN + math.log(round(10**fraction, digits - 1))
