"""The tables of a project, the same on SQLite and PostgreSQL.

Rows are only ever appended. Ids are given out under the write lock, so their order is the order of commits.
A `Text` column that holds a JSON document names its type; `documents` writes and checks them.
A table or a column that came after format 1 says in which format it was added, and the upgrade adds it from that.
"""

from functools import cache
from typing import Any

from sqlalchemy import (
    DDL,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    event,
    literal_column,
)
from sqlalchemy.types import TypeEngine

FORMAT_VERSION = 2
BLOCK = 2048  # inspections; see `inspection_blocks`

metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")  # only a plain INTEGER key is SQLite's row id


def _key(name: str = "id") -> Column[int]:
    return Column(name, _Id, primary_key=True, autoincrement=False)


def _stamp() -> list[Column[str]]:
    return [Column("author", Text, nullable=False), Column("time", Text, nullable=False)]  # ISO 8601 with offset


def _checksum(name: str = "checksum") -> Column[str]:
    """Return a checksum column, which covers the columns before it and the added columns that are not null."""
    return Column(name, Text, nullable=False, info={"checksum": True})


def _added(version: int, name: str, kind: type[TypeEngine[Any]]) -> Column[Any]:
    """Return a column that a later format added. It goes last in its table, and is null in older rows."""
    return Column(name, kind, info={"format": version})


def _after_inspection() -> Column[Any]:
    """Return the column that says from which inspection on a row was in force. `rows.append` fills it."""
    return _added(2, "after_inspection", BigInteger)


def _chunk_columns() -> list[Column[Any]]:
    """Return the columns that `chunks.encode_chunk` fills."""
    return [
        Column("unit_count", Integer, nullable=False),
        Column("facts", LargeBinary, nullable=False),  # Parquet, with a "tag:NAME" column for each tag
        Column("readings", LargeBinary, nullable=False),  # little-endian float64, a unit a row
        Column("checksum", Text, nullable=False),  # of facts and readings
    ]


project_format = Table("project_format", metadata, _key("version"), _checksum())

# The latest row of a name is in force.
settings = Table(
    "settings",
    metadata,
    _key(),
    Column("name", Text, nullable=False, index=True),
    Column("document", Text, nullable=False),
    _checksum(),
)

plans = Table(
    "plans",
    metadata,
    _key("version"),
    Column("plan", Text, nullable=False),  # Plan
    *_stamp(),
    _checksum(),
    _after_inspection(),
)

