"""Estimates the gauge step of each column."""

import math
from decimal import Decimal

import numpy as np

from qa_anomaly.stats.arrays import Floats, Matrix, sample_of


def gauge_steps(values: Matrix, least: Floats, greatest: Floats, resolution: Floats) -> Floats:
    """Return the (d,) steps: `resolution` where it is given, and otherwise the smallest difference between readings."""
    ordered = np.concatenate([sample_of(values, 300), least[None], greatest[None]]).T.copy()
    ordered.sort()
    spacings = ordered[:, 1:] - ordered[:, :-1]
    noise = 1e-13 * np.abs(ordered[:, 1:])  # what a formula leaves in the last bits is no step
    seen = np.where(spacings > noise, spacings, np.inf).min(axis=1)
    usual = ordered[:, ordered.shape[1] // 2]
    if (mistyped := seen > np.abs(usual) / 5).any():  # readings are multiples of a step: one 254 among 25.4 shows none
        mistyped &= np.abs(usual / seen - np.round(usual / seen)) > 1e-6
        mistyped &= np.count_nonzero(ordered != usual[:, None], axis=1) <= max(len(ordered.T) // 100, 1) + 1
        seen[mistyped] = np.inf
    steps = np.where(np.isnan(resolution), seen, resolution)
    if np.isinf(steps).any():
        nearly_constant = ((ordered == usual[:, None]).mean(axis=1) > 0.8) & np.isfinite(seen)
        size = np.floor(np.log10(np.abs(usual) + 1e-300))
        for column in np.flatnonzero(np.isinf(steps)):
            # A constant shows no step, but nearly constant readings of its size were probably read alike.
            alike = seen[nearly_constant & (size == size[column])]
            steps[column] = np.median(alike) if alike.size else guessed_step(usual[column])
    return steps


def guessed_step(constant: float) -> float:
    """Guess a constant's step from its last digit, but at most 1% of it: 0.1 for 25.4, and 0.01 for 5 or for 0."""
    if not constant or not math.isfinite(constant):
        return 0.01
    digits = Decimal(f"{constant:.10g}").normalize()
    return 10.0 ** min(int(digits.as_tuple().exponent), digits.adjusted() - 2, 0)
