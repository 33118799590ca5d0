"""Control limits, capability and drift of a project."""

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.trends.process import DRIFT_WINDOW, Drift, ProcessLimits, drifts
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.rows import newest_id
from qa_anomaly.project.storage.schema import approvals

if TYPE_CHECKING:
    from qa_anomaly.core.trends.study import CapabilityStudy
    from qa_anomaly.core.units import Units


class Trends:
    """A project's trends. Pass `units`, a current result of `Project.units`, to any method to save loading them."""

    def __init__(self, project: ProjectRecords) -> None:
        self._project = project
        self._frozen: tuple[int, ProcessLimits | None] = (0, None)

    def limits_today(self, previous: "Units | None", baseline: UnitFilter | None, progress: Progress) -> ProcessLimits:
        """Compute control limits from the good units known now, for an approval to freeze."""
        from qa_anomaly.core.trends.study import study_process

        loading = 0.1 if previous else 0.7
        units = self._project.units(previous, part_of(progress, 0, loading))
        return study_process(units, baseline, progress=part_of(progress, loading, 1))

    def process(self, units: "Units | None" = None, progress: Progress = quietly) -> ProcessLimits:
        """Return the limits in force: those of the latest approval or, with no model, those of all good history."""
        from qa_anomaly.core.trends.study import study_process

        return self._frozen_process() or study_process(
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
        """Among the units, imported or inspected, that came after the limits were set."""
        from qa_anomaly.core.trends.study import drifts_in

        units = units or self._project.units()
        return drifts_in(units, self.process(units))

    def station_drifts(self) -> list[Drift]:
        """The same among the latest inspections alone, which is quick enough to follow every verdict."""
        if (process := self._frozen_process()) is None:
            return []
        latest = [each for each in self._project.inspections.latest(DRIFT_WINDOW) if each.id > process.last_inspection][
            ::-1
        ]
        plan = self._project.plans.current()
        values, start = np.full((len(latest), len(plan.names)), np.nan), 0
        for version, run in groupby(latest, lambda each: each.plan_version):
            earlier = self._project.plans.version(version)
            stored = values_of(earlier, [each.entry for each in run])
            for column, meaning in enumerate(plan.meanings):
                if meaning in earlier.meanings:
                    values[start : start + len(stored), column] = stored[:, earlier.meanings.index(meaning)]
            start += len(stored)
        return drifts(
            process, plan, values, [each.serial for each in latest], [each.time.replace(tzinfo=None) for each in latest]
        )

    def epsilons(self) -> dict[int, float]:
        """Return the log epsilon of each model that has been in force, by version."""
        with self._project.database.read() as connection:
            versions = connection.scalars(select(approvals.c.model_version).distinct()).all()
            return {each: self._project.models.read(connection, each).model.log_epsilon for each in versions}

    def _frozen_process(self) -> ProcessLimits | None:
        with self._project.database.read() as connection:
            if (newest := newest_id(connection, approvals)) != self._frozen[0]:
                document = connection.scalar(select(approvals.c.control_limits).where(approvals.c.id == newest))
                self._frozen = (newest, None if document in (None, "null") else documents.load(ProcessLimits, document))
        return self._frozen[1]
