"""An unnormalised density from a unit's distance to the closest weighted mean of its nearest good units."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct, structs

from qa_anomaly.stats.arrays import Floats, Matrix, all_finite, blocks, require, sample_of, stratified_rows
from qa_anomaly.stats.baseline import Baseline
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.defect_classifier import DefectClassifier, fit_defect_classifier
from qa_anomaly.stats.detectors.multivariate import is_whitener
from qa_anomaly.stats.detectors.protocol import DetectorFit, Marginals
from qa_anomaly.stats.false_alarms import FalseAlarmLimit, quantile_limit, tail_size
from qa_anomaly.stats.mixture import fit_mixture
from qa_anomaly.stats.neighbour_search import NeighbourSearch
from qa_anomaly.stats.shrinkage import oas_shrinkage, shrunk, whitener_of
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler, fit_scaler

MOST_REFERENCE_UNITS = 3000
NEIGHBOURS = 16
_RIDGE = 0.1  # the penalty on a neighbour's weight, as a share of its squared distance
_LEAST_RADIUS = 0.01  # in sigmas; it keeps the density of a duplicate finite
_ROUNDING = 0.02  # the share of the gauges' squared rounding error that is added to the least squared radius
_LEAST_SHRINKAGE = 0.01
_MAX_SIGMAS = 1e6  # readings are clipped here, so that their squares cannot overflow


class Neighbours(Struct, frozen=True, eq=False, dict=True):
    """The density log p(x) = -d log(radius), which a classifier may lower near known defects."""

    scaler: YeoJohnsonScaler
    whitener: Floats  # (d, d); whitens the residuals of good units from the mean of their neighbours
    reference: Floats  # good units, unskewed and whitened
    floor: float  # the radius that rounding by the gauges alone would give
    classifier: DefectClassifier | None = None

    def __post_init__(self) -> None:
        sound = all_finite((self.reference.size // self.width, self.width), self.reference) and self.reference.size
        sound = sound and is_whitener(self.whitener, self.width) and _LEAST_RADIUS <= self.floor < math.inf
        require(sound and (not self.classifier or self.classifier.landmarks.shape[1] == self.width), "density")

    @property
    def width(self) -> int:
        return self.scaler.mean.size

    @property
    def log_peak(self) -> float:
        return -self.width * math.log(_LEAST_RADIUS)

    @cached_property
    def _search(self) -> NeighbourSearch:
        return NeighbourSearch(self.reference)

    def log_density(self, values: Floats) -> Floats:
        standard = np.minimum(np.maximum(self.scaler(values), -_MAX_SIGMAS), _MAX_SIGMAS)
        usable = np.isfinite(values).all(axis=1)
        standard[~usable] = 0
        log_radius = np.empty(len(values))
        for block in blocks(len(values), 256):
            white = standard[block] @ self.whitener
            nearest = self._search.nearest(white, min(NEIGHBOURS, len(self.reference)))
            log_radius[block] = _log_radius(self.reference[nearest] - white[:, None], self.floor)
            if self.classifier:
                log_radius[block] = self.classifier(standard[block], log_radius[block])
        return np.where(usable, -self.width * log_radius, -np.inf)

    @property
    def formula(self) -> str:
        lowered = " It is lower still near known defects." if self.classifier else ""
        return (
            f"ln p(x) = −d · ln r, where d = {self.width} and r is the whitened distance from the unit to its "
            f"nearest neighbours among {len(self.reference):,} good units. It is not normalised.{lowered}"
        )

    def with_reference(self, units: Floats) -> Self:
        white = np.clip(self.scaler(units), -_MAX_SIGMAS, _MAX_SIGMAS) @ self.whitener
        return structs.replace(self, reference=np.vstack([self.reference, white]))

    def marginals(self) -> Marginals:
        return Marginals(self.scaler.mean, self.scaler.scale, self.scaler.power)

    def false_alarm_limit(self, baseline: Baseline, held_out_scores: Callable[[], Floats]) -> FalseAlarmLimit:
        scores = self._allowing_one_step(held_out_scores(), baseline)
        return quantile_limit(scores, self.log_peak, self.width, heavy=False)  # a score is a log distance already

    def mixture(self, readings: Baseline, transformed: bool) -> GaussianMixture:
        return fit_mixture(readings, several=True)

    def _allowing_one_step(self, scores: Floats, baseline: Baseline) -> Floats:
        """Lower the tail of a short history's held-out scores to that of a unit one gauge step from a good one.

        With coarse gauges every unit has a duplicate, so no score shows what a new mix of usual readings would get.
        """
        good, steps = baseline.values, baseline.steps
        if len(good) >= 400 or 2 * len(distinct := np.unique(good[:], axis=0)) > len(good):
            return scores
        moves = np.concatenate([np.diag(steps), -np.diag(steps)])
        moved = (sample_of(distinct, 20)[:, None] + moves).reshape(-1, len(steps))
        lowest = self.log_density(np.clip(moved, distinct.min(axis=0), distinct.max(axis=0))).min()
        ordered = np.sort(scores)
        tail = ordered[: tail_size(len(scores)) + 1]
        np.minimum(tail, lowest, out=tail)
        return ordered


def fit_neighbours_detector(baseline: Baseline, defects: Floats, for_auto: bool = False) -> DetectorFit:
    """Fit the neighbours density. With `for_auto`, also unskew the readings and learn from the (k, d) defects."""

    def fit(units: Matrix, known: Floats) -> Neighbours:
        units = sample_of(units, MOST_REFERENCE_UNITS)
        scaler = fit_scaler(units, baseline.steps, unskew=for_auto)
        return fit_neighbours(units, scaler, baseline.steps, known if for_auto else known[:0])

    detector, summary = fit(baseline.values, defects), "Each unit is compared with its nearest good units."
    return DetectorFit(detector, fit, summary, uses_defects=detector.classifier is not None, is_slow=True)


def fit_neighbours(good: Floats, scaler: YeoJohnsonScaler, steps: Floats, defects: Floats) -> Neighbours:
    standard = scaler(sample_of(good, MOST_REFERENCE_UNITS))
    count, width = standard.shape
    rounding = np.diag(np.square(steps / scaler.scale) / 12)
    probes = np.arange(count)[stratified_rows(count, max(800, 3 * width))]
    around = NeighbourSearch(standard).nearest_others(probes, min(10, count // 2)).T
    residuals = standard[probes] - sum(standard[rows] for rows in around) / len(around)
    scatter = residuals.T @ residuals / len(probes) + rounding + 1e-12 * np.eye(width)
    scatter /= scatter.diagonal().mean()
    whitener = whitener_of(shrunk(scatter, len(probes), max(oas_shrinkage(scatter, len(probes)), _LEAST_SHRINKAGE)))
    whitener /= math.sqrt(max(float(np.mean(np.square(standard @ whitener))), 1))
    reference = standard @ whitener
    floor = math.sqrt(_ROUNDING * float(np.sum(rounding @ whitener * whitener)) + _LEAST_RADIUS**2)
    if not len(defects):
        return Neighbours(scaler, whitener, reference, floor)
    probes = probes[stratified_rows(len(probes), 800)]
    offsets = (
        reference[NeighbourSearch(reference).nearest_others(probes, min(NEIGHBOURS, count - 1))]
        - reference[probes, None]
    )
    known = np.clip(scaler(defects), -_MAX_SIGMAS, _MAX_SIGMAS)
    classifier = fit_defect_classifier(standard, known, standard[probes], _log_radius(offsets, floor))
    return Neighbours(scaler, whitener, reference, floor, classifier)


def _log_radius(offsets: Floats, floor: float) -> Floats:
    """Return the (n,) log radii from the (n, k, d) offsets of each unit's neighbours.

    radius^2 is floor^2 + the least |sum w offset|^2 + ridge sum w^2 |offset|^2, over weights w that sum to 1.
    """
    count = offsets.shape[1]
    gram = offsets @ offsets.transpose(0, 2, 1)
    diagonal = gram.reshape(len(gram), -1)[:, :: count + 1]
    diagonal *= 1 + _RIDGE
    diagonal += 1e-6
    total = np.linalg.solve(gram, np.ones((count, 1))).sum(axis=(1, 2))
    return np.asarray(0.5 * np.log(1 / total + floor**2))
