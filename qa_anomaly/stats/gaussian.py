"""The Gaussian densities, in log space. Each scores an (n, d) array."""

import math

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, require, squared_lengths
from qa_anomaly.stats.moments import Moments

LOG_TWO_PI = math.log(2 * math.pi)
_SINGULAR = 1e-11  # least share of a column's variance that the other columns may leave unexplained
_LEAST_SHRINKAGE = 1e-4
_SHRINKAGES = np.array([1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])


class _ByColumn(Struct, frozen=True, eq=False):
    mean: Floats
    variance: Floats

    def __post_init__(self) -> None:
        require(all_finite((self.width,), self.mean, self.variance) and (self.variance > 0).all(), "density")

    @property
    def width(self) -> int:
        return self.mean.size


class Independent(_ByColumn, frozen=True, eq=False, tag="independent"):
    """The product of one Gaussian a column."""

    @property
    def log_peak(self) -> float:
        return -0.5 * float(np.sum(LOG_TWO_PI + np.log(self.variance)))

    def log_density(self, values: Floats) -> Floats:
        return self.log_peak - 0.5 * (np.square(values - self.mean) @ (1 / self.variance))


class Average(_ByColumn, frozen=True, eq=False, tag="average"):
    """The mean of one Gaussian density a column."""

    @property
    def log_peak(self) -> float:
        return float(self.log_density(self.mean[None])[0])

    def log_density(self, values: Floats) -> Floats:
        each = -0.5 * (LOG_TWO_PI + np.log(self.variance) + np.square(values - self.mean) / self.variance)
        total: Floats = np.logaddexp.reduce(each, axis=1)
        return np.where(np.isinf(values).any(axis=1), -np.inf, total - math.log(self.width))


class Multivariate(Struct, frozen=True, eq=False, tag="multivariate"):
    """One Gaussian with the full covariance."""

    mean: Floats
    whitener: Floats  # triangular; (values - mean) @ whitener has the identity as its covariance
    shrinkage: float  # share of the identity mixed into the correlation matrix

    def __post_init__(self) -> None:
        require(all_finite((self.width,), self.mean) and is_whitener(self.whitener, self.width), "density")

    @property
    def width(self) -> int:
        return self.mean.size

    @property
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
    scale, correlation = _standardised(baseline)
    if not shrinkage and baseline.count <= len(scale) + 1:
        shrinkage = max(oas_shrinkage(correlation, baseline.count), _LEAST_SHRINKAGE)
    elif not shrinkage and np.linalg.eigvalsh(correlation)[0] < _SINGULAR:
        shrinkage = _LEAST_SHRINKAGE
    return Multivariate(baseline.mean, whitener_of(correlation, shrinkage) / scale[:, None], shrinkage)


def whitener_of(covariance: Floats, shrinkage: float = 0.0) -> Floats:
    """The inverse Cholesky factor, after mixing in that share of the identity."""
    factor = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * np.eye(len(covariance)))
    return np.asarray(np.linalg.inv(factor).T, dtype=float, order="C")


def oas_shrinkage(correlation: Floats, count: int) -> float:
    """Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero, 2010) of a matrix whose diagonal averages 1."""
    mean_square = float(np.mean(np.square(correlation)))
    excess = (count + 1) * (mean_square - 1 / len(correlation))
    return 1.0 if excess <= 0 else min((mean_square + 1) / excess, 1.0)


def held_out_shrinkage(standard: Floats) -> float:
    """The shrinkage under which each fifth of these standardised units is likeliest, given the others."""
    costs = np.zeros(len(_SHRINKAGES))
    fold_of = np.random.default_rng(0).permutation(len(standard)) % 5
    for fold in range(5):
        kept, left = standard[fold_of != fold], standard[fold_of == fold]
        centre = kept.mean(axis=0)
        variances, axes = np.linalg.eigh((kept - centre).T @ (kept - centre) / len(kept))
        shrunk = np.outer(1 - _SHRINKAGES, np.maximum(variances, 0)) + _SHRINKAGES[:, None]
        costs += (np.square((left - centre) @ axes).sum(axis=0) / shrunk + len(left) * np.log(shrunk)).sum(axis=1)
    return float(_SHRINKAGES[np.argmin(costs)])


def _standardised(baseline: Moments) -> tuple[Floats, Floats]:
    scale = np.sqrt(baseline.variance)
    return scale, baseline.covariance / np.outer(scale, scale)
