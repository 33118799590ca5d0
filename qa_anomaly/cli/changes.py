"""Defines the `changes` command."""

from typing import Annotated

import typer

from qa_anomaly.cli.common import MOST, Json, Operator, ProjectArgument, as_engineer, opened, print_json, print_table
from qa_anomaly.core.changes import ProcessChange
from qa_anomaly.core.trends.change_wording import change_text
from qa_anomaly.errors import InputError

commands = typer.Typer()


@commands.command()
def changes(
    target: ProjectArgument,
    change_id: Annotated[int | None, typer.Argument(metavar="[ID]", min=1, max=MOST)] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Release the change's holds, and teach the model.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Keep the change's units on hold.")] = False,
    note: Annotated[str, typer.Option(help="Why; or, without an ID, a change that is about to happen.")] = "",
    up_to: Annotated[int | None, typer.Option(min=1, max=MOST, help="The last inspection that you saw.")] = None,
    operator: Operator = None,
    json: Json = False,
) -> None:
    """List the process changes, accept or reject one, or note one beforehand."""
    if accept + reject > (change_id is not None):
        raise InputError("To decide on a change, give its ID and either --accept or --reject.")
    if note and change_id and not (accept or reject):
        raise InputError("A note on a change goes with --accept or --reject.")
    with opened(target, operator) as project:
        accepted = None
        if change_id and accept:
            accepted = as_engineer(project, lambda: project.changes.accept(change_id, note, up_to))
        elif change_id and reject:
            as_engineer(project, lambda: project.changes.reject(change_id, note))
        elif note:
            as_engineer(project, lambda: project.changes.note(note))
        found = [each for each in project.changes.all() if change_id in (None, each.id)]
    if change_id and not found:
        raise InputError(f"There is no process change {change_id}. List the changes to see their IDs.")
    if json:
        print_json(*(_plain(each) | (vars(accepted) if accepted else {}) for each in found))
    elif found:
        print_table(["ID", "State", "Change"], [[str(x.id or "–"), x.state, change_text(x)] for x in found])
        if accepted:
            print(accepted.text)
    else:
        print("There is no process change.")


def _plain(change: ProcessChange) -> dict[str, object]:
    return {
        "id": change.id,
        "state": change.state,
        "characteristics": change.characteristics,
        "group": "; ".join(change.groups) or None,
        "first_serial": change.first_serial,
        "units": change.units,
        "text": change_text(change),
    }
