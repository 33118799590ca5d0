"""Finds the few inspections of a lot or a shift without loading a large project's units."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from sqlalchemy import BigInteger, cast, func, select

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import FACTS, Units
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.schema import inspections
from qa_anomaly.project.unit_status import with_status
from qa_anomaly.stats.arrays import blocks

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

_MOST = 10_000  # past this many, loading all units is no slower
_CLOCK = inspections.c.time + cast(inspections.c.utc_offset, BigInteger) * 1_000_000


def few_units(project: "Project", where: UnitFilter, progress: Progress) -> Units | None:
    """Every attempt at each serial that may match; the filter still decides. None where they are many."""
    if not (where.tags or where.since or where.before):
        return None
    period = [_microseconds(where.since) <= _CLOCK] if where.since else []
    period += [_microseconds(where.before) > _CLOCK] if where.before else []
    wanted = {(name_key(tag), name_key(value)) for tag, value in where.tags}
    newest, ids = project.state().inspection_count, set[int]()
    for block in blocks(newest, 16_384):
        progress(block.start / newest, "Looking for the units")
        within = [inspections.c.id.between(block.start + 1, block.stop), *period]
        with project.database.read() as connection:
            spellings = connection.execute(select(inspections.c.tags, func.count()).where(*within).group_by("tags"))
            found = {tags: count for tags, count in spellings if not wanted or wanted & _keys(tags)}
            if len(ids) + sum(found.values()) > _MOST:
                return None
            if found:
                serials = select(inspections.c.serial_key).where(*within, inspections.c.tags.in_(found)).correlate(None)
                ids.update(connection.scalars(select(inspections.c.id).where(inspections.c.serial_key.in_(serials))))
    return as_units(project, list(project.inspections.by_id(sorted(ids)))) if ids else None


def as_units(project: "Project", attempts: Sequence[Inspection]) -> Units:
    """Their facts and tags, without readings."""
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


def _keys(tags: str) -> set[tuple[str, str]]:
    return {(name_key(tag), name_key(value)) for tag, value in documents.load(dict[str, str], tags).items()}


def _microseconds(moment: datetime) -> int:
    on_the_clock = moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
    return (on_the_clock - datetime(1970, 1, 1)) // timedelta(microseconds=1)
