"""The model: frozen transforms, density and epsilon."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import numpy.typing as npt

from qa_anomaly.core.plan import Plan
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Bools, Floats, all_finite, as_numbers, blocks, require
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.detectors.protocol import Detector
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.neighbour_search import NeighbourSearch
from qa_anomaly.stats.transforms import Preprocessor
from qa_anomaly.stats.value_limits import ValueLimits

# "limit" is the false-alarm limit, and "chance" is the same where the best cut did no better than chance.
EpsilonSource = Literal["limit", "chance", "other"]
VALUE_SHARE = 0.1  # of the false-alarm rate, spent on `unusual_value`; the rest goes to `unusual_pattern`


@dataclass(frozen=True)
class Input:
    """A characteristic as the model knew it."""

    name: str
    uom: str
    meaning: str  # see `Plan.meanings`


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model. It scores (n, d) arrays whose columns are `inputs`, in the drawing's units of measure."""

    method: Method
    inputs: tuple[Input, ...]
    preprocessor: Preprocessor
    detector: Detector
    value_limits: ValueLimits
    value_rate: float  # the share of good units that the value limits may flag
    false_alarms: FalseAlarmLimit
    mixture: GaussianMixture  # explains a flag, but plays no part in raising it
    sample: Floats  # some baseline units, for plots and explanations
    log_epsilon: float
    epsilon_basis: str  # how epsilon was set, with formula and inputs
    summary: str = ""  # one sentence: what was fitted, and why
    notes: tuple[str, ...] = ()  # what the engineer should know about the fit
    sample_serials: tuple[str, ...] = ()  # none where it was fitted to bare numbers
    defects: Floats = field(default_factory=lambda: np.zeros(0))  # some known defects, to point to
    defect_serials: tuple[str, ...] = ()
    epsilon_source: EpsilonSource = "other"

    def __post_init__(self) -> None:
        width = len(self.inputs)
        parts = self.detector.width, self.value_limits.lower.size, self.mixture.means.shape[1]
        preprocessor_fits = len(self.preprocessor.transforms) == width and all(
            0 <= each < width for each in self.preprocessor.min_max
        )
        require(width and set(parts) == {width} and preprocessor_fits, "count of characteristics")
        require(np.isfinite(self.log_epsilon) and 0 <= self.value_rate < 1, "epsilon")
        require(self.sample.size and all_finite((self.sample.size // width, width), self.sample), "sample")
        require(len(self.sample_serials) in (0, len(self.sample)), "sample")
        named = len(self.defect_serials)
        require(all_finite((named, width), self.defects) if named else not self.defects.size, "known defects")

    def log_density(self, values: npt.ArrayLike) -> Floats:
        """Return the (n,) natural logs of p(x). Lower is more unusual, and a unit that cannot be scored gets -inf."""
        return np.fmax(self._scores(as_units(values, len(self.inputs))), -np.inf)

    def flags(self, values: npt.ArrayLike) -> Bools:
        """Return an (n,) mask of the units that the model would send to INSPECT. Tolerances are not checked."""
        units = as_units(values, len(self.inputs))
        return np.asarray(self.value_limits.outside(units).any(axis=1) | ~(self._scores(units) >= self.log_epsilon))

    @np.errstate(all="ignore")
    def _scores(self, units: Floats) -> Floats:
        """Return (n,) log densities, with NaN or -inf where a reading is not finite or its transform is undefined."""
        scores = np.empty(len(units))
        for block in blocks(len(units)):
            scores[block] = self.detector.log_density(self.preprocessor(units[block]))
        return scores

    def unusual_values(self, units: Floats) -> Bools:
        """Return an (n,) mask of the units with an unusual or unusable reading, which any epsilon flags."""
        outside = self.value_limits.outside(units) | ~np.isfinite(self.preprocessor(units))
        return np.asarray(outside.any(axis=1))

    def log_epsilon_at(self, false_alarm_rate: float) -> float:
        """Return the log of the epsilon at which all checks together flag this share of new good units."""
        return self.false_alarms.log_epsilon(max(false_alarm_rate - self.value_rate, false_alarm_rate / 2))

    def false_alarm_rate_at(self, log_epsilon: float) -> float:
        return min(self.false_alarms.rate(log_epsilon) + self.value_rate, 1.0)

    @property
    def false_alarm_rate(self) -> float:
        """The share of new good units that this model is expected to flag."""
        return self.false_alarm_rate_at(self.log_epsilon)

    @cached_property
    def typical(self) -> Floats:
        """The (d,) readings of a typical good unit: the middle of the sample or, if that is empty, its densest mode."""
        centres = self.mixture.scaler.inverse(self.mixture.means[np.argsort(-self.mixture.log_weights)])
        middle = np.median(self.sample, axis=0)
        order, _ = self.searches[0].ranked(self.mixture.standard(middle[None]), min(len(self.sample), 20))
        several = len(centres) > 1
        candidates = np.vstack(([middle] if several else []) + [centres, self.sample[order[0]]])
        ordinary = self.false_alarms.log_epsilon(0.5) if several else self.log_epsilon
        fits = (self.log_density(candidates) >= ordinary) & ~self.unusual_values(candidates)
        return np.asarray(candidates[fits.argmax()])

    @cached_property
    def searches(self) -> tuple[NeighbourSearch, NeighbourSearch]:
        """Neighbour searches of the sample and of the known defects, both scaled by `mixture.standard`."""
        good, defects = (
            self.mixture.standard(each.reshape(-1, len(self.inputs))) for each in (self.sample, self.defects)
        )
        return NeighbourSearch(good), NeighbourSearch(defects)

    def with_epsilon(self, log_epsilon: float, basis: str, source: EpsilonSource = "other") -> "Model":
        if not np.isfinite(log_epsilon):
            raise InputError("Epsilon must be a finite number above 0.")
        return replace(self, log_epsilon=float(log_epsilon), epsilon_basis=basis, epsilon_source=source)

    def changed_in(self, plan: Plan) -> tuple[str, ...]:
        """Return the inputs that the plan has removed or redefined. Any of them suspends the model."""
        return tuple(
            each.name
            for each in self.inputs
            if (column := plan.find(each.name)) is None or plan.meanings[column] != each.meaning
        )

    def columns_in(self, plan: Plan) -> list[int]:
        return [plan.column(each.name) for each in self.inputs]


def as_units(values: npt.ArrayLike, width: int | None = None) -> Floats:
    """Return an (n, d) array. A flat list is one unit if it has `width` readings, and otherwise one column."""
    units = as_numbers(values, "The readings must be a table of numbers, a unit a row")
    if units.ndim == 1:
        units = units.reshape(-1, width if width and len(units) in (0, width) else 1)
    if units.ndim != 2 or units.shape[1] != (width or units.shape[1] or 1):
        raise InputError(f"Expected a unit a row with {width or 'some'} readings each, not shape {np.shape(units)}.")
    return units
