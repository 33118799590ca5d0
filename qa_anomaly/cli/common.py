"""Defines the options and steps that several commands share."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import zip_longest
from typing import Annotated, TypeVar

import msgspec
import typer

import qa_anomaly as qa
from qa_anomaly.cli.terminal import escaped, escaped_json, unescaped_stderr
from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import InputError, LostRecordsError, PassphraseError, QaError

T = TypeVar("T")
PASSPHRASE_VARIABLE = "QA_ANOMALY_PASSPHRASE"
_NUMBER_OR_BLANK = re.compile(r"[-+−–]?[\d.,]*(e[-+]?\d+)?%?").fullmatch
_HOW_TO_ACCEPT = "See 'qa-anomaly accept-records --help'."
MOST = 2**31 - 1  # the largest version, count or id that an option accepts

ProjectArgument = Annotated[str, typer.Argument(metavar="PROJECT", help="A .qaproj file or a postgresql:// URL.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Operator = Annotated[
    str | None, typer.Option(metavar="NAME", help="Whose name goes on the record. Default: the login name.")
]


@contextmanager
def opened(target: str, operator: str | None = None, create: bool = False) -> Iterator["qa.Project"]:
    """Open a project. With `create`, make it if it is absent, and remove it if the command fails and it is empty."""

    new = create and not qa.Project.exists(target)
    with ExitStack() as shown:
        bar = cache(lambda: shown.enter_context(progress_bar()))  # only an upgrade takes long enough to need one
        project = (
            qa.Project.create(target) if new else qa.Project.open(target, lambda share, doing: bar()(share, doing))
        )
    with project:
        try:
            if operator is not None:
                project.operator = operator
            yield project
            with suppress(QaError):  # the command has done its work
                if problem := project.continuity.problem():
                    print("Warning:", problem, _HOW_TO_ACCEPT, file=sys.stderr)
        except BaseException as error:
            if isinstance(error, LostRecordsError):
                error.add_note(_HOW_TO_ACCEPT)
            if new:
                with suppress(QaError, OSError):
                    project.database.discard_if_empty()
            raise


def as_engineer(project: "qa.Project", action: Callable[[], T]) -> T:
    """Run the action, and ask for the passphrase if it turns out to need one."""
    try:
        return action()
    except PassphraseError as error:
        passphrase = os.environ.get(PASSPHRASE_VARIABLE)
        if passphrase is None and not sys.stdin.isatty():
            raise PassphraseError(f"{error} Set {PASSPHRASE_VARIABLE}, or run this in a terminal.") from error
        project.access.unlock(passphrase or typer.prompt("Engineer's passphrase", hide_input=True, err=True))
    return action()


def warner(question: str, yes: bool) -> Callable[[str], None]:
    """Return a function that prints a warning and, in a terminal and unless `yes`, asks whether to go on."""

    def warn(warning: str) -> None:
        print("Warning:", warning, file=sys.stderr)
        if not yes and sys.stdin.isatty():
            typer.confirm(question, abort=True, err=True)

    return warn


def new_secret(what: str, variable: str) -> str:
    """Read a secret from the environment or a prompt. An argument would stay in the shell's history."""
    if given := os.environ.get(variable):
        return given
    if not sys.stdin.isatty():
        raise InputError(f"No {what} was given. Set {variable}, or run this in a terminal.")
    return str(typer.prompt(f"The {what}", hide_input=True, confirmation_prompt=True, err=True))


def pair(argument: str, value_may_hold_sign: bool = True) -> tuple[str, str]:
    name, sign, value = argument.partition("=") if value_may_hold_sign else argument.rpartition("=")
    if not sign or not name.strip():
        raise InputError(f"Cannot read '{argument}'. Give it as NAME=VALUE, such as Machine=M2.")
    return name.strip(), value


def pairs(arguments: list[str] | None) -> dict[str, str]:
    """Parse NAME=VALUE readings. A name may contain an equals sign."""
    found = [pair(each, value_may_hold_sign=False) for each in arguments or ()]
    if twice := [name for name, count in Counter(name for name, _ in found).items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice. Give each NAME=VALUE once.")
    return dict(found)


@contextmanager
def progress_bar(doing: str = "Working") -> Iterator[Progress]:
    """Show a progress bar if standard error is a terminal. It is indeterminate until progress is reported."""
    if not sys.stderr.isatty():
        yield quietly
        return
    from rich import console, markup, progress

    with progress.Progress(
        console=console.Console(file=unescaped_stderr()), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda share, doing: bar.update(task, total=1, completed=share, description=markup.escape(escaped(doing)))


def json_lines(values: Iterable[object]) -> bytes:
    """Encode each value as a line of JSON. NaN becomes null."""
    return msgspec.json.Encoder().encode_lines(values)


def print_bytes(data: bytes) -> None:
    """Write to standard output, bypassing the console's encoding, because JSON is always UTF-8."""
    sys.stdout.flush()
    sys.stdout.buffer.write(escaped_json(data))


def print_json(*values: object) -> None:
    print_bytes(json_lines(values))


def print_table(headers: list[str], rows: list[list[str]]) -> None:
    """Print a table with right-aligned numbers. Unlike rich's tables, it never truncates a cell."""
    from rich.cells import cell_len

    cells = ([escaped(cell).splitlines() for cell in row] for row in [headers, *rows])
    lines = [line for row in cells for line in zip_longest(*row, fillvalue="")]
    columns = []
    for column in zip(*lines, strict=True):
        width, right = max(map(cell_len, column)), all(map(_NUMBER_OR_BLANK, column[1:]))
        padding = (" " * (width - cell_len(cell)) for cell in column)
        columns.append([pad + cell if right else cell + pad for cell, pad in zip(column, padding, strict=True)])
    print("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))
