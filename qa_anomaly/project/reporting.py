"""Gathers what a report needs from the stored inspections."""

from pathlib import Path
from typing import TYPE_CHECKING

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.errors import InputError
from qa_anomaly.project.context import now
from qa_anomaly.reports.content import inspection_report
from qa_anomaly.reports.pdf import write_pdf

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project


class Reports:
    def __init__(self, project: "Project") -> None:
        self._project = project

    def export(self, path: str | Path, where: UnitFilter | None = None, progress: Progress = quietly) -> int:
        """Writes the matching inspections to a file, and returns their number."""
        project, target, where = self._project, Path(path), where or UnitFilter()
        if target.suffix.lower() != ".pdf":
            raise InputError(f"Cannot write a '{target.suffix}' report. End the name in .pdf.")
        units = project.units(progress=part_of(progress, 0, 0.3))
        ids = units.ids[where.matches(units) & (units.ids < 0)]
        if not ids.size:
            raise InputError("No inspection matches. Reports cover inspected units, not imported history.")
        inspections = list(project.inspections.by_id((-ids).tolist()))
        with project.database.read() as connection:
            plans = {v: project.plans.read(connection, v) for v in {each.plan_version for each in inspections}}
        progress(0.5, "Writing the report")
        write_pdf(inspection_report(inspections, plans, project.operator, now()), target)
        return len(inspections)
