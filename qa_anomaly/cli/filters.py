"""Defines the options that filter units, which are the same in every command."""

from datetime import datetime
from typing import Annotated, Any

import typer

from qa_anomaly.cli.common import pair
from qa_anomaly.core.filters import UnitFilter, day_end, on_the_clock
from qa_anomaly.errors import InputError

_MOMENT = "a day, such as 2026-03-31, or a time, such as '2026-03-31 14:00'"

Lot = Annotated[list[str] | None, typer.Option("--lot", metavar="LOT", help="Only this lot. May be repeated.")]
Tag = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME=VALUE", help="The same for any tag.")]
Since = Annotated[str | None, typer.Option("--from", metavar="WHEN", help=f"Only units from {_MOMENT}.")]
Until = Annotated[str | None, typer.Option("--to", metavar="WHEN", help="Only units up to then. A day counts whole.")]


def unit_filter(
    lot: list[str] | None, tag: list[str] | None, since: str | None, until: str | None, **more: Any
) -> UnitFilter:
    """Build a filter from the options. `more` holds further fields of `UnitFilter`."""
    tags = (*(("Lot", each) for each in lot or ()), *map(pair, tag or ()))
    for name, value in tags:
        if not value.strip():  # or a script's unset variable would choose the wrong units
            raise InputError(f"The {name} is empty. Give it a value, or leave it out.")
    where = UnitFilter(since=_moment(since), before=_moment(until, end=True), tags=tags, **more)
    if where.since and where.before and where.since >= where.before:
        raise InputError(f"--from {since} is not before --to {until}. Swap them.")
    return where


def _moment(text: str | None, end: bool = False) -> datetime | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        return on_the_clock(day_end(moment) if end and len(text.strip()) <= len("2026-03-31") else moment)
    except (ValueError, OverflowError, OSError):  # Windows knows no offsets before 1970
        raise InputError(f"Cannot read '{text}' as a date. Give {_MOMENT}.") from None
