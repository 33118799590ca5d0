"""The `inspect` command."""

from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import Json, Operator, ProjectArgument, opened, progress_bar
from qa_anomaly.cli.importing import DefectiveValue, IgnoreColumn, LabelColumn, SerialColumn, Sheet
from qa_anomaly.cli.verdicts import print_verdicts
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ReadOptions

commands = typer.Typer()


@commands.command()
def inspect(
    target: ProjectArgument,
    readings: Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE...")] = None,
    serial: Annotated[str | None, typer.Option(help="The unit's serial.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Such as lot=L-7. May be repeated.")] = None,
    file: Annotated[Path | None, typer.Option(help="Judge each unit of this file instead.")] = None,
    serial_column: SerialColumn = None,
    label_column: LabelColumn = None,
    defective_value: DefectiveValue = None,
    ignore_column: IgnoreColumn = None,
    sheet: Sheet = None,
    operator: Operator = None,
    json: Json = False,
) -> int:
    """Judge and record units. Exits 0 only when every unit is OK."""
    if (file is None) == (serial is None) or (file and readings):
        raise InputError("Give either --serial with NAME=VALUE readings, or --file.")
    with opened(target, operator) as project:
        if file is None:
            return print_verdicts([project.inspect(serial or "", _pairs(readings), _pairs(tag))], json)
        from qa_anomaly.importers.files import read_file
        from qa_anomaly.project.history import check_uoms

        options = ReadOptions(serial_column, label_column, defective_value, tuple(ignore_column or ()), sheet)
        with progress_bar() as progress:
            measurements = read_file(file, options, progress)
            check_uoms(project.plans.current(), measurements.characteristics)
            inspections = project.inspections.record(list(measurements.entries()), progress)
    return print_verdicts(inspections, json)


def _pairs(arguments: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for argument in arguments or []:
        name, equals, value = argument.rpartition("=")
        if not equals or name in pairs:
            raise InputError(f"'{argument}' must be NAME=VALUE, with each name once.")
        pairs[name] = value
    return pairs
