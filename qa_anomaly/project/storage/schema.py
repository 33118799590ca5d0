"""The tables of a project, the same on SQLite and PostgreSQL.

Rows are only ever appended. Ids are given out under the write lock, so their order is the order of commits.
A `Text` column that holds a JSON document names its type; `documents` writes and checks them.
"""

from collections.abc import Sequence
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

from qa_anomaly.project.storage import documents

FORMAT_VERSION = 1

metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")  # only a plain INTEGER key is SQLite's row id


def _key(name: str = "id") -> Column[int]:
    return Column(name, _Id, primary_key=True, autoincrement=False)


def _stamp() -> list[Column[str]]:
    return [Column("author", Text, nullable=False), Column("time", Text, nullable=False)]  # ISO 8601 with offset


def _checksum(name: str = "checksum") -> Column[str]:
    """A table's last column. It covers all the others."""
    return Column(name, Text, nullable=False)


def with_checksum(*values: object) -> tuple[object, ...]:
    """A whole row, from its other columns."""
    return *values, documents.checksum_of_values(values)


def is_intact(row: Sequence[Any]) -> bool:
    return bool(row[-1] == documents.checksum_of_values(row[:-1]))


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

plans = Table("plans", metadata, _key("version"), Column("plan", Text, nullable=False), *_stamp(), _checksum())  # Plan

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
    Column("unit_count", Integer, nullable=False),
    Column("facts", LargeBinary, nullable=False),  # Parquet: serial, time, defective, and "tag:NAME" columns
    Column("readings", LargeBinary, nullable=False),  # little-endian float64, a unit a row
    Column("checksum", Text, nullable=False),  # of facts and readings; see `chunks`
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
    Column("numbers", LargeBinary, nullable=False),  # the readings as little-endian float64, in that plan's order
    Column("reasons", Text, nullable=False),  # Reason, each
    Column("entry", Text, nullable=False),  # Entry: everything as it was typed
    _checksum(),
)

# Written out, as a partial index serves only a query that has the same text.
IS_FLAGGED = inspections.c.verdict == literal_column("'INSPECT'")
IS_CORRECTION = inspections.c.repeat == literal_column("'correction'")
for _name, _rows in (("flagged_inspections", IS_FLAGGED), ("corrections", IS_CORRECTION)):
    # Not an `Index`, whose options would load the dialects of both engines at every start.
    _index = f"CREATE INDEX {_name} ON inspections (id, serial_key) WHERE {_rows}"
    event.listen(inspections, "after_create", DDL(_index))  # type: ignore[no-untyped-call]

inspection_chunks = Table(
    "inspection_chunks",
    metadata,
    _key(),
    Column("facts", Text, nullable=False),  # Run, each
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
)

# Labels and exclusions. The latest mark of each sort on a unit is in force.
marks = Table(
    "marks",
    metadata,
    _key(),
    Column("mark", Text, nullable=False),  # good, defective, unlabelled; excluded, included
    Column("reason", Text, nullable=False),
    *_stamp(),
    Column("unit_ids", LargeBinary, nullable=False),  # little-endian int64; see `core.units.FACTS`
    _checksum(),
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

TABLES = metadata.sorted_tables  # each after those that it refers to

# No record, and the one table that changes: triggers count the rows of the others, so that a cut-off end shows.
tallies = Table(
    "tallies", metadata, Column("name", Text, primary_key=True), Column("added", BigInteger, nullable=False)
)
