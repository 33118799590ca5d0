"""Makes good units ready to be fitted: gaps, strays, gauge steps and the shape of each column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import FitError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, Matrix, Selection, blocks, is_finite, sample_of
from qa_anomaly.stats.bell_shape import departures, doubtful_columns
from qa_anomaly.stats.densities import Method
from qa_anomaly.stats.gauges import gauge_steps
from qa_anomaly.stats.moments import Moments, moments
from qa_anomaly.stats.repeats import copied_rows, folds_in_order
from qa_anomaly.stats.strays import Strays, find_strays
from qa_anomaly.stats.transforms import Shaping
from qa_anomaly.stats.value_limits import ValueLimits, fit_value_limits

FEWEST_UNITS = 5
_WIDEST = np.inf, 3, 2  # by kind of column: a few typos must not stretch every limit


class GapsError(FitError):
    """Units that were taken to be complete are not."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """Complete good units, with what every part of a fit needs to know about them."""

    values: Matrix
    moments: Moments
    resolution: Floats  # of the gauges, or NaN
    steps: Floats  # the same where that is given, else as the readings show it

    @cached_property
    def tested(self) -> Floats:
        """The units whose shape is tested."""
        count = len(self.values)
        return sample_of(self.values, min(max(2000, count // 20), 20_000))

    @cached_property
    def departures(self) -> Floats:
        return departures(self.tested)

    @cached_property
    def doubtful(self) -> Bools:
        """The columns that may not be Gaussian."""
        return doubtful_columns(self.departures, len(self.tested))

    @cached_property
    def bell_shaped(self) -> bool:
        return not self.doubtful.any()

    def value_limits(self, rate: float) -> ValueLimits:
        """Where the readings are not bell-shaped, the limits are tried on held-out units, and widened to fit them."""
        limits = self._limits(rate)
        if self.bell_shaped:
            return limits
        sample = sample_of(self.values, 5000)
        fold_of, reach, in_voids = folds_in_order(sample, 5), np.zeros((3, len(sample))), 0
        for fold in range(5):
            part, left = _measured(sample[fold_of != fold], self.resolution), sample[fold_of == fold]
            tried, mean = part._limits(rate), part.moments.mean
            shares = np.maximum((left - mean) / (tried.upper - mean), (left - mean) / (tried.lower - mean))
            reach[:, fold_of == fold] = np.where(part._kinds[:, None], shares, 0).max(axis=2)
            in_voids += int((tried.outside(left) & (shares <= 1)).any(axis=1).sum())
        allowed = max(2, round(4 * rate * len(sample)))  # so many may be outside by chance
        farthest = -np.sort(-reach)
        factors = np.where(farthest[:, allowed] > 1, np.minimum(farthest[:, allowed // 3], _WIDEST), 1)
        return limits.widened(self.moments.mean, 1 + (factors - 1) @ self._kinds, in_voids <= allowed)

    def _limits(self, rate: float) -> ValueLimits:
        return fit_value_limits(self.values, self.moments, self.steps, self.doubtful, rate)

    @property
    def _kinds(self) -> Bools:
        """(3, d): constant columns, doubtful ones and the rest. What one kind needs must not blind another."""
        steady = self.moments.least == self.moments.greatest
        return np.array([steady, self.doubtful & ~steady, ~self.doubtful & ~steady])

    def shaped(self, shaping: Shaping) -> "Baseline":
        """Itself where `shaping` does nothing."""
        if shaping.is_idle:
            return self
        first = self.values[:1000]
        unit = first[np.argmin(np.abs((first - self.moments.mean) / self.steps).sum(axis=1))]
        steps = np.abs(shaping(unit + np.diag(self.steps)) - shaping(unit[None])).diagonal()
        shaped = np.empty(self.values.shape)
        for block in blocks(len(shaped), 16_384):
            shaped[block] = shaping(self.values[block])
        return _measured(shaped, np.where(steps > 0, steps, np.nan))


def cleaned(
    values: Matrix, characteristics: Sequence[Characteristic], put_back: Bools | None, method: Method
) -> tuple[Baseline, list[Strays], Bools]:
    """The baseline, what was set aside, and the rows that were kept: neither strays nor copies of another."""
    if len(values) < FEWEST_UNITS:
        raise FitError(
            f"A model needs at least {FEWEST_UNITS} complete good units, and there are {len(values)}. Add more."
        )
    resolution = np.array([float(each.resolution or "nan") for each in characteristics])
    with np.errstate(all="ignore"):
        baseline = _measured(values, resolution)
    whole, kept = baseline.moments, np.ones(len(values), bool)
    if (extreme := ~(np.maximum(whole.greatest, -whole.least) <= 1e100) | ~(whole.variance > 1e-200)).any():
        if not is_finite(values[:]):
            raise GapsError("The baseline has missing readings.")
        name = characteristics[int(extreme.argmax())].name
        raise FitError(f"{name} has readings too large or too small to work with. Correct them, or change its uom.")
    keep = ~kept if put_back is None else put_back
    if method in ("auto", "neighbours"):
        kept = ~copied_rows(values)
    strays, columns = [], list(range(len(resolution)))
    if method == "auto":
        rows = np.flatnonzero(kept)
        found = find_strays(Selection(values, rows, columns), whole.least, whole.greatest, baseline.steps, keep[rows])
        strays = [replace(each, rows=rows[each.rows]) for each in found]
    for each in strays:
        kept[each.rows] = False
    if kept.all():
        return baseline, strays, kept
    return _measured(Selection(values, np.flatnonzero(kept), columns), resolution), strays, kept


def _measured(values: Matrix, resolution: Floats) -> Baseline:
    whole = moments(values, resolution)
    steps = gauge_steps(values, whole.least, whole.greatest, resolution)
    return Baseline(values, whole.with_steps(steps), resolution, steps)


def gap_policy(good: Ints, others: Ints, width: int) -> tuple[int, list[str]]:
    """The most gaps that a unit may have and be used, with notes. `good` and `others` count each unit's gaps.

    Units with gaps are left out while plenty remain. Otherwise their gaps are filled.
    """
    complete, counts = np.count_nonzero(good == 0), np.concatenate([good, others])
    plenty = complete >= 0.9 * len(good) or complete >= max(0.5 * len(good), 50 * width, 5000)
    most = 0 if plenty and np.count_nonzero(others) <= 0.5 * len(others) else width // 2
    notes = []
    if filled := np.count_nonzero((counts > 0) & (counts <= most)):
        notes.append(
            f"Missing readings ({counts[counts <= most].sum():,} in {filled:,} of the units) were estimated from each "
            "unit's other readings, for this fit and its figures only. A new unit with one is still INSPECT."
        )
    if left := np.count_nonzero(counts > most):
        cause = "most readings" if most else "a reading"
        notes.append(f"Left out of the fit and its figures, with {cause} missing or undefined: {left:,} of the units.")
    return most, notes
