"""All rows of a project as it stood at one moment, without a long transaction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Row, Table, select

from qa_anomaly.core.progress import Progress
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_rows import unfinished_imports
from qa_anomaly.project.storage.rows import newest_id

_ROWS_A_BLOCK = 1024
_LARGE_ROWS = ("chunks", "inspection_blocks", "inspection_chunks", "models", "marks", "plans", "approvals")


class Snapshot:
    """One state of a project. Rows are only appended, in key order, so the newest keys define that state."""

    def __init__(self, database: Database) -> None:
        self._database, self.tables = database, schema.record_tables(database.format_version)
        self.found: Counter[str] = Counter()  # the rows read so far, by table
        with database.read() as connection:
            self._newest = {table: newest_id(connection, table) for table in self.tables}
            self.tallies: dict[str, int] = dict(connection.execute(select(schema.tallies)).all())
            self.unfinished_imports = unfinished_imports(connection)
            # The one table whose keys are another's, and come in any order.
            self._withdrawals = connection.execute(select(schema.withdrawals)).all()

    def rows(
        self, tables: Sequence[Table], progress: Progress, doing: str
    ) -> Iterator[tuple[Table, Sequence[Row[Any]]]]:
        """Yield the rows in blocks, table by table."""
        weights = {table: 0.02 if "first_unit" in table.c else 1 for table in tables}  # a chunk's key counts units
        done, total = 0.0, sum(self._newest[table] * weights[table] for table in tables) or 1
        for table in tables:
            for reached, rows in self._blocks(table):
                progress((done + reached * weights[table]) / total, doing)
                self.found[table.name] += len(rows)
                yield table, rows
            done += self._newest[table] * weights[table]

    def _blocks(self, table: Table) -> Iterator[tuple[int, Sequence[Row[Any]]]]:
        if table.name == schema.withdrawals.name:
            yield from [(0, self._withdrawals)] if self._withdrawals else []
            return
        (key,), reached = table.primary_key, 0
        query = select(table).order_by(key).limit(1 if table.name in _LARGE_ROWS else _ROWS_A_BLOCK)
        while True:
            with self._database.read() as connection:
                rows = connection.execute(query.where(key > reached, key <= self._newest[table])).all()
            if not rows or rows[-1]._mapping[key] <= reached:  # a broken file can give rows out of order
                return
            yield reached, rows
            reached = rows[-1]._mapping[key]
