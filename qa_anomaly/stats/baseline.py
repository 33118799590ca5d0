"""The baseline of a fit: complete good units, with their moments, gauge steps and normality tests."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Matrix, blocks, sample_of
from qa_anomaly.stats.dependence import folds_in_order, is_serial, wanders
from qa_anomaly.stats.moment_tests import non_gaussian_columns, shape_scores
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.resolution import gauge_steps
from qa_anomaly.stats.transforms import Preprocessor
from qa_anomaly.stats.value_limits import ValueLimits, fit_value_limits

_SHORT_TAIL, _SHORT_TAIL_LIMIT = 2.2, 4.5  # sigmas; chosen on the replay benchmark
_UNSEEN_RANGE = 100  # over the number of units, how much wider a wandering process goes than its history; likewise
_MAX_WIDENING = np.inf, 3, 2  # for each of `_column_kinds`, so that a few typos cannot stretch every limit


@dataclass(frozen=True, eq=False)
class Baseline:
    values: Matrix
    moments: Moments
    resolution: Floats  # (d,) as the plan gives it, or NaN
    steps: Floats  # (d,) the resolution where it is given, and otherwise estimated from the readings
    imputed_share: float = 0.0  # the share of readings that were missing and have been estimated

    @cached_property
    def normality_sample(self) -> Floats:
        """The sample of units on which normality is tested."""
        count = len(self.values)
        return sample_of(self.values, min(max(2000, count // 20), 20_000))

    @cached_property
    def shape_scores(self) -> Floats:
        return shape_scores(self.normality_sample)

    @cached_property
    def non_gaussian(self) -> Bools:
        """A (d,) mask of the columns that may not be Gaussian."""
        return non_gaussian_columns(self.shape_scores, len(self.normality_sample))

    @cached_property
    def bell_shaped(self) -> bool:
        return not self.non_gaussian.any()

    @cached_property
    def looks_gaussian(self) -> bool:
        """Whether the units are bell-shaped, and either independent of each other or too many for that to matter."""
        return self.bell_shaped and not (len(self.values) < 100 * len(self.steps) and is_serial(self.values))

    @cached_property
    def wanders(self) -> bool:
        return wanders(self.values)

    def value_limits(self, rate: float) -> ValueLimits:
        """Fit the limits for single readings. For non-Gaussian data, widen them as cross-validation demands."""
        limits = self._limits(rate)
        if self.bell_shaped:
            return limits
        sample = sample_of(self.values, 5000)
        fold_of, reach, in_gaps = folds_in_order(sample, 5), np.zeros((3, len(sample))), 0
        for fold in range(5):
            part, held_out = describe_baseline(sample[fold_of != fold], self.resolution), sample[fold_of == fold]
            fold_limits, mean = part._limits(rate), part.moments.mean
            shares = np.maximum(
                (held_out - mean) / (fold_limits.upper - mean), (held_out - mean) / (fold_limits.lower - mean)
            )
            reach[:, fold_of == fold] = np.where(part._column_kinds[:, None], shares, 0).max(axis=2)
            in_gaps += int((fold_limits.outside(held_out) & (shares <= 1)).any(axis=1).sum())
        allowed = max(2, round(4 * rate * len(sample)))  # so many may be outside by chance
        farthest = -np.sort(-reach)
        factors = np.where(farthest[:, allowed] > 1, np.minimum(farthest[:, allowed // 3], _MAX_WIDENING), 1)
        limits = limits.widened(self.moments.mean, 1 + (factors - 1) @ self._column_kinds, in_gaps <= allowed)
        if not self.wanders:
            return limits
        wider = np.full(len(self.steps), 1 + _UNSEEN_RANGE / len(self.values))
        return self._with_short_tails_capped(limits.widened(self.moments.mean, wider, keep_gaps=True))

    def _with_short_tails_capped(self, limits: ValueLimits) -> ValueLimits:
        """Undo the widening where readings end soon. In a process that wanders it was made for other columns' runs."""
        found, sigma = self.moments, np.sqrt(self.moments.variance)
        reaches = np.array([found.mean - found.least, found.greatest - found.mean])
        low, high = np.quantile(self.normality_sample, [0.01, 0.99], axis=0)
        is_short = (reaches < _SHORT_TAIL * sigma) & (low < high)
        below, above = np.where(is_short, np.maximum(_SHORT_TAIL_LIMIT * sigma, reaches + 1.5 * self.steps), np.inf)
        return replace(
            limits,
            lower=np.maximum(limits.lower, found.mean - below),
            upper=np.minimum(limits.upper, found.mean + above),
        )

    def _limits(self, rate: float) -> ValueLimits:
        return fit_value_limits(self.values, self.moments, self.steps, self.non_gaussian, rate)

    @property
    def _column_kinds(self) -> Bools:
        """(3, d) masks of the constant, non-Gaussian and Gaussian columns. Each kind is widened separately."""
        constant = self.moments.least == self.moments.greatest
        return np.array([constant, self.non_gaussian & ~constant, ~self.non_gaussian & ~constant])

    def transformed(self, preprocessor: Preprocessor) -> "Baseline":
        """Return the baseline after the plan's transforms, or this same object if there are none."""
        if preprocessor.is_identity:
            return self
        first = self.values[:1000]
        unit = first[np.argmin(np.abs((first - self.moments.mean) / self.steps).sum(axis=1))]
        steps = np.abs(preprocessor(unit + np.diag(self.steps)) - preprocessor(unit[None])).diagonal()
        result = np.empty(self.values.shape)
        for block in blocks(len(result), 16_384):
            result[block] = preprocessor(self.values[block])
        return replace(describe_baseline(result, np.where(steps > 0, steps, np.nan)), imputed_share=self.imputed_share)


def describe_baseline(values: Matrix, resolution: Floats) -> Baseline:
    whole = moments(values, resolution)
    steps = gauge_steps(values, whole.least, whole.greatest, resolution)
    return Baseline(values, whole.with_steps(steps), resolution, steps)
