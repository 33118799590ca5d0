"""The range outside which one reading alone is unusual."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats
from qa_anomaly.stats.moments import Moments


@dataclass(frozen=True, eq=False)
class ValueLimits:
    lower: Floats
    upper: Floats

    def outside(self, values: Floats) -> Bools:
        """(n, d): which readings are unusual. A missing one is not."""
        return (values < self.lower) | (values > self.upper)


def fit_value_limits(baseline: Moments, rate: float) -> ValueLimits:
    """Student's prediction limits, shared out over the columns, and at least a sigma beyond every good unit."""
    from scipy.special import stdtrit

    count, sigma = baseline.count, np.sqrt(baseline.variance)
    reach = -float(stdtrit(count - 1, rate / (2 * len(sigma)))) * math.sqrt((count + 1) / (count - 1)) * sigma
    return ValueLimits(
        np.minimum(baseline.mean - reach, baseline.least - sigma),
        np.maximum(baseline.mean + reach, baseline.greatest + sigma),
    )
