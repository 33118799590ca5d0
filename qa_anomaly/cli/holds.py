"""Defines the commands for holds, dispositions and the audit log."""

from collections.abc import Sequence
from typing import Annotated

import typer

from qa_anomaly.cli.common import (
    MOST,
    Json,
    Operator,
    ProjectArgument,
    as_engineer,
    opened,
    print_json,
    print_table,
    progress_bar,
)
from qa_anomaly.cli.filters import Lot, Since, Tag, Until, unit_filter
from qa_anomaly.cli.verdicts import plain_verdict
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.inspection import Decision, Inspection
from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.status import Status, UnitRecord, checked_disposition
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import InputError

commands = typer.Typer()


@commands.command()
def holds(target: ProjectArgument, json: Json = False) -> None:
    """List the units on hold, the longest waiting first."""
    with opened(target) as project, progress_bar("Looking for holds"):
        records = project.holds.waiting()
    _print_records(records, json)
    if not json:
        print(f"Units on hold: {len(records):,}.")


@commands.command()
def hold(
    target: ProjectArgument,
    reason: Annotated[str, typer.Option(help="Why the units must wait.")],
    serials: Annotated[list[str] | None, typer.Argument(metavar="[SERIAL...]")] = None,
    lot: Lot = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Put inspected units on hold, whatever their verdicts. Name their serials, or choose them by filters."""
    where = unit_filter(lot, tag, since, until)
    if bool(serials) == (where != UnitFilter()):
        raise InputError("Give either the serials to hold, or filters such as --lot and --from.")
    with opened(target, operator) as project:
        if not serials:
            where.check_tags(units := project.units())
            serials = (
                units.facts["serial"]
                .filter(where.matches(units) & units.is_inspection)
                .unique(maintain_order=True)
                .to_list()
            )
        if not serials:
            raise InputError("No inspected unit matches. Check the lot, tags and dates.")
        as_engineer(project, lambda: project.holds.place(serials, reason))
    if json:
        print_json({"serials": serials})
    else:
        print(f"Put on hold: {counted(len(serials), 'unit')}.")


@commands.command()
def attempts(
    target: ProjectArgument, serials: Annotated[list[str], typer.Argument(metavar="SERIAL...")], json: Json = False
) -> None:
    """Show every attempt and disposition of these units."""
    with opened(target) as project:
        records = project.holds.records(serials)
    found = {name_key(each.serial) for each in records}
    if unknown := [each for each in serials if name_key(each) not in found]:
        raise InputError(f"No unit with the serial '{unknown[0]}' has been inspected. Check the serial.")
    _print_records(records, json)


@commands.command()
def dispose(
    target: ProjectArgument,
    serials: Annotated[list[str], typer.Argument(metavar="SERIAL...")],
    finding: Annotated[str, typer.Option(metavar="good|defective|measurement-error", help="What was found.")],
    decision: Annotated[str, typer.Option(metavar="|".join(Decision), help="What happens to the units.")],
    note: Annotated[str, typer.Option(help="Why, or what was seen.")] = "",
    up_to: Annotated[int | None, typer.Option(min=1, max=MOST, help="The last inspection that you saw.")] = None,
    amend: Annotated[bool, typer.Option("--amend", help="Replace an earlier one, which stays on record.")] = False,
    teach: Annotated[bool, typer.Option(help="Let the model learn from good units that it alone held.")] = True,
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Record what was found and decided for inspected units."""
    finding, decision = checked_disposition(finding, decision)
    with opened(target, operator) as project:
        last = up_to or _last_attempt_if_unambiguous(project.holds.records(serials))
        disposed = as_engineer(
            project, lambda: project.holds.dispose(serials, finding, decision, note, last, amend, teach)
        )
    if json:
        print_json(disposed)
        return
    print(f"{', '.join(disposed.serials)}: {finding}, {decision}.")
    if disposed.taught:
        print(f"The model now accepts units like {listed(disposed.taught, 5)}. Amending the finding takes that back.")
    if disposed.still_held:
        print(f"Still on hold because of a later attempt: {', '.join(disposed.still_held)}.")


@commands.command()
def dispositions(target: ProjectArgument, json: Json = False) -> None:
    """List every disposition, the oldest first."""
    with opened(target) as project, progress_bar():
        found = project.holds.dispositions()
    if json:
        print_json(*found)
    else:
        rows = [
            [f"{each.time:%Y-%m-%d %H:%M}", each.decided_by, each.serial, str(each.inspection_id), each.text]
            for each in found
        ]
        print_table(["When", "Who", "Serial", "Up to no.", "Disposition"], rows)


@commands.command()
def audit(
    target: ProjectArgument,
    search: Annotated[str, typer.Option(help="Only entries that hold this text.")] = "",
    limit: Annotated[int, typer.Option(min=0, max=MOST, help="How many of the newest to show; 0 for all.")] = 0,
    json: Json = False,
) -> None:
    """Show the audit log, the newest first: who changed what, when, before and after."""
    from qa_anomaly.project.audit import HEADINGS

    with opened(target) as project, progress_bar():
        changes = project.audit.changes(search, limit or None)
    if json:
        print_json(*changes)
    else:
        print_table(HEADINGS, [each.cells for each in changes])


def _last_attempt_if_unambiguous(records: Sequence[UnitRecord]) -> int | None:
    """Return the id of the last attempt, or raise if it is unclear which attempt of a unit the engineer means."""
    for each in records:
        if not each.scrap and (len(each.unsettled) > 1 or (each.unsettled and each.dispositions)):
            raise InputError(
                f"{each.serial} was measured {len(each.attempts)} times. See them with 'qa-anomaly attempts', then say "
                f"how far the disposition goes: --up-to {each.attempts[-1].id} takes in all."
            )
    return max((each.attempts[-1].id for each in records), default=None)


def _print_records(records: Sequence[UnitRecord], as_json: bool) -> None:
    for record in records:
        if as_json:
            attempts = [_plain(each) for each in record.attempts]
            status = {
                "status": record.status,
                "may_ship": record.status.may_ship,
                "held": record.status is Status.ON_HOLD,
            }
            decisions = {"dispositions": record.dispositions, "interventions": record.interventions}
            print_json({"serial": record.serial, **status, "attempts": attempts, **decisions})
        else:
            print(f"{record.serial}: {record.status.text}", *_lines(record), sep="\n  ")


def _lines(record: UnitRecord) -> list[str]:
    lines = []
    for attempt in record.attempts:
        entry = attempt.entry
        repeat = f" ({entry.repeat})" if entry.repeat else ""
        lines.append(f"No. {attempt.id}  {attempt.time:%Y-%m-%d %H:%M}  {attempt.operator}  {attempt.verdict}{repeat}")
        lines += [f"  {line}" for line in verdict_lines(attempt)]
        lines += [f"  {name} was first typed as {first}." for name, first in entry.first_typed.items()]
        lines += [
            f"Disposition  {each.time:%Y-%m-%d %H:%M}  {each.decided_by}  {each.text}"
            + ("" if each in record.in_force else " (amended)")
            for each in record.dispositions
            if each.inspection_id == attempt.id
        ]
        lines += [
            f"Hold  {each.time:%Y-%m-%d %H:%M}  {each.author}  {each.note}"
            for each in record.interventions
            if (each.inspection_id, each.action) == (attempt.id, "hold")
        ]
    return lines


def _plain(attempt: Inspection) -> dict[str, object]:
    entry = attempt.entry
    return {
        "id": attempt.id,
        "time": attempt.time,
        "operator": attempt.operator,
        "station": attempt.station,
        **plain_verdict(attempt),
        "readings": entry.readings,
        "first_typed": entry.first_typed,
        "replaced": entry.replaced,
        "repeat": entry.repeat,
        "tags": entry.tags,
    }
