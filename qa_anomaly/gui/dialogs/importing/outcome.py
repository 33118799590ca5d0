"""What the dialog shows of a reading. It is made on the worker, and small enough to keep while the next is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from qa_anomaly.core.measurements import combined_plan, summary_of
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import InputError
from qa_anomaly.importers.files import read_sources
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.importers.job import CellProblem, shortlist
from qa_anomaly.importers.options import Ambiguous, ReadOptions, Role, Source
from qa_anomaly.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from qa_anomaly.project.history import History

_FIRST_UNITS = 200
_MOST_LABELS = 30


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The first units of one table, and those with a problem."""

    source: str
    layout: str
    headers: Sequence[str]
    roles: Sequence[Role]
    read_as: Sequence[str]  # for each column, such as its uom and tolerance
    units: Ints  # their places in the table
    cells: pl.DataFrame  # as in the file
    facts: pl.DataFrame
    values: Floats
    problems: Sequence[CellProblem]
    notes: Sequence[str]
    labels: Sequence[str]
    options: ReadOptions
    alternatives: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Outcome:
    readings: list[ParsedFile]
    excerpts: list[Excerpt]
    summary: str
    questions: list[Ambiguous]  # one an option
    refusal: str  # why these cannot be imported as they are
    notice: str  # what the import would change in the plan


def read_outcome(
    sources: Sequence[Source], options: ReadOptions, history: "History | None", progress: Progress
) -> Outcome:
    readings = history.read(sources, options, progress) if history else read_sources(sources, options, progress)
    files = [each.measurements for each in readings]
    questions = {question.option: question for each in reversed(readings) for question in each.questions}
    refusal, notices = "", []
    try:
        if not history:
            combined_plan(files)
        elif (outlook := history.outlook(files)).known and len(outlook.known) == len(files):
            refusal = "The project already has these units, so there is nothing to add."
        else:
            found = {outlook.plan.find(one.name) for each in files for one in each.characteristics}
            absent = [each.name for each in outlook.plan.measured if outlook.plan.find(each.name) not in found]
            new = outlook.new_characteristics if outlook.plan.names else ()
            said = {"New in the plan": new, "In the plan but not here": absent, "Already imported": outlook.known}
            notices = [f"{what}: {shortlist(names, 4)}." for what, names in said.items() if names]
            notices += outlook.notes[:2]
    except InputError as error:
        refusal = str(error)
    summary = f"{len(files):,} tables: {summary_of(files)}" if len(files) > 1 else summary_of(files)
    return Outcome(readings, list(map(_excerpt, readings)), summary, [*questions.values()], refusal, " ".join(notices))


def _excerpt(reading: ParsedFile) -> Excerpt:
    file, columns = reading.measurements, reading.table.columns
    faulty = np.array([each.cell[1] for each in reading.problems if each.cell], int)
    units = np.union1d(np.arange(min(len(file), _FIRST_UNITS)), faulty)
    characteristics, read_as, labels = iter(file.characteristics), [], list[str]()
    for column, role in zip(columns, reading.roles, strict=True):
        if role is Role.MEASUREMENT:
            each = next(characteristics)
            limits = f"{each.tolerance_text} {each.uom}".strip()
            read_as.append(limits if each.tolerance_text else f"none ({each.uom})" if each.uom else "none")
        else:
            read_as.append(column.use)
        if role is Role.LABEL:
            labels += column.cells.drop_nulls().unique().sort().head(_MOST_LABELS).to_list()
    unlisted = file.problems[len(reading.problems) :]
    return Excerpt(
        file.source,
        reading.table.layout,
        [each.header for each in columns],
        reading.roles,
        read_as,
        units,
        pl.DataFrame({str(place): each.cells.gather(units) for place, each in enumerate(columns)}),
        file.facts[units],
        file.values[units],
        reading.problems,
        (*unlisted, *file.notes),
        list(dict.fromkeys(labels)),
        reading.options,
        reading.alternatives,
    )
