"""The triggers with which the database itself refuses to change or delete a row."""

from sqlalchemy import Connection

from qa_anomaly.project.schema import TABLES

_REFUSAL = "QA Anomaly records cannot be changed or deleted"


def _sqlite_triggers() -> dict[str, str]:
    triggers = {}
    for table in TABLES:
        # INSERT OR REPLACE deletes without firing the delete trigger.
        unique = [column.name for column in table.columns if column.primary_key or column.unique]
        taken = " OR ".join(f'EXISTS (SELECT 1 FROM {table.name} WHERE "{name}" = NEW."{name}")' for name in unique)
        for event, condition in (("update", ""), ("delete", ""), ("insert", f" WHEN {taken}")):
            name = f"guard_{table.name}_{event}"
            triggers[name] = (
                f"CREATE TRIGGER {name} BEFORE {event.upper()} ON {table.name}{condition} "
                f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            )
    return triggers


SQLITE_TRIGGERS = _sqlite_triggers()  # their text is part of the format: a file with any other trigger is refused
SERVER_FUNCTION = "qa_anomaly_refuse"
_SERVER_TRIGGERS = {
    f"guard_{table.name}": f"CREATE TRIGGER guard_{table.name} BEFORE UPDATE OR DELETE OR TRUNCATE ON {table.name} "
    f"FOR EACH STATEMENT EXECUTE FUNCTION {SERVER_FUNCTION}()"
    for table in TABLES
}


def add_guards(connection: Connection) -> None:
    statements = list(SQLITE_TRIGGERS.values())
    if connection.dialect.name != "sqlite":
        body = f"$$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
        function = f"CREATE OR REPLACE FUNCTION {SERVER_FUNCTION}() RETURNS trigger LANGUAGE plpgsql AS {body}"
        statements = [function, *_SERVER_TRIGGERS.values()]
    for statement in statements:
        connection.exec_driver_sql(statement)


def guard_problems(connection: Connection) -> list[str]:
    wanted, query = SQLITE_TRIGGERS, "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    if connection.dialect.name != "sqlite":
        wanted = _SERVER_TRIGGERS
        query = "SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
    missing = sorted(wanted.keys() - connection.exec_driver_sql(query).scalars())
    return [f"The guard against edits has been removed: {', '.join(missing)}."] if missing else []
