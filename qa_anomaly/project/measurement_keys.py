"""Keys from what a unit's row says, so that it is recorded once, whichever file brings it and whatever reads that."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from itertools import repeat

import numpy as np
from msgspec.json import encode
from sqlalchemy import select

from qa_anomaly.core.inspection import Decision, Entry, Finding
from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage.schema import dispositions, inspections
from qa_anomaly.stats.arrays import blocks


def keys_of(plan: Plan, files: Sequence[Measurements], as_passed: bool = False) -> list[str]:
    """Return a key for each unit. `as_passed` gives those that they would have if the files had failed none.

    Release 0.1.0 stored such keys, so a change to them would record every watched log again.
    """
    times_seen, keys = Counter[str](), []
    for file in files:
        for digest in _digests(plan, file, as_passed):
            times_seen[digest] += 1  # two equal rows of one file are two attempts
            keys.append(f"{digest}-{times_seen[digest]}")
    return keys


def _digests(plan: Plan, file: Measurements, as_passed: bool) -> Iterator[str]:
    identities = [plan[each.name].identity for each in file.characteristics]
    order = sorted(range(len(identities)), key=identities.__getitem__)
    names = [identities[column] for column in order]
    for block in blocks(len(file)):
        values = file.values[block][:, order]
        readings = [list(zip(names, map(repr, row))) for row in values.tolist()]  # noqa: B905 - a keyword is slower
        for unit, place in np.argwhere(np.isnan(values))[::-1].tolist():  # text that is no number stays as it is
            text = file.texts.item(block.start + unit, order[place]) or ""
            readings[unit][place : place + 1] = [(names[place], text)] if text.strip() else []
        tags = (sorted(filter(None, row)) for row in file.tags[block].rows()) if file.tags.width else repeat([])
        failed = repeat(False) if as_passed else file.failed[block].to_list()
        serials, times = map(name_key, file.judged_serials[block].to_list()), file.times_as_written[block].to_list()
        for said in zip(serials, times, tags, failed, readings, strict=False):
            yield sha256(encode(said)).hexdigest()[:32]


def unrecorded(project: ProjectRecords, entries: list[Entry]) -> list[Entry]:
    known = recorded_keys(project, [each.key for each in entries])
    return [each for each in entries if each.key not in known]


def recorded_keys(project: ProjectRecords, keys: list[str]) -> set[str]:
    known: set[str] = set()
    for block in blocks(len(keys)):
        with project.database.read() as connection:
            known.update(connection.scalars(select(inspections.c.key).where(inspections.c.key.in_(keys[block]))))
    return known


def measured_again(
    project: ProjectRecords, entries: list[Entry], written: float | None, may_be_old: Collection[str] = ()
) -> list[Entry]:
    """Give a new key to each unit that was sent back to be measured, and comes again with the same readings.

    Only a file that was written after that decision can hold a new measurement, and only a row without a time needs
    this. `may_be_old` has the keys of the rows that a log of this name may have held before it grew.
    """
    undated = {name_key(each.serial): each.serial for each in entries if each.measured_at is None}
    decided: set[str] = set()
    for block in blocks(len(keys := list(undated))):
        with project.database.read() as connection:
            decided.update(
                connection.scalars(select(dispositions.c.serial_key).where(dispositions.c.serial_key.in_(keys[block])))
            )
    new_keys, moment = {}, datetime.now(UTC) if written is None else datetime.fromtimestamp(written, UTC)
    by_key = {each.key: each for each in entries if each.measured_at is None}
    for unit in project.holds.records([undated[key] for key in decided]):
        sent_back = [
            each
            for each in unit.dispositions
            if (each.decision is Decision.REWORK or each.finding is Finding.MEASUREMENT_ERROR) and each.time < moment
        ]
        for attempt in (each for each in unit.attempts if sent_back and each.id <= sent_back[-1].inspection_id):
            entry = by_key.get(attempt.entry.key)
            if entry and not (entry.key in may_be_old and entry.source == attempt.entry.source):
                new_keys[entry.key] = f"{entry.key}-after-{sent_back[-1].id}"
    return [replace(each, key=new_keys[each.key]) if each.key in new_keys else each for each in entries]
