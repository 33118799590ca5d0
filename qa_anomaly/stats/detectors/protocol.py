"""What the rest of the program needs from a density, and from the fit that made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from msgspec import structs

from qa_anomaly.stats.arrays import Floats, folds_of, sample_of
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.dependence import folds_in_order
from qa_anomaly.stats.false_alarms import FalseAlarmLimit, HotellingLimit, QuantileLimit, quantile_limit

MOST_CALIBRATED = 20_000  # units whose scores set a false-alarm limit
_STABLE_COUNT = 5000  # from so many units on, no single one moves a Gaussian fit


class Marginals(NamedTuple):
    """Each column's distribution, as (d,) arrays. A Yeo-Johnson power of 1 leaves a column as it is."""

    mean: Floats
    sd: Floats
    power: Floats


class Detector(Protocol):
    """A fitted density of good units with d readings each."""

    @property
    def width(self) -> int: ...

    @property
    def log_peak(self) -> float:
        """The highest log density that a unit can have."""

    @property
    def formula(self) -> str:
        """A sentence that defines the density, for the model record."""

    def log_density(self, values: Floats) -> Floats:
        """Return the (n,) natural logs of the density of (n, d) units. Lower is more unusual."""

    def marginals(self) -> Marginals: ...

    def with_reference(self, units: Floats) -> Self:
        """Return the detector with (k, d) more good units to compare with, if it compares with any."""

    def false_alarm_limit(self, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        """Return how epsilon and the false-alarm rate follow from each other. `held_out_scores` is slow to call."""

    def mixture(self, readings: Baseline, transformed: bool) -> GaussianMixture:
        """Return the mixture that explains a flag. `transformed` says that the plan transforms these readings."""


@dataclass(frozen=True)
class DetectorFit:
    """A fitted detector, with a function that fits the same kind of detector to other units."""

    detector: Detector
    refit: Callable[[Floats, Floats], Detector]  # takes (n, d) good units and (k, d) defects
    summary: str  # what was fitted and why; "{names}" stands for the columns in `named`
    named: Sequence[int] = ()
    notes: tuple[str, ...] = ()
    uses_defects: bool = False
    is_slow: bool = False  # scoring a million units takes many seconds
    cap: HotellingLimit | None = None  # see `QuantileLimit`

    def false_alarm_limit(self, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        limit = self.detector.false_alarm_limit(baseline, held_out_scores)
        return structs.replace(limit, cap=self.cap) if isinstance(limit, QuantileLimit) else limit

    def cross_fitted(self, good: Floats, defects: Floats, progress: Callable[[float], None]) -> tuple[Floats, Floats]:
        """Return each unit's log density under a fit that left it out, shifted to the peak of the full fit."""
        folds = 5 if good.size > 5000 else min(10, len(good))
        good_fold, defect_fold = folds_in_order(good, folds), folds_of(len(defects), folds)
        good_scores, defect_scores = np.empty(len(good)), np.empty(len(defects))
        for fold in range(folds):
            progress(fold / folds)
            detector = self.refit(good[good_fold != fold], defects[defect_fold != fold])
            shift = self.detector.log_peak - detector.log_peak
            good_scores[good_fold == fold] = detector.log_density(good[good_fold == fold]) + shift
            defect_scores[defect_fold == fold] = detector.log_density(defects[defect_fold == fold]) + shift
        return good_scores, defect_scores


def empirical_limit(
    detector: Detector,
    baseline: Baseline,
    held_out_scores: Callable[[], Floats],
    heavy: bool,
    units_a_column: int = 500,
) -> FalseAlarmLimit:
    """Return a quantile limit from held-out scores or, where the baseline is long enough, from its own scores."""
    is_long = len(baseline.values) >= max(_STABLE_COUNT, units_a_column * detector.width)
    scores = detector.log_density(sample_of(baseline.values, MOST_CALIBRATED)) if is_long else held_out_scores()
    return quantile_limit(scores, detector.log_peak, detector.width, heavy)
