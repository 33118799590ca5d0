"""Options and steps that several commands share."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
import typer

from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import PassphraseError, QaError

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project

T = TypeVar("T")
PASSPHRASE_VARIABLE = "QA_ANOMALY_PASSPHRASE"

ProjectArgument = Annotated[str, typer.Argument(metavar="PROJECT", help="A .qaproj file or a postgresql:// URL.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Operator = Annotated[str | None, typer.Option(help="Whose name goes on the record. Default: the login name.")]


@contextmanager
def opened(target: str, operator: str | None = None, create: bool = False) -> Iterator["Project"]:
    """With `create`, an absent project is made, and removed again if the command fails before it stores anything."""
    from qa_anomaly.project.project import Project

    new = create and not Project.exists(target)
    with Project.create(target) if new else Project.open(target) as project:
        try:
            if operator is not None:
                project.operator = operator
            yield project
        except BaseException:
            if new:
                with suppress(QaError, OSError):
                    project.database.discard_if_empty()
            raise


def as_engineer(project: "Project", action: Callable[[], T]) -> T:
    """Runs the action, and asks for the passphrase if it turns out to need one."""
    try:
        return action()
    except PassphraseError as error:
        passphrase = os.environ.get(PASSPHRASE_VARIABLE)
        if passphrase is None and not sys.stdin.isatty():
            raise PassphraseError(f"{error} Set {PASSPHRASE_VARIABLE}, or run this in a terminal.") from error
        project.access.unlock(passphrase or typer.prompt("Engineer's passphrase", hide_input=True, err=True))
    return action()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal only. Ctrl+C cancels the work."""
    if not sys.stderr.isatty():
        yield quietly
        return
    from rich import console, markup, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, doing: bar.update(task, completed=share, description=markup.escape(doing))


def print_json(value: object) -> None:
    """One line. NaN becomes null."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    from rich import console, table

    drawn = table.Table(*headers, box=None, pad_edge=False)
    for row in rows:
        drawn.add_row(*row)
    console.Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400).print(drawn)
