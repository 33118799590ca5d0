"""The `plan` command."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from qa_anomaly.cli.common import Operator, ProjectArgument, as_engineer, opened, print_table
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import decimal_text
from qa_anomaly.errors import InputError

commands = typer.Typer()
Number = Annotated[str | None, typer.Option(help="A number, or '' for none.")]


@commands.command()
def plan(
    target: ProjectArgument,
    name: Annotated[str | None, typer.Argument(help="The characteristic to add or edit.")] = None,
    lower: Number = None,
    upper: Number = None,
    nominal: Number = None,
    resolution: Number = None,
    uom: Annotated[str | None, typer.Option(help="Unit of measure.")] = None,
    transform: Annotated[str | None, typer.Option(help="log, log(x + 2), sqrt, x^0.3 or none.")] = None,
    formula: Annotated[str | None, typer.Option(help="Derive it, such as 'load / flow'.")] = None,
    operator: Operator = None,
) -> None:
    """List the plan, or add or edit a characteristic. Creates the project if it is absent."""
    numbers = {"lower": lower, "upper": upper, "nominal": nominal, "resolution": resolution}
    texts = {"uom": uom, "transform": transform, "formula": formula}
    changes: dict[str, Any] = {field: text or None for field, text in numbers.items() if text is not None}
    changes |= {field: text for field, text in texts.items() if text is not None}
    if changes and name is None:
        raise InputError("Name the characteristic to edit: qa-anomaly plan PROJECT NAME --lower ...")
    with opened(target, operator, create=True) as project:
        current = project.plans.current()
        if name is not None:
            edited = replace(Characteristic(name) if current.find(name) is None else current[name], **changes)
            current = as_engineer(project, lambda: project.plans.save(current.with_characteristics([edited])))
        _print_plan(current)
        if changed := project.state().suspended_by:
            print(f"The model is suspended because {', '.join(changed)} changed. Fit and approve another.")


def _print_plan(plan: Plan) -> None:
    print(f"{plan.part} {plan.revision}".strip() + f", plan {plan.version}")
    print_table(
        ["Characteristic", "Uom", "Lower", "Nominal", "Upper", "Resolution", "Transform", "Formula"],
        [
            [c.name, c.uom, *map(decimal_text, (c.lower, c.nominal, c.upper, c.resolution)), c.transform, c.formula]
            for c in plan.characteristics
        ],
    )
