"""The engineer's labels and exclusions on units. A later mark undoes an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from sqlalchemy import Connection, select, union

from qa_anomaly.core.progress import quietly
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.unit_ids import Origin, is_inspection, numbers_of
from qa_anomaly.errors import InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.lessons import take_lessons_back
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.rows import append
from qa_anomaly.project.storage.schema import dispositions, interventions, marks
from qa_anomaly.project.storage.unit_histories import append_interventions
from qa_anomaly.stats.arrays import Ints

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units

Mark = Literal["good", "defective", "unlabelled", "excluded", "included", "unmarked"]
MARKS: tuple[Mark, ...] = get_args(Mark)[:-1]  # "unmarked" is for undoing: the finding or the file counts again
_LABELS: dict[bool | None, Mark] = {False: "good", True: "defective", None: "unlabelled"}
_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Marking:
    unit_ids: Ints
    mark: Mark
    reason: str = ""

    @property
    def is_exclusion(self) -> bool:
        return self.mark in ("excluded", "included")


class Marks:
    def __init__(self, context: Context, audit: Audit, access: Access, plans: Plans) -> None:
        self._context, self._audit, self._access, self._plans = context, audit, access, plans

    def add(
        self, unit_ids: Sequence[int] | Ints, mark: Mark, reason: str = "", units: "Units | None" = None
    ) -> list[Marking]:
        """Mark units, and return the markings that undo this. Pass earlier `units` to save loading them again."""
        return self.apply([Marking(np.asarray(unit_ids, np.int64), mark, reason.strip())], units)

    def apply(self, markings: Sequence[Marking], units: "Units | None" = None) -> list[Marking]:
        """Store several markings in one transaction, and return the markings that undo them."""
        from qa_anomaly.project.unit_loading import load_units

        units = load_units(self._context.database, self._plans, units, quietly)
        undo: list[Marking] = []
        with self._context.database.write() as connection:
            self._access.require(connection, "Labelling or excluding units")
            for each in markings:
                _check(each)
                subject, before = _previous_marks(each, units)
                self._store(connection, each, units)
                action = "exclusion" if each.is_exclusion else "label"
                self._audit.record(connection, action, subject, "; ".join(map(_audit_text, before)), _audit_text(each))
                undo += before
        return undo

    def _store(self, connection: Connection, marking: Marking, units: "Units") -> None:
        stamp, inspected = self._context.stamp(), is_inspection(marking.unit_ids)
        stored = {"mark": marking.mark, "reason": marking.reason, **stamp}
        for origin, chosen in ((Origin.IMPORT, ~inspected), (Origin.INSPECTION, inspected)):
            if chosen.any():
                numbers = numbers_of(marking.unit_ids[chosen]).astype("<i8").tobytes()
                append(connection, marks, unit_ids=numbers, origin=origin.value, **stored)
        attempts = units.facts.select("number", "serial")[units.rows_of(marking.unit_ids[inspected])].rows()
        keyed = [(number, name_key(serial)) for number, serial in attempts]
        if marking.mark in ("defective", "excluded"):
            take_lessons_back(connection, (key for _, key in keyed), stamp)
        if marking.is_exclusion:
            return
        if marking.mark != "defective":  # any other label bears on a status only by overruling something
            acted_on = set(
                connection.scalars(union(select(dispositions.c.serial_key), select(interventions.c.serial_key)))
            )
            keyed = [(number, key) for number, key in keyed if key in acted_on]
        append_interventions(connection, keyed, action=marking.mark, note=marking.reason, **stamp)


def _check(marking: Marking) -> None:
    if marking.mark not in get_args(Mark):
        raise InputError(f"Unknown mark '{marking.mark}'. Use one of: {', '.join(MARKS)}.")
    if marking.mark == "excluded" and not marking.reason:
        raise InputError("Excluding units needs a reason. Say why they should not be learnt from.")
    if not marking.unit_ids.size:
        raise InputError("No unit is chosen. Choose the units to mark.")


def _previous_marks(marking: Marking, units: "Units") -> tuple[str, list[Marking]]:
    """Return the units' names, and the markings that would restore their state before `marking`."""
    rows = units.rows_of(marking.unit_ids)
    if (rows < 0).any():
        raise InputError(f"The project has no unit with the id {marking.unit_ids[rows < 0][0]}. Check the ids.")
    facts, is_exclusion = units.facts.select("id", "excluded", "defective", "is_marked")[rows], marking.is_exclusion
    before = []
    for (state, *is_marked), group in facts.group_by(
        ["excluded"] if is_exclusion else ["defective", "is_marked"], maintain_order=True
    ):
        mark: Mark = ("excluded" if state else "included") if is_exclusion else _LABELS[state]
        if not is_exclusion and not is_marked[0]:
            before.append(Marking(group["id"].to_numpy(), "unmarked", mark))
            continue
        before.append(Marking(group["id"].to_numpy(), mark, state if mark == "excluded" else ""))
    names = units.names(rows[:_MOST_NAMED])
    more = len(rows) - _MOST_NAMED
    return ", ".join(names) + (f" and {more:,} more" if more > 0 else ""), before


def _audit_text(marking: Marking) -> str:
    count = f"{len(marking.unit_ids):,} " if len(marking.unit_ids) > 1 else ""
    if marking.mark == "unmarked":  # its reason is the label that the finding or the file gives
        return f"{count}{marking.reason}"
    return f"{count}{marking.mark}" + (f": {marking.reason}" if marking.reason else "")
