"""Finds the readings that explain a flag, and their usual ranges, from a Gaussian mixture of good units.

Holding the other readings fixed and varying one has a closed form in a Gaussian, so a whole file of flagged units
costs a few matrix products. For a Gaussian model the one group is the model itself.
"""

from dataclasses import dataclass

import numpy as np

from qa_anomaly.stats.arrays import Bools, Floats, Ints, all_finite, require
from qa_anomaly.stats.yeo_johnson import YeoJohnsonScaler

MOST_BLAMED = 4
_USUAL_SIGMAS = 2  # the half-width of a reading's usual range, given the other readings
_PARTNER_SHARE = 0.5  # a reading is also blamed if correcting it gains this share of the best gain
_SECOND_FAULT_GAIN = 12  # squared sigmas that a further reading must gain after the worst is corrected
_COMPONENT_MARGIN = 3  # squared sigmas by which a component may be less likely than the best and still count
_MAX_SIGMAS = 1e6  # readings are clipped here, so that their squares cannot overflow


@dataclass(frozen=True, eq=False)
class Contributions:
    """The blamed columns and their usual ranges, each (n, MOST_BLAMED), worst first. Unused columns are -1."""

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
        """Standardise (n, d) units. A missing reading counts as average."""
        return np.clip(np.nan_to_num(self.scaler(units)), -_MAX_SIGMAS, _MAX_SIGMAS)

    def repairs(self, unit: Floats, suspected: Bools) -> Floats:
        """Return a (d,) unit, and then the same with one more reading at its likeliest value in each row.

        The reading whose change helps most goes first. Of two that help alike, it is the `suspected` one.
        """
        rows = np.tile(unit, (MOST_BLAMED + 1, 1))
        for row in range(1, len(rows)):
            gains, centres, *_ = self._given_the_others(self.standard(rows[row - 1 : row]))
            column = int((gains[0] * (1 + suspected)).argmax())
            rows[row:, column] = self.scaler.inverse(centres[0])[column]
        return rows

    def blame(self, units: Floats) -> Contributions:
        """Find the readings that explain each of (n, d) units.

        These are the reading whose correction raises the density most, one that raises it nearly as much, and any that
        are still unusual after that correction.
        """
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
            if attempt == 1:  # a partner that is still unusual is a separate fault, so its range is updated
                partners = blame.columns[rows, 1]
                own = np.flatnonzero((partners >= 0) & (gains[np.arange(len(rows)), partners] > _SECOND_FAULT_GAIN))
                for ends, now in (blame.lower, lower), (blame.upper, upper):
                    ends[rows[own], 1] = now[own, partners[own]]
            gains[named[rows]] = -np.inf
            worst, best = gains.argmax(axis=1), gains.max(axis=1)
            unusual = np.flatnonzero(best > _SECOND_FAULT_GAIN) if attempt else each
            name(rows[unusual], unusual, worst[unusual])
            if not attempt:  # a partner counts only if some reading that good units have would put things right
                gains[named | ((lower == upper) & (np.abs(centres) > _USUAL_SIGMAS))] = -np.inf
                paired = np.flatnonzero(gains.max(axis=1) >= _PARTNER_SHARE * np.maximum(best, 0))
                name(paired, paired, gains.argmax(axis=1)[paired])
            standard[rows[unusual], worst[unusual]] = centres[unusual, worst[unusual]]
            if not (rows := rows[unusual]).size:
                break
        return blame

    def _given_the_others(self, standard: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return, each (n, d), the squared sigmas that a reading's likeliest value saves, that value, and its range."""
        offsets, diagonals = standard - self.means[:, None], self._diagonals[:, None]
        gradients = offsets * diagonals if self.precisions.ndim == 2 else offsets @ self.precisions
        costs = np.einsum("knd,knd->kn", offsets, gradients) - 2 * self.log_weights[:, None]
        moves = gradients / diagonals
        left = costs[..., None] - gradients * moves
        likeliest = left.argmin(axis=0)
        move, cost = (np.take_along_axis(each, likeliest[None], axis=0)[0] for each in (moves, left))
        reach = _USUAL_SIGMAS * self._diagonals[likeliest, np.arange(standard.shape[1])] ** -0.5
        lower, upper = -move - reach, -move + reach
        if len(self.means) > 1:  # overlapping components that are nearly as likely widen the range
            reaches = _USUAL_SIGMAS * diagonals**-0.5
            alike = (left < cost + _COMPONENT_MARGIN) & (np.abs(moves - move) < reach + reaches)
            lower = np.where(alike, -moves - reaches, lower).min(axis=0)
            upper = np.where(alike, -moves + reaches, upper).max(axis=0)
        return costs.min(axis=0)[:, None] - cost, standard - move, standard + lower, standard + upper
