"""Complete good units, with what every part of a fit needs to know about them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Matrix, blocks, sample_of
from qa_anomaly.stats.dependence import folds_in_order, is_serial
from qa_anomaly.stats.moment_tests import doubtful_columns, shape_scores
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.resolution import gauge_steps
from qa_anomaly.stats.transforms import Preprocessor
from qa_anomaly.stats.value_limits import ValueLimits, fit_value_limits

_WIDEST = np.inf, 3, 2  # by kind of column: a few typos must not stretch every limit


@dataclass(frozen=True, eq=False)
class Baseline:
    values: Matrix
    moments: Moments
    resolution: Floats  # of the gauges, or NaN
    steps: Floats  # the same where that is given, else as the readings show it
    imputed_share: float = 0.0  # of the readings

    @cached_property
    def tested(self) -> Floats:
        """The units whose shape is tested."""
        count = len(self.values)
        return sample_of(self.values, min(max(2000, count // 20), 20_000))

    @cached_property
    def shape_scores(self) -> Floats:
        return shape_scores(self.tested)

    @cached_property
    def doubtful(self) -> Bools:
        """The columns that may not be Gaussian."""
        return doubtful_columns(self.shape_scores, len(self.tested))

    @cached_property
    def bell_shaped(self) -> bool:
        return not self.doubtful.any()

    @cached_property
    def looks_gaussian(self) -> bool:
        """Whether the units are bell-shaped, and either independent of each other or too many for that to matter."""
        return self.bell_shaped and not (len(self.values) < 100 * len(self.steps) and is_serial(self.values))

    def value_limits(self, rate: float) -> ValueLimits:
        """Where the readings are not bell-shaped, the limits are tried on held-out units, and widened to fit them."""
        limits = self._limits(rate)
        if self.bell_shaped:
            return limits
        sample = sample_of(self.values, 5000)
        fold_of, reach, in_gaps = folds_in_order(sample, 5), np.zeros((3, len(sample))), 0
        for fold in range(5):
            part, left = describe_baseline(sample[fold_of != fold], self.resolution), sample[fold_of == fold]
            tried, mean = part._limits(rate), part.moments.mean
            shares = np.maximum((left - mean) / (tried.upper - mean), (left - mean) / (tried.lower - mean))
            reach[:, fold_of == fold] = np.where(part._kinds[:, None], shares, 0).max(axis=2)
            in_gaps += int((tried.outside(left) & (shares <= 1)).any(axis=1).sum())
        allowed = max(2, round(4 * rate * len(sample)))  # so many may be outside by chance
        farthest = -np.sort(-reach)
        factors = np.where(farthest[:, allowed] > 1, np.minimum(farthest[:, allowed // 3], _WIDEST), 1)
        return limits.widened(self.moments.mean, 1 + (factors - 1) @ self._kinds, in_gaps <= allowed)

    def _limits(self, rate: float) -> ValueLimits:
        return fit_value_limits(self.values, self.moments, self.steps, self.doubtful, rate)

    @property
    def _kinds(self) -> Bools:
        """(3, d): constant columns, doubtful ones and the rest. What one kind needs must not blind another."""
        steady = self.moments.least == self.moments.greatest
        return np.array([steady, self.doubtful & ~steady, ~self.doubtful & ~steady])

    def shaped(self, preprocessor: Preprocessor) -> "Baseline":
        """Itself where `preprocessor` does nothing."""
        if preprocessor.is_identity:
            return self
        first = self.values[:1000]
        unit = first[np.argmin(np.abs((first - self.moments.mean) / self.steps).sum(axis=1))]
        steps = np.abs(preprocessor(unit + np.diag(self.steps)) - preprocessor(unit[None])).diagonal()
        shaped = np.empty(self.values.shape)
        for block in blocks(len(shaped), 16_384):
            shaped[block] = preprocessor(self.values[block])
        return replace(describe_baseline(shaped, np.where(steps > 0, steps, np.nan)), imputed_share=self.imputed_share)


def describe_baseline(values: Matrix, resolution: Floats) -> Baseline:
    whole = moments(values, resolution)
    steps = gauge_steps(values, whole.least, whole.greatest, resolution)
    return Baseline(values, whole.with_steps(steps), resolution, steps)
