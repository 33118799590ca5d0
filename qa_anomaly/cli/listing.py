"""Defines the `units` command."""

import sys
from contextlib import nullcontext
from typing import Annotated

import numpy as np
import typer

from qa_anomaly.cli.common import Json, ProjectArgument, opened, print_bytes, print_table, progress_bar
from qa_anomaly.cli.filters import Lot, Since, Tag, Until, unit_filter
from qa_anomaly.core.progress import quietly

commands = typer.Typer()
_FACTS = ("serial", "time", "verdict", "status", "label")
_MOST_DRAWN = 1000  # a longer list is printed with tabs, which is far quicker than a drawn table


@commands.command()
def units(
    target: ProjectArgument,
    search: Annotated[str, typer.Option(help="A part of the serial.")] = "",
    verdict: Annotated[list[str] | None, typer.Option(help="OK, INSPECT or 'NOT JUDGED'. May be repeated.")] = None,
    label: Annotated[str, typer.Option(help="good, defective, unlabelled or excluded.")] = "",
    lot: Lot = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    sort: Annotated[str | None, typer.Option(help="A column's name. Default: the newest first.")] = None,
    descending: Annotated[bool, typer.Option("--descending", help="Sort from the largest down.")] = False,
    limit: Annotated[int | None, typer.Option(min=0, help="How many; 0 for all. Default: 50, or all as JSON.")] = None,
    json: Json = False,
) -> None:
    """List imported and inspected units."""
    from qa_anomaly.core import unit_listing

    where = unit_filter(lot, tag, since, until, search=search, verdicts=tuple(verdict or ()), label=label)
    with opened(target) as project, progress_bar() as progress:
        found = project.units(progress=progress)
    where.check_tags(found)
    fields, rows = unit_listing.fields_of(found, _FACTS), np.flatnonzero(where.matches(found))[::-1]
    if sort:
        rows = unit_listing.in_order(found, rows, unit_listing.field_named(found, sort), descending)
    if limit is None:
        limit = 0 if json else 50
    shown = rows[: limit or None]
    if json:
        to_file = sys.stdout.seekable() and not sys.stdout.isatty()  # else a bar might be drawn among the lines
        with progress_bar() if to_file else nullcontext(quietly) as progress:
            for lines in unit_listing.as_json_lines(found, shown, progress):
                print_bytes(lines)
    elif len(shown) > _MOST_DRAWN:
        sys.stdout.write(unit_listing.as_spreadsheet_text(found, shown, fields))
    else:
        columns = [unit_listing.as_texts(found, shown, field) for field in fields]
        print_table([field.title(found) for field in fields], [list(row) for row in zip(*columns, strict=True)])
        print(f"Shown: {len(shown):,}. Matching: {len(rows):,}. In the project: {len(found):,}.")
