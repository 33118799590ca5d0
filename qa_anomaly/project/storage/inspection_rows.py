"""An inspection as a checksummed row, and back."""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.schema import inspections, is_intact, with_checksum
from qa_anomaly.stats.arrays import Floats

StoredRow = Sequence[Any]  # in the order of the table's columns
# Names are far quicker on this than on SQLAlchemy's `Row`.
_named: Any = namedtuple("_named", inspections.columns.keys())._make  # type: ignore[attr-defined]
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def rows_of(batch: Sequence[Inspection], values: Floats) -> Iterator[StoredRow]:
    """Of inspections that share their time."""
    time = batch[0].time
    moment, offset = (time - _EPOCH) // _MICROSECOND, int((time.utcoffset() or timedelta()).total_seconds())
    for each, numbers in zip(batch, values.astype("<f8", copy=False), strict=True):
        entry = each.entry
        yield with_checksum(
            each.id,
            entry.key,
            entry.serial,
            name_key(entry.serial),
            moment,
            offset,
            str(each.verdict),
            each.log_density,
            each.plan_version,
            each.model_version,
            each.operator,
            each.station,
            entry.repeat,
            documents.dump(entry.tags),
            numbers.tobytes(),
            documents.dump(each.reasons),
            documents.dump(entry),
        )


def check_row(row: StoredRow) -> None:
    if not is_intact(row):
        named = _named(row)
        raise documents.damaged(f"inspection {named.id} (serial {named.serial}) fails its checksum")


def inspection_of(stored: StoredRow) -> Inspection:
    row = _named(stored)
    check_row(row)
    return Inspection(
        id=row.id,
        entry=documents.load(Entry, row.entry),
        verdict=Verdict(row.verdict),
        reasons=documents.load(tuple[Reason, ...], row.reasons),
        log_density=row.log_density,
        plan_version=row.plan_version,
        model_version=row.model_version,
        operator=row.operator,
        station=row.station,
        time=(_EPOCH + row.time * _MICROSECOND).astimezone(timezone(timedelta(seconds=row.utc_offset))),
    )
