"""A density from the nearest good units: how far a unit lies from the closest blend of them. It is unnormalised."""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, blocks, require, sample_of, spread_sample
from qa_anomaly.stats.gaussian import is_whitener
from qa_anomaly.stats.likeness import Likeness, fit_likeness
from qa_anomaly.stats.search import Search
from qa_anomaly.stats.shrinkage import oas_shrinkage, shrunk, whitener_of
from qa_anomaly.stats.unskewing import Unskewing

MOST_REFERENCE_UNITS = 3000
NEIGHBOURS = 16
_RIDGE = 0.1  # what leaning on a neighbour costs, as a share of its squared distance
_LEAST_RADIUS = 0.01  # in sigmas; it keeps the density of a duplicate finite
_ROUNDING = 0.02  # of the gauges' squared rounding error is added to that
_LEAST_SHRINKAGE = 0.01
_FAR = 1e6  # sigmas; farther readings are held there, where their squares cannot overflow


class Neighbours(Struct, frozen=True, eq=False, dict=True, tag="neighbours"):
    """log p(x) = -d log radius, and lower still near known defects."""

    unskewing: Unskewing
    whitener: Floats  # makes the scatter of good units about their neighbours round
    reference: Floats  # good units, unskewed and whitened
    floor: float  # the radius that rounding by the gauges alone would give
    likeness: Likeness | None = None

    def __post_init__(self) -> None:
        sound = all_finite((self.reference.size // self.width, self.width), self.reference) and self.reference.size
        sound = sound and is_whitener(self.whitener, self.width) and _LEAST_RADIUS <= self.floor < math.inf
        require(sound and (not self.likeness or self.likeness.landmarks.shape[1] == self.width), "density")

    @property
    def width(self) -> int:
        return self.unskewing.mean.size

    @property
    def log_peak(self) -> float:
        return -self.width * math.log(_LEAST_RADIUS)

    @cached_property
    def _search(self) -> Search:
        return Search(self.reference)

    def log_density(self, values: Floats) -> Floats:
        standard = np.minimum(np.maximum(self.unskewing(values), -_FAR), _FAR)
        usable = np.isfinite(values).all(axis=1)
        standard[~usable] = 0
        depth = np.empty(len(values))
        for block in blocks(len(values), 256):
            white = standard[block] @ self.whitener
            nearest = self._search.nearest(white, min(NEIGHBOURS, len(self.reference)))
            depth[block] = _log_radius(self.reference[nearest] - white[:, None], self.floor)
            if self.likeness:
                depth[block] = self.likeness(standard[block], depth[block])
        return np.where(usable, -self.width * depth, -np.inf)


def fit_neighbours(good: Floats, unskewing: Unskewing, steps: Floats, defects: Floats) -> Neighbours:
    standard = unskewing(sample_of(good, MOST_REFERENCE_UNITS))
    count, width = standard.shape
    rounding = np.diag(np.square(steps / unskewing.scale) / 12)
    probes = np.arange(count)[spread_sample(count, max(800, 3 * width))]
    around = Search(standard).nearest_others(probes, min(10, count // 2)).T
    residuals = standard[probes] - sum(standard[rows] for rows in around) / len(around)
    scatter = residuals.T @ residuals / len(probes) + rounding + 1e-12 * np.eye(width)
    scatter /= scatter.diagonal().mean()
    whitener = whitener_of(shrunk(scatter, len(probes), max(oas_shrinkage(scatter, len(probes)), _LEAST_SHRINKAGE)))
    whitener /= math.sqrt(max(float(np.mean(np.square(standard @ whitener))), 1))
    reference = standard @ whitener
    floor = math.sqrt(_ROUNDING * float(np.sum(rounding @ whitener * whitener)) + _LEAST_RADIUS**2)
    if not len(defects):
        return Neighbours(unskewing, whitener, reference, floor)
    probes = probes[spread_sample(len(probes), 800)]
    offsets = reference[Search(reference).nearest_others(probes, min(NEIGHBOURS, count - 1))] - reference[probes, None]
    known = np.clip(unskewing(defects), -_FAR, _FAR)
    likeness = fit_likeness(standard, known, standard[probes], _log_radius(offsets, floor))
    return Neighbours(unskewing, whitener, reference, floor, likeness)


def _log_radius(offsets: Floats, floor: float) -> Floats:
    """radius^2 is floor^2 + the least |sum w offset|^2 + ridge sum w^2 |offset|^2, over weights w that sum to 1."""
    count = offsets.shape[1]
    gram = offsets @ offsets.transpose(0, 2, 1)
    diagonal = gram.reshape(len(gram), -1)[:, :: count + 1]
    diagonal *= 1 + _RIDGE
    diagonal += 1e-6
    total = np.linalg.solve(gram, np.ones((count, 1))).sum(axis=(1, 2))
    return np.asarray(0.5 * np.log(1 / total + floor**2))
