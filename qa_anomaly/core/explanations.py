"""Why a model flags a unit: hold the other readings fixed, vary one, and ask the model."""

import math
from collections.abc import Sequence

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.verdict import Figure, Kind, Reason
from qa_anomaly.stats.arrays import Floats

_STEPS = 61


def model_reasons(
    model: Model, unit: Floats, log_density: float, names: Sequence[str], readings: Sequence[str]
) -> list[Reason]:
    """The reasons against one unit. `names` and `readings` are by model input, as they are to be shown."""

    def figure(column: int, lower: float, upper: float) -> Figure:
        return Figure(readings[column], model.inputs[column].uom, *_range_text(lower, upper))

    limits = model.value_limits
    excess = np.maximum(limits.lower - unit, unit - limits.upper) / (limits.upper - limits.lower)
    wild = sorted(np.flatnonzero(limits.outside(unit[None])[0]).tolist(), key=lambda column: -excess[column])
    reasons = [
        Reason(Kind.UNUSUAL_VALUE, (names[i],), (figure(i, model.sample[:, i].min(), model.sample[:, i].max()),))
        for i in wild
    ]
    unusable = ~np.isfinite(model.shaping(unit[None])[0])
    if undefined := tuple(names[column] for column in np.flatnonzero(unusable & np.isfinite(unit)).tolist()):
        reasons.append(Reason(Kind.INCOMPLETE, undefined, cause="undefined"))
    if not unusable.any() and log_density < model.log_epsilon:
        grid = np.linspace(limits.lower, limits.upper, _STEPS).T
        scores = scores_along(model, unit, grid)
        blamed = _blamed(scores.max(axis=1), max(log_density, -1e300))
        usual = [grid[column][scores[column] > scores[column].max() - 4.5] for column in blamed]  # three sigma
        usual = [along if along.size else grid[column] for column, along in zip(blamed, usual, strict=True)]
        figures = tuple(figure(column, along[0], along[-1]) for column, along in zip(blamed, usual, strict=True))
        reasons.append(Reason(Kind.UNUSUAL_PATTERN, tuple(names[column] for column in blamed), figures))
    return reasons


def scores_along(model: Model, unit: Floats, grid: Floats) -> Floats:
    """(d, steps): the log density with each reading in turn moved along its row of `grid`."""
    scores = np.empty(grid.shape)
    for column, along in enumerate(grid):
        trials = np.tile(unit, (len(along), 1))
        trials[:, column] = along
        scores[column] = model.log_density(trials)
    return scores


def _blamed(best: Floats, log_density: float) -> list[int]:
    """The reading whose change helps most, and those that help nearly as much."""
    gains = np.maximum(best - log_density, 0)
    return [column for column in np.argsort(-gains)[:3].tolist() if gains[column] >= 0.6 * gains.max()]


def _range_text(lower: float, upper: float) -> tuple[str, str]:
    digits = max(1 - math.floor(math.log10(upper - lower or abs(upper) or 1)), 0)
    return f"{lower:.{digits}f}", f"{upper:.{digits}f}"
