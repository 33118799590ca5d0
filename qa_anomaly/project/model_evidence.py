"""Gathers what the record of a model is made from."""

from datetime import datetime

import numpy as np
from sqlalchemy import select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.workbench.blind_spots import blind_spots
from qa_anomaly.errors import InputError
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.report_evidence import scope_text
from qa_anomaly.project.storage import schema
from qa_anomaly.project.unit_status import marked_ids
from qa_anomaly.reports.model_record import ModelEvidence
from qa_anomaly.stats.arrays import Ints


def of_model(project: ProjectRecords, version: int | None, progress: Progress) -> ModelEvidence:
    state = project.state()
    if not state.newest_model:
        raise InputError("There is no model yet. Fit one first.")
    with project.database.read() as connection:
        stored = project.models.read(connection, state.newest_model if version is None else version)
        plan = project.plans.read(connection, stored.record.plan_version)
    return ModelEvidence(
        stored,
        plan,
        project.models.approvals(),
        scope_text(stored.record.settings.baseline or UnitFilter()),
        _exclusions(project, stored.fitted_at),
        blind_spots(stored.model, plan, progress),
        state.suspended_by,
    )


def _exclusions(project: ProjectRecords, until: datetime) -> list[tuple[str, str, str]]:
    """Return the units, reason and author of each exclusion that was in force at that time."""
    marks = schema.marks
    with project.database.read() as connection:
        rows = connection.execute(
            select(marks).where(marks.c.mark.in_(["excluded", "included"])).order_by(marks.c.id.desc())
        ).all()
    decided, in_force = np.zeros(0, np.int64), []
    for row in rows:
        if datetime.fromisoformat(row.time) <= until:
            ids = np.setdiff1d(marked_ids(row), decided)
            decided = np.concatenate([decided, ids])
            if row.mark == "excluded" and len(ids):
                in_force.append((ids, row.reason, f"{row.author}, {row.time[:10]}"))
    if not in_force:
        return []
    units = project.units()

    def named(ids: Ints) -> str:
        rows = units.rows_of(ids[:6])
        serials = ", ".join(units.facts["serial"].gather(rows[rows >= 0]).drop_nulls())
        return counted(len(ids), "unit") + (f": {serials}{' …' if len(ids) > 6 else ''}" if serials else "")

    return [(named(ids), reason, by) for ids, reason, by in reversed(in_force)]
