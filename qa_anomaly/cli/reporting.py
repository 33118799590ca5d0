"""The `report` command."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import ProjectArgument, opened, progress_bar
from qa_anomaly.core.filters import UnitFilter, day_end

commands = typer.Typer()


@commands.command()
def report(
    target: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    serial: Annotated[str, typer.Option(help="One unit.")] = "",
    lot: Annotated[str, typer.Option(help="One lot.")] = "",
    since: Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"], help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option("--to", formats=["%Y-%m-%d"], help="The last day.")] = None,
) -> None:
    """Export a report of the inspections."""
    where = UnitFilter(serial, since=since, before=until and day_end(until), tags=(("lot", lot),) if lot else ())
    with opened(target) as project, progress_bar() as progress:
        count = project.reports.export(out, where, progress)
    print(f"{out}: {count:,} inspections.")
