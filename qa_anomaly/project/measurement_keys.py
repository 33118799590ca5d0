"""Keys from what a unit's row says, so that it is recorded once, whichever file brings it and whatever reads that."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from itertools import repeat

import numpy as np
import polars as pl
from msgspec import Raw
from msgspec.json import encode
from sqlalchemy import select

from qa_anomaly.core.inspection import Decision, Entry, Finding
from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.readings import name_key
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage.schema import dispositions, inspections
from qa_anomaly.stats.arrays import Floats, blocks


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
    for block in blocks(len(file)):
        readings = _readings_as_json(
            [identities[column] for column in order], file.values[block][:, order], file.texts[block][:, order]
        )
        tags = (sorted(filter(None, row)) for row in file.tags[block].rows()) if file.tags.width else repeat([])
        failed = repeat(False) if as_passed else file.failed[block].to_list()
        serials, times = map(name_key, file.judged_serials[block].to_list()), file.times_as_written[block].to_list()
        for said in zip(serials, times, tags, failed, map(Raw, readings), strict=False):
            yield sha256(encode(said)).hexdigest()[:32]


def _readings_as_json(names: Sequence[str], values: Floats, texts: pl.DataFrame) -> list[str]:
    """Write each unit's pairs of a name and the `repr` of its value. Text that is no number stays as it is."""
    pairs = (
        pl.concat_str(pl.lit(f'[{encode(name).decode()},"'), pl.nth(i), pl.lit('"]')) for i, name in enumerate(names)
    )
    joined = pl.concat_str(pl.lit("["), pl.concat_str(pairs, separator=","), pl.lit("]"))
    rows: list[str] = pl.from_numpy(values, orient="row").select(joined).to_series().to_list()
    # Polars is ten times as fast, but writes exponents and missing values in another way.
    is_plain = (values == 0) | ((np.abs(values) >= 1e-4) & (np.abs(values) < 1e15))
    for unit in np.flatnonzero(~is_plain.all(axis=1)).tolist():
        own = (
            text if math.isnan(value) else repr(value)
            for value, text in zip(values[unit].tolist(), texts.row(unit), strict=True)
        )
        rows[unit] = encode(
            [(name, text) for name, text in zip(names, own, strict=True) if text and text.strip()]
        ).decode()
    return rows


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
