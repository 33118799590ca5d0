"""The Gaussian densities, in log space. Each scores an (n, d) array."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, require, squared_lengths
from qa_anomaly.stats.moments import Moments
from qa_anomaly.stats.shrinkage import LEAST_SHRINKAGE, oas_shrinkage, shrunk, whitener_of

LOG_TWO_PI = math.log(2 * math.pi)
_SINGULAR = 1e-11  # least share of a column's variance that the other columns may leave unexplained


class _ByColumn(Struct, frozen=True, eq=False, dict=True):
    mean: Floats
    variance: Floats

    def __post_init__(self) -> None:
        require(all_finite((self.width,), self.mean, self.variance) and (self.variance > 0).all(), "density")

    @property
    def width(self) -> int:
        return self.mean.size


class Independent(_ByColumn, frozen=True, eq=False, tag="independent"):
    """The product of one Gaussian a column."""

    @cached_property
    def log_peak(self) -> float:
        return -0.5 * float(np.sum(LOG_TWO_PI + np.log(self.variance)))

    def log_density(self, values: Floats) -> Floats:
        offsets = values - self.mean
        return self.log_peak - np.square(offsets, out=offsets) @ (0.5 / self.variance)


class Average(_ByColumn, frozen=True, eq=False, tag="average"):
    """The mean of one Gaussian density a column."""

    @property
    def log_peak(self) -> float:
        return float(self.log_density(self.mean[None])[0])

    def log_density(self, values: Floats) -> Floats:
        each = -0.5 * (LOG_TWO_PI + np.log(self.variance) + np.square(values - self.mean) / self.variance)
        total: Floats = np.logaddexp.reduce(each, axis=1)
        return np.where(np.isinf(values).any(axis=1), -np.inf, total - math.log(self.width))


class Multivariate(Struct, frozen=True, eq=False, dict=True, tag="multivariate"):
    """One Gaussian with the full covariance."""

    mean: Floats
    whitener: Floats  # triangular; (values - mean) @ whitener has the identity as its covariance
    shrinkage: float  # see `shrunk`

    def __post_init__(self) -> None:
        require(all_finite((self.width,), self.mean) and is_whitener(self.whitener, self.width), "density")

    @property
    def width(self) -> int:
        return self.mean.size

    @cached_property
    def log_peak(self) -> float:
        return float(np.log(self.whitener.diagonal()).sum()) - 0.5 * self.width * LOG_TWO_PI

    def whitened(self, values: Floats) -> Floats:
        return (values - self.mean) @ self.whitener

    def log_density(self, values: Floats) -> Floats:
        return self.log_peak - 0.5 * squared_lengths(self.whitened(values))


def is_whitener(matrix: Floats, width: int) -> bool:
    return all_finite((width, width), matrix) and bool((matrix.diagonal() > 0).all())


def fit_multivariate(baseline: Moments, shrinkage: float = 0.0) -> Multivariate:
    """A singular covariance is shrunk even where no `shrinkage` is asked for."""
    scale = np.sqrt(baseline.variance)[:, None]
    correlation = baseline.covariance / (scale * scale.T)
    if not shrinkage and baseline.count <= len(scale) + 1:
        shrinkage = max(oas_shrinkage(correlation, baseline.count), LEAST_SHRINKAGE)
    if not shrinkage:
        with suppress(np.linalg.LinAlgError):
            whitener = whitener_of(correlation)
            if squared_lengths(whitener).max() < 1 / _SINGULAR:
                return Multivariate(baseline.mean, whitener / scale, 0.0)
        shrinkage = LEAST_SHRINKAGE
    return Multivariate(baseline.mean, whitener_of(shrunk(correlation, baseline.count, shrinkage)) / scale, shrinkage)
