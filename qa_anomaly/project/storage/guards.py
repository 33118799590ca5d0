"""The triggers with which the database itself refuses to change or delete a row, and counts those added."""

from collections.abc import Sequence

from sqlalchemy import Connection, Table

from qa_anomaly.project.storage.schema import record_tables

_REFUSAL = "QA Anomaly records cannot be changed or deleted"


def _sqlite_triggers(tables: Sequence[Table]) -> dict[str, str]:
    triggers = {}
    for table in tables:
        # INSERT OR REPLACE deletes without firing the delete trigger.
        unique = [column.name for column in table.columns if column.primary_key or column.unique]
        taken = " OR ".join(f'EXISTS (SELECT 1 FROM {table.name} WHERE "{name}" = NEW."{name}")' for name in unique)
        for event, condition in (("update", ""), ("delete", ""), ("insert", f" WHEN {taken}")):
            name = f"guard_{table.name}_{event}"
            triggers[name] = (
                f"CREATE TRIGGER {name} BEFORE {event.upper()} ON {table.name}{condition} "
                f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
            )
        triggers[f"count_{table.name}"] = (
            f"CREATE TRIGGER count_{table.name} AFTER INSERT ON {table.name} "
            f"BEGIN UPDATE tallies SET added = added + 1 WHERE name = '{table.name}'; END"
        )
    return triggers


# Their text is part of the format: a file with any other trigger is refused.
SQLITE_TRIGGERS = _sqlite_triggers(record_tables())
SERVER_FUNCTIONS = "qa_anomaly_refuse, qa_anomaly_count"
_SERVER_FUNCTIONS = [
    "CREATE OR REPLACE FUNCTION qa_anomaly_refuse() RETURNS trigger LANGUAGE plpgsql "
    f"AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$",
    # With its owner's rights, so that no login needs any on the tallies.
    "CREATE OR REPLACE FUNCTION qa_anomaly_count() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER "
    "SET search_path = pg_catalog, pg_temp AS $$ DECLARE tally bigint; low bigint; high bigint; follows boolean; BEGIN "
    "EXECUTE 'UPDATE ' || quote_ident(TG_TABLE_SCHEMA) || '.tallies SET added = added + $1 WHERE name = $2 "
    "RETURNING added' INTO tally USING (SELECT count(*) FROM new_rows), TG_TABLE_NAME; "
    # Stations number on from the newest inspection, so one login's wild number would stop them all.
    "IF TG_TABLE_NAME = 'inspections' THEN SELECT min(id), max(id) INTO low, high FROM new_rows; "
    "IF low < 1 OR high > tally THEN EXECUTE 'SELECT EXISTS (SELECT FROM ' || quote_ident(TG_TABLE_SCHEMA) || "
    "'.inspections WHERE id = $1)' INTO follows USING low - 1; "
    "IF low < 1 OR NOT follows OR high - low >= (SELECT count(*) FROM new_rows) THEN "
    "RAISE EXCEPTION 'QA Anomaly inspections are numbered in order'; END IF; END IF; END IF; RETURN NULL; END $$",
    "REVOKE ALL ON FUNCTION qa_anomaly_count FROM PUBLIC",
]


def _server_triggers(tables: Sequence[Table]) -> dict[str, str]:
    return {
        f"{kind}_{table.name}": f"CREATE TRIGGER {kind}_{table.name} {when} FOR EACH STATEMENT EXECUTE FUNCTION {call}"
        for table in tables
        for kind, when, call in (
            ("guard", f"BEFORE UPDATE OR DELETE OR TRUNCATE ON {table.name}", "qa_anomaly_refuse()"),
            ("count", f"AFTER INSERT ON {table.name} REFERENCING NEW TABLE AS new_rows", "qa_anomaly_count()"),
        )
    }


_GUARD_VERSION = {  # by whether it is a file: the query, and the number of triggers
    True: (
        "SELECT count(*), (SELECT schema_version FROM pragma_schema_version) FROM sqlite_master WHERE type = 'trigger'",
        len(SQLITE_TRIGGERS),
    ),
    False: (
        # A superuser can delete with the triggers in place, which the server's statistics still show.
        "SELECT count(*), sum(CAST(CAST(xmin AS text) AS bigint) + pg_stat_get_tuples_deleted(tgrelid)) "
        "FROM pg_trigger "
        "WHERE tgenabled IN ('O', 'A') AND NOT tgisinternal AND pg_table_is_visible(tgrelid)",
        len(_server_triggers(record_tables())),
    ),
}


def add_guards(connection: Connection, tables: Sequence[Table]) -> None:
    on_file = connection.dialect.name == "sqlite"
    for statement in (
        _sqlite_triggers(tables).values() if on_file else [*_SERVER_FUNCTIONS, *_server_triggers(tables).values()]
    ):
        connection.exec_driver_sql(statement)


def guard_version(connection: Connection) -> int | None:
    """Return a number that changes whenever a guard is removed or put back, or None while any is missing."""
    query, wanted = _GUARD_VERSION[connection.dialect.name == "sqlite"]
    count, version = connection.exec_driver_sql(query).one()
    return int(version) if count >= wanted else None


def guard_problems(connection: Connection) -> list[str]:
    wanted, query = SQLITE_TRIGGERS, "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    if connection.dialect.name != "sqlite":
        wanted = _server_triggers(record_tables())
        query = "SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
    missing = sorted(wanted.keys() - connection.exec_driver_sql(query).scalars())
    return [f"The guard against edits has been removed: {', '.join(missing)}."] if missing else []
