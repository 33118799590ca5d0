"""Control charts as arrays to draw: values in time order, their limit lines, and the points that signal."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.records import ModelVersion
from qa_anomaly.core.side_by_side import side_by_side
from qa_anomaly.core.trends.process import Process
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks
from qa_anomaly.stats.control_charts import EWMA_WEIGHT, RULES, ControlLimits, breaks_rule, ewma, moving_ranges

_RUN_UP = 200  # earlier units that runs and the EWMA carry on from
_BEYOND = "Beyond the control limit"
_Lines = Mapping[str, float | Floats]


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    values: Floats  # one a unit; NaN where it has none
    lines: _Lines  # by name: a level, or one a unit
    signals: dict[str, Bools]  # by what they signal
    events: dict[int, str] = field(default_factory=dict)  # by the place of the first unit after them

    @cached_property
    def flagged(self) -> Bools:
        return np.asarray(np.any([np.zeros(len(self.values), bool), *self.signals.values()], axis=0))


def outline(values: Floats, most: int) -> Ints:
    """About `most` ascending places that lose no outlier: of each stretch, its least and its greatest value."""
    if len(values) <= most:
        return np.flatnonzero(np.isfinite(values))
    size = 2 * len(values) // most
    whole = len(values) // size * size
    stretches = values[:whole].reshape(-1, size)
    ends = [(stretches == end.reduce(stretches, axis=1)[:, None]).argmax(axis=1) for end in (np.fmin, np.fmax)]
    places = np.union1d(np.arange(0, whole, size) + ends, np.arange(whole, len(values)))
    return places[np.isfinite(values[places])]


def characteristic_charts(
    units: Units, order: Ints, shown: int, column: int, limits: ControlLimits | None, rules: Collection[int]
) -> list[Chart]:
    """Individuals, moving range and EWMA of the last `shown` rows of `order`."""
    title = units.plan.characteristics[column].title
    readings = units.values[:, column][order[-shown - _RUN_UP :]]
    present = np.isfinite(readings)
    if limits is None or not present.any():
        return [Chart(title, readings[-shown:], {}, {})]

    def by_unit(by_reading: NDArray[Any]) -> NDArray[Any]:
        spread = np.full(len(readings), False if by_reading.dtype == bool else np.nan)
        spread[present] = by_reading
        return spread[-shown:]

    values = readings[present]

    def individuals() -> Chart:
        signals = {f"Rule {rule}: {RULES[rule]}": by_unit(breaks_rule(rule, values, limits)) for rule in sorted(rules)}
        return Chart(title, readings[-shown:], {"UCL": limits.ucl, "Mean": limits.mean, "LCL": limits.lcl}, signals)

    def moving_range() -> Chart:
        ranges, lines = by_unit(moving_ranges(values)), {"UCL": limits.range_ucl, "Mean": limits.mean_range}
        return Chart("Moving range", ranges, lines, {_BEYOND: ranges > limits.range_ucl})

    def smoothed() -> Chart:
        means, reach = map(by_unit, ewma(values, limits))
        lines: _Lines = {"UCL": limits.mean + reach, "Mean": limits.mean, "LCL": limits.mean - reach}
        return Chart(f"EWMA (λ = {EWMA_WEIGHT})", means, lines, {_BEYOND: np.abs(means - limits.mean) > reach})

    return side_by_side(individuals, moving_range, smoothed)


def t_squared_chart(units: Units, rows: Ints, process: Process) -> Chart | None:
    meanings = units.plan.meanings
    if process.t_squared is None or not set(process.t_squared_inputs) <= set(meanings):
        return None
    columns = [meanings.index(each) for each in process.t_squared_inputs]
    parts = [process.t_squared(_readings(units, rows[block], columns)) for block in blocks(len(rows), 10_000)]
    values, limit = np.concatenate([np.zeros(0), *parts]), process.t_squared.limit()
    return Chart("Hotelling T²", values, {"UCL": limit}, {_BEYOND: values > limit})


def score_chart(
    units: Units, rows: Ints, epsilons: dict[int, float], in_force: ModelVersion, progress: Progress
) -> Chart:
    """Inspections as they were judged, against their own model's epsilon. History by the model in force."""
    facts = units.facts.select("id", "log_density", "model_version")[rows]
    scores, history = facts["log_density"].to_numpy(writable=True), facts["id"].to_numpy() > 0
    versions = np.where(history, in_force.version, facts["model_version"].fill_null(0).to_numpy())
    if not in_force.model.changed_in(units.plan):
        scores[history] = _scores(units, rows[history], in_force.model, progress)
    levels = np.array([epsilons.get(each, np.nan) for each in range(versions.max(initial=0) + 1)])[versions]
    inspected = np.flatnonzero(~history)
    changes = inspected[np.diff(versions[inspected], prepend=-1) != 0]
    events = {int(place): f"Model {versions[place]}" if versions[place] else "No model" for place in changes[-30:]}
    return Chart("Anomaly score: log p(x)", scores, {"ε": levels}, {"Below epsilon": scores < levels}, events)


def _scores(units: Units, rows: Ints, model: Model, progress: Progress) -> Floats:
    scores, columns = np.empty(len(rows)), model.columns_in(units.plan)
    for block in blocks(len(rows), 10_000):
        progress(block.start / len(rows), "Scoring the history")
        scores[block] = model.log_density(_readings(units, rows[block], columns))
    return np.where(np.isfinite(scores), scores, np.nan)


def _readings(units: Units, rows: Ints, columns: list[int]) -> Floats:
    in_a_row = len(rows) and (np.diff(rows) == 1).all()  # as most are, and then nothing is copied
    chosen = units.values[rows[0] : rows[-1] + 1] if in_a_row else units.values.take(rows, axis=0)
    return chosen if columns == list(range(chosen.shape[1])) else chosen.take(columns, axis=1)
