"""The model: frozen transforms, density and epsilon."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import numpy.typing as npt
from numpy.typing import NDArray

from qa_anomaly.core.groups import GroupLabels, Groups
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Bools, Floats, Ints, all_finite, as_numbers, blocks, is_finite, require
from qa_anomaly.stats.cleared_units import MOST_CLEARED, ClearedUnits, Spread, anchors_of, spread_of_sample
from qa_anomaly.stats.contributions import GaussianMixture
from qa_anomaly.stats.detectors.methods import Method
from qa_anomaly.stats.detectors.protocol import Detector
from qa_anomaly.stats.false_alarms import FalseAlarmLimit
from qa_anomaly.stats.neighbour_search import NeighbourSearch
from qa_anomaly.stats.transforms import Preprocessor
from qa_anomaly.stats.value_limits import ValueLimits

# "limit" is the false-alarm limit, and "chance" is the same where the best cut did no better than chance.
EpsilonSource = Literal["limit", "chance", "other"]
Labels = Iterable[object] | GroupLabels | None  # one group label a unit
_NEAREST_GROUPS = 4  # that are tried for a unit whose own group is unknown
# A unit that passes only by a learnt shift keeps this share of its margin to epsilon, and so ranks below familiar ones.
_LEARNT_MARGIN = 0.05
VALUE_SHARE = 0.1  # of the false-alarm rate, spent on `unusual_value`; the rest goes to `unusual_pattern`


@dataclass(frozen=True)
class Input:
    """A characteristic as the model knew it."""

    name: str
    uom: str
    meaning: str  # see `Plan.meanings`


class Assessment(NamedTuple):
    """What a model makes of (n, d) units."""

    log_density: Floats  # (n,); -inf for a unit that cannot be scored
    unusual: Bools  # (n, d) readings that are unusual by themselves
    shift: Floats  # (n, d) that was taken off first: a group's offset, and what cleared units have taught
    scale: Floats  # (n, d) that the rest was then divided by: the group's spread

    def flags(self, log_epsilon: float) -> Bools:
        return np.asarray(self.unusual.any(axis=1) | (self.log_density < log_epsilon))

    def take(self, rows: Ints, other: "Assessment", chosen: Bools | slice = slice(None)) -> None:
        """Overwrite these rows with the `chosen` ones of another assessment of them."""
        for own, others in zip(self, other, strict=True):
            own[rows[chosen]] = others[chosen]

    def is_better_than(self, other: "Assessment", log_epsilon: float) -> Bools:
        flags, other_flags = self.flags(log_epsilon), other.flags(log_epsilon)
        return np.asarray(np.where(flags == other_flags, self.log_density > other.log_density, other_flags))

    def of(self, rows: Ints | slice) -> "Assessment":
        return Assessment(self.log_density[rows], self.unusual[rows], self.shift[rows], self.scale[rows])

    def aligned(self, units: Floats) -> Floats:
        """Return the assessed units as the model saw them."""
        return (units - self.shift) / self.scale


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
    groups: Groups | None = None  # the fields above describe readings with their group's offset taken off
    cleared: ClearedUnits | None = None
    # In a model that `for_group` made, the detector sees (readings - offset) / scale.
    offset: Floats | float = 0.0
    scale: Floats | float = 1.0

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
        require(not self.groups or self.groups.centre.size == width, "groups")

    def log_density(self, values: npt.ArrayLike, groups: Labels = None) -> Floats:
        """Return the (n,) natural logs of p(x). Lower is more unusual, and a unit that cannot be scored gets -inf.

        `groups` has a label for each unit. A unit with none, or with an unknown one, is judged among all groups.
        """
        units = as_units(values, len(self.inputs))
        if not (self.groups or self.cleared):
            return self._scores(units)
        return self._in_blocks(units, groups, lambda each: each.log_density)

    def flags(self, values: npt.ArrayLike, groups: Labels = None) -> Bools:
        """Return an (n,) mask of the units that the model would send to INSPECT. Tolerances are not checked."""
        return self._in_blocks(as_units(values, len(self.inputs)), groups, lambda each: each.flags(self.log_epsilon))

    def scores(self, units: Floats, groups: Labels = None) -> tuple[Floats, Bools]:
        """Return the (n,) log densities, and which units any epsilon flags for an unusual or unusable reading."""
        found = self._in_blocks(
            units, groups, lambda each: np.column_stack([each.log_density, each.unusual.any(axis=1)])
        )
        return found[:, 0].copy(), (found[:, 1] > 0) | (found[:, 0] == -np.inf)

    def with_cleared(self, values: npt.ArrayLike, groups: Labels = None) -> "Model":
        """Return a model that also accepts units like these good ones, each in its own group. The latest 500 count."""
        units = as_units(values, len(self.inputs))
        labels = GroupLabels.of(groups if self.groups else None, len(units))
        return self.taught([self.cleared_units(units[-MOST_CLEARED:], labels[-MOST_CLEARED:])]) if len(units) else self

    def cleared_units(self, units: Floats, labels: GroupLabels) -> ClearedUnits:
        """Work out what (k, d) good units teach. That depends neither on each other nor on earlier lessons."""
        if not is_finite(self.preprocessor(units)):
            raise InputError("A cleared unit needs every reading, and each within the domain of its transform.")
        aligned, fitted = self.aligned(units, labels), self.as_fitted
        anchors = anchors_of(aligned, self.sample, fitted.spread, self.mixture, fitted._flags_as_read)
        return ClearedUnits(
            tuple(labels.names[code] for code in labels.codes), units.copy(), anchors, aligned - anchors
        )

    def taught(self, lessons: Sequence[ClearedUnits]) -> "Model":
        """Return the model after these further lessons."""
        if not lessons:
            return self
        taught = replace(self, cleared=ClearedUnits.joined([self.cleared, *lessons] if self.cleared else lessons))
        vars(taught)["as_fitted"] = self.as_fitted
        return taught

    def for_group(self, name: str, unit: Floats | None = None) -> "Model":
        """Return the model of one group alone, in that group's own readings. A model without groups is its own.

        A group that is missing or new is taken to be like the one nearest to `unit`, or else like the largest.
        """
        if not self.groups:
            return self
        if (place := self.groups.find(name)) is None and not self._cleared_in(name):
            name = self.groups.largest if unit is None else self.groups.names[self.groups.nearest(unit[None], 1)[0, 0]]
            place = self.groups.find(name)
        if (key := name_key(name)) not in self._group_models:
            cleared = self._cleared_in(name)
            if place is None and cleared:
                place = self.groups.nearest(np.median(cleared.readings, axis=0)[None], 1)[0, 0]
            self._group_models[key] = self._moved(self.groups.intercepts[place], self.groups.spreads[place], cleared)
        return self._group_models[key]

    def for_unit(self, tags: Mapping[str, str], readings: Floats) -> "Model":
        """Return the model of the group that a unit belongs to, by its tags or else by its (d,) readings."""
        return self.for_group(self.label_of(tags), readings)

    def aligned(self, units: Floats, groups: Labels) -> Floats:
        """Return (n, d) units as if all groups were alike, so that they can be compared with `sample`."""
        return self.groups.aligned(units, GroupLabels.of(groups, len(units))) if self.groups else units

    def label_of(self, tags: Mapping[str, str]) -> str:
        """Return the group that a unit's tags name, or "" if one is missing or the model has no groups."""
        return self.groups.label_of(tags) if self.groups else ""

    @property
    def grouping_tags(self) -> tuple[str, ...]:
        return self.groups.tags if self.groups else ()

    def assess(self, units: Floats, groups: Labels = None) -> Assessment:
        """Assess (n, d) units, each in its own group or else in whichever of the nearest suits it best."""
        if not self.groups:
            return self._assess_in_group(units)
        found = Assessment(np.full(len(units), -np.inf), np.ones(units.shape, bool), *np.zeros((2, *units.shape)))

        def judge_in(name: str, rows: Ints, first: bool) -> None:
            trial = self.for_group(name)._assess_in_group(units[rows])
            found.take(rows, trial, slice(None) if first else trial.is_better_than(found.of(rows), self.log_epsilon))

        for name, rows in GroupLabels.of(groups, len(units)).each():
            if self.groups.find(name) is not None:
                judge_in(name, rows, first=True)
                continue
            for rank, places in enumerate(self.groups.nearest(units[rows], _NEAREST_GROUPS).T):
                for place in np.unique(places).tolist():
                    judge_in(self.groups.names[place], rows[places == place], first=not rank)
            if self._cleared_in(name):
                judge_in(name, rows, first=False)
        return found

    @cached_property
    def as_fitted(self) -> "Model":
        """The model without what it has learnt from cleared units."""
        return replace(self, cleared=None) if self.cleared else self

    @cached_property
    def spread(self) -> Spread:
        return self.as_fitted.spread if self.cleared else spread_of_sample(self.sample)

    def _in_blocks(self, units: Floats, groups: Labels, part: Callable[[Assessment], NDArray[Any]]) -> NDArray[Any]:
        labels = GroupLabels.of(groups, len(units)) if self.groups else None
        parts = [
            part(self.assess(units[block], labels and labels[block])) for block in blocks(max(len(units), 1), 16_384)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _assess_in_group(self, units: Floats) -> Assessment:
        """Assess units as they read and, where they are flagged, also with the shifts of cleared units taken off."""
        found = self._assess_as_read(units)
        if not self.cleared or not (rows := np.flatnonzero(found.flags(self.log_epsilon))).size:
            return found
        shifts = self.cleared.shifts_for(units[rows], self.cleared.anchors * self.scale + self.offset, self.spread)
        is_tried = np.asarray(shifts.any(axis=2))
        # As fitted, or a shift would count twice: taken off, and then accepted.
        trials = self.as_fitted._assess_as_read((units[rows] - shifts)[is_tried])
        trials.shift[:] += shifts[is_tried]
        best, start = found.of(rows), 0
        for tried in map(np.flatnonzero, is_tried):
            trial, start = trials.of(slice(start, start + len(tried))), start + len(tried)
            best.take(tried, trial, trial.is_better_than(best.of(tried), self.log_epsilon))
        margins = best.log_density - self.log_epsilon
        best.log_density[:] = np.where(
            margins >= 0, self.log_epsilon + _LEARNT_MARGIN * margins, found.log_density[rows]
        )
        found.take(rows, best)
        return found

    def _assess_as_read(self, units: Floats) -> Assessment:
        unusual = self.value_limits.outside(units)
        if self.cleared and unusual.any():
            rows, columns = np.nonzero(unusual)
            for block in blocks(len(rows)):
                cells = rows[block], columns[block]
                unusual[cells] = ~self.cleared.vouches_for(cells[1], units[cells], self.spread)
        return Assessment(
            self._scores(units), unusual, np.full(units.shape, self.offset), np.full(units.shape, self.scale)
        )

    def _flags_as_read(self, units: Floats) -> Bools:
        return self._assess_as_read(units).flags(self.log_epsilon)

    @np.errstate(all="ignore")
    def _scores(self, units: Floats) -> Floats:
        scores = np.empty(len(units))
        for block in blocks(len(units)):
            scores[block] = self._taught_detector.log_density(self._detector_input(units[block]))
        return np.fmax(scores, -np.inf, out=scores)  # NaN comes from a missing reading, or an undefined transform

    def _detector_input(self, units: Floats) -> Floats:
        return self.preprocessor(units if isinstance(self.offset, float) else (units - self.offset) / self.scale)

    @cached_property
    def _taught_detector(self) -> Detector:
        """The detector with the cleared units of all groups among its good units, each less its group's offset."""
        if not self.cleared:
            return self.detector
        reference = self.preprocessor(self.cleared.anchors + self.cleared.departures)
        return self.detector.with_reference(reference[np.isfinite(reference).all(axis=1)])

    @cached_property
    def _group_models(self) -> dict[str, "Model"]:
        return {}

    @cached_property
    def _cleared_rows(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.cleared.groups if self.cleared else ()):
            rows[name_key(name)].append(row)
        return dict(rows)

    def _cleared_in(self, name: str) -> ClearedUnits | None:
        rows = self._cleared_rows.get(name_key(name))
        return self.cleared[rows] if self.cleared and rows else None

    def _moved(self, offset: Floats, scale: Floats, cleared: ClearedUnits | None) -> "Model":
        scaler, spread = self.mixture.scaler, self.spread
        moved = replace(
            self,
            groups=None,
            cleared=cleared,
            offset=offset,
            scale=scale,
            value_limits=self.value_limits.moved(offset, scale),
            mixture=replace(
                self.mixture, scaler=replace(scaler, mean=scaler.mean * scale + offset, scale=scaler.scale * scale)
            ),
            sample=self.sample * scale + offset,
            defects=self.defects * scale + offset if self.defects.size else self.defects,
        )
        vars(moved)["_taught_detector"] = self._taught_detector
        vars(moved)["spread"] = Spread(spread.median * scale + offset, spread.sigma * scale, spread.short_term * scale)
        return moved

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
        fits = ~self._assess_as_read(candidates).flags(ordinary)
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
