"""Which readings of a unit are to blame, and what would have been usual, from a few Gaussian groups of good units.

Holding the other readings fixed and varying one has a closed form in a Gaussian, so a whole file of flagged units
costs a few matrix products. For a Gaussian model the one group is the model itself.
"""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Floats, Ints, all_finite, require
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler

MOST_BLAMED = 4
_USUAL = 2  # sigmas either way, given the other readings
_AS_MUCH = 0.5  # a reading whose change would help this much of the best is blamed with it
_STILL_ODD = 12  # squared sigmas at which a reading is blamed after a worse one is put right
_NEARLY = 3  # squared sigmas by which a group may be less likely than the best
_FAR = 1e6


@dataclass(frozen=True, eq=False)
class Contributions:
    """Each is (n, MOST_BLAMED), the worst first; unused places have column -1."""

    columns: Ints
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """A Gaussian mixture of the unskewed readings."""

    scaler: YeoJohnsonScaler
    means: Floats  # (k, d)
    precisions: Floats  # (k, d, d), or (k, d) where the readings are taken as independent
    log_weights: Floats  # (k,) of each group's density at its mean

    def __post_init__(self) -> None:
        count, width = self.log_weights.size, self.scaler.mean.size
        sound = count and all_finite((count,), self.log_weights) and all_finite((count, width), self.means)
        square = all_finite((count, width, width), self.precisions) or all_finite((count, width), self.precisions)
        require(sound and square and (self._diagonals > 0).all(), "groups")

    @property
    def _diagonals(self) -> Floats:
        return self.precisions if self.precisions.ndim == 2 else self.precisions.diagonal(axis1=1, axis2=2)

    def standard(self, units: Floats) -> Floats:
        """A missing reading counts as average."""
        return np.clip(np.nan_to_num(self.scaler(units)), -_FAR, _FAR)

    def blame(self, units: Floats) -> Contributions:
        """The reading whose change helps most, one that helps as much, and those that are still odd without it."""
        standard, each = self.standard(units), np.arange(len(units))
        blame = Contributions(np.full((len(units), MOST_BLAMED), -1), *np.zeros((2, len(units), MOST_BLAMED)))
        named, used = np.zeros(units.shape, bool), np.zeros(len(units), np.int64)

        def name(rows: Ints, where: Ints, columns: Ints) -> None:
            places = rows, used[rows]
            blame.columns[places] = columns
            blame.lower[places], blame.upper[places] = lower[where, columns], upper[where, columns]
            named[rows, columns] = True
            used[rows] += 1

        rows = each
        for attempt in range(MOST_BLAMED - 1):
            gains, centres, *usual = self._given_the_others(standard[rows])
            lower, upper = (self.scaler.inverse(end) for end in usual)
            if attempt == 1:  # a partner that is odd without the worst is a fault of its own, and not measured by it
                partners = blame.columns[rows, 1]
                own = np.flatnonzero((partners >= 0) & (gains[np.arange(len(rows)), partners] > _STILL_ODD))
                for ends, now in (blame.lower, lower), (blame.upper, upper):
                    ends[rows[own], 1] = now[own, partners[own]]
            gains[named[rows]] = -np.inf
            worst, best = gains.argmax(axis=1), gains.max(axis=1)
            odd = np.flatnonzero(best > _STILL_ODD) if attempt else each
            name(rows[odd], odd, worst[odd])
            if not attempt:  # a partner counts only if some reading that good units have would put things right
                gains[named | ((lower == upper) & (np.abs(centres) > _USUAL))] = -np.inf
                paired = np.flatnonzero(gains.max(axis=1) >= _AS_MUCH * np.maximum(best, 0))
                name(paired, paired, gains.argmax(axis=1)[paired])
            standard[rows[odd], worst[odd]] = centres[odd, worst[odd]]
            if not (rows := rows[odd]).size:
                break
        return blame

    def _given_the_others(self, standard: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each (n, d): the squared sigmas saved by one reading's likeliest value, that value, and its usual range."""
        offsets, diagonals = standard - self.means[:, None], self._diagonals[:, None]
        pulls = offsets * diagonals if self.precisions.ndim == 2 else offsets @ self.precisions
        costs = np.einsum("knd,knd->kn", offsets, pulls) - 2 * self.log_weights[:, None]
        moves = pulls / diagonals
        left = costs[..., None] - pulls * moves
        likeliest = left.argmin(axis=0)
        move, cost = (np.take_along_axis(each, likeliest[None], axis=0)[0] for each in (moves, left))
        reach = _USUAL * self._diagonals[likeliest, np.arange(standard.shape[1])] ** -0.5
        lower, upper = -move - reach, -move + reach
        if len(self.means) > 1:  # groups that are nearly as likely, and overlap it, are parts of one cloud
            reaches = _USUAL * diagonals**-0.5
            alike = (left < cost + _NEARLY) & (np.abs(moves - move) < reach + reaches)
            lower = np.where(alike, -moves - reaches, lower).min(axis=0)
            upper = np.where(alike, -moves + reaches, upper).max(axis=0)
        return costs.min(axis=0)[:, None] - cost, standard - move, standard + lower, standard + upper
