"""The densities that treat each characteristic by itself, and so ignore correlations."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, require
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.multivariate import LOG_TWO_PI
from qa_anomaly.stats.detectors.protocol import Detector, DetectorFit, Marginals, empirical_limit
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.mixture import independent_component, sample_scaler, single_component
from qa_anomaly.stats.moments import Moments, moments


class _ByColumn(Struct, frozen=True, eq=False, dict=True):
    mean: Floats
    variance: Floats

    def __post_init__(self) -> None:
        require(all_finite((self.width,), self.mean, self.variance) and (self.variance > 0).all(), "density")

    @property
    def width(self) -> int:
        return self.mean.size

    def with_reference(self, units: Floats) -> Self:
        return self

    def marginals(self) -> Marginals:
        return Marginals(self.mean, np.sqrt(self.variance), np.ones(self.width))

    def false_alarm_limit(self: Detector, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        return empirical_limit(self, baseline, held_out_scores, not baseline.looks_gaussian, units_a_column=0)

    def mixture(self, readings: Baseline, transformed: bool) -> GaussianMixture:
        return independent_component(sample_scaler(readings)) if transformed else single_component(readings, None)


class Independent(_ByColumn, frozen=True, eq=False):
    """The product of one Gaussian density for each column."""

    formula = "p(x) is the product of one Gaussian density N(x; μ, σ²) for each characteristic."

    @cached_property
    def log_peak(self) -> float:
        return -0.5 * float(np.sum(LOG_TWO_PI + np.log(self.variance)))

    def log_density(self, values: Floats) -> Floats:
        offsets = values - self.mean
        return self.log_peak - np.square(offsets, out=offsets) @ (0.5 / self.variance)


class Average(_ByColumn, frozen=True, eq=False):
    """The mean of one Gaussian density for each column."""

    formula = "p(x) is the mean of one Gaussian density N(x; μ, σ²) for each characteristic."

    @property
    def log_peak(self) -> float:
        return float(self.log_density(self.mean[None])[0])

    def log_density(self, values: Floats) -> Floats:
        each = -0.5 * (LOG_TWO_PI + np.log(self.variance) + np.square(values - self.mean) / self.variance)
        total: Floats = np.logaddexp.reduce(each, axis=1)
        return np.where(np.isinf(values).any(axis=1), -np.inf, total - math.log(self.width))


def fit_independent(baseline: Baseline, defects: Floats) -> DetectorFit:
    summary = "One Gaussian for each characteristic, multiplied together; correlations are not checked."
    return _fit_by_column(Independent, baseline, summary)


def fit_average(baseline: Baseline, defects: Floats) -> DetectorFit:
    summary = "The mean of one Gaussian density for each characteristic; correlations are not checked."
    return _fit_by_column(Average, baseline, summary)


def _fit_by_column(kind: type[Independent | Average], baseline: Baseline, summary: str) -> DetectorFit:
    def detector(found: Moments) -> Detector:
        return kind(found.mean, found.variance)

    return DetectorFit(detector(baseline.moments), lambda units, _: detector(moments(units, baseline.steps)), summary)
