"""What the user can say about a file, where it cannot be told from the file itself. Loads no heavy library."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError, OptionError

ALL = "all"  # as a sheet or a part: every one
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how their files start
WATCH_PATIENCE = 10  # seconds that a watched file which looks unfinished must stay unchanged
MARK_OPTIONS = ("row_marks", "column_marks")
CHOICES = {
    "layout": ("wide", "transposed", "long"),
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy", "ymd"),
    "separator": tuple(SEPARATORS),
    "minus_sign": ("signed", "unsigned", "below"),
    "clock": ("hhmmss", "hhmm"),
    "ending": ("wait", "line", "result", "end_row"),
}


# For each option: its title in the window, and its help there and on the command line.
DESCRIPTIONS = {
    "profile": ("Profile", "The import profile to read by. A file that differs from it is refused."),
    "sheet": ("Sheet", "The sheet of a workbook, or all of them."),
    "part": ("Part", "The part type, where a file has several."),
    "layout": ("Layout", "A unit a row (wide), a unit a column (transposed), or a reading a row (long)."),
    "header_row": ("Header row", "The number of the header's row; 0 for none."),
    "defective_value": ("Defective is", "The label that means defective; several with commas between."),
    "good_value": ("Or good is", "The label that means good. Every other one then means defective."),
    "missing": ("Missing is", "A code that means 'not measured', such as -200."),
    "decimal": ("Decimal mark", "The decimal mark, where 1,234 could be a thousand."),
    "date_order": ("Dates", "The order of day, month and year, where the dates do not show it."),
    "separator": ("Separator", "What separates the cells of a text file."),
    "encoding": ("Encoding", "Such as cp1250, where letters come out wrong."),
    "minus_sign": ("-Tol is", "How -Tol is written: signed, unsigned as PC-DMIS does, or always below the nominal."),
    "clock": ("Clock", "How a clock time is written as a plain number."),
    "ending": ("File ends", "How a complete file ends: after a wait, at any line, with a result, or with an end row."),
    "row_marks": ("Row", "What a row holds, by its first text or its number: 'Horní mez=upper' or '#3=upper'."),
    "column_marks": ("Column", "What a column holds, by its heading or its number: 'Soll=nominal' or '#2=nominal'."),
    "skip_tolerances": ("Leave out its tolerances", "Leave out the tolerances that the file gives."),
    "serial_column": ("Role: Serial", "The column of serials."),
    "label_column": ("Role: Label", "The column that says good or defective."),
    "characteristic_column": ("Role: Characteristic", "In a long table, the column that names the characteristic."),
    "attribute_columns": ("Role: Attribute", "A column that passes or fails one check, as a characteristic."),
    "ignore_columns": ("Role: Ignore", "A column to leave out."),
    "tag_columns": ("Role: Tag", "A column to keep as text, such as the lot."),
    "measurement_columns": ("Role: Measurement", "A column to read as measurements."),
    "time_columns": ("Role: Time", "The column of dates, or of clock times."),
    "forget": ("Reset", "Propose a reading afresh, without the project's import profiles."),
}


CHOICE_TEXTS = {
    "layout": {"wide": "A unit a row", "transposed": "A unit a column", "long": "A reading a row"},
    "decimal": {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "separator": {name: name.capitalize() for name in CHOICES["separator"]},
    "minus_sign": {"signed": "Signed", "unsigned": "Unsigned (PC-DMIS)", "below": "Always below"},
    "clock": {"hhmmss": "135830", "hhmm": "1358"},
    "ending": {"wait": "After a wait", "line": "At any line", "result": "With a result", "end_row": "With its end row"},
    "header_row": {"0": "No header"},
    "sheet": {ALL: "All sheets"},
    "part": {ALL: "All parts, as one"},
}


class Role(StrEnum):
    MEASUREMENT = "measurement"
    ATTRIBUTE = "attribute"  # a characteristic that passes or fails
    SERIAL = "serial"
    TIME = "time"
    LABEL = "label"
    TAG = "tag"
    IGNORE = "ignore"
    EXCLUDED = "excluded"  # why a unit is to be kept out of fits
    CHARACTERISTIC = "characteristic"  # names what each row of a long table measures


class Mark(StrEnum):
    """What the user has pointed out that a row or a column of the raw cells holds."""

    NAME = "name"  # of characteristics; only a column
    NOMINAL = "nominal"
    LOWER = "lower"
    UPPER = "upper"
    PLUS = "plus"
    MINUS = "minus"
    TOLERANCE = "tolerance"
    UOM = "uom"
    READINGS = "readings"
    IGNORE = "ignore"
    START = "start"  # the first row of the data
    END = "end"  # the first row after the data


@dataclass(frozen=True)
class Pasted:
    """A table from the clipboard."""

    text: str
    name: str = "Clipboard"


Source = str | Path | Pasted


@dataclass(frozen=True)
class ReadOptions:
    """An empty field is left to be found out. A file must have the columns named here, except in `roles`."""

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
    roles: Mapping[str, Role] = field(default_factory=dict)  # by header, or by the key or address of a single cell
    missing: tuple[str, ...] = ()  # codes such as -200
    part: str | None = None
    layout: str | None = None
    header_row: int | None = None  # 0 for none
    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    encoding: str | None = None
    skip_tolerances: bool = False
    forget: bool = False  # leaves the project's profiles unused
    profile: str | None = None
    attribute_columns: tuple[str, ...] = ()
    row_marks: Mapping[str, Mark] = field(default_factory=dict)  # by a row's first text, or by "#" and its number
    column_marks: Mapping[str, Mark] = field(default_factory=dict)  # by a heading, or by "#" and the column's number
    minus_sign: str | None = None
    clock: str | None = None
    ending: str | None = None
    revised: bool = False  # these options take the place of the profile's own, and are not added to them
    whole_lines: bool = False  # leaves out a last line that is still being written
    appended: str = ""  # reads such a line as it would be with this at its end

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if (given := getattr(self, option)) not in (None, *choices):
                raise OptionError(f"'{given}' is not a choice.", option, choices=choices)
        for option in MARK_OPTIONS:
            marks = getattr(self, option)
            if unknown := set(marks.values()) - set(Mark):
                raise OptionError(f"'{unknown.pop()}' is not a mark.", option, choices=tuple(Mark))
            object.__setattr__(self, option, {key: Mark(mark) for key, mark in marks.items()})

    @property
    def named(self) -> dict[str, Role]:
        """Return the columns that the file must have, with their roles."""
        given = ((role, getattr(self, option)) for option, role in _COLUMN_OPTIONS.items())
        return {name: role for role, names in given for name in ([names] if isinstance(names, str) else names or ())}

    def answered(self, option: str, choice: str | None) -> "ReadOptions":
        """Return the options with one more choice. That of a mark is written like `Soll=nominal`."""
        answer: Any = int(choice) if choice and option == "header_row" else choice
        if option in MARK_OPTIONS:
            key, _, mark = (choice or "").rpartition("=")
            answer = {**getattr(self, option), **({key.strip(): mark.strip().lower()} if choice else {})}
        return replace(self, **{option: answer})

    def over(self, earlier: "ReadOptions") -> "ReadOptions":
        """Return these options, with the earlier ones wherever these say nothing."""
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        given = {name: value for name, value in given.items() if value != getattr(_NOTHING, name)}
        given |= {option: {**getattr(earlier, option), **getattr(self, option)} for option in MARK_OPTIONS}
        if self.good_value or self.defective_value:
            earlier = replace(earlier, good_value=None, defective_value=None)
        return replace(earlier, **{**given, "roles": self._roles_over(earlier.roles, self.roles)})

    def lasting(self) -> "ReadOptions":
        """Return the options that hold for the next file of this kind too."""
        kept = {name: getattr(self, name) for name in LASTING}
        kept["part"] = ALL if self.part == ALL else None  # one part is chosen anew for each file
        return ReadOptions(**{**kept, "roles": self._roles_over(self.roles, self.named)})

    def _roles_over(self, old: Mapping[str, Role], new: Mapping[str, Role]) -> dict[str, Role]:
        taken = {*new.values(), *self.named.values()} & {Role.SERIAL, Role.CHARACTERISTIC}  # one column each
        keys = set(map(name_key, new))
        return {**{name: role for name, role in old.items() if role not in taken and name_key(name) not in keys}, **new}


_NOTHING = ReadOptions()
_COLUMN_OPTIONS = {name: role for role in Role for name in DESCRIPTIONS if name.startswith(f"{role}_column")}
LASTING = (*CHOICES, *MARK_OPTIONS, "roles", "missing", "defective_value", "good_value", "sheet", "header_row")
LASTING += ("encoding", "skip_tolerances", "part")


class Unreadable(InputError):
    """There is no file, or no table of measurements in it, whatever the options."""


class Ambiguous(OptionError):
    """The file can be read in several ways. Setting the first of `options` to one of `choices` settles it."""
