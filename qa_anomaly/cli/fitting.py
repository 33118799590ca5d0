"""Defines the commands that fit a model and put one in force: `fit`, `approve` and `models`."""

import re
import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, cast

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
from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.language import counted
from qa_anomaly.core.model_versions import Backtest
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, EPSILON_BY, EpsilonBy, FitSettings
from qa_anomaly.core.workbench.figures import backtest_text, counts_lines, density_text, per_thousand
from qa_anomaly.errors import InputError
from qa_anomaly.stats.counts import Counts
from qa_anomaly.stats.detectors.methods import METHODS, Method

if TYPE_CHECKING:
    from qa_anomaly.core.learning.training import Draft
    from qa_anomaly.project.project import Project

commands = typer.Typer()
Reason = Annotated[str, typer.Option(help="Why it is approved; kept with the approval.")]
_MOST_LISTED = 20


@commands.command()
def fit(
    target: ProjectArgument,
    method: Annotated[str, typer.Option(help=", ".join(METHODS))] = "auto",
    false_alarm_rate: Annotated[float, typer.Option(help="A share of good units.")] = DEFAULT_FALSE_ALARM_RATE,
    epsilon_by: Annotated[str, typer.Option(help=", ".join(EPSILON_BY))] = "default",
    workload: Annotated[str | None, typer.Option(help="Units that can be inspected, such as 5/400.")] = None,
    epsilon: Annotated[float | None, typer.Option(help="A density chosen by hand.")] = None,
    log_epsilon: Annotated[float | None, typer.Option(help="The same, as its natural log.")] = None,
    seed: Annotated[int, typer.Option(max=MOST, help="Seeds the split into baseline, validation and test.")] = 0,
    lot: Lot = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    put_back: Annotated[
        list[str] | None, typer.Option(metavar="SERIAL", help="Keep this unit in the baseline.")
    ] = None,
    group_by: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="Judge each unit within its group by this tag.")
    ] = None,
    no_groups: Annotated[bool, typer.Option("--no-groups", help="Judge all units as one group.")] = False,
    learn_from_defects: Annotated[bool, typer.Option(help="Let Auto learn from the known defects.")] = True,
    approve: Annotated[bool, typer.Option("--approve", help="Put the model in force.")] = False,
    reason: Reason = "",
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Fit a draft model to the good units. --approve puts it in force."""
    if group_by and no_groups:
        raise InputError("Give either --group-by or --no-groups. With neither, Auto chooses the groups.")
    baseline = unit_filter(lot, tag, since, until)
    settings = FitSettings(
        cast(Method, method),
        false_alarm_rate,
        epsilon,
        seed,
        baseline=None if baseline == UnitFilter() else baseline,
        learn_from_defects=learn_from_defects,
        epsilon_by=cast(EpsilonBy, epsilon_by),
        workload=None if workload is None else _share(workload),
        log_epsilon=log_epsilon,
        group_by=tuple(group_by) if group_by else () if no_groups else None,
    )
    with opened(target, operator) as project:
        with progress_bar() as progress:
            if put_back:
                settings = replace(settings, put_back=project.workbench.ids_of(put_back))
            version, draft = project.fit(settings, progress)
        _present(project, version, draft, json, reason if approve else None)


@commands.command()
def approve(
    target: ProjectArgument,
    version: Annotated[int, typer.Argument(min=1, max=MOST, help="As `fit` and `models` print it.")],
    reason: Reason = "",
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Put a draft in force, or go back to an earlier model."""
    with opened(target, operator) as project:
        _present(project, version, project.models.draft(version), json, reason)


@commands.command()
def models(
    target: ProjectArgument,
    version: Annotated[int | None, typer.Argument(min=1, max=MOST, help="Show this one in full.")] = None,
    json: Json = False,
) -> None:
    """List the model versions, with who approved them, when and why."""
    with opened(target) as project:
        if version is not None:
            _present(project, version, project.models.draft(version), json, None)
            return
        versions, in_force = project.models.versions(), project.state().in_force
        with progress_bar() as progress:
            advice = asdict(project.workbench.advice(in_force.version, progress)) if in_force else {}
    if json:
        print_json({"models": versions, "advice": advice})
    elif versions:
        print_table(list(versions[0].HEADERS), [each.cells() for each in versions])
        print(*filter(None, advice.values()), sep="\n")
    else:
        print("There is no model yet. 'qa-anomaly fit' makes one.")


