"""How far one characteristic must move before the model notices."""

import math
from dataclasses import dataclass

import numpy as np

from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.workbench.trials import follow_formulas, spread_of
from qa_anomaly.stats.arrays import Floats, stratified_rows

CAUGHT = 0.9
HEADERS = ("Characteristic", "Mean", "Shift down", "Shift up", "In sigmas", "Tolerance", "Seen first by")
_LEAST, _GREATEST = 1 / 64, 1024.0  # sigmas
_CLOSE = 1.02  # the search ends within 2%


@dataclass(frozen=True)
class BlindSpot:
    """The smallest shifts that are caught 9 times in 10, as positive amounts in the unit of measure.

    A shift is infinite where none is caught. Everything is NaN for a characteristic outside the model.
    """

    characteristic: Characteristic
    mean: float = math.nan
    sigma: float = math.nan
    down: float = math.nan
    up: float = math.nan

    @property
    def shift(self) -> float:
        """The smallest shift that is caught in both directions."""
        return max(self.down, self.up)

    @property
    def seen_first_by(self) -> str:
        """Which check catches an average unit first as it shifts: the model or the tolerance."""
        lower, upper = self.characteristic.lower, self.characteristic.upper
        if math.isnan(self.shift):
            return "Tolerance only" if self.characteristic.has_tolerance else "Nothing"
        within = [self.mean - self.down >= float(lower)] if lower is not None else []
        within += [self.mean + self.up <= float(upper)] if upper is not None else []
        if not within:
            return "Model only"
        return "Model" if all(within) else "Model on one side" if any(within) else "Tolerance"

    def cells(self) -> list[str]:
        """Return the table row that goes under `HEADERS`."""
        figures = ["–"] * 4
        if not math.isnan(self.shift):
            digits = max(1 - math.floor(math.log10(min(self.down, self.up, self.sigma))), 0)
            amounts = (("−", self.down, digits), ("+", self.up, digits), ("", self.shift / self.sigma, 1))
            shifts = (f"{sign}{x:.{places}f}" if x < math.inf else "never" for sign, x, places in amounts)
            figures = [f"{self.mean:.{digits}f}", *shifts]
        return [self.characteristic.title, *figures, self.characteristic.tolerance_text or "–", self.seen_first_by]


def blind_spots(model: Model, plan: Plan, progress: Progress = quietly) -> list[BlindSpot]:
    """Find each characteristic's blind spot, by shifting good units in it alone and letting the model judge them."""
    model = model.for_group("")  # the largest; the others differ only in their means
    units = model.sample[stratified_rows(len(model.sample), max(40, min(250, 15_000 // len(model.inputs))))]
    means, sigmas = model.sample.mean(axis=0), spread_of(model)
    spots = [BlindSpot(each) for each in plan.characteristics]
    for place, column in enumerate(model.columns_in(plan)):
        progress(place / len(model.inputs), "Looking for blind spots")
        down, up = (_smallest_shift(model, plan, units, place, sign * sigmas[place]) for sign in (-1, 1))
        spots[column] = BlindSpot(plan.characteristics[column], float(means[place]), float(sigmas[place]), down, up)
    return spots


def _smallest_shift(model: Model, plan: Plan, units: Floats, place: int, sigma: float) -> float:
    """Find the shift by bisection. A caught unit stays caught farther out, unless it can reach another mode."""
    limits, onward = model.value_limits, all(gap.column != place for gap in model.value_limits.mode_gaps)
    to_limit = ((limits.upper if sigma > 0 else limits.lower)[place] - units[:, place]) / sigma
    missed, caught = _LEAST, max(1.001 * float(np.quantile(to_limit, CAUGHT, method="higher")), _LEAST)
    middle = caught / _CLOSE  # among many characteristics it is mostly that limit which catches
    always, never = np.zeros((2, len(units)), bool)  # between `missed` and `caught`
    while caught > 1.001 * _CLOSE * missed:
        flagged = always | (to_limit < middle)
        undecided = ~flagged & ~never
        trials = units[undecided]
        trials[:, place] += middle * sigma
        follow_formulas(model, plan, trials, [place])
        flagged[undecided] = model.flags(trials)
        if flagged.mean() >= CAUGHT:
            caught, never = middle, ~flagged & onward
        else:
            missed, always = middle, flagged & onward
        middle = max(math.sqrt(missed * caught), caught / 2)
    return math.inf if caught > _GREATEST else float(caught * abs(sigma))
