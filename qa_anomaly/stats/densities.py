"""The methods by name, the densities that they fit, and Auto's choice among them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, Matrix, require, sample_of
from qa_anomaly.stats.bell_shape import is_one_cloud
from qa_anomaly.stats.gaussian import Average, Independent, Multivariate, fit_multivariate
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.neighbours import MOST_REFERENCE_UNITS, Neighbours, fit_neighbours
from qa_anomaly.stats.shrinkage import held_out_shrinkage
from qa_anomaly.stats.unskewing import Unskewing, fit_unskewing

Method = Literal["auto", "independent", "multivariate", "average", "neighbours"]
METHODS: tuple[Method, ...] = get_args(Method)

_AMPLE = 10  # units a column, from which on shrinkage gains less than the exact false-alarm limit is worth
_MOST_TO_UNSKEW = 20_000


class Unskewed(Struct, frozen=True, eq=False, tag="unskewed"):
    """The Gaussian density of the unskewed readings."""

    unskewing: Unskewing
    gaussian: Multivariate

    def __post_init__(self) -> None:
        require(self.unskewing.mean.size == self.width, "density")

    @property
    def width(self) -> int:
        return self.gaussian.width

    @property
    def log_peak(self) -> float:
        return self.gaussian.log_peak

    def log_density(self, values: Floats) -> Floats:
        return self.gaussian.log_density(self.unskewing(values))


# A tagged union, so that a stored model names its density and is checked against it on load.
Density = Independent | Multivariate | Average | Unskewed | Neighbours


@dataclass(frozen=True)
class Recipe:
    """A density, and the way to fit its like to other units."""

    density: Density
    refit: Callable[[Floats, Floats], Density]  # of good units and defects


def fit_density(
    method: Method, good: Matrix, whole: Moments, steps: Floats, defects: Floats, bell_shaped: bool
) -> Recipe:
    """`whole` has the moments of `good`. `bell_shaped` says that no column's shape is in doubt."""
    if method == "auto":
        return _auto(good, whole, steps, defects, bell_shaped)
    if method == "neighbours":
        return _neighbours(good, steps, defects[:0], straighten=False)

    def gaussian(baseline: Moments) -> Density:
        if method == "multivariate":
            return fit_multivariate(baseline)
        return (Independent if method == "independent" else Average)(baseline.mean, baseline.variance)

    return Recipe(gaussian(whole.with_steps(steps)), lambda units, _: gaussian(moments(units, steps)))


def _auto(good: Matrix, whole: Moments, steps: Floats, defects: Floats, bell_shaped: bool) -> Recipe:
    sample = sample_of(good, max(MOST_REFERENCE_UNITS, _AMPLE * len(steps)))
    unskewing = fit_unskewing(sample, steps, straighten=not bell_shaped)
    standard = unskewing(sample)
    if not is_one_cloud(standard):
        return _neighbours(good, steps, defects, straighten=True)
    shrinkage = held_out_shrinkage(standard) if len(good) < _AMPLE * len(steps) else 0.0
    if shrinkage < 0.01 and len(good) >= 2 * len(steps) + 10:
        shrinkage = 0.0

    def gaussian(baseline: Moments, step: Floats) -> Multivariate:
        return fit_multivariate(baseline.with_variance(np.maximum(baseline.variance, step**2 / 4)), shrinkage)

    def unskewed(units: Matrix, _: Floats) -> Density:
        units = sample_of(units, _MOST_TO_UNSKEW)
        unskewing = fit_unskewing(units, steps)
        step = steps / unskewing.scale
        return Unskewed(unskewing, gaussian(moments(unskewing(units), step), step))

    if unskewing.bends:
        return Recipe(unskewed(good, defects), unskewed)
    return Recipe(gaussian(whole.with_steps(steps), steps), lambda units, _: gaussian(moments(units, steps), steps))


def _neighbours(good: Matrix, steps: Floats, defects: Floats, straighten: bool) -> Recipe:
    def fit(units: Matrix, known: Floats) -> Density:
        units = sample_of(units, MOST_REFERENCE_UNITS)
        return fit_neighbours(units, fit_unskewing(units, steps, straighten), steps, known[: len(defects)])

    return Recipe(fit(good, defects), fit)
