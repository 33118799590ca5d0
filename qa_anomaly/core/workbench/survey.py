"""Each characteristic's distribution, before and after a transform, and how characteristics correlate."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from qa_anomaly.core.formulas import Formula
from qa_anomaly.core.learning.preprocessing import preprocessor_for
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.populations import known_defects, valid_units
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.shape_wording import Distribution, caption, statement
from qa_anomaly.errors import FitError, InputError
from qa_anomaly.stats.arrays import Floats, blocks, stratified_rows
from qa_anomaly.stats.correlation import correlations
from qa_anomaly.stats.histogram import Histogram, binned, histogram
from qa_anomaly.stats.normality import anderson_darling, probability_points
from qa_anomaly.stats.outliers.univariate import Bulk, bulk_of
from qa_anomaly.stats.shape import FEWEST_FOR_A_SUGGESTION, Shape, shape_of, suggested_transform
from qa_anomaly.stats.transforms import is_auto, parse_transform, split_transform, with_min_max

_MOST_MARKED = 200
_MOST_TRIED = 2000
_MOST_CORRELATED, _MOST_IN_THUMBNAILS = 2_000_000, 12_000_000  # readings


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
    """Describes all units, in or out of tolerance, except known defects, excluded units and measurement errors."""

    def __init__(self, units: Units, plan: Plan | None = None) -> None:
        """Survey the units under their own plan, or under `plan`, which is an edit of it."""
        self.plan, self._values, defects = plan or units.plan, units.values, known_defects(units)
        if self.plan.meanings != units.plan.meanings:
            self._values = np.full((len(units), len(self.plan.names)), np.nan, order="F")
            for column, each in enumerate(self.plan.characteristics):
                if (known := units.plan.find(each.all_names[0])) is not None:
                    self._values[:, column] = units.values[:, known]
            self.plan.derive(self._values)
        self._rows, self._defects = np.flatnonzero(valid_units(units) & ~defects), np.flatnonzero(defects)
        self._defects = self._defects[stratified_rows(len(self._defects), _MOST_MARKED)]

    def __len__(self) -> int:
        return len(self._rows)

    def thumbnails(self, columns: list[int]) -> dict[int, Thumbnail]:
        """Return thumbnails for the first few columns, as many as can be made in a moment."""
        columns = columns[: int(np.clip(_MOST_IN_THUMBNAILS // max(len(self), 1), 1, 24))]
        with ThreadPoolExecutor(2) as threads:  # most of the time goes on sorting, which releases the GIL
            return dict(zip(columns, threads.map(self._thumbnail, columns), strict=True))

    def _thumbnail(self, column: int) -> Thumbnail:
        bulk, transform = self._bulk(column), parse_transform(self.plan.characteristics[column].transform)
        shape = shape_of(bulk, transform)
        outliers = len(bulk.ordered) - len(bulk.kept)
        words = caption(shape, len(bulk.ordered), outliers, transformed=transform is not None)
        remarkable = outliers > 0 or shape.look not in ("gaussian", "few")
        return Thumbnail(binned(bulk, transform), self._values[self._defects, column], words, remarkable)

    def resolved(self, name: str, transform: str) -> str:
        """Return the transform, with the suggested one in place of "auto"."""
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
        """Study a characteristic under the plan's transform, or under `transform` if that is given."""
        column = self.plan.column(name)
        each = (
            self.plan[name] if transform is None else replace(self.plan[name], transform=self.resolved(name, transform))
        )
        bulk, defects = self._bulk(column), self._values[self._defects, column]
        before = _distribution(each, bulk, shape_of(bulk), binned(bulk), defects)
        after, bare, defined = None, Characteristic(each.name), len(bulk.ordered)
        if split_transform(each.transform)[1]:
            try:
                transformed, defects = self._within_units(column, each)
            except FitError as error:
                return ShapeStudy(each, before, None, suggested_transform(bulk), str(error))
            after, defined = (
                _distribution(bare, transformed, shape_of(transformed), binned(transformed), defects),
                len(transformed.ordered),
            )
        elif function := parse_transform(each.transform):
            readings = bulk_of(function(bulk.kept)).ordered
            transformed = Bulk(readings, readings, readings, step=0.0)
            bars = histogram(bulk.evened(function, len(bulk.kept)))  # steps that became uneven would draw a comb
            after = _distribution(bare, transformed, shape_of(bulk, function), bars, function(defects))
            defined = int(np.isfinite(function(bulk.ordered)).sum())
        lost = len(bulk.ordered) - defined
        problem = f"The transform is undefined for {lost:,} of the readings. At the station such a unit gets INSPECT."
        return ShapeStudy(each, before, after, suggested_transform(bulk), problem if lost else "")

    def correlations(self, progress: Progress = quietly) -> Floats:
        """Return the (d, d) Pearson correlations in the plan's order, without outliers. Very many units are sampled."""
        most = max(_MOST_CORRELATED // max(len(self.plan.names), 1), 1000)
        rows = self._rows[stratified_rows(len(self), most)]
        columns = np.empty((len(self.plan.names), len(rows)))
        for column, readings in enumerate(self._values.T):
            progress(column / len(columns), "Working out the correlations")
            columns[column] = _without_outliers(readings[rows])
        return correlations(columns.T)

    def _bulk(self, column: int) -> Bulk:
        return bulk_of(self._values[:, column].take(self._rows))

    def _within_units(self, column: int, tried: Characteristic) -> tuple[Bulk, Floats]:
        """Return the readings and the defects after the min-max scaling that the next model would apply."""
        others = (i for i, each in enumerate(self.plan.characteristics) if each.is_modelled and i != column)
        group = [i for i in others if split_transform(self.plan.characteristics[i].transform)[1]]
        preprocessor = preprocessor_for([tried, *(self.plan.characteristics[i] for i in group)])
        rows = np.concatenate([self._rows, self._defects])
        transformed = np.empty(len(rows))
        for block in blocks(len(rows)):
            transformed[block] = preprocessor(self._values[rows[block]][:, [column, *group]])[:, 0]
        return bulk_of(transformed[: len(self)]), transformed[len(self) :]


def _without_outliers(readings: Floats) -> Floats:
    bulk = bulk_of(readings)
    if len(bulk.kept) == len(bulk.ordered):
        return readings
    return np.where((readings < bulk.kept[0]) | (readings > bulk.kept[-1]), np.nan, readings)


def formula_results(units: Units, formula: Formula) -> str:
    """Describe what a formula gives for the latest units."""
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
    a2, p = anderson_darling(kept)
    return Distribution(
        len(kept), outliers, mean, sd, a2, p, shape, statement(each, bulk, shape, p), bars, points, defects
    )
