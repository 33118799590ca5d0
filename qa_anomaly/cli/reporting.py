"""Defines the `report` and `report-style` commands."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, opened, progress_bar
from qa_anomaly.cli.filters import Lot, Since, Tag, Until, unit_filter
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.errors import InputError
from qa_anomaly.reports.style import read_logo

commands = typer.Typer()


@commands.command()
def report(
    target: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write: .pdf, .xlsx or .csv.")],
    serial: Annotated[str | None, typer.Option(help="The record of one unit.")] = None,
    lot: Lot = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    history: Annotated[bool, typer.Option("--history", help="List imported units too, ready to import.")] = False,
    model: Annotated[int | None, typer.Option(metavar="VERSION", help="The record of a model instead.")] = None,
    operator: Operator = None,
) -> None:
    """Export a unit record, a lot or shift report, or a model record."""
    from qa_anomaly.reports.report import kind_of

    kind_of(out)
    if serial is not None and not serial.strip():  # or a script's unset variable would report every unit
        raise InputError("--serial is empty. Give it a value, or leave it out.")
    where = unit_filter(lot, tag, since, until, serial=serial or "")
    if model is not None and (history or where != UnitFilter()):
        raise InputError("A model record covers no units. Give --model alone.")
    with opened(target, operator) as project, progress_bar() as progress:
        if model is None:
            written = project.reports.export(out, where, progress, history)
        else:
            written = project.reports.on_model(model, progress)
            written.save(out, progress)
    print(f"{out}: {written.contents}.")


@commands.command("report-style")
def report_style(
    target: ProjectArgument,
    company: Annotated[str | None, typer.Option(help="The name at the head of reports.")] = None,
    logo: Annotated[str | None, typer.Option(metavar="FILE", help="PNG, JPEG or SVG; 'none' removes it.")] = None,
    paper: Annotated[str | None, typer.Option(help="A4 or Letter.")] = None,
    comma: Annotated[bool | None, typer.Option("--decimal-comma/--decimal-point", help="In CSV files.")] = None,
    operator: Operator = None,
) -> None:
    """Show or set the company's name, logo and paper size."""
    changes: dict[str, Any] = {"company": company, "paper": paper and paper.capitalize(), "decimal_comma": comma}
    if logo is not None:
        changes["logo"] = b"" if logo.lower() == "none" else read_logo(Path(logo))
    with opened(target, operator) as project:
        style = replace(project.reports.style(), **{name: new for name, new in changes.items() if new is not None})
        project.reports.set_style(style)
    print(f"{style.text}.")
