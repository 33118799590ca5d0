"""Auto's choice between one Gaussian and the nearest neighbours."""

from dataclasses import replace

import numpy as np

from qa_anomaly.stats.arrays import Floats, Matrix, sample_of
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.dependence import is_serial
from qa_anomaly.stats.detectors.multivariate import Multivariate, fit_multivariate
from qa_anomaly.stats.detectors.neighbours import MOST_REFERENCE_UNITS, fit_neighbours_detector
from qa_anomaly.stats.detectors.protocol import Detector, DetectorFit
from qa_anomaly.stats.detectors.unskewed import Unskewed
from qa_anomaly.stats.false_alarms import CAP_MARGIN, HotellingLimit
from qa_anomaly.stats.moment_tests import is_single_gaussian
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.shrinkage import held_out_shrinkage
from qa_anomaly.stats.yeo_johnson import fit_scaler

_AMPLE_UNITS_PER_COLUMN = 10  # with more, shrinkage is not worth the loss of the exact false-alarm limit
_MOST_TO_UNSKEW = 20_000
_MOST_CAPPED = 150  # units; more show their own tail well enough
_FAR_OUT, _VERY_SKEWED = 3.5, 1.5  # sigmas, and skewness; chosen on simulated short histories
_THREE_SIGMA_RATE = 0.0027
_PLAINLY_NOT_GAUSSIAN = 4  # a standard normal score of skewness or kurtosis


def fit_auto(baseline: Baseline, defects: Floats) -> DetectorFit:
    """Fit one Gaussian, unskewed if need be, where that describes the baseline, and otherwise nearest neighbours."""
    count, steps = len(baseline.values), baseline.steps
    sample = sample_of(baseline.values, max(MOST_REFERENCE_UNITS, _AMPLE_UNITS_PER_COLUMN * len(steps)))
    scaler = fit_scaler(sample, steps, unskew=not baseline.bell_shaped)
    standard = scaler(sample)
    if not is_single_gaussian(standard):
        return _neighbours(baseline, defects)
    is_short = count < 2 * len(steps) + 10
    shrinkage = held_out_shrinkage(standard) if count < _AMPLE_UNITS_PER_COLUMN * len(steps) else 0.0
    if shrinkage < 0.01 and not is_short:
        shrinkage = 0.0

    def gaussian(found: Moments, step: Floats) -> Multivariate:
        return fit_multivariate(found.with_variance(np.maximum(found.variance, step**2 / 4)), shrinkage)

    def unskewed(units: Matrix, _: Floats) -> Unskewed:
        units = sample_of(units, _MOST_TO_UNSKEW)
        scaler = fit_scaler(units, steps)
        step = steps / scaler.scale
        return Unskewed(scaler, gaussian(moments(scaler(units), step), step))

    why = (
        "there are too few good units to show any other shape"
        if is_short
        else "the good units form one bell-shaped cloud"
    )
    summary = f"Auto chose one Gaussian, because {why}"
    if scaler.is_nonlinear:
        detector = unskewed(baseline.values, defects)
        skewed = np.flatnonzero(detector.scaler.power != 1).tolist()
        fit = DetectorFit(detector, unskewed, f"{summary}{'' if is_short else ' after unskewing {names}'}.", skewed)
    else:
        plain = gaussian(baseline.moments, steps)
        fit = DetectorFit(plain, lambda units, _: gaussian(moments(units, steps), steps), f"{summary}.")
    needs_cap = len(steps) < count <= _MOST_CAPPED and not is_serial(baseline.values)
    return replace(fit, cap=_cap(fit.detector, sample)) if needs_cap else fit


def _cap(detector: Detector, units: Floats) -> HotellingLimit:
    """Return Hotelling's limit, loosened as far as it still flags a unit that is far out in every reading.

    Very skewed readings are not Gaussian even when unskewed, so for them that unit lies farther out.
    """
    mean, sd = units.mean(axis=0), units.std(axis=0)
    skewness = np.mean(((units - mean) / np.where(sd > 0, sd, 1)) ** 3, axis=0)
    sigmas = _FAR_OUT * max(np.abs(skewness).mean() / _VERY_SKEWED, 1) ** 3
    far_out = float(detector.log_density((mean + np.copysign(sigmas * sd, skewness))[None])[0])
    limit = HotellingLimit(len(units), len(mean), detector.log_peak)
    loosening = max(limit.log_epsilon(_THREE_SIGMA_RATE / CAP_MARGIN) - far_out, 0)
    return HotellingLimit(len(units), len(mean), detector.log_peak - loosening)


def _neighbours(baseline: Baseline, defects: Floats) -> DetectorFit:
    worst = np.abs(baseline.shape_scores).max(axis=0)
    non_gaussian = [column for column in np.argsort(-worst).tolist() if worst[column] > _PLAINLY_NOT_GAUSSIAN]
    why = "see the shape of {names}" if non_gaussian else "they form groups or follow a curve"
    summary = (
        f"Auto compares each unit with its nearest good units, because they are not one bell-shaped cloud ({why})."
    )
    return replace(fit_neighbours_detector(baseline, defects, for_auto=True), summary=summary, named=non_gaussian)
