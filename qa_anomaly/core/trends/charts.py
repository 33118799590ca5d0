"""Control charts as arrays to draw: values in time order, their limit lines, and the points that signal."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qa_anomaly.core.progress import Progress
from qa_anomaly.core.records import ModelVersion
from qa_anomaly.core.side_by_side import side_by_side
from qa_anomaly.core.trends.process import Process
from qa_anomaly.core.units import Units
from qa_anomaly.stats.arrays import Bools, Floats, Ints, blocks
from qa_anomaly.stats.control_charts import EWMA_WEIGHT, RULES, ControlLimits, breaks_rule, ewma, moving_ranges

_RUN_UP = 200  # earlier units that runs and the EWMA carry on from
_MOST_EVENTS = 30
_BEYOND = "Beyond the control limit"
_Lines = Mapping[str, float | Floats]


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    values: Floats  # one a unit; NaN where it has none
    lines: _Lines  # by name: a level, or one a unit of which the last holds from there on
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

    values = readings[present]

    def by_unit(of_readings: Callable[[Floats], NDArray[Any]], missing: float | bool = np.nan) -> NDArray[Any]:
        """In blocks, each with its run-up, which is several times as quick as all at once."""
        found, done = np.full(len(readings), missing), 0
        for block in blocks(len(readings), 65_536):
            start, end = max(done - _RUN_UP, 0), done + int(np.count_nonzero(present[block]))
            if end > done:
                found[block][present[block]] = of_readings(values[start:end])[done - start :]
            done = end
        return found[-shown:]

    def individuals() -> Chart:
        breaks = {rule: by_unit(partial(breaks_rule, rule, limits=limits), False) for rule in sorted(rules)}
        signals = {f"Rule {rule}: {RULES[rule]}": found for rule, found in breaks.items()}
        return Chart(title, readings[-shown:], {"UCL": limits.ucl, "Mean": limits.mean, "LCL": limits.lcl}, signals)

    def moving_range() -> Chart:
        ranges, lines = by_unit(moving_ranges), {"UCL": limits.range_ucl, "Mean": limits.mean_range}
        return Chart("Moving range", ranges, lines, {_BEYOND: ranges > limits.range_ucl})

    def smoothed() -> Chart:
        means, widening = by_unit(lambda part: ewma(part, limits)[0]), ewma(values[:_RUN_UP], limits)[1]
        # The limits widen over the first readings, and then stay.
        counts = np.cumsum(present[: np.flatnonzero(present)[len(widening) - 1] + 1])
        reach = widening[counts.clip(1) - 1][min(len(readings) - len(means), len(counts) - 1) :]
        beyond = (means > limits.mean + reach[-1]) | (means < limits.mean - reach[-1])
        beyond[: len(reach)] = np.abs(means[: len(reach)] - limits.mean) > reach
        lines: _Lines = {"UCL": limits.mean + reach, "Mean": limits.mean, "LCL": limits.mean - reach}
        return Chart(f"EWMA (λ = {EWMA_WEIGHT})", means, lines, {_BEYOND: beyond})

    return side_by_side(individuals, moving_range, smoothed)


def t_squared_chart(units: Units, rows: Ints, process: Process) -> Chart | None:
    meanings = units.plan.meanings
    if process.t_squared is None or not set(process.t_squared_inputs) <= set(meanings):
        return None
    columns = [meanings.index(each) for each in process.t_squared_inputs]
    values, limit = np.empty(len(rows)), process.t_squared.limit()
    for block in blocks(len(rows), 16_384):
        values[block] = process.t_squared(_readings(units, rows[block], columns))
    return Chart("Hotelling T²", values, {"UCL": limit}, {_BEYOND: values > limit})


def score_chart(
    units: Units, rows: Ints, epsilons: dict[int, float], in_force: ModelVersion, progress: Progress
) -> Chart:
    """Inspections as they were judged, against their own model's epsilon. History by the model in force."""
    scores, history, model = np.full(len(rows), np.nan), (units.ids > 0)[rows], in_force.model
    if not model.changed_in(units.plan):
        columns = model.columns_in(units.plan)
        for block in blocks(len(rows), 16_384):
            progress(block.start / len(rows), "Scoring the history")
            found = model.log_density(_readings(units, rows[block][history[block]], columns))
            scores[block][history[block]] = np.where(np.isfinite(found), found, np.nan)
    inspected = np.flatnonzero(~history)
    scores[inspected] = units.facts["log_density"].gather(rows[inspected]).to_numpy()
    versions = units.facts["model_version"].gather(rows[inspected]).fill_null(0).to_numpy()
    levels = np.full(len(rows), epsilons[in_force.version])
    levels[inspected] = np.array([epsilons.get(each, np.nan) for each in range(versions.max(initial=0) + 1)])[versions]
    changes = np.flatnonzero(np.diff(versions, prepend=-1))[-_MOST_EVENTS:]
    events = {int(inspected[i]): f"Model {versions[i]}" if versions[i] else "No model" for i in changes}
    return Chart("Anomaly score: log p(x)", scores, {"ε": levels}, {"Below epsilon": scores < levels}, events)


def _readings(units: Units, rows: Ints, columns: list[int]) -> Floats:
    in_a_row = len(rows) and (np.diff(rows) == 1).all()  # as most are, and then nothing is copied
    chosen = units.values[rows[0] : rows[-1] + 1] if in_a_row else units.values[rows]
    return chosen if columns == list(range(chosen.shape[1])) else chosen[:, columns]
