"""Finds the process changes among the units that came after the control limits were set. No verdict depends on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from qa_anomaly.core.changes import ProcessChange, Shift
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
_MOSTLY_WANDERING = 0.3  # of the characteristics; then the others are likely to wander later too
_LEAST_MOVE = 0.5  # sigmas; below this, a characteristic that keeps causing holds is not said to have moved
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


class _Usual(NamedTuple):
    mean: Floats  # (n, d) of each unit's group
    nearest: Floats  # (n, d) the usual level that is nearest to each reading
    sd: Floats  # (n, d)
    limits: Floats  # (d,) the sigmas that make a change


def find_changes(series: UnitSeries, process: ProcessLimits, decided: Sequence[ProcessChange]) -> list[ProcessChange]:
    """Return the changes that are open or rejected, the oldest first. An accepted level counts as usual."""
    accepted = [each for each in decided if each.state == "accepted"]
    usual = _usual(series, process, accepted)
    moves, blamed = series.values - usual.nearest, series.blamed.copy()
    for change in accepted:
        if len(series.ids) and change.last_id >= series.ids[0]:
            rows, columns = rows_in(change, series)[:, None], changed_columns(change, series.plan)
            moves[rows, columns], blamed[rows, columns] = 0, False
    z = moves / np.where(usual.sd > 0, usual.sd, np.inf)
    together = _merged(sorted(_episodes(series.groups, z, blamed, usual.limits)))
    return [_with_decisions(_described(series, process, each, usual, moves, blamed), decided) for each in together]


def rows_in(change: ProcessChange, series: UnitSeries) -> Ints:
    in_time = (series.ids >= change.first_id) & (series.ids <= change.last_id)
    return np.flatnonzero(in_time & in_groups(series.groups, change.groups))


def _usual(series: UnitSeries, process: ProcessLimits, accepted: Sequence[ProcessChange]) -> _Usual:
    """Work out what is usual. That is any level between a group's own mean and those that have been accepted."""
    plan, names, codes = series.plan, series.groups.names, series.groups.codes
    mean, sd, within, count = _figures(process, plan, names)
    wanders = np.asarray((sd > (_WANDERING_RATIO + 2 / np.sqrt(count)) * within).any(axis=0))
    wanders |= wanders.sum() >= _MOSTLY_WANDERING * len(wanders)
    doubt = np.nan_to_num(_DOUBT / count).max(axis=0, initial=0)
    tests = max(len(plan.names), 1) * (3 if process.by_group else 1)  # groups are watched apart and together
    limits = np.maximum(steady_limit(tests) + doubt, _WANDERING_LIMIT * wanders)
    lowest, highest, known = mean.copy(), mean.copy(), set(map(name_key, process.by_group))
    if known and (unknown := [place for place, name in enumerate(names) if name_key(name) not in known]):
        means = _figures(process, plan, list(process.by_group))[0]  # such a unit may belong to any group
        lowest[unknown], highest[unknown] = means.min(axis=0), means.max(axis=0)
    # An accepted level is forgotten once most of the units behind the limits came after it.
    oldest = process.last_inspection - max((each.steady.count for each in process.by_meaning.values()), default=0) / 2
    for shift in (shift for change in accepted if change.last_id >= oldest for shift in change.shifts):
        if shift.meaning in plan.meanings and shift.levels:
            column, levels = plan.meanings.index(shift.meaning), {name_key(k): v for k, v in shift.levels.items()}
            level = np.array([levels.get(name_key(name), levels.get("", np.nan)) for name in names])
            lowest[:, column], highest[:, column] = (
                np.fmin(lowest[:, column], level),
                np.fmax(highest[:, column], level),
            )
            limits[column] = max(limits[column], _ACCEPTED_LIMIT)
    return _Usual(mean[codes], series.values.clip(lowest[codes], highest[codes]), sd[codes], limits)


def _figures(process: ProcessLimits, plan: Plan, groups: Sequence[str]) -> Floats:
    """Return the (4, g, d) means, standard deviations, short-term sigmas and counts behind some groups' limits."""
    found = [[each and each.steady for each in process.of(plan, name)] for name in groups]
    figures = [[(x.mean, x.sd, x.sigma_within, x.count) if x else (np.nan,) * 4 for x in each] for each in found]
    return np.array(figures).reshape(len(groups), len(plan.names), 4).transpose(2, 0, 1)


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
        for each in (*level_episodes(z[rows], limits), *hold_episodes(blamed[rows], z[rows])):
            last = len(z) - 1 if each.last == len(rows) - 1 else int(rows[each.last])
            yield each._replace(alarm=int(rows[each.alarm]), first=int(rows[each.first]), last=last)


