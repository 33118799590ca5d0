"""A model's density over a pair of characteristics, as a slice through one unit."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.stats.arrays import Floats

_STEPS = 90


@dataclass(frozen=True, eq=False)
class Slice:
    """With more than two characteristics the OK boundary depends on the other readings: these are `through`'s."""

    pair: tuple[int, int]  # model inputs; the same one twice where the model has only one
    through: Floats
    x: Floats
    y: Floats
    log_density: Floats  # (len(y), len(x)), finite
    usual: Floats  # the same shape: 1 where no single reading is unusual, else 0

    def lines(self, level: float) -> list[Floats]:
        """The contour at a log density, as (k, 2) paths."""
        return _paths(self.x, self.y, self.log_density, level)

    def boundary(self, log_epsilon: float) -> list[Floats]:
        """The edge of what the model passes."""
        return _paths(self.x, self.y, np.where(self.usual > 0, self.log_density - log_epsilon, -1.0), 0)


def density_slice(model: Model, pair: tuple[int, int], through: Floats | None = None, *shown: Floats) -> Slice:
    """`through` defaults to a typical unit. The grid covers the sample and the units in `shown`."""
    unit = model.typical if through is None else np.where(np.isfinite(through), through, model.typical)
    points = np.vstack([model.sample, unit, *shown])
    x, y = (_axis(points[:, column]) for column in pair)
    trials = np.tile(unit, (_STEPS * _STEPS, 1))
    trials[:, pair[1]] = np.repeat(y, _STEPS)
    trials[:, pair[0]] = np.tile(x, _STEPS)
    scores = model.log_density(trials)
    floor = min(scores[np.isfinite(scores)].min(initial=0), model.log_epsilon - 1)
    usual = ~model.unusual_values(trials)
    shape = (_STEPS, _STEPS)
    return Slice(pair, unit, x, y, np.maximum(scores, floor).reshape(shape), usual.reshape(shape).astype(float))


def _axis(readings: Floats) -> Floats:
    least, greatest = np.nanmin(readings), np.nanmax(readings)
    margin = 0.25 * (greatest - least) or abs(least) / 20 or 1.0
    return np.linspace(least - margin, greatest + margin, _STEPS)


def _paths(x: Floats, y: Floats, heights: Floats, level: float) -> list[Floats]:
    from contourpy import contour_generator

    return [np.asarray(path) for path in contour_generator(x, y, heights).lines(level)]
