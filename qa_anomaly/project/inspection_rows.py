"""An inspection as a checksummed row, and back."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from qa_anomaly.core.inspection import Entry, Inspection
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.verdict import Reason, Verdict
from qa_anomaly.project import documents
from qa_anomaly.project.schema import inspections, is_intact, row_checksum
from qa_anomaly.stats.arrays import Floats

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def row_of(inspection: Inspection, values: Floats) -> dict[str, Any]:
    entry = inspection.entry
    row = {
        "id": inspection.id,
        "key": entry.key,
        "serial": entry.serial,
        "serial_key": name_key(entry.serial),
        "time": (inspection.time - _EPOCH) // _MICROSECOND,
        "utc_offset": int((inspection.time.utcoffset() or timedelta()).total_seconds()),
        "verdict": inspection.verdict.value,
        "log_density": inspection.log_density,
        "plan_version": inspection.plan_version,
        "model_version": inspection.model_version,
        "operator": inspection.operator,
        "station": inspection.station,
        "tags": documents.dump(entry.tags),
        "numbers": values.astype("<f8", copy=False).tobytes(),
        "entry": documents.dump(entry),
        "reasons": documents.dump(inspection.reasons),
    }
    row["checksum"] = row_checksum(inspections, row)
    return row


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
