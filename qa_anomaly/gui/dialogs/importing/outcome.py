"""What the dialog shows of the parsed files. It is made on the worker, and its excerpts are small enough to keep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from qa_anomaly.core.measurements import combined_plan, summary_of
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import InputError
from qa_anomaly.importers.context import shortlist
from qa_anomaly.importers.files import read_sources
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import Ambiguous, ReadOptions, Role, Source, Unreadable
from qa_anomaly.importers.tables import RawCells
from qa_anomaly.stats.arrays import Ints

if TYPE_CHECKING:
    from qa_anomaly.project.history import History

_FIRST_UNITS = 200
_MOST_GRIDS = 200
_MOST_LABELS = 30


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The first units of one table, and those with a problem."""

    parsed: ParsedFile  # with only these units
    units: Ints  # their places in the whole table
    labels: Sequence[str]


@dataclass(frozen=True, eq=False)
class Outcome:
    parsed_files: list[ParsedFile]
    excerpts: list[Excerpt]
    summary: str
    questions: list[Ambiguous]  # one an option
    refusal: InputError | None  # why these cannot be imported as they are
    notice: str  # what the import would change in the plan
    cells: dict[str, RawCells]  # by source, of the last tables that were read
    is_read: bool = True  # else the refusal came from reading


def read_outcome(
    sources: Sequence[Source], options: ReadOptions, history: "History | None", progress: Progress
) -> Outcome:
    """Read the files. An error is part of the outcome, unless there is nothing that the user could point at."""
    cells: dict[str, RawCells] = {}

    def keep(raw: RawCells) -> None:
        cells[raw.source] = raw
        if len(cells) > _MOST_GRIDS:
            del cells[list(cells)[-2]]

    try:
        parsed_files = (history.read if history else read_sources)(sources, options, progress, show_cells=keep)
    except InputError as error:
        with_numbers = {source: raw for source, raw in cells.items() if _has_numbers(raw)}
        if isinstance(error, Unreadable) and not with_numbers and options == ReadOptions():
            raise
        return Outcome([], [], "It cannot be read this way", [], error.with_traceback(None), "", with_numbers, False)
    files = [each.measurements for each in parsed_files]
    questions = {question.options[0]: question for each in reversed(parsed_files) for question in each.questions}
    refusal, notices = None, []
    try:
        if history:
            history.check_parts(parsed_files)
        if not history:
            combined_plan(files)
        elif (effect := history.effect_of(files)).known and len(effect.known) == len(files):
            raise InputError("The project already has these units, so there is nothing to add.")
        else:
            found = {effect.plan.find(one.name) for each in files for one in each.characteristics}
            absent = [each.name for each in effect.plan.measured if effect.plan.find(each.name) not in found]
            new = effect.new_characteristics if effect.plan.names else ()
            said = {"New in the plan": new, "In the plan but not here": absent, "Already imported": effect.known}
            notices = [f"{what}: {shortlist(names, 4)}." for what, names in said.items() if names]
            notices += effect.notes[:2]
    except InputError as error:
        refusal = error.with_traceback(None)  # its frames would keep the files in memory
    summary = f"{len(files):,} tables: {summary_of(files)}" if len(files) > 1 else summary_of(files)
    excerpts = list(map(_excerpt, parsed_files))
    return Outcome(parsed_files, excerpts, summary, [*questions.values()], refusal, " ".join(notices), cells)


def _has_numbers(raw: RawCells) -> bool:
    return any(is_number(cell) for row in raw.grid.cells.head(100).iter_rows() for cell in row)


def _excerpt(parsed: ParsedFile) -> Excerpt:
    faulty = np.array([each.cell[1] for each in parsed.problems if each.cell], int)
    units = np.union1d(np.arange(min(len(parsed.table), _FIRST_UNITS)), faulty)
    columns = [replace(each, cells=each.cells.gather(units), rows=each.rows[units]) for each in parsed.table.columns]
    labelling = [
        each
        for each, role in zip(parsed.table.columns, parsed.roles, strict=True)
        if role in (Role.LABEL, Role.ATTRIBUTE)
    ]
    labels = (text for each in labelling for text in each.cells.drop_nulls().unique().sort().head(_MOST_LABELS))
    few = replace(parsed, table=replace(parsed.table, columns=columns), measurements=parsed.measurements.take(units))
    return Excerpt(few, units, list(dict.fromkeys(labels)))
