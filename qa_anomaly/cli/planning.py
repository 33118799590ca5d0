"""Defines the `plan` command."""

import sys
from contextlib import nullcontext
from functools import cache
from typing import TYPE_CHECKING, Annotated

import typer

from qa_anomaly.cli.common import (
    Json,
    Operator,
    ProjectArgument,
    as_engineer,
    opened,
    print_json,
    print_table,
    progress_bar,
    warner,
)
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.plans.edits import renamed, with_drawing
from qa_anomaly.core.plans.rows import HEADINGS, field_text, pasted
from qa_anomaly.core.workbench.shape_wording import Distribution, figures_text
from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats
from qa_anomaly.stats.correlation import strongest_pairs
from qa_anomaly.stats.transforms import is_auto

if TYPE_CHECKING:
    from qa_anomaly.core.workbench.survey import ShapeStudy

commands = typer.Typer()
Number = Annotated[str | None, typer.Option(metavar="X", help="A number, or '' for none.")]
_STRONGEST = 20
_NATURAL = "That limit is a physical boundary, such as 0 for flatness."


@commands.command()
def plan(
    target: ProjectArgument,
    name: Annotated[str | None, typer.Argument(help="The characteristic to add or edit.")] = None,
    lower: Number = None,
    upper: Number = None,
    nominal: Number = None,
    tolerance: Annotated[str | None, typer.Option(help="Such as '10 +-0.05', '10 +0.2/-0.1' or 'max 3'.")] = None,
    resolution: Number = None,
    uom: Annotated[str | None, typer.Option(help="Unit of measure.")] = None,
    transform: Annotated[str | None, typer.Option(help="auto, log, log(x + 2), sqrt, x^0.3, min-max or none.")] = None,
    formula: Annotated[str | None, typer.Option(help="Derive it, such as 'load / flow'.")] = None,
    in_model: Annotated[bool | None, typer.Option("--in-model/--not-in-model", help="For the next fit.")] = None,
    record_only: Annotated[bool | None, typer.Option("--record-only/--not-record-only", help="Needs no check.")] = None,
    attribute: Annotated[bool | None, typer.Option("--attribute/--variable", help="It passes or fails.")] = None,
    natural_lower: Annotated[bool | None, typer.Option("--natural-lower/--no-natural-lower", help=_NATURAL)] = None,
    natural_upper: Annotated[bool | None, typer.Option("--natural-upper/--no-natural-upper", help=_NATURAL)] = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Its readings and the model follow.")] = None,
    position: Annotated[int | None, typer.Option(min=1, help="Move it; 1 is the first.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Its readings stay stored.")] = False,
    part: Annotated[str | None, typer.Option(help="The part's name.")] = None,
    revision: Annotated[str | None, typer.Option(help="The drawing's revision.")] = None,
    paste: Annotated[bool, typer.Option("--paste", help="Read tab-separated rows from standard input.")] = False,
    restore: Annotated[int | None, typer.Option(metavar="VERSION", help="Go back to an earlier plan.")] = None,
    shape: Annotated[bool, typer.Option("--shape", help="Say how Gaussian NAME, or each one, looks.")] = False,
    correlations: Annotated[bool, typer.Option("--correlations", help="List the strongest correlations.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before an edit suspends the model.")] = False,
    json: Json = False,
    operator: Operator = None,
) -> None:
    """List the plan, or add or edit a characteristic. Creates the project if it is absent."""
    from qa_anomaly.project.planning import Planning, coverage_note

    given = {"uom": uom, "nominal": nominal, "lower": lower, "upper": upper, "tolerance": tolerance}
    given |= {"resolution": resolution, "transform": transform, "formula": formula}
    flags = {"in_model": in_model, "record_only": record_only, "attribute": attribute}
    flags |= {"natural_lower": natural_lower, "natural_upper": natural_upper}
    fields: dict[str, object] = {field: value for field, value in {**given, **flags}.items() if value is not None}
    rearranges = rename is not None or position is not None
    if name is None and (fields or rearranges or remove):
        raise InputError("Name the characteristic to edit: qa-anomaly plan PROJECT NAME --lower ...")
    if remove and (fields or rearranges or shape):
        raise InputError("--remove goes with no other edit of the characteristic. Give it alone.")
    try:
        rows = sys.stdin.read().removeprefix("\ufeff") if paste else ""
    except UnicodeDecodeError as error:
        raise InputError(
            f"The rows are not {error.encoding} text. Save them as that, or paste in the window."
        ) from None

    @cache  # once, though the edit is tried again after a passphrase
    def edit(plan: Plan) -> Plan:
        plan = pasted(plan if restore is None else project.plans.version(restore), rows)
        if name is not None:
            if fields or not (rearranges or remove or shape):
                with progress_bar("Looking at the units") if is_auto(transform or "") else nullcontext():
                    plan = planning.with_fields(plan, name, fields)
            plan = plan if position is None else plan.moved(name, position - 1)
            plan = plan if rename is None else renamed(plan, name, rename)
            plan = plan.without(name) if remove else plan
        return with_drawing(plan, part, revision)

    only_looks = (shape or correlations) and not (fields or paste)
    with opened(target, operator, create=not only_looks) as project:
        planning = Planning(project, warner("Make this edit?", yes))
        current = as_engineer(project, lambda: planning.change(edit))
        note = coverage_note(project.state(), current)
        studies, matrix = [], None
        if shape or correlations:
            with progress_bar("Looking at the units"):
                survey = planning.survey()
                studies = [survey.study(each) for each in (current.names if name is None else (name,)) if shape]
                matrix = survey.correlations() if correlations else None
    answer = {"part": current.part, "revision": current.revision, "version": current.version, "note": note}
    answer["characteristics"] = current.characteristics
    if not json and not only_looks:
        _print_plan(current, note)
    if shape:
        answer["shapes"] = _shapes(studies, json)
    if matrix is not None:
        answer["correlations"] = _correlations(matrix, current.names, json)
    if json:
        print_json(answer)


def _print_plan(plan: Plan, note: str) -> None:
    print(", ".join(filter(None, (plan.part, plan.revision and f"revision {plan.revision}", f"plan {plan.version}"))))
    print_table(list(HEADINGS.values()), [[field_text(c, field) for field in HEADINGS] for c in plan.characteristics])
    if note:
        print(note)


def _shapes(studies: list["ShapeStudy"], quiet: bool) -> list[dict[str, object]]:
    def figures(each: Distribution | None) -> dict[str, object] | None:
        shown = ("count", "outliers", "mean", "sd", "a2", "p", "statement")
        return {"look": each.shape.look, **{field: getattr(each, field) for field in shown}} if each else None

    for study in () if quiet else studies:
        print(f"{study.characteristic.name}: {study.before.statement}\n  {figures_text(study.before)}")
        if study.after:
            print(f"  After {study.characteristic.transform}: {study.after.statement}\n  {figures_text(study.after)}")
        if study.problem:
            print(f"  {study.problem}")
        if study.suggestion:
            print(f"  Suggested transform: {study.suggestion}")
    return [
        {"name": each.characteristic.name, "before": figures(each.before), "after": figures(each.after)}
        | {"problem": each.problem, "suggestion": each.suggestion}
        for each in studies
    ]


def _correlations(matrix: Floats, names: tuple[str, ...], quiet: bool) -> object:
    if not quiet:
        pairs = strongest_pairs(matrix, _STRONGEST)
        print_table(["Characteristic", "With", "r"], [[names[i], names[j], f"{matrix[i, j]:+.2f}"] for i, j in pairs])
    return matrix.tolist()
