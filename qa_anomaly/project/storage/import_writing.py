"""Stores imported files in short transactions, so that no verdict waits. They count once the last is committed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, select

from qa_anomaly.core.measurements import Measurements
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.unit_ids import Origin
from qa_anomaly.errors import ConflictError
from qa_anomaly.project.storage import documents
from qa_anomaly.project.storage.chunks import encode_chunks, exclusions
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.import_rows import set_unfinished, unfinished_imports
from qa_anomaly.project.storage.rows import append_many, newest_id
from qa_anomaly.project.storage.schema import chunks, imports, marks

_MOST_BYTES, _MOST_FILES = 2**23, 500  # a transaction
_NEXT_UNIT = select(chunks.c.first_unit + chunks.c.unit_count).order_by(chunks.c.first_unit.desc()).limit(1)


class ImportWriter:
    """Units are numbered in the order of their imports, so it stops if another import is begun after it was made."""

    def __init__(self, database: Database, stamp: Mapping[str, str]) -> None:
        self._database, self._stamp = database, stamp
        with database.read() as connection:
            self._start = self._end = _end_of_history(connection)
        self._imports: list[dict[str, Any]] = []  # these two wait for the next transaction
        self._chunks: list[dict[str, Any]] = []
        self._marks: list[dict[str, Any]] = []  # these for the last

    @property
    def first_id(self) -> int:
        return self._start[0] + 1

    @property
    def has_begun(self) -> bool:
        return self._end != self._start

    def add(self, files: Sequence[Measurements], plan: Plan, tag_names: Mapping[str, str], progress: Progress) -> None:
        (last_import, start), total = self._start, sum(map(len, files))
        first_unit = start
        for import_id, file in enumerate(files, last_import + 1):
            names = documents.dump([plan[each.name].name for each in file.characteristics])
            described = {"source": file.source, "fingerprint": file.fingerprint, "unit_count": len(file)}
            self._imports.append({"characteristics": names, "plan_version": plan.version, **described, **self._stamp})
            for chunk in encode_chunks(file, first_unit, tag_names):
                progress((chunk["first_unit"] - start) / total, "Storing the units")
                size = sum(len(each["facts"]) + len(each["readings"]) for each in self._chunks)
                if size >= _MOST_BYTES or len(self._imports) > _MOST_FILES:
                    with self._database.write() as connection:
                        self._write(connection, finished=False)
                self._chunks.append({"import_id": import_id, **chunk})
            mark = {"mark": "excluded", "origin": Origin.IMPORT.value, **self._stamp}
            self._marks += [{**mark, "reason": why, "unit_ids": ids} for why, ids in exclusions(file, first_unit)]
            first_unit += len(file)
        progress(1, "Storing the units")

    @contextmanager
    def finishing(self) -> Iterator[Connection]:
        with self._database.write() as connection:
            yield connection
            append_many(connection, marks, self._marks)
            self._write(connection, finished=True)

    def _write(self, connection: Connection, finished: bool) -> None:
        if _end_of_history(connection) != self._end:
            raise ConflictError("Another import was begun meanwhile, so nothing was added. Import these files again.")
        append_many(connection, imports, self._imports)
        if self._chunks:
            connection.execute(chunks.insert(), self._chunks)
        self._imports, self._chunks, self._end = [], [], _end_of_history(connection)
        own, unfinished = set(range(self._start[0] + 1, self._end[0] + 1)), unfinished_imports(connection)
        set_unfinished(connection, unfinished - own if finished else unfinished | own)


def _end_of_history(connection: Connection) -> tuple[int, int]:
    """Return the id of the newest import, and the number of the next unit."""
    return newest_id(connection, imports), connection.scalar(_NEXT_UNIT) or 1
