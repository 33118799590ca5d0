"""What the user can say about a file, where it cannot be told from the file itself. Loads no heavy library."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError

ALL = "all"  # as a sheet or a part: every one
REMEMBERED = "It is read with the choices that were made for an earlier file like it."
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how their files start
WATCH_PATIENCE = 10  # seconds that a watched file which looks unfinished must stay unchanged
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".dfq", ".dfd", ".dfx", ".dfb")
CHOICES = {
    "layout": ("wide", "transposed", "long"),
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy", "ymd"),
    "separator": tuple(SEPARATORS),
}


class Role(StrEnum):
    MEASUREMENT = "measurement"
    SERIAL = "serial"
    TIME = "time"
    LABEL = "label"
    TAG = "tag"
    IGNORE = "ignore"
    EXCLUDED = "excluded"  # why a unit is to be kept out of fits
    CHARACTERISTIC = "characteristic"  # names what each row of a long table measures


@dataclass(frozen=True)
class Pasted:
    """A table from the clipboard."""

    text: str
    name: str = "Clipboard"


Source = str | Path | Pasted


@dataclass(frozen=True)
class ReadOptions:
    """None, or empty, leaves it to be found out. A file must have the columns that are named here, except `roles`."""

    serial_column: str | None = None
    label_column: str | None = None
    defective_value: str | None = None  # several are split by commas
    ignore_columns: tuple[str, ...] = ()
    sheet: str | None = None
    good_value: str | None = None  # then every other label means defective
    time_columns: tuple[str, ...] = ()
    tag_columns: tuple[str, ...] = ()
    measurement_columns: tuple[str, ...] = ()
    characteristic_column: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)  # by header
    missing: tuple[str, ...] = ()  # codes such as -200
    part: str | None = None
    layout: str | None = None
    header_row: int | None = None  # 0 for none
    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    encoding: str | None = None
    skip_tolerances: bool = False
    guessed: Mapping[str, Role] = field(default_factory=dict)  # for an earlier file; the plan and the user come first
    whole_lines: bool = False  # leaves out a last line that is still being written
    appended: str = ""  # reads such a line as it would be with this at its end
    forget: bool = False  # leaves the choices that a project remembers unused

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if (given := getattr(self, option)) not in (None, *choices):
                raise InputError(f"{flag(option)} cannot be '{given}'. Choose from: {', '.join(choices)}.")

    @property
    def named(self) -> dict[str, Role]:
        """The columns that the file must have."""
        names = {
            Role.MEASUREMENT: self.measurement_columns,
            Role.TAG: self.tag_columns,
            Role.TIME: self.time_columns,
            Role.IGNORE: self.ignore_columns,
            Role.SERIAL: (self.serial_column,),
            Role.LABEL: (self.label_column,),
            Role.CHARACTERISTIC: (self.characteristic_column,),
        }
        return {name: role for role, given in names.items() for name in given if name}

    def answered(self, option: str, choice: str | None) -> "ReadOptions":
        answer: dict[str, Any] = {option: int(choice) if choice and option == "header_row" else choice}
        return replace(self, **answer)

    def over(self, remembered: "ReadOptions") -> "ReadOptions":
        """These options, with the remembered ones wherever these say nothing."""
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        given = {name: value for name, value in given.items() if value != getattr(_NOTHING, name)}
        if self.good_value or self.defective_value:
            remembered = replace(remembered, good_value=None, defective_value=None)
        return replace(remembered, **{**given, "roles": self._roles_over(remembered.roles, self.roles)})

    def lasting(self) -> "ReadOptions":
        """What holds for the next file of this shape too."""
        return ReadOptions(
            roles=self._roles_over(self.roles, self.named),
            **{name: getattr(self, name) for name in _LASTING},
        )

    @property
    def chosen(self) -> "ReadOptions":
        """Less what was only guessed."""
        return replace(self, guessed={})

    def _roles_over(self, old: Mapping[str, Role], new: Mapping[str, Role]) -> dict[str, Role]:
        taken = {*new.values(), *self.named.values()} & {Role.SERIAL, Role.CHARACTERISTIC}  # one column each
        keys = set(map(name_key, new))
        return {**{name: role for name, role in old.items() if role not in taken and name_key(name) not in keys}, **new}


_NOTHING = ReadOptions()
_LASTING = (
    "defective_value",
    "good_value",
    "missing",
    "layout",
    "header_row",
    "decimal",
    "date_order",
    "skip_tolerances",
)


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


class Unreadable(InputError):
    """There is no file, or no table of measurements in it, whatever the options."""


class Ambiguous(InputError):
    """The file can be read in several ways. Setting the field `option` to one of `choices` settles it."""

    def __init__(self, question: str, option: str, choices: tuple[str, ...], otherwise: str = "") -> None:
        super().__init__(f"{question} Say which with {flag(option)} ({', '.join(choices)}){otherwise}.")
        self.question, self.option, self.choices = question, option, choices
