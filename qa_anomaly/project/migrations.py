"""Upgrades a project of an older format. No stored row is rewritten: columns and tables are only added."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select, text
from sqlalchemy.schema import CreateColumn

from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.unit_ids import is_inspection, numbers_of
from qa_anomaly.errors import ReadOnlyError, StorageError
from qa_anomaly.project.access import Access
from qa_anomaly.project.audit import Audit
from qa_anomaly.project.backups import back_up
from qa_anomaly.project.context import Context
from qa_anomaly.project.copying import copy_database
from qa_anomaly.project.in_force import LAST_OF_FORMAT_1
from qa_anomaly.project.plans import Plans
from qa_anomaly.project.storage.database import Database
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.guards import add_guards
from qa_anomaly.project.storage.inspection_blocks import store_block
from qa_anomaly.project.storage.rows import append, append_many, insert_rows, newest_id
from qa_anomaly.project.storage.schema import (
    BLOCK,
    FORMAT_VERSION,
    audit_log,
    format_of,
    inspections,
    interventions,
    marks,
    project_format,
    record_tables,
    tallies,
)
from qa_anomaly.project.storage.settings import write_setting
from qa_anomaly.project.suspension import suspend_if_withdrawn
from qa_anomaly.project.unit_status import marked_ids
from qa_anomaly.stats.arrays import blocks

# Every new row of these tables fills this column. So a server refuses the rows of an older program that is still
# running, and that knows nothing of the newer holds.
_REQUIRED = {"inspections": "rule", "dispositions": "amends", "marks": "origin"}
# Each new table gets the rights that logins have on an older one.
_RIGHTS_LIKE = {
    "inspection_blocks": "inspections",
    "interventions": "marks",
    "lessons": "marks",
    "process_changes": "marks",
}
_RIGHTS = text(
    "SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE CAST(CAST(grantee AS regrole) AS text) END "
    "FROM pg_class, aclexplode(relacl) WHERE oid = CAST(:name AS regclass) AND grantee <> relowner"
)
_IS_OWNER = text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = CAST('inspections' AS regclass)")


class _UpgradedCopy(FileDatabase):
    """Stands in for a file of an older format that cannot be written. It shows that file as it was when opened."""

    holder = ""  # the other computer's claim on the file, if that is why

    def held_elsewhere(self) -> str:
        return (
            self.holder and f"{self.holder} It has an older format, so later records show only when you open it again."
        )

    @contextmanager
    def write(self) -> Iterator[Connection]:
        if self.holder:
            raise ReadOnlyError(self.held_elsewhere())
        with super().write() as connection:
            yield connection

    def clear_lock(self) -> None:
        if self.holder:
            with closing(FileDatabase.open(self.location)) as source:
                source.clear_lock()
            self.holder = f"The lock on {self.path.name} is cleared, and this is a read-only copy."


def upgraded(database: Database, progress: Progress) -> Database:
    """Return the project in the current format. A file that cannot be written, such as a backup, is left as it is."""
    try:
        if isinstance(database, FileDatabase) and (not database.is_writable() or database.held_elsewhere()):
            with closing(database):
                return _upgraded_copy(database, progress)
        with database.read() as connection:
            if connection.dialect.name != "sqlite" and not connection.scalar(_IS_OWNER):
                raise StorageError(
                    f"{database.name} has format {database.format_version}, and must be upgraded. Close the stations, "
                    "and open it once with the login that owns its tables."
                )
        back_up(database, part_of(progress, 0, 0.3), kept_as=f"before format {FORMAT_VERSION}")
        _upgrade(database, part_of(progress, 0.3, 1))
    except BaseException:
        database.close()
        raise
    return database


def _upgraded_copy(source: FileDatabase, progress: Progress) -> Database:
    """Return a temporary copy that can be read and copied, and not written."""
    folder = tempfile.TemporaryDirectory(prefix="qa-anomaly-", ignore_cleanup_errors=True)
    path = Path(folder.name, source.path.name)
    copy_database(source, path, part_of(progress, 0, 0.3))
    with closing(FileDatabase.open(path)) as scratch:
        _upgrade(scratch, part_of(progress, 0.3, 1))
    path.chmod(0o400)
    copy = _UpgradedCopy.open(path)
    copy.location, copy.holder = source.location, source.held_elsewhere()
    weakref.finalize(copy, folder.cleanup)
    return copy


def _upgrade(database: Database, progress: Progress) -> None:
    """Upgrade in one transaction, so that a kill or a cancel leaves the older format whole."""
    context = Context(database)
    audit = Audit(context)
    plans = Plans(context, audit, Access(context, audit))
    with database.write() as connection:
        if (version := newest_id(connection, project_format)) < FORMAT_VERSION:  # else another program was first
            _add_tables_and_columns(connection, version)
            _index_format_1_labels(connection)
            newest = newest_id(connection, inspections)
            for last in range(BLOCK, newest + 1, BLOCK):
                progress(last / newest, "Upgrading the project")
                store_block(connection, plans.lookup(connection), last)
            progress(1, "Upgrading the project")
            write_setting(connection, LAST_OF_FORMAT_1, newest)
            suspend_if_withdrawn(connection, audit)
            append(connection, project_format, version=FORMAT_VERSION)
            audit.record(connection, "upgrade", "Project format", str(version), str(FORMAT_VERSION))
    database.format_version = FORMAT_VERSION


def _add_tables_and_columns(connection: Connection, version: int) -> None:
    new_tables = [table for table in record_tables() if format_of(table) > version]
    for table in record_tables():
        if table in new_tables:
            table.create(connection)
            insert_rows(connection, tallies, [(table.name, 0)])
        for column in table.columns:
            if format_of(column) > version and table not in new_tables:
                connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD {CreateColumn(column).compile(connection)}")
    add_guards(connection, new_tables)
    if connection.dialect.name == "sqlite":
        return
    for name, required in _REQUIRED.items():
        connection.exec_driver_sql(
            f"ALTER TABLE {name} ADD CONSTRAINT update_qa_anomaly CHECK ({required} IS NOT NULL) NOT VALID"
        )
    for table in new_tables:
        for right, role in connection.execute(_RIGHTS, {"name": _RIGHTS_LIKE[table.name]}).all():
            connection.exec_driver_sql(
                f"GRANT {right} ON {table.name} TO {role}", execution_options={"no_parameters": True}
            )


def _index_format_1_labels(connection: Connection) -> None:
    """Add the labels of inspections to `interventions`.

    Format 1 told their order among the dispositions only by the clock. The audit log has it exactly, since it has a
    row for each label and for each disposition.
    """
    actions = (
        select(audit_log.c.action).where(audit_log.c.action.in_(["label", "disposition"])).order_by(audit_log.c.id)
    )
    labels = iter(
        connection.execute(
            select(marks).where(marks.c.mark.not_in(["excluded", "included"])).order_by(marks.c.id)
        ).all()
    )
    after_disposition, newest = 0, newest_id(connection, inspections)
    for action in connection.scalars(actions).all():
        after_disposition += action == "disposition"
        if action == "label" and (label := next(labels, None)):
            ids = marked_ids(label)
            numbers = np.sort(numbers_of(ids[is_inspection(ids)])).tolist()
            for block in blocks(len(numbers)):
                query = select(inspections.c.id.label("inspection_id"), inspections.c.serial_key)
                rows = connection.execute(query.where(inspections.c.id.in_(numbers[block]))).mappings().all()
                said = {"action": label.mark, "note": label.reason, "author": label.author, "time": label.time}
                append_many(
                    connection,
                    interventions,
                    map(dict, rows),
                    after_inspection=newest,
                    after_disposition=after_disposition,
                    **said,
                )