imports = Table(
    "imports",
    metadata,
    _key(),
    Column("source", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("characteristics", Text, nullable=False),  # the names of its chunks' columns
    Column("unit_count", BigInteger, nullable=False),
    *_stamp(),
    _checksum(),
    _added(2, "plan_version", BigInteger),  # the plan that its file was read with, which has its units of measure
)

withdrawals = Table(
    "withdrawals",
    metadata,
    Column("import_id", _Id, ForeignKey("imports.id"), primary_key=True, autoincrement=False),
    Column("reason", Text, nullable=False),
    *_stamp(),
    _checksum(),
)

chunks = Table(
    "chunks",
    metadata,
    _key("first_unit"),  # its units are numbered on from here
    Column("import_id", _Id, ForeignKey("imports.id"), nullable=False, index=True),
    *_chunk_columns(),
)

models = Table(
    "models",
    metadata,
    _key("version"),
    *_stamp(),
    Column("record", Text, nullable=False),  # FitRecord
    Column("checksum", Text, nullable=False),  # of record and model, which a station reads without the scores
    Column("model", Text, nullable=False),  # Model
    Column("scores", LargeBinary, nullable=False),  # Parquet: Draft.scores
    _checksum("row_checksum"),
)

# The latest approval is in force.
approvals = Table(
    "approvals",
    metadata,
    _key(),
    Column("model_version", _Id, ForeignKey("models.version"), nullable=False),
    Column("reason", Text, nullable=False),
    *_stamp(),
    Column("control_limits", Text, nullable=False),  # frozen from the good units known at this moment
    _checksum(),
    _after_inspection(),
)

inspections = Table(
    "inspections",
    metadata,
    _key(),
    Column("key", Text, nullable=False, unique=True),
    Column("serial", Text, nullable=False),
    Column("serial_key", Text, nullable=False, index=True),
    Column("time", BigInteger, nullable=False),  # microseconds since 1970 in UTC
    Column("utc_offset", Integer, nullable=False),  # seconds
    Column("verdict", Text, nullable=False),
    Column("log_density", Double),
    Column("plan_version", _Id, ForeignKey("plans.version"), nullable=False),
    Column("model_version", _Id, ForeignKey("models.version")),
    Column("operator", Text, nullable=False),
    Column("station", Text, nullable=False),
    Column("repeat", Text, nullable=False),  # why a known serial was entered again
    Column("tags", Text, nullable=False),
    Column("numbers", LargeBinary, nullable=False),  # format 1 repeated the readings here as float64; now empty
    Column("reasons", Text, nullable=False),  # Reason, each
    Column("entry", Text, nullable=False),  # Entry: what has no column of its own; in format 1, all of it
    _checksum(),
    _added(2, "rule", Integer),  # the version of the verdict rule
    _added(2, "readings", Text),  # as they were typed: a JSON list in the order of the plan's measured characteristics
    _added(2, "measured_at", Text),  # ISO 8601, as the unit's file gives it
    _added(2, "is_complete", Integer),  # 1 where every characteristic was checked
    _added(2, "last_lesson", BigInteger),  # the newest row of `lessons` at that moment, if there was one
    _added(2, "notes", Text),  # Note, each, if there are any
)

# Written out, as a partial index serves only a query that has the same text.
IS_FLAGGED = inspections.c.verdict == literal_column("'INSPECT'")
# Not an `Index`, whose options would load the dialects of both engines at every start.
_FLAGGED_INDEX = DDL(f"CREATE INDEX flagged_inspections ON inspections (id, serial_key) WHERE {IS_FLAGGED}")  # type: ignore[no-untyped-call]
event.listen(inspections, "after_create", _FLAGGED_INDEX, propagate=True)

# Full blocks of inspections a second time, as columns, which load far quicker. The rows are the record.
inspection_blocks = Table(
    "inspection_blocks",
    metadata,
    _key("first_unit"),  # the id of its first inspection
    Column("plan_version", _Id, ForeignKey("plans.version"), nullable=False),
    *_chunk_columns(),
    info={"format": 2},
)

# What format 1 had in their place. Its rows are kept and verified, and no longer read or added to.
format_1_chunks = Table(
    "inspection_chunks",
    metadata,
    _key(),
    Column("facts", Text, nullable=False),  # JSON
    Column("numbers", LargeBinary, nullable=False),
    Column("checksum", Text, nullable=False),  # of facts and numbers
)

dispositions = Table(
    "dispositions",
    metadata,
    _key(),
    Column("inspection_id", _Id, ForeignKey("inspections.id"), nullable=False),
    Column("serial_key", Text, nullable=False, index=True),
    Column("after_inspection", BigInteger, nullable=False),  # the newest inspection of any unit at that moment
    Column("finding", Text, nullable=False),
    Column("decision", Text, nullable=False),
    Column("note", Text, nullable=False),
    *_stamp(),
    _checksum(),
    _added(2, "amends", BigInteger),  # the disposition that it replaces, or 0
)

# Engineers' holds, and the labels that bear on a unit's status, by serial and in their order among the dispositions.
interventions = Table(
    "interventions",
    metadata,
    _key(),
    Column("inspection_id", _Id, ForeignKey("inspections.id"), nullable=False),
    Column("serial_key", Text, nullable=False, index=True),
    Column("action", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("after_inspection", BigInteger, nullable=False),
    Column("after_disposition", BigInteger, nullable=False),
    *_stamp(),
    _checksum(),
    info={"format": 2},
)

# The cleared units that teach the model. The latest row of a serial is in force.
lessons = Table(
    "lessons",
    metadata,
    _key(),
    Column("serial_key", Text, nullable=False, index=True),
    Column("inspection_id", _Id, ForeignKey("inspections.id")),  # null takes the serial's lesson back
    *_stamp(),
    _checksum(),
    _after_inspection(),
    info={"format": 2},
)

# What engineers have decided on process changes, and the changes that they noted beforehand.
process_changes = Table(
    "process_changes",
    metadata,
    _key(),
    Column("change", Text, nullable=False),  # ProcessChange
    *_stamp(),
    _checksum(),
    info={"format": 2},
)

# Labels and exclusions. The latest mark of each sort on a unit is in force.
marks = Table(
    "marks",
    metadata,
    _key(),
    Column("mark", Text, nullable=False),  # good, defective, unlabelled, unmarked; excluded, included
    Column("reason", Text, nullable=False),
    *_stamp(),
    Column("unit_ids", LargeBinary, nullable=False),  # their numbers, as little-endian int64
    _checksum(),
    _added(2, "origin", Text),  # format 1 had none, and gave an inspection as minus its number
)

# Every change other than an inspection adds a row, so its newest id tells a station that something changed.
audit_log = Table(
    "audit_log",
    metadata,
    _key(),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("before", Text, nullable=False),
    Column("after", Text, nullable=False),
    *_stamp(),
    _checksum(),
)


# The only table that is updated: triggers count the rows of the others, so that deleting the last rows shows.
tallies = Table(
    "tallies", metadata, Column("name", Text, primary_key=True), Column("added", BigInteger, nullable=False)
)


def format_of(item: Table | Column[Any]) -> int:
    """Return the format in which a table or a column was added."""
    return int(item.info.get("format", 1))


@cache
def metadata_of(version: int) -> MetaData:
    """Return the tables as a format has them."""
    if version == FORMAT_VERSION:
        return metadata
    earlier = MetaData()
    for table in metadata.sorted_tables:
        if format_of(table) <= version:
            copy = table.to_metadata(earlier)
            for column in list(copy.columns):
                if format_of(column) > version:
                    copy._columns.remove(column)
    return earlier


def record_tables(version: int = FORMAT_VERSION) -> list[Table]:
    """Return every table but the tallies, each after those that it refers to."""
    return [table for table in metadata_of(version).sorted_tables if table.name != tallies.name]
