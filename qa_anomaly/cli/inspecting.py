"""The `inspect` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import Json, Operator, ProjectArgument, opened, pair, pairs, progress_bar
from qa_anomaly.cli.reading import reads_files
from qa_anomaly.cli.verdicts import Printout, print_verdicts
from qa_anomaly.core.progress import part_of
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ReadOptions

commands = typer.Typer()


@commands.command()
@reads_files
def inspect(
    target: ProjectArgument,
    readings: Annotated[list[str] | None, typer.Argument(metavar="NAME=VALUE...")] = None,
    serial: Annotated[str | None, typer.Option(help="The unit's serial.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Such as lot=L-7. May be repeated.")] = None,
    file: Annotated[Path | None, typer.Option(help="Judge each unit of this file or folder instead.")] = None,
    operator: Operator = None,
    json: Json = False,
    *,
    options: ReadOptions,
) -> int:
    """Judge and record units. Exits 0 only when every unit is OK."""
    if (file is None) == (serial is None) or (file and readings):
        raise InputError("Give either --serial with NAME=VALUE readings, or --file.")
    tags = dict(map(pair, tag or ()))
    with opened(target, operator) as project:
        if file is None:
            return print_verdicts([project.inspect(serial or "", pairs(readings), tags)], json)
        printout = Printout(json)
        with progress_bar() as progress:
            read = project.file_to_inspect(file, options, tags, part_of(progress, 0, 0.15))
            read.record(printout.add, part_of(progress, 0.15, 1))
        for remark in read.remarks:
            print(remark, file=sys.stderr)
        with read.noting_how_far():
            return printout.show()
