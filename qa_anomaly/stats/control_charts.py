"""Individuals, moving-range and EWMA charts, and Nelson's run rules, with the conventions of R's qcc."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, present

_D2, _D3 = 1.128, 0.8525033  # mean and sd of the range of two standard Gaussian values
EWMA_WEIGHT = 0.2
RULES = {
    1: "One point beyond 3 sigma",
    2: "9 in a row on one side",
    3: "6 in a row rising or falling",
    4: "14 in a row alternating up and down",
    5: "2 of 3 beyond 2 sigma on one side",
    6: "4 of 5 beyond 1 sigma on one side",
    7: "15 in a row within 1 sigma",
    8: "8 in a row beyond 1 sigma, on both sides",
}


@dataclass(frozen=True)
class ControlLimits:
    count: int
    mean: float
    sd: float  # overall, divided by count - 1
    sigma_within: float  # mean moving range / 1.128

    @property
    def lcl(self) -> float:
        return self.mean - 3 * self.sigma_within

    @property
    def ucl(self) -> float:
        return self.mean + 3 * self.sigma_within

    @property
    def mean_range(self) -> float:
        return self.sigma_within * _D2

    @property
    def range_ucl(self) -> float:
        return self.sigma_within * (_D2 + 3 * _D3)


def control_limits(readings: Floats) -> ControlLimits | None:
    """Estimate the limits from (n,) readings in time order, skipping missing ones. Return None for fewer than two."""
    values = present(readings)
    if len(values) < 2:
        return None
    moving_range = float(np.abs(np.diff(values)).mean())
    if moving_range == 0:  # summing equal values leaves rounding, which would pass for spread
        return ControlLimits(len(values), float(values[0]), 0.0, 0.0)
    return ControlLimits(len(values), float(values.mean()), float(values.std(ddof=1)), moving_range / _D2)


def moving_ranges(values: Floats) -> Floats:
    """Return the (n,) moving ranges. Each belongs to the later of its two units, so the first is NaN."""
    return np.abs(np.diff(values, prepend=np.nan))


def ewma(values: Floats, limits: ControlLimits, weight: float = EWMA_WEIGHT) -> tuple[Floats, Floats]:
    """Return the (n,) smoothed values, starting from the mean, and the (n,) half-widths of their 3-sigma limits."""
    steps = min(math.ceil(math.log(1e-17) / math.log1p(-weight)), len(values))  # older weights are below rounding
    decay = (1 - weight) ** np.arange(steps)
    smoothed = limits.mean + np.convolve(values - limits.mean, weight * decay)[: len(values)]
    settled = np.ones(len(values))
    settled[:steps] -= np.square(decay * (1 - weight))
    return smoothed, 3 * limits.sigma_within * np.sqrt(weight / (2 - weight) * settled)


def breaks_rule(rule: int, values: Floats, limits: ControlLimits) -> Bools:
    """Return an (n,) mask of the points that complete a Nelson rule's pattern, or continue it."""
    offset, sigma = values - limits.mean, limits.sigma_within
    step = np.diff(values, prepend=np.nan)

    def either_side(test: Callable[[Floats], Bools], signed: Floats) -> Bools:
        return test(signed) | test(-signed)

    match rule:
        case 1:
            return np.abs(offset) > 3 * sigma
        case 2:
            return either_side(lambda side: _among_last(side > 0, 9, 9), offset)
        case 3:
            return either_side(lambda way: _among_last(way > 0, 5, 5), step)
        case 4:
            return _among_last(step * np.roll(step, 1) < 0, 12, 12)
        case 5:
            return either_side(lambda side: (side > 2 * sigma) & _among_last(side > 2 * sigma, 2, 3), offset)
        case 6:
            return either_side(lambda side: (side > sigma) & _among_last(side > sigma, 4, 5), offset)
        case 7:
            return _among_last(np.abs(offset) <= sigma, 15, 15) & (sigma > 0)
        case 8:
            both_sides = _among_last(offset > sigma, 1, 8) & _among_last(offset < -sigma, 1, 8)
            return _among_last(np.abs(offset) > sigma, 8, 8) & both_sides
    raise ValueError(f"Nelson's rules are numbered 1 to 8, not {rule}.")


def _among_last(holds: Bools, least: int, window: int) -> Bools:
    """Return whether at least `least` of the `window` points that end at each point are true."""
    total = np.concatenate([[0], np.cumsum(holds)])
    found = np.zeros(len(holds), bool)
    found[window - 1 :] = total[window:] - total[:-window] >= least
    return found
