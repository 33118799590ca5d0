"""Finds the process changes among the units that came after the control limits were set. No verdict depends on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from qa_anomaly.core.changes import LEAST_MOVE, ProcessChange, Shift
from qa_anomaly.core.groups import GroupLabels, natural_order
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.core.verdict import Kind, Reason
from qa_anomaly.stats.arrays import Bools, Floats, Ints, present
from qa_anomaly.stats.episodes import LEVEL_WINDOW, Episode, hold_episodes, level_episodes, steady_limit

_WANDERING_LIMIT = 3.5  # sigmas; where the good history itself wandered, smaller moves are its normal life
_ACCEPTED_LIMIT = 1.5  # sigmas from an accepted level, which few units gave
_WANDERING_RATIO = 1.1  # of the overall to the short-term standard deviation, beyond what chance explains
_DOUBT = 15  # over the number of good units, the sigmas that allow for the error in a short history's mean and sd
_TOGETHER = 2 * LEVEL_WINDOW  # episodes whose alarms are at most so many units apart are one change
_ABOUT_READINGS = Kind.OUT_OF_TOLERANCE, Kind.UNUSUAL_VALUE, Kind.UNUSUAL_PATTERN
_NOTE_REACH = 200  # units after an engineer's note, within which a change is taken to be the one that was noted


@dataclass(frozen=True, eq=False)
class UnitSeries:
    """n units in production order, with the plan's d columns."""

    plan: Plan
    ids: Ints  # (n,) numbers of the inspections, ascending
    serial_and_time: Callable[[int], tuple[str, datetime | None]]  # of a row
    values: Floats  # (n, d)
    blamed: Bools  # (n, d) the readings that a unit was held for
    groups: GroupLabels


def find_changes(series: UnitSeries, process: ProcessLimits, decided: Sequence[ProcessChange]) -> list[ProcessChange]:
    """Return the changes that are open or rejected, the oldest first. An accepted one sets the level from then on."""
    decided = [each for each in decided if each.last_id >= process.last_inspection]
    mean, sd, limits = _levels_of(series, process, decided)
    with np.errstate(all="ignore"):
        z, blamed = np.where(sd > 0, (series.values - mean) / sd, np.nan), series.blamed.copy()
    for change in decided:
        if change.state == "accepted":
            rows = slice(*np.searchsorted(series.ids, [change.first_id, change.last_id + 1]))
            columns = changed_columns(change, series.plan)
            z[rows, columns], blamed[rows, columns] = 0, False
    together = _merged(sorted(_episodes(series.groups, z, blamed, limits)))
    return [_with_decisions(_described(series, each, mean, sd, blamed), decided) for each in together]


def _levels_of(
    series: UnitSeries, process: ProcessLimits, decided: Sequence[ProcessChange]
) -> tuple[Floats, Floats, Floats]:
    """Return each reading's (n, d) usual level and standard deviation, and the (d,) sigmas that make a change."""
    found = [[each and each.steady for each in process.of(series.plan, name)] for name in series.groups.names]
    figures = [[(x.mean, x.sd, x.sigma_within, x.count) if x else (np.nan,) * 4 for x in each] for each in found]
    mean, sd, within, count = np.array(figures).reshape(len(found), len(series.plan.names), 4).transpose(2, 0, 1)
    wanders = (sd > (_WANDERING_RATIO + 2 / np.sqrt(count)) * within).any()
    doubt = np.nan_to_num(_DOUBT / count).max(axis=0, initial=0)
    tests = max(len(series.plan.names), 1) * (3 if process.by_group else 1)  # groups are watched apart and together
    limits = np.maximum(steady_limit(tests) + doubt, _WANDERING_LIMIT * wanders)
    lowest, highest = mean[series.groups.codes], mean[series.groups.codes]
    for change in decided:
        for shift in change.shifts if change.state == "accepted" else ():
            if shift.meaning in series.plan.meanings:
                moved = (series.ids > change.last_id) & in_groups(series.groups, change.groups)
                column = series.plan.meanings.index(shift.meaning)
                # A process that wanders may come and go between all the levels that have been accepted.
                for level in [highest if shift.amount > 0 else lowest] if wanders else [lowest, highest]:
                    level[moved, column] += shift.amount
                limits[column] = max(limits[column], _ACCEPTED_LIMIT)
    return series.values.clip(lowest, highest), sd[series.groups.codes], limits


def blamed_readings(plan: Plan, reasons: Sequence[Sequence[Reason]]) -> Bools:
    """Return an (n, d) mask of the readings that n units' reasons blame. A pattern blames its first one."""
    blamed = np.zeros((len(reasons), len(plan.names)), bool)
    for row, found in enumerate(reasons):
        for reason in found:
            for name in reason.characteristics[:1] if reason.kind in _ABOUT_READINGS else ():
                if (column := plan.find(name)) is not None:
                    blamed[row, column] = True
    return blamed


