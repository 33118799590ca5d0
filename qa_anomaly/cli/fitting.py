"""The `fit` command."""

from dataclasses import asdict
from typing import Annotated, cast

import typer

from qa_anomaly.cli.common import Json, Operator, ProjectArgument, as_engineer, opened, print_json, progress_bar
from qa_anomaly.core.figures import counts_lines
from qa_anomaly.core.settings import DEFAULT_FALSE_ALARM_RATE, FitSettings
from qa_anomaly.stats.counts import Counts
from qa_anomaly.stats.densities import METHODS, Method

commands = typer.Typer()


@commands.command()
def fit(
    target: ProjectArgument,
    method: Annotated[str, typer.Option(help=", ".join(METHODS))] = "auto",
    false_alarm_rate: Annotated[float, typer.Option(help="A share of good units.")] = DEFAULT_FALSE_ALARM_RATE,
    epsilon: Annotated[float | None, typer.Option(help="A density chosen by hand.")] = None,
    seed: Annotated[int, typer.Option(help="Of the split into baseline, validation and test.")] = 0,
    approve: Annotated[bool, typer.Option("--approve", help="Put the model in force.")] = False,
    operator: Operator = None,
    json: Json = False,
) -> None:
    """Fit a draft model."""
    settings = FitSettings(cast(Method, method), false_alarm_rate, epsilon, seed)
    with opened(target, operator) as project:
        with progress_bar() as progress:
            version, draft = project.fit(settings, progress)
        if approve:
            as_engineer(project, lambda: project.approve(version))
    model, record = draft.model, draft.record
    if json:
        print_json(
            {
                "model_version": version,
                "method": model.method,
                "log_epsilon": model.log_epsilon,
                "false_alarm_rate": model.false_alarm_rate,
                "validation": _scores(record.validation),
                "test": _scores(record.test),
                "notes": model.notes,
            }
        )
        return
    print(f"Model {version} ({model.method}), from {record.baseline_count:,} good units:", end=" ")
    print("in force." if approve else "a draft. Add --approve to put a model in force.")
    print(f"log epsilon = {model.log_epsilon:.4f}. {model.epsilon_basis}")
    print(f"Expect {1000 * model.false_alarm_rate:.3g} false alarms in 1,000 good units.")
    for name, counts in (("Validation", record.validation), ("Test", record.test)):
        if counts:
            print(f"{name}:", *counts_lines(counts), sep="\n  ")
    for note in model.notes:
        print(note)


def _scores(counts: Counts | None) -> dict[str, float] | None:
    if counts is None:
        return None
    return {**asdict(counts), "precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
