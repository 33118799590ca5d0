"""The share of new good units that fall below an epsilon, and the epsilon for a chosen share."""

import math
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, spread_sample
from qa_anomaly.stats.densities import Density
from qa_anomaly.stats.gaussian import Multivariate

_FOLDS = 10
_MOST_UNITS = 20_000


class HotellingLimit(Struct, frozen=True, tag="hotelling"):
    """The exact phase II limit for a new unit of a Gaussian process."""

    count: int
    width: int
    log_peak: float

    @property
    def _scale(self) -> float:
        return self.width * (self.count + 1) / (self.count - self.width)

    def log_epsilon(self, rate: float) -> float:
        from scipy.special import fdtri

        return self.log_peak - 0.5 * self._scale * float(fdtri(self.width, self.count - self.width, 1 - rate))

    def rate(self, log_epsilon: float) -> float:
        from scipy.special import fdtrc

        distance = max(2 * (self.log_peak - log_epsilon), 0)
        return float(fdtrc(self.width, self.count - self.width, distance / self._scale))

    def formula(self, rate: float) -> str:
        return (
            "Hotelling's phase II limit: log ε = log p(mean) − ½ · d(n + 1)/(n − d) · F(1 − rate; d, n − d), "
            f"with n = {self.count}, d = {self.width} and rate = {rate:.3%}."
        )


class QuantileLimit(Struct, frozen=True, eq=False, tag="quantile"):
    """A quantile of cross-fitted baseline scores, continued by an exponential tail where they run out."""

    radii: Floats  # sqrt(log_peak - log density), ascending
    log_peak: float

    def _tail(self) -> tuple[float, float, float]:
        """Where the tail starts, the share of units beyond that, and their mean excess."""
        beyond = min(max(len(self.radii) // 5, 1), 30)
        start = float(self.radii[-beyond - 1])
        return start, (beyond + 1) / (len(self.radii) + 1), max(float(self.radii[-beyond:].mean()) - start, 1e-6)

    def _shares(self) -> Floats:
        return np.arange(len(self.radii), 0, -1) / (len(self.radii) + 1)

    def log_epsilon(self, rate: float) -> float:
        start, share, excess = self._tail()
        if rate < share:
            return self.log_peak - (start + excess * math.log(share / rate)) ** 2
        return self.log_peak - float(np.interp(-rate, -self._shares(), self.radii)) ** 2 - 1e-9

    def rate(self, log_epsilon: float) -> float:
        start, share, excess = self._tail()
        radius = math.sqrt(max(self.log_peak - log_epsilon, 0))
        if radius > start:
            return share * math.exp((start - radius) / excess)
        return float(np.interp(radius, self.radii, self._shares()))

    def formula(self, rate: float) -> str:
        return (
            f"The {rate:.3%} quantile of the scores of n = {len(self.radii)} baseline units, each scored by a model "
            "that had not seen it, with an exponential tail beyond the lowest of them."
        )


FalseAlarmLimit = HotellingLimit | QuantileLimit


def cross_fitted_scores(fit: Callable[[Floats], Density], values: Floats, log_peak: float) -> Floats:
    """Each unit's log density under a fit that left it out, moved to the peak of the full fit."""
    scores = np.empty(len(values))
    fold_of = np.arange(len(values)) % _FOLDS
    for fold in np.unique(fold_of):
        density = fit(values[fold_of != fold])
        scores[fold_of == fold] = density.log_density(values[fold_of == fold]) - density.log_peak + log_peak
    return scores


def false_alarm_limit(fit: Callable[[Floats], Density], density: Density, values: Floats) -> FalseAlarmLimit:
    sample = values[spread_sample(len(values), _MOST_UNITS)]
    if isinstance(density, Multivariate) and not density.shrinkage and _looks_gaussian(density, sample):
        return HotellingLimit(len(values), values.shape[1], density.log_peak)
    scores = cross_fitted_scores(fit, sample, density.log_peak)
    return QuantileLimit(np.sort(np.sqrt(np.maximum(density.log_peak - scores, 0))), density.log_peak)


def _looks_gaussian(density: Multivariate, values: Floats) -> bool:
    """Mardia's kurtosis is no more than three standard errors above a Gaussian sample's."""
    count, width = values.shape
    kurtosis = np.mean(np.square(2 * (density.log_peak - density.log_density(values))))
    expected = width * (width + 2) * (count - 1) / (count + 1)
    return bool(kurtosis - expected < 3 * math.sqrt(8 * width * (width + 2) / count))
