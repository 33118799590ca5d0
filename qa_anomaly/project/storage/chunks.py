"""The one codec for many units as columns, and the chunks in which imported units are kept."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection, Row, func, select

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.schema import chunks
from qa_anomaly.stats.arrays import Floats, blocks

TAG_PREFIX = "tag:"
_CELLS = 2**18  # 2 MB of readings a chunk


def encode_chunks(
    measurements: Measurements, first_unit: int, tag_names: Mapping[str, str]
) -> Iterator[dict[str, Any]]:
    """Yield rows of the `chunks` table without `import_id`. `tag_names` has each tag's spelling, by its key."""
    facts = measurements.facts.hstack(
        [tag.alias(TAG_PREFIX + tag_names[name_key(tag.name)]) for tag in measurements.tags]
    )
    for block in blocks(len(measurements), max(_CELLS // len(measurements.characteristics), 1)):
        yield encode_chunk(first_unit + block.start, facts[block], measurements.values[block])


def encode_chunk(first_unit: int, facts: pl.DataFrame, values: Floats) -> dict[str, Any]:
    """Return the columns of a chunk for n consecutive units with (n, d) readings."""
    parquet, readings = documents.dump_frame(facts), values.astype("<f8", copy=False).tobytes()
    checksum = documents.checksum(parquet, readings)
    return {
        "first_unit": first_unit,
        "unit_count": len(facts),
        "facts": parquet,
        "readings": readings,
        "checksum": checksum,
    }


def exclusions(measurements: Measurements, first_unit: int) -> Iterator[tuple[str, bytes]]:
    """Yield each reason for which the file excludes units, with their numbers as the `marks` table holds them."""
    if measurements.excluded is not None:
        reasons = measurements.excluded.to_frame("reason").with_row_index("id", first_unit).drop_nulls()
        for (reason,), units in reasons.group_by("reason", maintain_order=True):
            yield reason, units["id"].to_numpy().astype("<i8").tobytes()


def units_repeated(database: Database, file: Measurements, earlier: Sequence[Row[Any]]) -> int:
    """Count the file's first units that repeat these earlier imports in order, as in a log that has grown."""
    count, width = 0, len(file.characteristics)
    for each in earlier:
        if len(documents.load(list[str], each.characteristics)) != width or count + each.unit_count > len(file):
            continue
        start = count
        for facts, values in read_chunks(database, each.id, width):
            own, start = slice(start, start + len(values)), start + len(values)
            same = np.array_equal(values, file.values[own], equal_nan=True)
            if not same or not facts.select(file.facts.columns).equals(file.facts[own]):
                break
        else:
            count = start
    return count


def unit_ranges(connection: Connection, import_ids: Collection[int]) -> dict[int, range]:
    """Return the numbers of the units of each of these imports, ascending."""
    first, count = func.min(chunks.c.first_unit), func.sum(chunks.c.unit_count)
    rows = connection.execute(select(chunks.c.import_id, first, count).group_by(chunks.c.import_id).order_by(first))
    return {each: range(first, first + int(count)) for each, first, count in rows if each in import_ids}


def read_chunks(database: Database, import_id: int, width: int) -> Iterator[tuple[pl.DataFrame, Floats]]:
    """Yield the facts and readings of one import, reading each chunk in a short transaction."""
    with database.read() as connection:
        firsts = connection.scalars(select(chunks.c.first_unit).where(chunks.c.import_id == import_id)).all()
    for first in sorted(firsts):
        with database.read() as connection:
            row = connection.execute(select(chunks).where(chunks.c.first_unit == first)).one()
        yield decode_chunk(row, width)


def decode_chunk(row: Row[Any], width: int) -> tuple[pl.DataFrame, Floats]:
    """Return a chunk's facts, with each unit's number, and its (n, width) readings."""
    what = "imported units" if "import_id" in row._fields else "inspections"
    intact = documents.checksum(row.facts, row.readings) == row.checksum and isinstance(row.unit_count, int)
    if not intact or not 0 < len(row.readings) == 8 * width * row.unit_count:
        last = f"to {row.first_unit + row.unit_count - 1:,}" if isinstance(row.unit_count, int) else "on"
        raise DamagedError(f"the readings of {what} {row.first_unit:,} {last} fail their checksum")
    if len(facts := documents.load_frame(row.facts)) != row.unit_count:
        raise DamagedError(f"the {what} from {row.first_unit:,} on are malformed")
    numbers = pl.int_range(pl.len(), dtype=pl.Int64) + row.first_unit
    return facts.with_columns(number=numbers), np.frombuffer(row.readings, "<f8").reshape(-1, width)
