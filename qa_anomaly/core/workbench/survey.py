"""Each characteristic's distribution, before and after a transform, and how characteristics correlate."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from qa_anomaly.core.formulas import Formula
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.parallel import in_parallel
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.populations import known_defects, valid_units
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.shape_wording import Distribution, caption, statement
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import Floats, Ints, blocks, spread_sample
from qa_anomaly.stats.correlation import correlations
from qa_anomaly.stats.histogram import Histogram, binned, histogram
from qa_anomaly.stats.normality import anderson_darling_of_ordered, probability_points
from qa_anomaly.stats.outliers.univariate import Bulk, bulk_of, bulk_of_ordered
from qa_anomaly.stats.shape import FEWEST_FOR_A_SUGGESTION, Shape, shape_of, suggested_transform
from qa_anomaly.stats.transforms import is_auto, parse_transform, split_transform, with_min_max

_MOST_MARKED = 200
_MOST_TRIED = 2000
_MOST_CORRELATED, _MOST_GLANCED = 2_000_000, 12_000_000  # readings


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """What a small histogram shows."""

    histogram: Histogram
    defects: Floats  # their readings; some of them where there are many
    caption: str
    remarkable: bool  # worth a closer look


@dataclass(frozen=True, eq=False)
class ShapeStudy:
    characteristic: Characteristic  # with the transform that was tried
    before: Distribution
    after: Distribution | None  # None without a transform
    suggestion: str  # a transform; empty where none is needed, or none helps
    problem: str  # with the transform; empty where there is none


class Survey:
    """Of all units but known defects, excluded units and measurement errors. A tolerance cuts nothing off."""

    def __init__(self, units: Units, plan: Plan | None = None) -> None:
        """`plan` may be an edit of the units' own."""
        self.plan, self._values, defects = plan or units.plan, units.values, known_defects(units)
        if self.plan.meanings != units.plan.meanings:
            self._values = np.full((len(units), len(self.plan.names)), np.nan, order="F")
            for column, each in enumerate(self.plan.characteristics):
                if (known := units.plan.find(each.all_names[0])) is not None:
                    self._values[:, column] = units.values[:, known]
            self.plan.derive(self._values)
        self._surveyed = valid_units(units) & ~defects
        self._left_out, self._defects = np.flatnonzero(~self._surveyed), np.flatnonzero(defects)
        self._defects = self._defects[spread_sample(len(self._defects), _MOST_MARKED)]

    def __len__(self) -> int:
        return len(self._values) - len(self._left_out)

    @property
    def _rows(self) -> Ints:
        return np.flatnonzero(self._surveyed)

    def thumbnails(self, columns: list[int]) -> dict[int, Thumbnail]:
        """Of as many of the first columns as take a moment."""
        columns = columns[: int(np.clip(_MOST_GLANCED // max(len(self), 1), 1, 24))]
        even, odd = in_parallel(partial(self._thumbnails, columns[::2]), partial(self._thumbnails, columns[1::2]))
        return even | odd

    def _thumbnails(self, columns: list[int]) -> dict[int, Thumbnail]:
        return {column: self._glance(column) for column in columns}

    def _glance(self, column: int) -> Thumbnail:
        bulk, transform = self._bulk(column), parse_transform(self.plan.characteristics[column].transform)
        shape = shape_of(bulk, transform)
        outliers = len(bulk.ordered) - len(bulk.kept)
        words = caption(shape, len(bulk.ordered), outliers, transformed=transform is not None)
        remarkable = outliers > 0 or shape.look not in ("gaussian", "few")
        return Thumbnail(binned(bulk, transform), self._values[self._defects, column], words, remarkable)

    def resolved(self, name: str, transform: str) -> str:
        """The transform, with the suggested one in place of "auto"."""
        if not is_auto(transform):
            return transform
        bulk = self._bulk(self.plan.column(name))
        if len(bulk.kept) < FEWEST_FOR_A_SUGGESTION:
            raise InputError(
                f"Choosing a transform takes {FEWEST_FOR_A_SUGGESTION} readings, and {name} has {len(bulk.kept)}. "
                "Import more first."
            )
        return with_min_max(suggested_transform(bulk), split_transform(transform)[1])

    def study(self, name: str, transform: str | None = None) -> ShapeStudy:
        """With the plan's transform, or with another to try."""
        column = self.plan.column(name)
        each = (
            self.plan[name] if transform is None else replace(self.plan[name], transform=self.resolved(name, transform))
        )
        bulk, defects = self._bulk(column), self._values[self._defects, column]
        before = _distribution(each, bulk, shape_of(bulk), binned(bulk), defects)
        after, bare, defined = None, Characteristic(each.name), len(bulk.ordered)
        if split_transform(each.transform)[1]:
            try:
                shaped, defects = self._within_units(column, each)
            except FitError as error:
                return ShapeStudy(each, before, None, suggested_transform(bulk), str(error))
            after, defined = _distribution(bare, shaped, shape_of(shaped), binned(shaped), defects), len(shaped.ordered)
        elif function := parse_transform(each.transform):
            readings = bulk_of(function(bulk.kept)).ordered
            shaped = Bulk(readings, readings, readings, step=0.0)
            bars = histogram(bulk.evened(function, len(bulk.kept)))  # steps that became uneven would draw a comb
            after = _distribution(bare, shaped, shape_of(bulk, function), bars, function(defects))
            defined = int(np.isfinite(function(bulk.ordered)).sum())
        lost = len(bulk.ordered) - defined
        problem = f"The transform is undefined for {lost:,} of the readings. At the station such a unit gets INSPECT."
        return ShapeStudy(each, before, after, suggested_transform(bulk), problem if lost else "")

    def correlations(self, progress: Progress = quietly) -> Floats:
        """(d, d) Pearson's r in the plan's order, without outliers. From an even sample of very many units."""
        most = max(_MOST_CORRELATED // max(len(self.plan.names), 1), 1000)
        rows = self._rows[spread_sample(len(self), most)]
        columns = np.empty((len(self.plan.names), len(rows)))
        for column, readings in enumerate(self._values.T):
            progress(column / len(columns), "Working out the correlations")
            columns[column] = _without_outliers(readings[rows])
        return correlations(columns.T)

    def _bulk(self, column: int) -> Bulk:
        readings = self._values[:, column].copy()
        readings[self._left_out] = np.nan
        readings.sort()
        return bulk_of_ordered(readings)

    def _within_units(self, column: int, tried: Characteristic) -> tuple[Bulk, Floats]:
        """The readings and the defects after min-max, among the characteristics that the next model would scale."""
        others = (i for i, each in enumerate(self.plan.characteristics) if each.is_modelled and i != column)
        group = [i for i in others if split_transform(self.plan.characteristics[i].transform)[1]]
        preprocessor = preprocessor_for([tried, *(self.plan.characteristics[i] for i in group)])
        rows = np.concatenate([self._rows, self._defects])
        shaped = np.empty(len(rows))
        for block in blocks(len(rows)):
            shaped[block] = preprocessor(self._values[rows[block]][:, [column, *group]])[:, 0]
        return bulk_of(shaped[: len(self)]), shaped[len(self) :]


def _without_outliers(readings: Floats) -> Floats:
    bulk = bulk_of(readings)
    if len(bulk.kept) == len(bulk.ordered):
        return readings
    return np.where((readings < bulk.kept[0]) | (readings > bulk.kept[-1]), np.nan, readings)


def formula_results(units: Units, formula: Formula) -> str:
    """What a formula gives for the latest units, in words."""
    latest = units.values[-_MOST_TRIED:]
    if not len(latest) or any(units.plan.find(name) is None for name in formula.names):
        return "The formula is complete."
    results = formula.on_columns({name: latest[:, units.plan.column(name)] for name in formula.names})
    defined = results[np.isfinite(results)]
    if not defined.size:
        return f"The formula is complete, but undefined for each of the latest {len(latest):,} units."
    undefined = f", and is undefined for {len(latest) - len(defined):,} of them" if len(defined) < len(latest) else ""
    return f"It gives {defined.min():.5g} to {defined.max():.5g} for the latest {len(latest):,} units{undefined}."


def _distribution(each: Characteristic, bulk: Bulk, shape: Shape, bars: Histogram, defects: Floats) -> Distribution:
    kept, outliers = bulk.kept, len(bulk.ordered) - len(bulk.kept)
    with np.errstate(all="ignore"):
        mean, sd = (float(kept.mean()), float(kept.std(ddof=1))) if len(kept) > 1 else (np.nan, np.nan)
        points = probability_points(kept, mean, sd)
    a2, p = anderson_darling_of_ordered(kept)
    return Distribution(
        len(kept), outliers, mean, sd, a2, p, shape, statement(each, bulk, shape, p), bars, points, defects
    )
