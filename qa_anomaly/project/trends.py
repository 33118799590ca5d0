"""Control limits, capability and drift of a project."""

from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.trends.process import DRIFT_WINDOW, Drift, Process, drifts
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.database import newest_id
from qa_anomaly.project.storage.schema import approvals, inspections

if TYPE_CHECKING:
    from qa_anomaly.core.trends.study import Study
    from qa_anomaly.core.units import Units
    from qa_anomaly.project.project import Project


class Trends:
    """`units`, wherever it is taken, is a current result of `Project.units`, and saves loading them."""

    def __init__(self, project: "Project") -> None:
        self._project = project
        self._frozen: tuple[int, Process | None] = (0, None)

    def limits_today(self, previous: "Units | None", baseline: UnitFilter | None, progress: Progress) -> Process:
        """From the good units known now. An approval freezes them."""
        from qa_anomaly.core.trends.study import study_process

        loading = 0.1 if previous else 0.7
        units = self._project.units(previous, part_of(progress, 0, loading))
        return study_process(units, baseline, progress=part_of(progress, loading, 1))

    def process(self, units: "Units | None" = None, progress: Progress = quietly) -> Process:
        """The limits in force: those of the latest approval or, with no model, of all good history."""
        from qa_anomaly.core.trends.study import study_process

        return self._frozen_process() or study_process(
            units or self._project.units(), history_only=True, progress=progress
        )

    def capability(
        self, where: UnitFilter | None = None, units: "Units | None" = None, progress: Progress = quietly
    ) -> "list[Study]":
        """Of the units that set the limits, or of all units that match `where`."""
        from qa_anomaly.core.trends.study import in_time_order, studies_in, studies_of

        if where is None:
            return studies_of(self.process(units, progress), self._project.plans.current())
        units = units or self._project.units()
        return studies_in(units, in_time_order(units, where.matches(units)), progress)

    def drifts(self, units: "Units | None" = None) -> list[Drift]:
        """Among the units, imported or inspected, that came after the limits were set."""
        from qa_anomaly.core.trends.study import drifts_in

        units = units or self._project.units()
        return drifts_in(units, self.process(units))

    def station_drifts(self) -> list[Drift]:
        """The same among the latest inspections alone, which is quick enough to follow every verdict."""
        if (process := self._frozen_process()) is None:
            return []
        columns = inspections.c["plan_version", "numbers", "serial", "time"]
        later = select(*columns).where(inspections.c.id > process.last_inspection)
        with self._project.database.read() as connection:
            plan = self._project.plans.read(connection)
            rows = connection.execute(later.order_by(inspections.c.id.desc()).limit(DRIFT_WINDOW)).all()[::-1]
            judged_by = {v: self._project.plans.read(connection, v) for v in {row.plan_version for row in rows}}
        values = np.full((len(rows), len(plan.names)), np.nan)
        for version, earlier in judged_by.items():
            places = [place for place, row in enumerate(rows) if row.plan_version == version]
            stored = np.frombuffer(b"".join(rows[place].numbers for place in places), "<f8").reshape(len(places), -1)
            by_meaning = dict(zip(earlier.meanings, stored.T, strict=True))
            for column, meaning in enumerate(plan.meanings):
                values[places, column] = by_meaning.get(meaning, np.nan)
        times: list[datetime | None] = [datetime.fromtimestamp(row.time / 1e6) for row in rows]
        return drifts(process, plan, values, [row.serial for row in rows], times)

    def epsilons(self) -> dict[int, float]:
        """The log epsilon of each model that has been in force, by version."""
        with self._project.database.read() as connection:
            versions = connection.scalars(select(approvals.c.model_version).distinct()).all()
            return {each: self._project.models.read(connection, each).model.log_epsilon for each in versions}

    def _frozen_process(self) -> Process | None:
        with self._project.database.read() as connection:
            if (newest := newest_id(connection, approvals)) != self._frozen[0]:
                document = connection.scalar(select(approvals.c.control_limits).where(approvals.c.id == newest))
                self._frozen = (newest, None if document in (None, "null") else documents.load(Process, document))
        return self._frozen[1]
