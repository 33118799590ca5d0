"""Control limits, capability and drift of a project."""

from typing import TYPE_CHECKING

from sqlalchemy import select

from qa_anomaly.core.changes import Drift, ProcessChange
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.model_versions import ModelVersion
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import checked_rows, newest_id
from qa_anomaly.project.storage.schema import approvals, process_changes

if TYPE_CHECKING:
    from qa_anomaly.core.trends.study import CapabilityStudy
    from qa_anomaly.core.units import Units


class Trends:
    """A project's trends. Pass `units`, a current result of `Project.units`, to any method to save loading them."""

    def __init__(self, project: ProjectRecords) -> None:
        self._project = project
        self._frozen: tuple[int, ProcessLimits | None] = (0, None)

    def limits_today(self, previous: "Units | None", stored: ModelVersion, progress: Progress) -> ProcessLimits:
        """Compute control limits from the good units known now, for an approval to freeze."""
        from qa_anomaly.core.trends.study import study_process

        loading = 0.1 if previous else 0.7
        units = self._project.units(previous, part_of(progress, 0, loading))
        baseline, tags = stored.record.settings.baseline, stored.model.grouping_tags
        return study_process(units, baseline, progress=part_of(progress, loading, 1), grouping_tags=tags)

    def process(self, units: "Units | None" = None, progress: Progress = quietly) -> ProcessLimits:
        """Return the limits in force: those of the latest approval or, with no model, those of all good history."""
        from qa_anomaly.core.trends.study import study_process

        return self.frozen_process() or study_process(
            units or self._project.units(), history_only=True, progress=progress
        )

    def capability(
        self, where: UnitFilter | None = None, units: "Units | None" = None, progress: Progress = quietly
    ) -> "list[CapabilityStudy]":
        """Study all units beside the control limits in force, or those that match `where` with their own limits."""
        from qa_anomaly.core.trends.study import capability_studies

        units = units or self._project.units()
        if where is None:
            return capability_studies(units, None, self.process(units), progress)
        return capability_studies(units, where.matches(units), None, progress)

    def drifts(self, units: "Units | None" = None) -> list[Drift]:
        """Return the shifts that last and are not accepted, among the units that came after the limits were set."""
        from qa_anomaly.core.trends.study import drifts_in

        units = units or self._project.units()
        return drifts_in(units, self.process(units), self.decided_changes())

    def decided_changes(self) -> list[ProcessChange]:
        """Return every decision on a process change and every note of one, the oldest first."""
        with self._project.database.read() as connection:
            rows = checked_rows(connection, process_changes, select(process_changes).order_by(process_changes.c.id))
        return [documents.load(ProcessChange, row.change) for row in rows]

    def epsilons(self) -> dict[int, float]:
        """Return the log epsilon of each model that has been in force, by version."""
        with self._project.database.read() as connection:
            versions = connection.scalars(select(approvals.c.model_version).distinct()).all()
            return {each: self._project.models.read(connection, each).model.log_epsilon for each in versions}

    def frozen_process(self) -> ProcessLimits | None:
        """Return the limits of the latest approval, or None if there was none."""
        with self._project.database.read() as connection:
            if (newest := newest_id(connection, approvals)) != self._frozen[0]:
                document = connection.scalar(select(approvals.c.control_limits).where(approvals.c.id == newest))
                self._frozen = (newest, None if document in (None, "null") else documents.load(ProcessLimits, document))
        return self._frozen[1]
