"""The commands that read files."""

from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, as_engineer, opened, progress_bar
from qa_anomaly.importers.options import ReadOptions

commands = typer.Typer()

SerialColumn = Annotated[str | None, typer.Option(help="The column of serials.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column that says good or defective.")]
DefectiveValue = Annotated[str | None, typer.Option(help="The label that means defective.")]
IgnoreColumn = Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]


@commands.command("import")
def import_files(
    target: ProjectArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    serial_column: SerialColumn = None,
    label_column: LabelColumn = None,
    defective_value: DefectiveValue = None,
    ignore_column: IgnoreColumn = None,
    sheet: Sheet = None,
    operator: Operator = None,
) -> None:
    """Add history to learn from. Creates the project if it is absent."""
    from qa_anomaly.importers.files import read_file

    options = ReadOptions(serial_column, label_column, defective_value, tuple(ignore_column or ()), sheet)
    with progress_bar() as progress:
        readings = [read_file(file, options, progress) for file in files]
    with opened(target, operator, create=True) as project:
        for each in readings:
            added = as_engineer(project, lambda: project.history.add(each))  # noqa: B023
            print(f"{each.source}: {added.units:,} units added.", *each.problems, sep="\n  ")
