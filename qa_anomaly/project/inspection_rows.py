"""An inspection as a checksummed row, and back."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.project import documents
from qa_anomaly.project.schema import inspections, is_intact
from qa_anomaly.stats.arrays import Floats

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def row_of(inspection: Inspection, values: Floats) -> tuple[Any, ...]:
    """In the order of the table's columns."""
    entry = inspection.entry
    row = (
        inspection.id,
        entry.key,
        entry.serial,
        name_key(entry.serial),
        *_time_columns(inspection.time, inspection.time.utcoffset()),
        inspection.verdict.value,
        inspection.log_density,
        inspection.plan_version,
        inspection.model_version,
        inspection.operator,
        inspection.station,
        documents.dump(entry.tags),
        values.astype("<f8", copy=False).tobytes(),
        documents.dump(inspection.reasons),
        documents.dump(entry),
    )
    return *row, documents.checksum_of_values(row)


@lru_cache(maxsize=1)  # a batch has one time
def _time_columns(time: datetime, offset: timedelta | None) -> tuple[int, int]:
    return (time - _EPOCH) // _MICROSECOND, int(offset.total_seconds()) if offset else 0


def inspection_of(row: Mapping[Any, Any]) -> Inspection:
    if not is_intact(inspections, row):
        raise documents.damaged(f"inspection {row['id']} (serial {row['serial']}) fails its checksum")
    return Inspection(
        id=row["id"],
        entry=documents.load(Entry, row["entry"]),
        verdict=Verdict(row["verdict"]),
        reasons=documents.load(tuple[Reason, ...], row["reasons"]),
        log_density=row["log_density"],
        plan_version=row["plan_version"],
        model_version=row["model_version"],
        operator=row["operator"],
        station=row["station"],
        time=(_EPOCH + row["time"] * _MICROSECOND).astimezone(timezone(timedelta(seconds=row["utc_offset"]))),
    )
