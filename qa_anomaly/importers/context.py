"""The context in which one table is read: its options and plan, and the problems and questions that turn up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qa_anomaly.core.language import listed
from qa_anomaly.core.measurements import Remark
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Ambiguous, ReadOptions, Role, Unreadable
from qa_anomaly.importers.tables import SourceColumn
from qa_anomaly.stats.arrays import Ints

MOST_PROBLEMS = 1000  # listed; the rest are counted


@dataclass(frozen=True)
class CellProblem:
    row: int | None
    column: str
    text: str
    what: str
    cell: tuple[str, int] | None = None  # in the table: the header and the unit

    def __str__(self) -> str:
        column = self.column and f"column {self.column.removeprefix('column ')}"
        place = ", ".join(filter(None, [f"row {self.row}" if self.row else "", column]))
        said = f"'{self.text}' {self.what}" if self.text else self.what
        return f"{place[0].upper()}{place[1:]}: {said}." if place else f"{said}."


class NoMeasurements(Unreadable):
    """There is no table, or none with numbers."""


@dataclass
class ReadContext:
    source: str
    options: ReadOptions
    plan: Plan  # its characteristics are recognised by name
    progress: Progress
    remembered: Mapping[str, ReadOptions]  # by shape
    path: Path | None = None  # None for a pasted table
    fingerprint: str = ""  # of the content
    problems: list[CellProblem] = field(default_factory=list)  # cells that cannot be read as they are
    notes: list[Remark] = field(default_factory=list)  # what was left out or assumed
    questions: list[Ambiguous] = field(default_factory=list)
    unlisted: int = 0
    headers: dict[str, str] = field(default_factory=dict)  # every name that an option could use, by its key
    shape: str = ""  # what the choices for this table are remembered under
    guessed: dict[str, Role] = field(default_factory=dict)  # the columns of numbers that are no measurements
    good_value: str | None = None  # the label that was taken for good, where only the defective one was named
    alternatives: dict[str, tuple[str, ...]] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)  # among those; each is an import of its own

    def anew(self, options: ReadOptions | None = None) -> "ReadContext":
        given = self.source, options or self.options, self.plan, self.progress, self.remembered
        return ReadContext(*given, self.path, self.fingerprint)

    def recall(self, shape: str) -> None:
        """Add the choices that were made for an earlier file of this shape."""
        self.shape = shape
        if shape in self.remembered and not self.options.forget:
            self.options = self.options.over(self.remembered[shape])
            if self.remembered[shape].chosen != ReadOptions():
                self.note("remembered", "It is read with the choices that were made for an earlier file like it.")

    @property
    def lasting(self) -> dict[str, ReadOptions]:
        """Return the choices to remember for the next file of this shape."""
        good_value = self.options.good_value or self.good_value
        guessed = {**self.options.guessed, **self.guessed}
        return {self.shape: replace(self.options.lasting(), guessed=guessed, good_value=good_value)}

    def report(self, share: float) -> None:
        self.progress(share, f"Reading {self.source}")

    def note(self, code: str, text: str) -> None:
        self.notes.append(Remark(code, text))

    def problem(self, row: int | None, column: str, text: str, what: str, cell: tuple[str, int] | None = None) -> None:
        self.problems.append(CellProblem(row and int(row), column, shortened(text), what, cell))

    def cell_problems(self, column: SourceColumn, units: Ints, what: Callable[[str], str]) -> None:
        """List a problem for each of these cells, as far as there is room. `what` is given a cell's text."""
        room = max(MOST_PROBLEMS - len(self.problems), 3)
        self.unlisted += max(len(units) - room, 0)
        for unit, cell in zip(units[:room].tolist(), column.cells.gather(units[:room]).fill_null(""), strict=True):
            where = f"{column.across[unit] or unit + 1} ({column.header})" if column.across else column.header
            self.problem(column.rows[unit], where, cell, what(cell), (column.header, unit))

    def ask(self, question: str, option: str, choices: tuple[str, ...], *other_options: str) -> str:
        """Record a question, and return its first choice so that there is something to preview meanwhile."""
        if all(option != each.options[0] for each in self.questions):
            self.questions.append(Ambiguous(f"{self.source}: {question}", option, *other_options, choices=choices))
        return choices[0]

    def choose(self, option: str, choices: tuple[str, ...]) -> str:
        """Return the sheet or part that the options name, or the only one. Ask where there are several."""
        wanted = getattr(self.options, option)
        choice = next((each for each in choices if name_key(each) == name_key(wanted or each)), None)
        if choice is None:
            raise InputError(f"{self.source} has no {option} '{wanted}'. Choose from: {shortlist(choices)}.")
        if choices[1:]:
            self.alternatives[option] = choices
            self.chosen.append(choice)
            if not wanted:
                self.ask(f"it has several {option}s. Which one is meant?", option, choices)
        return choice

    def role_given(self, *names: str) -> Role | None:
        """Return the role that the user gave a column under any of its names."""
        keys = [name_key(name) for name in names]
        self.headers.update(dict.fromkeys(keys, names[0]))
        given = [*self.options.named.items(), *self.options.roles.items()]
        return next((role for name, role in given if name_key(name) in keys), None)

    def check_named_columns(self) -> None:
        for name in self.options.named:
            if name_key(name) not in self.headers:
                there = shortlist(tuple(dict.fromkeys(self.headers.values())))
                raise InputError(f"{self.source} has no column '{name}'. It has: {there}.")

    def row_error(self, row: int, text: str) -> InputError:
        return InputError(f"{self.source}, row {row}: {text}")

    def no_measurements(self, why: str) -> NoMeasurements:
        return NoMeasurements(f"{self.source} has no measurements: {why}.")


def shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 60 else f"{text[:59]}…"


def shortlist(names: Sequence[str], most: int = 20) -> str:
    return listed([shortened(str(name)) for name in names], most)
