"""The share of new good units that fall below an epsilon, and the epsilon for a chosen share."""

import math

import numpy as np
from msgspec import Struct

from qa_anomaly.stats.arrays import Floats, all_finite, require

_TAIL = 20  # the most scores that the exponential tail is fitted to
_FEWEST_TO_TRUNCATE = 30  # with fewer scores, the highest is too often low by chance
CAP_MARGIN = 10  # allows for readings that are less Gaussian than they look; chosen on simulated short histories
_ROUNDING = 1e-6  # keeps epsilon off a score that many coarsely gauged units share


class HotellingLimit(Struct, frozen=True):
    """The exact phase II limit for a new unit of a Gaussian process."""

    count: int
    width: int
    log_peak: float

    def __post_init__(self) -> None:
        require(self.count > self.width > 0 and math.isfinite(self.log_peak), "false-alarm limit")

    @property
    def _scale(self) -> float:
        return self.width * (self.count + 1) / (self.count - self.width)

    def log_epsilon(self, rate: float) -> float:
        from scipy.special import fdtri

        return self.log_peak - 0.5 * self._scale * float(fdtri(self.width, self.count - self.width, 1 - rate))

    def rate(self, log_epsilon: float) -> float:
        from scipy.special import fdtrc

        distance = max(2 * (self.log_peak - log_epsilon), 0)
        return float(fdtrc(self.width, self.count - self.width, distance / self._scale))

    def units_short(self, rate: float) -> int:
        return 0

    def formula(self, rate: float) -> str:
        return (
            "Hotelling's phase II limit: log ε = log p(mean) − ½ · d(n + 1)/(n − d) · F(1 − rate; d, n − d), "
            f"with n = {self.count}, d = {self.width} and rate = {rate:.3%}."
        )


class QuantileLimit(Struct, frozen=True, eq=False):
    """A quantile of cross-fitted baseline scores, continued by an exponential tail where they thin out.

    The fitted tail is robust to one outlying score, and is truncated where the scores end sooner than it predicts.
    """

    depths: Floats  # log_peak - log density, ascending; where the tail is heavy, log(1 + that)
    heavy: bool
    log_peak: float
    width: int
    # From few units the fitted tail can reach so far that no pattern is flagged. This limit bounds it.
    cap: HotellingLimit | None = None

    def __post_init__(self) -> None:
        sound = self.depths.size > 2 and all_finite((self.depths.size,), self.depths)
        require(sound and (np.diff(self.depths) >= 0).all() and math.isfinite(self.log_peak), "false-alarm limit")

    def _tail(self) -> tuple[int, float, float, float]:
        """Return the tail's size, its threshold, the share of units beyond that, and the sum of their excesses."""
        beyond = tail_size(len(self.depths))
        start = float(self.depths[-beyond - 1])
        excess = float(np.sum(self.depths[-beyond:] - start))
        return beyond, start, (beyond + 1) / (len(self.depths) + 1), max(excess, _ROUNDING)

    def _shares(self) -> Floats:
        return np.arange(len(self.depths), 0, -1) / (len(self.depths) + 1)

    def _quantile(self, share: float) -> float:
        return float(np.interp(-share, -self._shares(), self.depths))

    def log_epsilon(self, rate: float) -> float:
        beyond, start, share, excess = self._tail()
        if rate < share:
            past_the_last = excess * tail_reach(beyond, min(rate * (len(self.depths) + 1), 1))
            seen = self._quantile(rate) + past_the_last
            depth = start + excess * tail_reach(beyond, rate / share)
            depth = min(depth, seen) if len(self.depths) >= _FEWEST_TO_TRUNCATE else depth
        else:
            depth = self._quantile(rate)
        limit = self.log_peak - (math.expm1(min(depth, 100)) if self.heavy else depth) - _ROUNDING
        return max(limit, self.cap.log_epsilon(rate / CAP_MARGIN)) if self.cap else limit

    def rate(self, log_epsilon: float) -> float:
        rate = self._fitted_rate(log_epsilon)
        return min(rate, CAP_MARGIN * self.cap.rate(log_epsilon)) if self.cap else rate

    def _fitted_rate(self, log_epsilon: float) -> float:
        beyond, start, share, excess = self._tail()
        depth = max(self.log_peak - log_epsilon - _ROUNDING, 0)
        depth = math.log1p(depth) if self.heavy else depth
        seen = float(np.interp(depth, self.depths, self._shares()))
        if depth <= start:
            return seen
        seen *= math.pow(1 + max(depth - self.depths[-1], 0) / excess, -beyond)
        tail = share * math.pow(1 + (depth - start) / excess, -beyond)
        return min(tail, seen) if len(self.depths) >= _FEWEST_TO_TRUNCATE else tail

    def units_short(self, rate: float) -> int:
        """Return how many more units are needed to estimate this rate without extrapolating."""
        return max(math.ceil(1 / rate) - len(self.depths), 0)

    def formula(self, rate: float) -> str:
        return (
            f"A quantile of held-out scores, with n = {len(self.depths)}, d = {self.width} and rate = {rate:.3%}: "
            "each baseline unit is scored by a fit that has not seen it, and an exponential tail is fitted to "
            f"{'the logs of ' if self.heavy else ''}the {self._tail()[0]} scores that lie farthest out, "
            "and cut short where the scores themselves end sooner."
        ) + (" It is bounded, so that a unit far out in every reading is flagged." if self.cap else "")


FalseAlarmLimit = HotellingLimit | QuantileLimit


def tail_reach(count: int, share: float) -> float:
    """Return the limit that `share` of an exponential tail exceeds, as a multiple of the sum of `count` excesses.

    This is a prediction limit: it allows for the error in estimating the tail from so few excesses.
    """
    return math.pow(share, -1 / count) - 1


def quantile_limit(scores: Floats, log_peak: float, width: int, heavy: bool) -> QuantileLimit:
    depths = np.sort(np.clip(log_peak - scores, 0, 1e300))
    return QuantileLimit(np.log1p(depths) if heavy else depths, heavy, log_peak, width)


def tail_size(count: int) -> int:
    return min(max(count // 5, 2), _TAIL)
