"""The `passphrase` command."""

import os
import sys
from typing import Annotated

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, as_engineer, opened
from qa_anomaly.errors import InputError

commands = typer.Typer()
_NEW_VARIABLE = "QA_ANOMALY_NEW_PASSPHRASE"


@commands.command()
def passphrase(
    target: ProjectArgument,
    remove: Annotated[bool, typer.Option("--remove", help="Leave the project without one.")] = False,
    operator: Operator = None,
) -> None:
    """Set, change or remove the engineer's passphrase."""
    with opened(target, operator) as project:
        if remove and not project.access.is_protected():
            print("The project has no passphrase.")
            return
        as_engineer(project, lambda: project.access.check("Changing the passphrase"))
        project.access.set_passphrase("" if remove else _new_passphrase())
    print("The passphrase is removed." if remove else "The passphrase is set.")


def _new_passphrase() -> str:
    """Never an argument, which the shell's history would keep."""
    if given := os.environ.get(_NEW_VARIABLE):
        return given
    if not sys.stdin.isatty():
        raise InputError(f"No new passphrase was given. Set {_NEW_VARIABLE}, or run this in a terminal.")
    return str(typer.prompt("New passphrase", hide_input=True, confirmation_prompt=True, err=True))
