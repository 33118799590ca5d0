"""Finds the units that a damaged row holds, which no index can know of."""

from sqlalchemy import func, select

from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.inspection_rows import inspection_of
from qa_anomaly.project.storage.rows import is_intact
from qa_anomaly.project.storage.schema import BLOCK


def serials_set_aside(database: Database) -> list[str]:
    """Return the keys of serials with a damaged decision, or a damaged inspection outside the stored blocks.

    The inspections of a stored block were sound when it was stored. `verify` and each backup check them again.
    """
    inspections, keys, after = schema.inspections, [], 0
    with database.read() as connection:
        stored = {(first - 1) // BLOCK for first in connection.scalars(select(schema.inspection_blocks.c.first_unit))}
        for table in (schema.dispositions, schema.interventions):
            keys += [row.serial_key for row in connection.execute(select(table)) if not is_intact(table, row)]
    while True:
        while after // BLOCK in stored:
            after += BLOCK
        with database.read() as connection:
            if not (first := connection.scalar(select(func.min(inspections.c.id)).where(inspections.c.id > after))):
                return list(map(str, keys))
            after = ((first - 1) // BLOCK + 1) * BLOCK
            rows = connection.execute(select(inspections).where(inspections.c.id.between(first, after))).all()
        for row in rows:
            try:
                inspection_of(row, None)
            except DamagedError:
                keys.append(row.serial_key)
