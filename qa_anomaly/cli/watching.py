"""The `watch` command."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qa_anomaly.cli.common import Json, Operator, ProjectArgument, opened
from qa_anomaly.cli.reading import flag, reads_files
from qa_anomaly.cli.verdicts import print_verdicts
from qa_anomaly.errors import StorageError, worded
from qa_anomaly.importers.options import WATCH_PATIENCE, ReadOptions

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project
    from qa_anomaly.project.watching import FolderWatch

commands = typer.Typer()
_POLL_SECONDS, _BACKUP_SECONDS = 0.5, 600


@commands.command()
@reads_files
def watch(
    target: ProjectArgument,
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Where result files are dropped.")],
    pattern: Annotated[str, typer.Option(help="Which files, such as '*.csv;*.dfq'.")] = "*",
    patience: Annotated[float, typer.Option(help="Seconds to wait for a file that looks unfinished.")] = WATCH_PATIENCE,
    unended: Annotated[bool, typer.Option("--unended", help="The machine never ends a file's last line.")] = False,
    once: Annotated[bool, typer.Option("--once", help="Judge what is there, then stop.")] = False,
    operator: Operator = None,
    json: Json = False,
    *,
    options: ReadOptions,
) -> int:
    """Judge and record each unit of a folder's files once, until Ctrl+C.

    Exits 0 when every new unit was OK, 1 when one was not, and 2 when a file could not be judged.
    """
    from qa_anomaly.project.watching import FolderWatch

    with opened(target, operator) as project:
        return _follow(project, FolderWatch(project, folder, pattern, patience, options, unended=unended), once, json)


def _follow(project: "Project", watch: "FolderWatch", once: bool, as_json: bool) -> int:
    code, told, next_backup = 0, list[str](), time.monotonic() + _BACKUP_SECONDS
    with suppress(KeyboardInterrupt):
        while True:
            try:
                code |= print_verdicts(watch.poll(), as_json)
                troubles = [worded(each.error, flag) for each in watch.problems]
            except StorageError as error:  # the units wait in their files until the project is back
                if once:
                    raise
                troubles = [str(error)]
            sys.stdout.flush()
            while watch.remarks:
                print(watch.remarks.pop(0), file=sys.stderr, flush=True)
            for trouble in set(troubles) - set(told):
                print("Error:", trouble, file=sys.stderr, flush=True)
            told = troubles
            if once and not watch.waiting:
                break
            if time.monotonic() > next_backup and not watch.has_backlog:
                next_backup = time.monotonic() + _BACKUP_SECONDS
                _back_up(project)
            time.sleep(0 if watch.has_backlog and not troubles else _POLL_SECONDS)
    return 2 if told else code


def _back_up(project: "Project") -> None:
    """A watch runs for weeks, and may be the only program that has the project open."""
    try:
        if (made := project.back_up_if_due()) and made.damage and (warning := project.continuity.damage_warning()):
            raise StorageError(warning)
    except StorageError as error:
        print("Error:", error, file=sys.stderr, flush=True)