def changed_columns(change: ProcessChange, plan: Plan) -> Ints:
    return np.array([plan.meanings.index(x.meaning) for x in change.shifts if x.meaning in plan.meanings], np.int64)


def in_groups(labels: GroupLabels, names: Sequence[str]) -> Bools:
    """Return an (n,) mask of the units in these groups, or of all if none is named."""
    keys = set(map(name_key, names))
    return np.array([not keys or name_key(each) in keys for each in labels.names], bool)[labels.codes]


def _episodes(groups: GroupLabels, z: Floats, blamed: Bools, limits: Floats) -> Iterator[Episode]:
    """Yield the episodes of all units together and of each group. One that lasts ends at the last row of all."""
    subsets = [rows for _, rows in groups.each()]
    for rows in [np.arange(len(z)), *subsets] if len(subsets) > 1 else subsets:
        for alarm, first, last, column in (*level_episodes(z[rows], limits), *hold_episodes(blamed[rows])):
            yield Episode(
                int(rows[alarm]), int(rows[first]), len(z) - 1 if last == len(rows) - 1 else int(rows[last]), column
            )


def _merged(episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Join each episode to an earlier one that began with it, or that goes on in the same column."""
    changes: list[list[Episode]] = []
    for new in episodes:
        for change in reversed(changes):
            overlapping = [each for each in change if new.first <= each.last + LEVEL_WINDOW]
            is_close = new.alarm - change[0].alarm <= _TOGETHER
            if any(is_close or each.column == new.column for each in overlapping) or new.alarm == change[0].alarm:
                change.append(new)
                break
        else:
            changes.append([new])
    return changes


def _described(series: UnitSeries, episodes: list[Episode], mean: Floats, sd: Floats, blamed: Bools) -> ProcessChange:
    columns = list(dict.fromkeys(each.column for each in episodes))
    rows = np.arange(min(each.first for each in episodes), max(each.last for each in episodes) + 1)
    is_lasting, is_held = rows[-1] == len(series.ids) - 1, np.asarray(blamed[:, columns].any(axis=1))
    moves, scale = (series.values - mean)[:, columns], np.nan_to_num(sd[:, columns])
    groups = _moved_groups(series.groups, rows, moves / np.where(scale > 0, scale, np.inf), is_held)
    rows = rows[in_groups(series.groups, groups)[rows]]
    shifts = []
    for place, column in enumerate(columns):
        each, latest = series.plan.characteristics[column], present(moves[rows, place])[-LEVEL_WINDOW:]
        amount, sigma = float(np.median(latest)) if latest.size else 0.0, float(np.median(scale[rows, place]))
        shifts.append(
            Shift(each.name, series.plan.meanings[column], each.uom, amount, amount / sigma if sigma else 0.0)
        )
    return ProcessChange(
        int(series.ids[episodes[0].alarm]),
        "open",
        tuple(sorted(shifts, key=lambda shift: -abs(shift.sigmas))),
        groups,
        int(series.ids[rows[0]]),
        int(series.ids[rows[-1]]),
        *series.serial_and_time(int(rows[0])),
        len(rows),
        int(np.count_nonzero(is_held[rows])),
        bool(is_lasting),
    )


def _moved_groups(labels: GroupLabels, rows: Ints, z: Floats, is_held: Bools) -> tuple[str, ...]:
    """Return the groups that show a change in these rows, or none if most of the model's groups do."""
    members = {name: rows[places] for name, places in labels[rows].each()}
    sizes = {name: np.abs(np.median(np.nan_to_num(z[each]), axis=0)).max() for name, each in members.items()}
    greatest = max(sizes.values())
    moved = [
        name
        for name, each in members.items()
        if 2 * is_held[each].mean() >= 1 or (greatest >= LEAST_MOVE and 2 * sizes[name] >= greatest)
    ]
    known = len([name for name, _ in labels.each()])
    return () if "" in moved or 2 * len(moved) > known else tuple(sorted(moved, key=natural_order))


def _with_decisions(change: ProcessChange, decided: Sequence[ProcessChange]) -> ProcessChange:
    """Return a change with an engineer's rejection of it, or else with the note that announced it."""
    for earlier in reversed(decided):
        overlaps = earlier.first_id <= change.last_id and change.first_id <= earlier.last_id
        if earlier.state == "rejected" and overlaps and set(earlier.characteristics) & set(change.characteristics):
            return replace(change, id=earlier.id, state="rejected", note=earlier.note)
    notes = (
        x.note
        for x in reversed(decided)
        if x.state == "noted" and -LEVEL_WINDOW <= change.first_id - x.first_id <= _NOTE_REACH
    )
    return replace(change, note=next(notes, ""))
