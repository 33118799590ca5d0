"""Standardises each column, and makes a skewed one symmetric by a Yeo-Johnson power."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qa_anomaly.stats.arrays import Floats, all_finite, require, sample_of
from qa_anomaly.stats.moment_tests import shape_scores

_POWERS = np.arange(-1, 3.5, 0.5)
_LEAST_GAIN, _FEWEST_LEVELS = 5, 8  # in log-likelihood, and distinct readings


@dataclass(frozen=True, eq=False)
class YeoJohnsonScaler:
    """Transforms (n, d) units. Beyond the baseline's range it is linear, because a power would pull outliers in."""

    mean: Floats
    scale: Floats
    power: Floats  # 1 leaves a column's shape as it is
    least: Floats  # of the standardised baseline
    greatest: Floats
    centre: Floats  # of the baseline after the power transform
    spread: Floats

    def __post_init__(self) -> None:
        arrays = self.mean, self.scale, self.power, self.least, self.greatest, self.centre, self.spread
        sound = all_finite((self.mean.size,), *arrays)
        require(sound and min(self.scale.min(), self.spread.min()) > 0 and np.abs(self.power).max() <= 3, "scaling")

    @cached_property
    def is_nonlinear(self) -> bool:
        return bool((self.power != 1).any())

    def __call__(self, values: Floats) -> Floats:
        standard = (values - self.mean) / self.scale
        if not self.is_nonlinear:
            return standard
        within = np.minimum(np.maximum(standard, self.least), self.greatest)
        beyond = standard - within
        standard = _yeo_johnson(within, self.power) + beyond * np.where(beyond > 0, *self._slopes)
        return (standard - self.centre) / self.spread

    def inverse(self, transformed: Floats) -> Floats:
        """Return the readings that give these values, clipped to the baseline's range."""
        standard = transformed * self.spread + self.centre
        if self.is_nonlinear:
            standard = np.clip(standard, _yeo_johnson(self.least, self.power), _yeo_johnson(self.greatest, self.power))
            power = _on_side(standard, self.power)
            standard = np.sign(standard) * np.expm1(np.log1p(power * np.abs(standard)) / power)
        return np.clip(standard, self.least, self.greatest) * self.scale + self.mean

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        above, below = (1 + np.abs(self.greatest)) ** (self.power - 1), (1 + np.abs(self.least)) ** (1 - self.power)
        return np.maximum(above, 1), np.maximum(below, 1)


def standardising(mean: Floats, scale: Floats, least: Floats, greatest: Floats) -> YeoJohnsonScaler:
    """Return a scaler that only standardises, with a power of 1 for every column."""
    ones = np.ones(len(mean))
    return YeoJohnsonScaler(mean, scale, ones, (least - mean) / scale, (greatest - mean) / scale, 0 * ones, ones)


def fit_scaler(values: Floats, steps: Floats, unskew: bool = True) -> YeoJohnsonScaler:
    """Fit to (n, d) units. No scale is below half a gauge step, so one step off a constant is at most two sigmas."""
    columns = values.T.copy()
    mean, scale = columns.mean(axis=1), np.maximum(columns.std(axis=1), steps / 2)
    plain = standardising(mean, scale, columns.min(axis=1), columns.max(axis=1))
    if not unskew:
        return plain
    sample = plain(sample_of(values, 1000))
    power, centre, spread = np.ones(len(mean)), np.zeros(len(mean)), np.ones(len(mean))
    skewed = np.abs(shape_scores(sample)[0]) > 1.5  # no other could gain enough
    power[skewed] = _likeliest_powers(sample[:, skewed])
    transformed = _yeo_johnson(plain(values)[:, power != 1], power[power != 1])
    centre[power != 1], spread[power != 1] = transformed.mean(axis=0), transformed.std(axis=0)
    return replace(plain, power=power, centre=centre, spread=spread)


def _likeliest_powers(standard: Floats) -> Floats:
    logs = np.copysign(np.log1p(np.abs(standard)), standard).sum(axis=0)
    variances = np.array([_yeo_johnson(standard, power).var(axis=0) for power in _POWERS])
    likelihoods = np.outer(_POWERS - 1, logs) - len(standard) / 2 * np.log(variances + 1e-300)
    gains = likelihoods.max(axis=0) - likelihoods[_POWERS == 1][0]
    levels = 1 + np.count_nonzero(np.diff(np.sort(standard, axis=0), axis=0), axis=0)
    return np.where((gains > _LEAST_GAIN) & (levels >= _FEWEST_LEVELS), _POWERS[likelihoods.argmax(axis=0)], 1.0)


def _yeo_johnson(standard: Floats, power: Floats) -> Floats:
    power = _on_side(standard, power)
    return np.copysign(np.expm1(power * np.log1p(np.abs(standard))) / power, standard)


def _on_side(standard: Floats, power: Floats) -> Floats:
    return np.where(standard >= 0, power, 2 - power) + 1e-12  # at exactly 0 the formula needs its limit, the log
