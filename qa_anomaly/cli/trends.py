"""Defines the `stats` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from qa_anomaly.cli.common import Json, ProjectArgument, opened, print_json, print_table, progress_bar
from qa_anomaly.cli.filters import Lot, Since, Tag, Until, unit_filter
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.trends.change_wording import drift_text
from qa_anomaly.errors import InputError

if TYPE_CHECKING:
    from qa_anomaly.core.trends.study import CapabilityStudy

commands = typer.Typer()


@commands.command()
def stats(
    target: ProjectArgument,
    every: Annotated[bool, typer.Option("--all", help="Work out the control limits from all units too.")] = False,
    lot: Lot = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    json: Json = False,
) -> None:
    """Show control limits, capability and drift."""
    from qa_anomaly.core.trends.capability_table import COLUMNS, NOT_GAUSSIAN

    where = unit_filter(lot, tag, since, until)
    with opened(target) as project, progress_bar() as progress:
        units = project.units(progress=progress)
        where.check_tags(units)
        if where != UnitFilter() and not where.matches(units).any():
            raise InputError("No unit matches. Check the lot, tags and dates.")
        studies = project.trends.capability(where if every or where != UnitFilter() else None, units, progress)
        drifts = project.trends.drifts(units)
    if json:
        print_json({"characteristics": [_plain(each) for each in studies], "drift": drifts})
        return
    print_table(list(COLUMNS), [[cell(each).text for cell in COLUMNS.values()] for each in studies])
    caveats = [] if all(each.gaussian for each in studies) else [NOT_GAUSSIAN]
    for line in caveats + list(map(drift_text, drifts)):
        print(line)


def _plain(study: "CapabilityStudy") -> dict[str, object]:
    limits = {field: getattr(study.statistics, field, None) for field in ("count", "mean", "sd", "sigma_within")}
    limits |= {field: getattr(study.limits, field, None) for field in ("lcl", "ucl")}
    return {"name": study.characteristic.name, **limits, **asdict(study.capability), "gaussian": study.gaussian}