def _merged(episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Join each episode to an earlier one that began with it or goes on in its column, and never to its opposite."""

    def belongs(new: Episode, change: list[Episode]) -> bool:
        if new.alarm == change[0].alarm:  # that row gives the change its number
            return True
        if any(each.column == new.column and each.sign * new.sign < 0 for each in change):
            return False
        is_close = new.alarm - change[0].alarm <= _TOGETHER
        return any(new.first <= each.last + LEVEL_WINDOW and (is_close or each.column == new.column) for each in change)

    changes: list[list[Episode]] = []
    for new in episodes:
        if earlier := next((each for each in reversed(changes) if belongs(new, each)), None):
            earlier.append(new)
        else:
            changes.append([new])
    return changes


def _described(
    series: UnitSeries, process: ProcessLimits, episodes: list[Episode], usual: _Usual, moves: Floats, blamed: Bools
) -> ProcessChange:
    signs: dict[int, int] = {}
    for episode in episodes:
        signs[episode.column] = signs.get(episode.column) or episode.sign
    columns, rows = list(signs), np.arange(min(x.first for x in episodes), max(x.last for x in episodes) + 1)
    is_lasting, is_held = rows[-1] == len(series.ids) - 1, np.asarray(blamed[:, columns].any(axis=1))
    scale = np.where(usual.sd[:, columns] > 0, usual.sd[:, columns], np.inf)
    groups = _moved_groups(series.groups, rows, moves[:, columns] / scale * list(signs.values()), is_held)
    rows = rows[in_groups(series.groups, groups)[rows]]
    latest, shifts = rows[-LEVEL_WINDOW:], []
    for place, column in enumerate(columns):
        each, sigma = series.plan.characteristics[column], float(np.median(scale[latest, place]))
        amount = _clear_move(present(moves[latest, column]), sigma, signs[column])
        from_mean = _clear_move(
            present(series.values[latest, column] - usual.mean[latest, column]), sigma, signs[column]
        )
        limits = {name: process.of(series.plan, name)[column] for name in groups or ("", *process.by_group)}
        levels = {name: found.steady.mean + from_mean for name, found in limits.items() if found and amount}
        shifts.append(Shift(each.name, series.plan.meanings[column], each.uom, amount, amount / sigma, levels))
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


def _clear_move(moves: Floats, sigma: float, sign: int) -> float:
    """Return the median of some moves, or 0 if it is small beside the usual scatter or their own."""
    median = float(np.median(moves)) if moves.size else 0.0
    doubt = 2 * np.median(np.abs(moves - median)) / np.sqrt(moves.size) if moves.size else 0
    return median if sign * median > max(doubt, _LEAST_MOVE * sigma if sigma < np.inf else 0) else 0.0


def _moved_groups(labels: GroupLabels, rows: Ints, z: Floats, is_held: Bools) -> tuple[str, ...]:
    """Return the groups that show a change in these rows, or none if all do. `z` is positive in its direction."""
    members = {name: rows[places] for name, places in labels[rows].each()}
    sizes = {name: np.median(np.nan_to_num(z[each]), axis=0).max() for name, each in members.items()}
    if (greatest := max(sizes.values())) >= _LEAST_MOVE:
        # A group's own median is allowed two of its standard errors, so that chance leaves none out.
        moved = [name for name, size in sizes.items() if size + 2.5 / np.sqrt(len(members[name])) >= greatest / 2]
    else:
        moved = [name for name, each in members.items() if 2 * is_held[each].mean() >= 1]
    is_all = len(moved) == len(members) and 2 * len(members) > len(list(labels.each()))
    return () if is_all or not moved else tuple(sorted(moved, key=natural_order))


def _with_decisions(change: ProcessChange, decided: Sequence[ProcessChange]) -> ProcessChange:
    """Return a change with an engineer's rejection of it, or else with the note that announced it."""
    for earlier in reversed(decided):
        overlaps = earlier.first_id <= change.last_id and change.first_id <= earlier.last_id
        if earlier.state == "rejected" and overlaps and _is_alike(earlier, change):
            return replace(change, id=earlier.id, state="rejected", note=earlier.note)
    notes = (
        x.note
        for x in reversed(decided)
        if x.state == "noted" and -LEVEL_WINDOW <= change.first_id - x.first_id <= _NOTE_REACH
    )
    return replace(change, note=next(notes, ""))


def _is_alike(one: ProcessChange, other: ProcessChange) -> bool:
    """Whether both name a characteristic in the same direction, and have a group in common."""
    shares_group = not (one.groups and other.groups) or bool(set(one.groups) & set(other.groups))
    return shares_group and any(
        a.meaning == b.meaning and a.amount * b.amount >= 0 for a in one.shifts for b in other.shifts
    )
