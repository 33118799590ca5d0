"""An inspection as a checksummed row, and back."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.schema import inspections, is_intact, with_checksum
from qa_anomaly.stats.arrays import Floats

StoredRow = Sequence[Any]  # in the order of the table's columns
_REASONS = tuple[Reason, ...]
_verdict = cache(Verdict)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def rows_of(batch: Sequence[Inspection], values: Floats) -> list[StoredRow]:
    """Of inspections that were recorded together."""
    first, entries = batch[0], [each.entry for each in batch]
    time = (first.time - _EPOCH) // _MICROSECOND, int((first.time.utcoffset() or timedelta()).total_seconds())
    shared = first.plan_version, first.model_version, first.operator, first.station
    stored = zip(
        documents.dump_each(each.tags for each in entries),
        map(np.ndarray.tobytes, values.astype("<f8", copy=False)),
        documents.dump_each(each.reasons for each in batch),
        documents.dump_each(entries),
        strict=True,
    )
    return [
        with_checksum(
            each.id,
            entry.key,
            entry.serial,
            name_key(entry.serial),
            *time,
            str(each.verdict),
            each.log_density,
            *shared,
            entry.repeat,
            *rest,
        )
        for each, entry, rest in zip(batch, entries, stored, strict=True)
    ]


def id_among(ids: Sequence[int]) -> ColumnElement[bool]:
    """They ascend. Neighbours are found far quicker as a range."""
    return inspections.c.id.between(ids[0], ids[-1]) if ids[-1] - ids[0] < len(ids) else inspections.c.id.in_(ids)


def check_row(row: StoredRow) -> None:
    if not is_intact(row):
        raise DamagedError(f"inspection {row[0]} (serial {row[2]}) fails its checksum")


def inspection_of(stored: StoredRow) -> Inspection:
    row = tuple(stored)
    check_row(row)
    row_id, _, _, _, time, offset, verdict, log_density, plan, model, operator, station, _, _, _, reasons, entry, _ = (
        row
    )
    return Inspection(
        row_id,
        documents.load(Entry, entry),
        _verdict(verdict),
        documents.load(_REASONS, reasons),
        log_density,
        plan,
        model,
        operator,
        station,
        _time(time, offset),
    )


@lru_cache(maxsize=1)  # a batch shares its time
def _time(microseconds: int, offset: int) -> datetime:
    return (_EPOCH + microseconds * _MICROSECOND).astimezone(timezone(timedelta(seconds=offset)))
