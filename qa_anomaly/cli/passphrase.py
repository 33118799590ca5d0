"""Defines the `passphrase` command."""

from typing import Annotated

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, as_engineer, new_secret, opened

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
        project.access.set_passphrase("" if remove else new_secret("new passphrase", _NEW_VARIABLE))
    print("The passphrase is removed." if remove else "The passphrase is set.")
