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

    def renewed(self, project: "Project", state: "State", serials: list[str]) -> "Overtaken":
        """The full search reads every disposition, so it is left out while only new units come."""
        attempts = (each for record in project.holds.records(serials) for each in record.attempts[1:])
        is_stale = state.change_count != self.change_count or any(each.id > self.inspection_count for each in attempts)
        ids = project.reports.overtaken(serials) if is_stale else self.ids
        return Overtaken(state.inspection_count, state.change_count, ids)
