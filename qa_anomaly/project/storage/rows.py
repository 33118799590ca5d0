"""Appends rows by their columns' names, and checks them against their checksums."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from itertools import chain
from operator import itemgetter
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Select, Table, func, literal_column, select

from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage.schema import inspections, tallies
from qa_anomaly.stats.arrays import blocks


@cache
def newest_id_query(table: Table) -> Select[Any]:
    return select(func.coalesce(func.max(*table.primary_key), literal_column("0")))


def newest_id(connection: Connection, table: Table) -> int:
    """Return the highest key in a table, or 0 if it is empty."""
    return int(connection.execute(newest_id_query(table)).scalar_one())


@cache
def added_query(table: Table) -> Select[Any]:
    """Return the query of a table's tally: how many rows were ever added to it."""
    return select(tallies.c.added).where(tallies.c.name == table.name)


def insert_rows(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    """Insert whole rows by each driver's bulk method, which is several times as fast as `table.insert()`."""
    on_file = connection.dialect.name == "sqlite"
    if not on_file and len(rows) > 1:
        driver: Any = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    one = f"({', '.join(['?' if on_file else '%s'] * len(table.columns))})"
    for block in blocks(len(rows), 128):
        statement = f"INSERT INTO {table.name} VALUES {', '.join([one] * len(rows[block]))}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(rows[block])))


def append(connection: Connection, table: Table, **values: Any) -> int:
    """Insert a row under the next id, and return that id."""
    return append_many(connection, table, [values])


def append_many(connection: Connection, table: Table, rows: Iterable[Mapping[str, Any]], **shared: Any) -> int:
    """Insert rows that all have the `shared` values too, and return the first id. A row may bring its own key."""
    (key, *first), added = _layout(table)
    first_id, of_first, whole = newest_id(connection, table) + 1, itemgetter(key, *first), []
    shared = dict.fromkeys(added) | shared
    if "after_inspection" in added:
        shared["after_inspection"] = newest_id(connection, inspections)
    for row_id, row in enumerate(rows, first_id):
        values = {key: row_id, **shared, **row}
        before, after = of_first(values) if first else (values[key],), [values[name] for name in added]
        whole.append((*before, _checksum(before, added, after), *after))
    insert_rows(connection, table, whole)
    return first_id


def checksum_of(table: Table, row: Sequence[Any]) -> str:
    """Return the checksum that a row should have. It starts with all columns of the table."""
    first, added = _layout(table)
    return _checksum(row[: len(first)], added, row[len(first) + 1 :])


def is_intact(table: Table, row: Sequence[Any]) -> bool:
    return bool(row[len(_layout(table)[0])] == checksum_of(table, row))


def checked_rows(connection: Connection, table: Table, query: Select[*tuple[Any, ...]]) -> Sequence[Row[Any]]:
    """Return the rows of a query that starts with all columns of the table, or raise if one is damaged."""
    return list(checked(table, connection.execute(query).all()))


def checked(table: Table, rows: Iterable[Row[Any]]) -> Iterator[Row[Any]]:
    """Yield rows that start with all columns of the table, and raise at one that is damaged."""
    for row in rows:
        if not is_intact(table, row):
            raise DamagedError(f"row {row[0]} of {table.name} fails its checksum")
        yield row


@cache
def _layout(table: Table) -> tuple[list[str], list[str]]:
    """Return the names of the columns before the checksum, and of those added after it."""
    names = table.columns.keys()
    at = max(place for place, column in enumerate(table.columns) if column.info.get("checksum"))
    return names[:at], names[at + 1 :]


def _checksum(first: Sequence[Any], added_names: list[str], added: Sequence[Any]) -> str:
    """Hash a row. One with no added values keeps the checksum that it had before those columns existed."""
    filled = {name: value for name, value in zip(added_names, added, strict=False) if value is not None}
    return sha256(msgspec.msgpack.encode((*first, filled) if filled else first)).hexdigest()[:32]
