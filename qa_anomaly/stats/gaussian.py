"""The Gaussian densities, in log space. Each scores an (n, d) array."""

import math

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.moments import Moments

LOG_TWO_PI = math.log(2 * math.pi)
_SINGULAR = 1e-11  # least share of a column's variance that the other columns may leave unexplained
_LEAST_SHRINKAGE = 1e-4


class Independent(Struct, frozen=True, eq=False, tag="independent"):
    """The product of one Gaussian a column."""

    mean: Floats
    variance: Floats

    @property
    def log_peak(self) -> float:
        return -0.5 * float(np.sum(LOG_TWO_PI + np.log(self.variance)))

    def log_density(self, values: Floats) -> Floats:
        return self.log_peak - 0.5 * (np.square(values - self.mean) @ (1 / self.variance))


class Average(Struct, frozen=True, eq=False, tag="average"):
    """The mean of one Gaussian density a column."""

    mean: Floats
    variance: Floats

    @property
    def log_peak(self) -> float:
        return float(self.log_density(self.mean[None])[0])

    def log_density(self, values: Floats) -> Floats:
        each = -0.5 * (LOG_TWO_PI + np.log(self.variance) + np.square(values - self.mean) / self.variance)
        total: Floats = np.logaddexp.reduce(each, axis=1)
        return total - math.log(len(self.mean))


class Multivariate(Struct, frozen=True, eq=False, tag="multivariate"):
    """One Gaussian with the full covariance."""

    mean: Floats
    whitener: Floats  # (values - mean) @ whitener has the identity as its covariance
    log_peak: float
    shrinkage: float  # share of the identity mixed into a singular correlation matrix

    def log_density(self, values: Floats) -> Floats:
        white = (values - self.mean) @ self.whitener
        distances: Floats = np.einsum("ij,ij->i", white, white)
        return self.log_peak - 0.5 * distances


def fit_multivariate(baseline: Moments) -> Multivariate:
    width = len(baseline.mean)
    scale = np.sqrt(baseline.variance)
    correlation = baseline.covariance / np.outer(scale, scale)
    if baseline.count <= width + 1:
        shrinkage = max(oas_shrinkage(correlation, baseline.count), _LEAST_SHRINKAGE)
    else:
        shrinkage = _LEAST_SHRINKAGE if np.linalg.eigvalsh(correlation)[0] < _SINGULAR else 0.0
    factor = np.linalg.cholesky((1 - shrinkage) * correlation + shrinkage * np.eye(width))
    log_peak = -0.5 * width * LOG_TWO_PI - float(np.sum(np.log(np.diag(factor)) + np.log(scale)))
    return Multivariate(baseline.mean, np.linalg.inv(factor).T / scale[:, None], log_peak, shrinkage)


def oas_shrinkage(correlation: Floats, count: int) -> float:
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero, 2010) of a matrix with a unit diagonal."""
    mean_square = float(np.mean(np.square(correlation)))
    excess = (count + 1) * (mean_square - 1 / len(correlation))
    return 1.0 if excess <= 0 else min((mean_square + 1) / excess, 1.0)
