"""One Gaussian of readings that Yeo-Johnson powers have made symmetric."""

from collections.abc import Callable
from typing import Self

from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, require
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.multivariate import Multivariate
from qa_anomaly.stats.detectors.protocol import Marginals, empirical_limit
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.mixture import fit_mixture
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler


class Unskewed(Struct, frozen=True, eq=False):
    """The Gaussian density of the unskewed readings."""

    scaler: YeoJohnsonScaler
    gaussian: Multivariate

    def __post_init__(self) -> None:
        require(self.scaler.mean.size == self.width, "density")

    @property
    def width(self) -> int:
        return self.gaussian.width

    @property
    def log_peak(self) -> float:
        return self.gaussian.log_peak

    def log_density(self, values: Floats) -> Floats:
        return self.gaussian.log_density(self.scaler(values))

    @property
    def formula(self) -> str:
        return f"{self.gaussian.formula} Here x is the standardised and unskewed readings."

    def with_reference(self, units: Floats) -> Self:
        return self

    def marginals(self) -> Marginals:
        return Marginals(self.scaler.mean, self.scaler.scale, self.scaler.power)

    def false_alarm_limit(self, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        return empirical_limit(self, baseline, held_out_scores, heavy=not baseline.looks_gaussian)

    def mixture(self, readings: Baseline, transformed: bool) -> GaussianMixture:
        return fit_mixture(readings, several=False)