def _present(project: "Project", version: int, draft: "Draft", as_json: bool, approval: str | None) -> None:
    """Print a model version. Then, unless `approval` is None, approve it with that reason."""
    from qa_anomaly.core.workbench.advice import cautions

    model, record = draft.model, draft.record
    warnings = cautions(model, record.settings, project.plans.current())
    rate = f"Expect {per_thousand(model.false_alarm_rate)} false alarms in 1,000 good units."
    if record.backtest:
        rate = f"{backtest_text(record.backtest)}\n{rate.removesuffix('.')} while the process stays as it was."
    if not as_json:
        print(*_described(version, draft), rate, *warnings, sep="\n", flush=True)
    elif approval is not None:  # standard output is kept for the JSON
        print(rate, *warnings, sep="\n", file=sys.stderr, flush=True)
    if approval is not None:
        as_engineer(project, lambda: project.access.check("Approving a model"))
        with progress_bar("Setting the control limits") as progress:
            project.approve(version, approval, progress=progress)
    in_force = (current := project.state().in_force) is not None and current.version == version
    if as_json:
        print_json(
            {
                "model_version": version,
                "method": model.method,
                "log_epsilon": model.log_epsilon,
                "validation": scores_of(record.validation),
                "test": scores_of(record.test),
                "groups": model.grouping_tags,
                "backtest": _plain_backtest(record.backtest),
                "in_force": in_force,
                "false_alarm_rate": model.false_alarm_rate,
                "epsilon_basis": model.epsilon_basis,
                "baseline_count": record.baseline_count,
                "summary": model.summary,
                "set_aside": record.set_aside,
                "notes": [*model.notes, *warnings],
            }
        )
    elif in_force:
        print(f"Model {version} is in force.")
    else:
        print(f"Model {version} is not in force. 'qa-anomaly approve PROJECT {version}' puts it in force.")


def _described(version: int, draft: "Draft") -> list[str]:
    model, record = draft.model, draft.record
    lines = [
        f"Model {version} ({model.method}), from {record.baseline_count:,} good units. {model.summary}".strip(),
        f"ε = {density_text(model.log_epsilon)}, log ε = {model.log_epsilon:.4f}. {model.epsilon_basis}",
    ]
    for name, counts in (("Validation", record.validation), ("Test", record.test)):
        if counts:
            lines += [f"{name}, with exact 95% intervals:", *(f"  {line}" for line in counts_lines(counts))]
    if record.set_aside:
        lines.append(f"Set aside {counted(len(record.set_aside), 'unit')}; --put-back SERIAL keeps one in:")
        lines += [f"  {each.name}: {each.why}" for each in record.set_aside[:_MOST_LISTED]]
        if len(record.set_aside) > _MOST_LISTED:
            lines.append("  --json lists them all.")
    return [*lines, *model.notes]


def _plain_backtest(backtest: Backtest | None) -> dict[str, float] | None:
    if backtest is None:
        return None
    counts = backtest.counts
    figures = {"units": counts.good, "false_alarms": counts.fp, "false_alarm_rate": counts.fp / counts.good}
    return {**figures, "defects": counts.defects, "caught": counts.tp}


def scores_of(counts: Counts | None) -> dict[str, float] | None:
    if counts is None:
        return None
    return {**asdict(counts), "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def _share(text: str) -> float:
    if not (parts := re.fullmatch(r"\s*([0-9]{1,9})\s*(?:/|in)\s*([1-9][0-9]{0,9})\s*", text)):
        raise InputError(f"'{text}' is no workload. Give 5/400 for 5 units in 400.")
    return int(parts[1]) / int(parts[2])
