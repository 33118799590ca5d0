"""Finds the few inspections of a lot or a shift without loading a large project's units."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from qa_anomaly.core.filters import UnitFilter, on_the_clock
from qa_anomaly.core.holds import UnitRecord
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.project.storage.inspection_chunks import FIGURES, read_columns
from qa_anomaly.project.unit_status import with_status

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

_MOST = 10_000  # past this many, loading all units is no slower


def few_units(project: "Project", where: UnitFilter, progress: Progress) -> Units | None:
    """Every attempt at each serial that may match; the filter still decides. None where they are many."""
    if not (where.tags or where.since or where.before):
        return None
    wanted = {(name_key(tag), name_key(value)) for tag, value in where.tags}
    newest, serials = project.state().inspection_count, list[str]()
    for runs, _ in read_columns(project.database, 0, newest):
        progress(runs[0].first_id / newest, "Looking for the units")
        for run in runs:
            figures = np.frombuffer(run.figures, FIGURES)
            tagged = np.array([not wanted or not wanted.isdisjoint(_keys(each.tags)) for each in run.shared])
            found = tagged[figures["shared"]]
            if where.since:
                found &= figures["clock"] >= _microseconds(where.since)
            if where.before:
                found &= figures["clock"] < _microseconds(where.before)
            serials += [run.serials[place] for place in np.flatnonzero(found)]
        if len(serials) > _MOST:
            return None
    return as_units(project, records) if (records := project.holds.records(serials)) else None


def as_units(project: "Project", records: Sequence[UnitRecord]) -> Units:
    """The facts and tags of their attempts, the oldest first, without readings."""
    attempts = sorted((each for record in records for each in record.attempts), key=lambda each: each.id)
    rows = [
        {"id": -each.id, "serial": each.serial, "time": each.time.replace(tzinfo=None), "verdict": str(each.verdict)}
        | {"model_version": each.model_version, "operator": each.operator}
        for each in attempts
    ]
    names = {name_key(name): name for each in reversed(attempts) for name in each.entry.tags}
    tags = [{name_key(name): value for name, value in each.entry.tags.items()} for each in attempts]
    columns = [pl.Series(name, [each.get(key) for each in tags], pl.String) for key, name in names.items()]
    facts = with_status(project.database, pl.DataFrame(rows, FACTS))
    return Units(project.plans.current(), facts, pl.DataFrame(columns), np.empty((len(facts), 0)))


def _keys(tags: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    return ((name_key(tag), name_key(value)) for tag, value in tags.items())


def _microseconds(moment: datetime) -> int:
    return (on_the_clock(moment) - datetime(1970, 1, 1)) // timedelta(microseconds=1)
