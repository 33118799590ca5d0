"""The `inspect` command."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import Json, Operator, ProjectArgument, opened, pair, pairs, progress_bar
from qa_anomaly.cli.reading import reads_files
from qa_anomaly.cli.verdicts import print_verdicts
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
        with progress_bar() as progress, _uncollected():
            entries, remarks, _ = project.history.to_inspect(file, options, part_of(progress, 0, 0.2))
            if tags:
                entries = [replace(each, tags={**each.tags, **tags}) for each in entries]
            inspections = project.inspections.record(entries, part_of(progress, 0.2, 1))
    for remark in remarks:
        print(remark, file=sys.stderr)
    return print_verdicts(inspections, json)


@contextmanager
def _uncollected() -> Iterator[None]:
    """A large file makes many objects that all stay alive, and searching them for cycles is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
