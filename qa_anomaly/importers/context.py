"""The context in which one table is read: its options and plan, and the problems and questions that turn up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qa_anomaly.core.language import listed
from qa_anomaly.core.measurements import Remark
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import ALL, Ambiguous, Mark, ReadOptions, Role, Unreadable
from qa_anomaly.importers.profiles import Profile, Signature
from qa_anomaly.importers.tables import RawCells, SourceColumn
from qa_anomaly.stats.arrays import Ints

_LIMIT_MARKS = (Mark.NOMINAL, Mark.LOWER, Mark.UPPER, Mark.PLUS, Mark.MINUS, Mark.TOLERANCE)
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
    profiles: Sequence[Profile] = ()  # the project's, the newest first
    judging: bool = False  # the units are to be judged, so the plan and the profiles must explain the file
    path: Path | None = None  # None for a pasted table
    fingerprint: str = ""  # of the content
    hides_formats: bool = False  # a workbook whose cell formats cannot be seen
    found: dict[str, Any] = field(default_factory=dict)  # what the file has shown, as fields of `ReadOptions`
    profile: Profile | None = None  # the one that the file fits
    earlier: ReadOptions = field(default_factory=ReadOptions)  # what the file of that profile showed
    signature: Signature = field(default_factory=lambda: Signature("table"))
    problems: list[CellProblem] = field(default_factory=list)  # cells that cannot be read as they are
    notes: list[Remark] = field(default_factory=list)  # what was left out or assumed
    questions: list[Ambiguous] = field(default_factory=list)
    unlisted: int = 0
    headers: dict[str, str] = field(default_factory=dict)  # every name that an option could use, by its key
    alternatives: dict[str, tuple[str, ...]] = field(default_factory=dict)
    chosen: list[str] = field(default_factory=list)  # among those; each is an import of its own
    show_cells: Callable[[RawCells], object] = lambda _: None  # is given the raw cells, even if reading then fails

    _earlier_roles: tuple[ReadOptions | None, dict[str, Role]] = (None, {})  # by key, as a file can have thousands

    def anew(self, options: ReadOptions | None = None) -> "ReadContext":
        given = self.source, options or self.options, self.plan, self.progress, self.profiles, self.judging
        return ReadContext(*given, self.path, self.fingerprint, found=dict(self.found), show_cells=self.show_cells)

    @property
    def usable_profiles(self) -> list[Profile]:
        """Return the profile that the options name, or else all of them."""
        if not (name := self.options.profile):
            return [] if self.options.forget else list(self.profiles)
        if not (named := [each for each in self.profiles if name_key(each.name) == name_key(name)]):
            there = shortlist([each.name for each in self.profiles]) or "none yet"
            raise Unreadable(f"There is no import profile '{name}'. The project has: {there}.")
        return named

    @property
    def is_proposal(self) -> bool:
        """Say whether the reading is a guess, which has to check itself."""
        return self.profile is None or self.options.revised

    @property
    def earlier_roles(self) -> dict[str, Role]:
        if self._earlier_roles[0] is not self.earlier:
            self._earlier_roles = self.earlier, {name_key(name): role for name, role in self.earlier.roles.items()}
        return self._earlier_roles[1]

    def follow(self, profile: Profile) -> None:
        """Read on by a profile, wherever the options say nothing else."""
        self.profile, self.earlier = profile, profile.found
        if not self.options.revised:
            self.options = self.options.over(profile.chosen)
        self.note("profile", f"It is read by the import profile '{profile.name}'.")

    def setting(self, option: str) -> str | None:
        """Return the user's choice, or else what the profile's file showed."""
        value: str | None = getattr(self.options, option) or getattr(self.earlier, option)
        return value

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

    def ask_for_mark(self, question: str, option: str, key: str, limits: bool = False) -> None:
        """Ask what a row or a column holds. `limits` says whether it can hold limits in this layout."""
        marks = (Mark.READINGS, Mark.IGNORE, *(_LIMIT_MARKS if limits else ()))
        self.ask(question, option, tuple(f"{key}={mark}" for mark in marks))

    def choose(self, option: str, choices: tuple[str, ...], noun: str = "") -> str:
        """Return the sheet or part that the options name, or the only one. Ask where there are several."""
        wanted = getattr(self.options, option)
        wanted = None if wanted == ALL and not choices[1:] else wanted
        choice = next((each for each in choices if name_key(each) == name_key(wanted or each)), None)
        if choice is None:
            raise InputError(f"{self.source} has no {option} '{wanted}'. Choose from: {shortlist(choices)}.")
        if choices[1:]:
            self.alternatives[option] = choices
            self.chosen.append(choice)
            if not wanted:
                self.ask(f"it has several {noun or option}s. Which one is meant?", option, choices)
        return choice

    def role_given(self, *names: str) -> Role | None:
        """Return the role that the user gave a column under any of its names."""
        keys = [name_key(name) for name in names]
        self.headers.update(dict.fromkeys(keys, names[0]))
        given = [*self.options.named.items(), *self.options.roles.items()]
        return next((Role(role) for name, role in given if name_key(name) in keys), None)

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
