"""Hotelling's T-squared chart for single units."""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats, scoring_blocks
from qa_anomaly.stats.detectors.multivariate import Multivariate, fit_multivariate
from qa_anomaly.stats.false_alarms import HotellingLimit
from qa_anomaly.stats.moments import moments


@dataclass(frozen=True, eq=False)
class TSquared:
    gaussian: Multivariate
    count: int

    def __call__(self, values: Floats) -> Floats:
        """NaN for a unit with a gap."""
        scores = [self.gaussian.log_density(values[block]) for block in scoring_blocks(values)]
        return self._of(np.concatenate([np.zeros(0), *scores]))

    def limit(self, rate: float = 0.0027) -> float:
        """The phase II limit: for units that did not set it."""
        exact = HotellingLimit(self.count, len(self.gaussian.mean), self.gaussian.log_peak)
        return float(self._of(np.array(exact.log_epsilon(rate))))

    def _of(self, log_density: Floats) -> Floats:
        """The density's covariance divides by the count, and T-squared's by one less."""
        return 2 * (self.gaussian.log_peak - log_density) * (self.count - 1) / self.count


def fit_t_squared(values: Floats) -> TSquared | None:
    """From complete units. None where they are too few, or a column is redundant."""
    count, width = values.shape
    if not 0 < width < count - 1:
        return None
    gaussian = fit_multivariate(moments(values, np.full(width, np.nan)))
    return None if gaussian.shrinkage else TSquared(gaussian, count)
