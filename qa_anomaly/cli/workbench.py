"""Defines `mark`, and the commands that evaluate a model before it is approved."""

from typing import Annotated, cast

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
from qa_anomaly.cli.fitting import scores_of
from qa_anomaly.core.language import counted
from qa_anomaly.core.workbench.contours import best_pair

commands = typer.Typer()
Version = Annotated[int | None, typer.Argument(min=1, max=MOST, help="A model version. Default: the newest.")]
_MOST_NAMED = 10


@commands.command()
def compare(target: ProjectArgument, version: Version = None, json: Json = False) -> None:
    """Fit every method with a version's settings, and count each on the same validation units."""
    from qa_anomaly.core.workbench.comparison import HEADERS

    with opened(target) as project, progress_bar() as progress:
        has_model = version is not None or project.state().newest_model
        settings = project.workbench.draft(version).record.settings if has_model else None
        results = project.workbench.compare(settings, progress)
    if json:
        print_json({"methods": [{**vars(each), "validation": scores_of(each.validation)} for each in results]})
        return
    print_table(list(HEADERS), [each.cells() for each in results])
    for each in results:
        if each.problem:
            print(f"{each.method}: {each.problem}")


@commands.command()
def misses(target: ProjectArgument, version: Version = None, json: Json = False) -> None:
    """List the missed defects and false alarms, and formulas that would separate the misses."""
    with opened(target) as project, progress_bar() as progress:
        draft, wrong = project.workbench.draft(version), project.workbench.mistakes(version, progress)
        suggestions = project.workbench.suggestions(version, progress)
    names = [each.name for each in draft.model.inputs]
    pairs = [[names[i] for i in dict.fromkeys(best_pair(draft.model, each.readings))] for each in wrong]
    if json:
        listed = [
            {"kind": each.kind, "serial": each.name, "log_density": each.log_density, "pair": pair}
            | {"readings": dict(zip(names, each.readings.tolist(), strict=True))}
            for each, pair in zip(wrong, pairs, strict=True)
        ]
        offered = [
            {"name": each.characteristic.name, "formula": each.characteristic.formula, "chance": each.chance}
            | {"before": scores_of(each.before), "after": scores_of(each.after)}
            for each in suggestions
        ]
        print_json({"mistakes": listed, "suggestions": offered})
    elif not wrong:
        print("No validation unit is judged wrongly." if draft.record.validation else "No unit is labelled defective.")
    else:
        rows = [[x.name, x.kind, f"{x.log_density:.2f}", ", ".join(pair)] for x, pair in zip(wrong, pairs, strict=True)]
        print_table(["Serial", "Outcome", "log p", "Stands out most on"], rows)
        for each in suggestions:
            print(f"Suggested formula: {each.characteristic.formula}. {each.gain_text}.")
        print("Add one with 'qa-anomaly plan PROJECT NAME --formula F'." if suggestions else "No formula beats chance.")


@commands.command()
def rehearse(target: ProjectArgument, version: Version = None, json: Json = False) -> None:
    """Show which past units a model would judge otherwise than the one in force. Nothing is changed."""
    with opened(target) as project, progress_bar() as progress:
        groups = project.workbench.rehearse(version, progress)
    if json:
        print_json({key: group.names() for key, group in groups.items()})
        return
    for group in groups.values():
        print(f"{group.title}: {len(group):,}")
        if len(group):
            print(
                " ",
                ", ".join(group.names(_MOST_NAMED)) + (", … (--json lists all)" if len(group) > _MOST_NAMED else ""),
            )


@commands.command()
def blind_spots(target: ProjectArgument, version: Version = None, json: Json = False) -> None:
    """Show for each characteristic the smallest shift that is caught 9 times in 10."""
    from qa_anomaly.core.workbench.blind_spots import HEADERS

    with opened(target) as project, progress_bar() as progress:
        spots = project.workbench.blind_spots(version, progress)
    if json:
        print_json({"characteristics": [{**vars(each), "characteristic": each.characteristic.name} for each in spots]})
    else:
        print_table(list(HEADERS), [each.cells() for each in spots])


@commands.command()
def mark(
    target: ProjectArgument,
    mark: Annotated[str, typer.Argument(help="good, defective or unlabelled; excluded or included.")],
    serials: Annotated[list[str], typer.Argument(metavar="SERIAL...")],
    reason: Annotated[str, typer.Option(help="Needed to exclude.")] = "",
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Label units, or keep them out of fits."""
    from qa_anomaly.project.marks import Mark

    with opened(target, operator) as project:
        as_engineer(project, lambda: project.access.check("Labelling or excluding units"))
        with progress_bar("Looking for the units"):
            count = sum(len(each.unit_ids) for each in project.workbench.mark(serials, cast(Mark, mark), reason))
    if json:
        print_json({"mark": mark, "units": count})
    else:
        print(f"Marked {counted(count, 'unit')} {mark}. The next fit uses this.")
