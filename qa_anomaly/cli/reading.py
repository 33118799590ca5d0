"""The options of every command that reads files."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer

from qa_anomaly.importers.options import CHOICES, ReadOptions, flag

T = TypeVar("T")

_ONE = {
    "serial_column": "The column of serials.",
    "label_column": "The column that says good or defective.",
    "defective_value": "The label that means defective; several with commas between.",
    "good_value": "The label that means good. Every other one then means defective.",
    "characteristic_column": "In a long table, the column that names the characteristic.",
    "sheet": "The sheet of a workbook, or 'all'.",
    "part": "The part type, where a file has several.",
    "layout": "A unit a row, a unit a column, or a reading a row.",
    "decimal": "The decimal mark, where 1,234 could be a thousand.",
    "date_order": "The order of day, month and year, where the dates do not show it.",
    "separator": "What separates the cells.",
    "encoding": "Such as cp1250, where letters come out wrong.",
}
_MANY = {
    "ignore_columns": "A column to leave out.",
    "tag_columns": "A column to keep as text, such as the lot.",
    "measurement_columns": "A column to read as measurements.",
    "time_columns": "The column of dates, or of clock times.",
    "missing": "A code that means 'not measured', such as -200.",
}
_SWITCHES = {
    "skip_tolerances": "Leave out the tolerances that the file gives.",
    "forget": "Do not use the choices that the project remembers for such files.",
}


def _parameters() -> list[inspect.Parameter]:
    def one(name: str, kind: Any, text: str, default: object = None, spelt: str = "") -> inspect.Parameter:
        option = typer.Option(flag(spelt or name), help=text, metavar="|".join(CHOICES.get(name, ())) or None)
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
        )

    return [
        *(one(name, str | None, text) for name, text in _ONE.items()),
        one("header_row", int | None, "The number of the header's row; 0 for none."),
        *(
            one(name, list[str] | None, f"{text} May be repeated.", spelt=name.removesuffix("s"))
            for name, text in _MANY.items()
        ),
        *(one(name, bool, text, False) for name, text in _SWITCHES.items()),
    ]


def reads_files(command: Callable[..., T]) -> Callable[..., T]:
    """Turns a command's parameter `options` into one option for each field of `ReadOptions`."""
    added = _parameters()

    @wraps(command)
    def with_options(**given: Any) -> T:
        chosen = {each.name: given.pop(each.name) for each in added}
        chosen.update({name: tuple(chosen[name] or ()) for name in _MANY})
        return command(**given, options=ReadOptions(**chosen))

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    with_options.__annotations__ = {each.name: each.annotation for each in own + added}
    with_options.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    return with_options
