"""Which imports count. A large one is stored over several transactions, and counts only from the last."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct, convert, structs
from sqlalchemy import Connection, Row, select

from qa_anomaly.importers.options import ReadOptions, Role
from qa_anomaly.project.storage.schema import imports, withdrawals
from qa_anomaly.project.storage.settings import read_setting, write_setting

_UNFINISHED, _CHOICES = "unfinished imports", "import choices"


class _Choices(Struct, omit_defaults=True):
    """The stored choices for the files of one shape. Format 1 wrote further fields, which were never set."""

    roles: dict[str, Role] = {}
    guessed: dict[str, Role] = {}
    missing: tuple[str, ...] = ()
    defective_value: str | None = None
    good_value: str | None = None
    sheet: str | None = None
    layout: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    skip_tolerances: bool = False


def read_choices(connection: Connection) -> dict[str, ReadOptions]:
    stored = read_setting(connection, _CHOICES, dict[str, _Choices]) or {}
    return {shape: ReadOptions(**structs.asdict(each)) for shape, each in stored.items()}


def write_choices(connection: Connection, choices: dict[str, ReadOptions]) -> None:
    write_setting(connection, _CHOICES, convert(choices, dict[str, _Choices], from_attributes=True))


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
