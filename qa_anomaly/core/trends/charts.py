"""Control charts as arrays to draw: values in time order, their limit lines, and the points that signal."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.model_versions import ModelVersion
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.core.unit_ids import numbers_of
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks
from qa_anomaly.stats.control_charts import EWMA_WEIGHT, RULES, ControlLimits, breaks_rule, ewma, moving_ranges

_RUN_UP = 200  # earlier units that runs and the EWMA carry on from
_MOST_EVENTS = 30
_BEYOND = "Beyond the control limit"
_Lines = Mapping[str, float | Floats]


@dataclass(frozen=True, eq=False)
class ChartData:
    title: str
    values: Floats  # (n,), with NaN for a unit that has none
    lines: _Lines  # by name: a level, or a level for each unit, of which the last continues
    signals: dict[str, Bools]  # (n,) masks, by the name of the rule
    events: dict[int, str] = field(default_factory=dict)  # by the place of the first unit after them

    @cached_property
    def flagged(self) -> Bools:
        return np.asarray(np.any([np.zeros(len(self.values), bool), *self.signals.values()], axis=0))


def outline(values: Floats, most: int) -> Ints:
    """Return about `most` ascending indices that keep every peak: the minimum and maximum of each stretch."""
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
) -> list[ChartData]:
    """Return the individuals, moving-range and EWMA charts of the last `shown` rows of `order`."""
    title = units.plan.characteristics[column].title
    readings = units.values[:, column][order[-shown - _RUN_UP :]]
    present = np.isfinite(readings)
    if limits is None or not present.any():
        return [ChartData(title, readings[-shown:], {}, {})]
    values = readings[present]

    def by_unit(of_values: NDArray[Any], missing: float | bool = np.nan) -> NDArray[Any]:
        found = np.full(len(readings), missing)
        found[present] = of_values
        return found[-shown:]

    signals = {
        f"Rule {rule}: {RULES[rule]}": by_unit(breaks_rule(rule, values, limits), False) for rule in sorted(rules)
    }
    ranges, (means, reach) = by_unit(moving_ranges(values)), ewma(values, limits)
    beyond = by_unit(np.abs(means - limits.mean) > reach, False)
    reach = reach[np.cumsum(present).clip(1) - 1][-shown:][:_RUN_UP]  # the limits widen at first, and then stay
    return [
        ChartData(title, readings[-shown:], {"UCL": limits.ucl, "Mean": limits.mean, "LCL": limits.lcl}, signals),
        ChartData(
            "Moving range",
            ranges,
            {"UCL": limits.range_ucl, "Mean": limits.mean_range},
            {_BEYOND: ranges > limits.range_ucl},
        ),
        ChartData(
            f"EWMA (λ = {EWMA_WEIGHT})",
            by_unit(means),
            {"UCL": limits.mean + reach, "Mean": limits.mean, "LCL": limits.mean - reach},
            {_BEYOND: beyond},
        ),
    ]


def t_squared_chart(units: Units, rows: Ints, process: ProcessLimits) -> ChartData | None:
    meanings = units.plan.meanings
    if process.t_squared is None or not set(process.t_squared_inputs) <= set(meanings):
        return None
    columns = [meanings.index(each) for each in process.t_squared_inputs]
    values, limit = np.empty(len(rows)), process.t_squared.limit()
    for block in blocks(len(rows), 16_384):
        values[block] = process.t_squared(_readings(units, rows[block], columns))
    return ChartData("Hotelling T²", values, {"UCL": limit}, {_BEYOND: values > limit})


def score_chart(
    units: Units, rows: Ints, epsilons: dict[int, float], in_force: ModelVersion, progress: Progress
) -> ChartData:
    """Chart inspections with the scores and epsilons that judged them, and history as the model in force scores it."""
    scores, history, model = np.full(len(rows), np.nan), ~units.is_inspection[rows], in_force.model
    if not model.changed_in(units.plan):
        columns = model.columns_in(units.plan)
        for block in blocks(len(rows), 16_384):
            progress(block.start / len(rows), "Scoring the history")
            imported = rows[block][history[block]]
            found = model.log_density(
                _readings(units, imported, columns), labels_of(units, model.grouping_tags, imported)
            )
            scores[block][history[block]] = np.where(np.isfinite(found), found, np.nan)
    inspected = np.flatnonzero(~history)
    scores[inspected] = units.facts["log_density"].gather(rows[inspected]).to_numpy()
    versions = units.facts["model_version"].gather(rows[inspected]).fill_null(0).to_numpy()
    levels = np.full(len(rows), epsilons[in_force.version])
    levels[inspected] = np.array([epsilons.get(each, np.nan) for each in range(versions.max(initial=0) + 1)])[versions]
    changes = np.flatnonzero(np.diff(versions, prepend=-1))[-_MOST_EVENTS:]
    events = {int(inspected[i]): f"Model {versions[i]}" if versions[i] else "No model" for i in changes}
    return ChartData("Anomaly score: log p(x)", scores, {"ε": levels}, {"Below epsilon": scores < levels}, events)


def with_changes(chart: ChartData, units: Units, rows: Ints, decided: Sequence[ProcessChange]) -> ChartData:
    """Mark on a chart of these rows where each accepted or noted process change began."""
    numbers = np.maximum.accumulate(np.where(units.is_inspection[rows], numbers_of(units.ids[rows]), 0))
    events = {}
    for change in [each for each in decided if each.state != "rejected"][-_MOST_EVENTS:]:
        place = int(np.searchsorted(numbers, change.first_id))
        if place < len(rows) and (place or numbers[0] == change.first_id):
            events[place] = change.note[:24] or f"Change {change.id}"
    return replace(chart, events=chart.events | events)


def _readings(units: Units, rows: Ints, columns: list[int]) -> Floats:
    in_a_row = len(rows) and (np.diff(rows) == 1).all()  # as most are, and then nothing is copied
    chosen = units.values[rows[0] : rows[-1] + 1] if in_a_row else units.values[rows]
    return chosen if columns == list(range(chosen.shape[1])) else chosen[:, columns]
