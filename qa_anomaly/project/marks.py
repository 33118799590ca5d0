"""The engineer's labels and exclusions on units. A later mark undoes an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from qa_anomaly.core.progress import quietly
from qa_anomaly.errors import InputError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.context import Context
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.database import append
from qa_anomaly.project.storage.schema import marks
from qa_anomaly.stats.arrays import Ints

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units

Mark = Literal["good", "defective", "unlabelled", "excluded", "included"]
MARKS: tuple[Mark, ...] = get_args(Mark)
_LABELS: dict[bool | None, Mark] = {False: "good", True: "defective", None: "unlabelled"}
_MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Marking:
    unit_ids: Ints
    mark: Mark
    reason: str = ""

    @property
    def is_about_use(self) -> bool:
        return self.mark in ("excluded", "included")


class Marks:
    def __init__(self, context: Context, audit: Audit, access: Access) -> None:
        self._context, self._audit, self._access = context, audit, access

    def add(
        self, unit_ids: Sequence[int] | Ints, mark: Mark, reason: str = "", units: "Units | None" = None
    ) -> list[Marking]:
        """Returns what undoes this, for `apply`. `units`, an earlier result of `Project.units`, saves reading them."""
        return self.apply([Marking(np.asarray(unit_ids, np.int64), mark, reason.strip())], units)

    def apply(self, markings: Sequence[Marking], units: "Units | None" = None) -> list[Marking]:
        """Several at once: all or none."""
        from qa_anomaly.project.unit_loading import load_units

        units = load_units(self._context.database, Plans(self._context, self._audit, self._access), units, quietly)
        undoing: list[Marking] = []
        with self._context.database.write() as connection:
            self._access.require(connection, "Labelling or excluding units")
            for each in markings:
                _check(each)
                subject, before = _as_they_are(each, units)
                ids = each.unit_ids.astype("<i8").tobytes()
                append(connection, marks, mark=each.mark, reason=each.reason, unit_ids=ids, **self._context.stamp())
                action = "exclusion" if each.is_about_use else "label"
                self._audit.record(connection, action, subject, "; ".join(map(_told, before)), _told(each))
                undoing += before
        return undoing


def _check(marking: Marking) -> None:
    if marking.mark not in MARKS:
        raise InputError(f"Unknown mark '{marking.mark}'. Use one of: {', '.join(MARKS)}.")
    if marking.mark == "excluded" and not marking.reason:
        raise InputError("Excluding units needs a reason. Say why they should not be learnt from.")
    if not marking.unit_ids.size:
        raise InputError("No unit is chosen. Choose the units to mark.")


def _as_they_are(marking: Marking, units: "Units") -> tuple[str, list[Marking]]:
    """The units by name, and the marks that stand for their state before `marking`."""
    rows = units.rows_of(marking.unit_ids)
    if (rows < 0).any():
        raise InputError(f"The project has no unit with the id {marking.unit_ids[rows < 0][0]}. Check the ids.")
    facts, about_use = units.facts.select("id", "excluded", "defective")[rows], marking.is_about_use
    before = []
    for (state,), group in facts.group_by("excluded" if about_use else "defective", maintain_order=True):
        mark: Mark = ("excluded" if state else "included") if about_use else _LABELS[state]
        before.append(Marking(group["id"].to_numpy(), mark, state if mark == "excluded" else ""))
    names = units.names(rows[:_MOST_NAMED])
    more = len(rows) - _MOST_NAMED
    return ", ".join(names) + (f" and {more:,} more" if more > 0 else ""), before


def _told(marking: Marking) -> str:
    count = f"{len(marking.unit_ids):,} " if len(marking.unit_ids) > 1 else ""
    return f"{count}{marking.mark}" + (f": {marking.reason}" if marking.reason else "")
