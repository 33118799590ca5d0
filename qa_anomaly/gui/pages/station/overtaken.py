"""Finds the attempts that passed, at units that an engineer or another attempt has stopped since."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project, State


@dataclass(frozen=True, order=True)
class Overtaken:
    """Their ids, as far as the record went at these counts. The greater of two is the newer."""

    inspection_count: int = 0
    change_count: int = -1
    ids: set[int] = field(default_factory=set, compare=False)
    checked: set[int] = field(default_factory=set, compare=False)  # all attempts at the units that were looked at

    def renewed(self, project: "Project", state: "State", serials: list[str]) -> "Overtaken":
        """The full search reads every disposition, so it is left out while only new units come."""
        records = project.holds.records(serials)
        units = [[each.id for each in record.attempts] for record in records]
        unchecked = (ids for ids in units if ids[-1] not in self.checked)
        only_new = all(len(ids) == 1 and ids[0] > self.inspection_count for ids in unchecked)
        found = self.ids if only_new and state.change_count == self.change_count else project.reports.overtaken(records)
        return Overtaken(state.inspection_count, state.change_count, found, set().union(*units))
