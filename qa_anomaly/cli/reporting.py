"""The `report` and `report-style` commands."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, opened, progress_bar
from qa_anomaly.core.filters import UnitFilter, day_end
from qa_anomaly.errors import InputError

commands = typer.Typer()
_MOMENT = "A day, such as 2026-03-31, or a time, such as '2026-03-31 14:00'."


@commands.command()
def report(
    target: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The file to write: .pdf, .xlsx or .csv.")],
    serial: Annotated[str | None, typer.Option(help="The record of one unit.")] = None,
    lot: Annotated[str | None, typer.Option(help="One lot.")] = None,
    since: Annotated[str | None, typer.Option("--from", help=f"The start. {_MOMENT}")] = None,
    until: Annotated[str | None, typer.Option("--to", help="The end. A day counts whole.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Units with this tag.")] = None,
    history: Annotated[bool, typer.Option("--history", help="List imported units too, ready to import.")] = False,
    model: Annotated[int | None, typer.Option(metavar="VERSION", help="The record of a model instead.")] = None,
    operator: Operator = None,
) -> None:
    """Export a unit record, a lot or shift report, or a model record."""
    from qa_anomaly.reports.report import kind_of

    kind_of(out)
    for name, value in (("--serial", serial), ("--lot", lot)):
        if value is not None and not value.strip():  # or a script's unset variable would report every unit
            raise InputError(f"{name} is empty. Give it a value, or leave it out.")
    tags = (*([("Lot", lot)] if lot else []), *map(_tag, tag or ()))
    where = UnitFilter(serial or "", since=_moment(since), before=_moment(until, end=True), tags=tags)
    if where.since and where.before and where.since >= where.before:
        raise InputError(f"--from {since} is not before --to {until}. Swap them.")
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
    from qa_anomaly.reports.style import read_logo

    changes: dict[str, Any] = {"company": company, "paper": paper and paper.capitalize(), "decimal_comma": comma}
    if logo is not None:
        changes["logo"] = b"" if logo.lower() == "none" else read_logo(Path(logo))
    with opened(target, operator) as project:
        style = replace(project.reports.style(), **{name: new for name, new in changes.items() if new is not None})
        project.reports.set_style(style)
    print(f"{style.text}.")


def _moment(text: str | None, end: bool = False) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        moment = day_end(moment) if end and len(text.strip()) <= len("2026-03-31") else moment
        return moment.astimezone().replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise InputError(f"Cannot read '{text}' as a date. Give it year first. {_MOMENT}") from None


def _tag(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value.strip():
        raise InputError(f"Cannot read '{text}' as a tag. Give it as NAME=VALUE, such as Machine=M2.")
    return name.strip(), value.strip()
