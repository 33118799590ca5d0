"""Which plan, model and lessons were in force at each inspection, so that `verify` need not take a row's word."""

from bisect import bisect_left
from operator import itemgetter
from typing import Any

from sqlalchemy import Row, Table

from qa_anomaly.project.storage import documents

LAST_OF_FORMAT_1 = "last inspection of format 1"  # a setting that the upgrade stores
# By table: its column that names what came into force, the inspections' column that must agree, and the noun.
_COLUMNS = {
    "plans": ("version", "plan_version", "plan"),
    "approvals": ("model_version", "model_version", "model"),
    "lessons": ("id", "last_lesson", "lesson"),
}


class InForce:
    """Takes the sound rows of the other tables in their order, and then the inspections in theirs."""

    def __init__(self) -> None:
        self._changes: dict[str, list[tuple[int, int]]] = {
            name: [] for name in _COLUMNS
        }  # after which inspection, and to what
        self._last_of_format_1 = 0
        self._had_model = False

    def add(self, table: Table, row: Row[Any]) -> None:
        if table.name == "settings" and row.name == LAST_OF_FORMAT_1:
            self._last_of_format_1 = documents.load(int, row.document)
        elif table.name in _COLUMNS:
            self._changes[table.name].append((row.after_inspection or 0, getattr(row, _COLUMNS[table.name][0])))

    def problem_of(self, inspection: Row[Any]) -> str:
        if inspection.id <= self._last_of_format_1:
            # Format 1 did not store when a model was approved, but no approval has ever been taken back.
            self._had_model |= inspection.model_version is not None
            return "names no model, though one was in force" * (self._had_model and not inspection.model_version)
        if inspection.rule is None:
            return "does not say by which rule it was judged"
        for table, changes in self._changes.items():
            _, column, noun = _COLUMNS[table]
            place = bisect_left(changes, inspection.id, key=itemgetter(0))
            named, right = getattr(inspection, column), changes[place - 1][1] if place else None
            if named != right:
                return f"names {_numbered(noun, named)}, but {_numbered(noun, right)} was in force"
        return ""


def _numbered(noun: str, number: int | None) -> str:
    return f"no {noun}" if number is None else f"{noun} {number}"
