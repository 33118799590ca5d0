"""Defines the commands that verify, copy, back up and share projects."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qa_anomaly.cli.common import (
    Json,
    Operator,
    ProjectArgument,
    as_engineer,
    new_secret,
    opened,
    print_json,
    print_table,
    progress_bar,
)
from qa_anomaly.errors import InputError, StorageError

if TYPE_CHECKING:
    from qa_anomaly.project.roles import Role
    from qa_anomaly.project.verification import Verification

commands = typer.Typer()
NEW_PASSWORD_VARIABLE = "QA_ANOMALY_NEW_PASSWORD"


@commands.command()
def verify(target: ProjectArgument, json: Json = False) -> None:
    """Check the stored data, and judge every inspection again with its own plan and model."""
    with opened(target) as project, progress_bar() as progress:
        found = project.verify(progress)
    _print_verification(found, json)


@commands.command()
def accept_records(
    target: ProjectArgument,
    reason: Annotated[str, typer.Option(help="What was lost, and how the units were checked.")],
    operator: Operator = None,
) -> None:
    """Go on with a project that has lost records.

    Every computer then gives verdicts again. A unit whose hold or scrap was lost can be OK, so first compare with the
    newest backup ('qa-anomaly backup --list'), or restore that instead.
    """
    with opened(target, operator) as project:
        as_engineer(project, lambda: project.continuity.accept(reason))
    print("The records are accepted as they are. Hold again any unit whose hold was lost.")


@commands.command()
def copy(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A project or a backup: a file or a URL.")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A new file, or the URL of an empty database.")],
    json: Json = False,
) -> None:
    """Copy a whole project to a new file or a server, and verify the copy."""
    with opened(source) as project, progress_bar() as progress:
        found = project.copy_to(target, progress)
    if not json:
        print("Copied.", end=" " if found.ok else "\n")
    _print_verification(found, json)


@commands.command()
def backup(
    target: ProjectArgument,
    list_only: Annotated[bool, typer.Option("--list", help="List its backups instead. It need not exist.")] = False,
    json: Json = False,
) -> None:
    """Make one of the rotating backups now. To restore one, 'copy' it to a new file."""
    from qa_anomaly.project.backups import backups_of
    from qa_anomaly.project.storage.engines import engine_for

    if not list_only:
        with opened(target) as project, progress_bar() as progress:
            backups = [project.back_up(progress)]
            warning = project.continuity.damage_warning()
    else:
        backups, warning = backups_of(engine_for(target)(target).location), ""
    if json:
        listed = [
            {"path": str(each.path), "time": each.time, "bytes": each.size, "damaged": each.damage > 0}
            for each in backups
        ]
        print_json({"backups": listed})
    elif not list_only:
        print(backups[0].path)
    elif backups:
        rows = [[f"{e.time:%Y-%m-%d %H:%M}", f"{e.size / 2**20:,.1f}", e.note, str(e.path)] for e in backups]
        print_table(["Made", "MB", "Note", "File"], rows)
    else:
        print("This computer has no backup of that project.")
    if warning:
        raise StorageError(warning)


@commands.command()
def unlock(target: Annotated[Path, typer.Argument(metavar="PROJECT", help="A .qaproj file.")]) -> None:
    """Clear the lock that another computer left in a crash. If that one is still at work, it can then only read."""
    with opened(str(target)) as project:
        was_locked = project.state().read_only
        project.clear_lock()
    print("The lock is cleared." if was_locked else "No other computer has this project locked.")


@commands.command()
def roles(
    target: Annotated[str, typer.Argument(metavar="URL", help="The project, with the login of its owner.")],
    station: Annotated[list[str] | None, typer.Option(help="A login that may only inspect. May be repeated.")] = None,
    engineer: Annotated[list[str] | None, typer.Option(help="A login that may do all. May be repeated.")] = None,
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Set up the station and engineer roles of a project on a server, and give them to logins."""
    wanted: dict[str, Role] = dict.fromkeys(station or (), "station")
    if both := wanted.keys() & set(engineer or ()):
        raise InputError(f"{', '.join(sorted(both))} cannot be both a station and an engineer. Choose one.")
    wanted |= dict.fromkeys(engineer or (), "engineer")
    with opened(target, operator) as project:
        passwords = {
            login: new_secret(f"password for the new login {login}", NEW_PASSWORD_VARIABLE)
            for login in wanted
            if not project.roles.has_login(login)
        }
        project.roles.set_up()
        for login, role in wanted.items():
            project.roles.give(login, role, passwords.get(login))
        logins = project.roles.logins()
    if json:
        print_json(logins)
    else:
        print(
            *(f"{project.roles.names[role]}: {', '.join(logins[role]) or 'no logins yet'}" for role in logins), sep="\n"
        )


def _print_verification(found: "Verification", as_json: bool) -> None:
    if as_json:
        print_json({"ok": found.ok, **vars(found)})
    else:
        print(*found.problems or [found.summary], sep="\n")
    if not found.ok:
        raise StorageError(found.summary)
