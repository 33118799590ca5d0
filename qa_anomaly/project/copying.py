"""Copies a whole project to a new file or an empty database, while it is in use."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.errors import DamagedError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.engines import engine_for
from qa_anomaly.project.storage.file_copies import KeptChanging
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.locations import is_url
from qa_anomaly.project.storage.new_files import new_file
from qa_anomaly.project.storage.rows import insert_rows
from qa_anomaly.project.storage.snapshot import Snapshot


def copy_database(source: Database, target: str | Path, progress: Progress) -> None:
    """Copy one consistent state of the source. If that fails, the target is not created."""
    if isinstance(source, FileDatabase) and not is_url(target):
        # If another program writes too often for that, the rows are copied instead, which is slower.
        with suppress(KeptChanging), new_file(Path(target)) as partial:
            source.copy_to(partial, part_of(progress, 0, 0.6))
            if source.problems_of_copy(partial, part_of(progress, 0.6, 1), "quick_check"):
                raise DamagedError("the structure of its file is broken, so no copy was made")
            return

    def fill(connection: Connection) -> None:
        snapshot = Snapshot(source)
        insert_rows(connection, schema.tallies, list(snapshot.tallies.items()))
        for table, rows in snapshot.rows(snapshot.tables, progress, "Copying the project"):
            insert_rows(connection, table, rows)

    engine_for(target).create(target, fill, source.format_version).close()
