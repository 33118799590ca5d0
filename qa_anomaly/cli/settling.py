"""The commands that follow holds to their end."""

from typing import Annotated

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, as_engineer, opened
from qa_anomaly.core.inspection import Decision, Finding

commands = typer.Typer()


@commands.command()
def dispose(
    target: ProjectArgument,
    serials: Annotated[list[str], typer.Argument(metavar="SERIAL...")],
    finding: Annotated[Finding, typer.Option(help="What was found.")],
    decision: Annotated[Decision, typer.Option(help="What happens to the units.")],
    note: Annotated[str, typer.Option()] = "",
    operator: Operator = None,
) -> None:
    """Record what was found and decided for inspected units."""
    with opened(target, operator) as project:
        as_engineer(project, lambda: project.holds.dispose(serials, finding, decision, note))
    print(f"{', '.join(serials)}: {finding}, {decision}.")
