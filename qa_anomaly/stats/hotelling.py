"""Hotelling's T-squared chart for single units."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.detectors.multivariate import Multivariate, fit_multivariate
from qa_anomaly.stats.false_alarms import HotellingLimit
from qa_anomaly.stats.moments import moments


@dataclass(frozen=True, eq=False)
class TSquared:
    gaussian: Multivariate
    count: int

    def __call__(self, values: Floats) -> Floats:
        """Return the (n,) T-squared of (n, d) units, with NaN for a unit that lacks a reading."""
        return self._from_log_density(self.gaussian.log_density(values))

    def limit(self, rate: float = 0.0027) -> float:
        """Return the phase II limit, which applies to units outside the baseline."""
        exact = HotellingLimit(self.count, len(self.gaussian.mean), self.gaussian.log_peak)
        return float(self._from_log_density(np.array(exact.log_epsilon(rate))))

    def _from_log_density(self, log_density: Floats) -> Floats:
        """Convert to T-squared, whose covariance divides by n - 1 where the density's divides by n."""
        return 2 * (self.gaussian.log_peak - log_density) * (self.count - 1) / self.count


def fit_t_squared(values: Floats) -> TSquared | None:
    """Fit to (n, d) complete units. Return None if they are too few, or a column is redundant."""
    count, width = values.shape
    if not 0 < width < count - 1:
        return None
    gaussian = fit_multivariate(moments(values, np.full(width, np.nan)))
    return None if gaussian.shrinkage else TSquared(gaussian, count)
