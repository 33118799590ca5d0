"""Which imports count. A large one is stored over several transactions, and counts only from the last."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select

from qa_anomaly.project.storage.schema import imports, withdrawals
from qa_anomaly.project.storage.settings import read_setting, write_setting

_UNFINISHED = "unfinished imports"


def active_imports(connection: Connection) -> list[Row[Any]]:
    """Return the imports that are finished and not withdrawn, the oldest first."""
    standing = select(imports).where(imports.c.id.not_in(select(withdrawals.c.import_id))).order_by(imports.c.id)
    left_out = unfinished_imports(connection)
    return [row for row in connection.execute(standing) if row.id not in left_out]


def unfinished_imports(connection: Connection) -> set[int]:
    """Return the ids of the imports that are being stored, or were cut short."""
    spans = read_setting(connection, _UNFINISHED, list[tuple[int, int]]) or []
    return {each for first, last in spans for each in range(first, last + 1)}


def set_unfinished(connection: Connection, import_ids: Collection[int]) -> None:
    """Store the ids as the first and last of each span, as a folder can hold thousands of files."""
    if set(import_ids) != unfinished_imports(connection):
        firsts, lasts = (sorted(each for each in import_ids if each + step not in import_ids) for step in (-1, 1))
        write_setting(connection, _UNFINISHED, list(zip(firsts, lasts, strict=True)))
