"""One Gaussian with the full covariance."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, require, squared_lengths
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.protocol import DetectorFit, Marginals, empirical_limit
from qa_anomaly.stats.false_alarms import FalseAlarmLimit, HotellingLimit
from qa_anomaly.stats.mixture import fit_mixture, single_component
from qa_anomaly.stats.moment_tests import has_gaussian_tails
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.shrinkage import LEAST_SHRINKAGE, oas_shrinkage, shrunk, whitener_of

LOG_TWO_PI = math.log(2 * math.pi)
# Imputing a share s of the readings cuts the effective sample size by 2.5 s, up to a limit. Found by simulation.
_IMPUTATION_COST, _MOST_LOST = 2.5, 0.25
_SINGULAR = 1e-11  # least share of a column's variance that the other columns may leave unexplained


class Multivariate(Struct, frozen=True, eq=False, dict=True):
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

    @property
    def formula(self) -> str:
        shrunk = f" Its correlations are shrunk by {self.shrinkage:.2%}." if self.shrinkage else ""
        return (
            "ln p(x) = ln p(μ) − ½ (x − μ)′ Σ⁻¹ (x − μ), where Σ is the baseline's covariance and "
            f"ln p(μ) = {self.log_peak:.4f}.{shrunk}"
        )

    def with_reference(self, units: Floats) -> Self:
        return self

    def marginals(self) -> Marginals:
        return Marginals(self.mean, np.linalg.norm(np.linalg.inv(self.whitener), axis=0), np.ones(self.width))

    def false_alarm_limit(self, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        """Return Hotelling's exact limit where the units are Gaussian and independent, and otherwise a quantile."""
        if self.shrinkage or not baseline.looks_gaussian:
            return empirical_limit(self, baseline, held_out_scores, heavy=not baseline.looks_gaussian)
        white, varied = self.whitened(baseline.normality_sample), baseline.moments.least < baseline.moments.greatest
        if not has_gaussian_tails(white if varied.all() else white[:, varied]):
            return empirical_limit(self, baseline, held_out_scores, heavy=True)
        count = len(baseline.values)
        lost = int((count - self.width) * min(_IMPUTATION_COST * baseline.imputed_share, _MOST_LOST))
        return HotellingLimit(count - lost, self.width, self.log_peak)

    def mixture(self, readings: Baseline, transformed: bool) -> GaussianMixture:
        if transformed:
            return fit_mixture(readings, several=False)
        return single_component(readings, self.whitener)


def is_whitener(matrix: Floats, width: int) -> bool:
    return all_finite((width, width), matrix) and bool((matrix.diagonal() > 0).all())


def fit_multivariate(baseline: Moments, shrinkage: float = 0.0) -> Multivariate:
    """Fit a Gaussian to the moments. A singular covariance is shrunk even if `shrinkage` is 0."""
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


def fit_multivariate_detector(baseline: Baseline, defects: Floats) -> DetectorFit:
    detector = fit_multivariate(baseline.moments)
    note = "The covariance was singular (too few units, or a redundant column) and was shrunk."
    return DetectorFit(
        detector,
        lambda units, _: fit_multivariate(moments(units, baseline.steps)),
        "One Gaussian with the full covariance of the characteristics.",
        notes=(note,) if detector.shrinkage else (),
    )
