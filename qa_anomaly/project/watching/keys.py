"""Keys from what a unit says, so that it is recorded once however often and under whatever name its file is read."""

import math
from collections import Counter
from dataclasses import replace

from sqlalchemy import select

from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key, value_of
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.schema import inspections
from qa_anomaly.stats.arrays import blocks


def with_keys(plan: Plan, entries: list[Entry]) -> list[Entry]:
    original = {each.name: (each.identity, each.uom) for each in plan.measured}
    keyed, times_seen = [], Counter[str]()
    for entry in entries:
        readings = sorted(
            (original[name][0], text if math.isnan(value := value_of(text, original[name][1])) else repr(value))
            for name, text in entry.readings.items()
            if text.strip()
        )
        tags = sorted(entry.tags.values())
        said = [name_key(entry.serial), entry.measured_at, tags, entry.failed_at_source, readings]
        digest = documents.checksum(documents.dump(said))
        times_seen[digest] += 1  # two equal rows of one file are two attempts
        keyed.append(replace(entry, key=f"{digest}-{times_seen[digest]}"))
    return keyed


def unrecorded(project: ProjectRecords, entries: list[Entry]) -> list[Entry]:
    known = recorded_keys(project, [each.key for each in entries])
    return [each for each in entries if each.key not in known]


def recorded_keys(project: ProjectRecords, keys: list[str]) -> set[str]:
    known: set[str] = set()
    for block in blocks(len(keys)):
        with project.database.read() as connection:
            known.update(connection.scalars(select(inspections.c.key).where(inspections.c.key.in_(keys[block]))))
    return known


def failed_late(project: ProjectRecords, plan: Plan, entries: list[Entry]) -> list[Entry]:
    """Return the units that their file marks as failed, and that were recorded before it did."""
    failed = with_keys(plan, [replace(each, failed_at_source=False) for each in entries if each.failed_at_source])
    known = recorded_keys(project, [each.key for each in failed])
    return [each for each in failed if each.key in known]
