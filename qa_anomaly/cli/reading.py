"""The options of every command that reads files."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer

from qa_anomaly.importers.options import CHOICES, DESCRIPTIONS, MARK_OPTIONS, ReadOptions

T = TypeVar("T")

_KINDS: dict[type, Any] = {tuple: list[str] | None, dict: list[str] | None, bool: bool, type(None): str | None}


def flag(option: str) -> str:
    """Word an option's code as the command line spells it."""
    return "--" + option.replace("_columns", "_column").replace("_marks", "").replace("_", "-")


def _parameter(name: str) -> inspect.Parameter:
    default = getattr(ReadOptions(), name)
    text = DESCRIPTIONS[name][1] + (" May be repeated." if default in ((), {}) else "")
    metavar = "KEY=MARK" if name in MARK_OPTIONS else "|".join(CHOICES.get(name, ())) or None
    option = typer.Option(flag(name), help=text, metavar=metavar)
    kind = int | None if name == "header_row" else _KINDS[type(default)]
    annotation: Any = Annotated[kind, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default or None, annotation=annotation)


def reads_files(command: Callable[..., T]) -> Callable[..., T]:
    """Turns a command's parameter `options` into one option for each field of `ReadOptions`."""
    added = list(map(_parameter, DESCRIPTIONS))

    @wraps(command)
    def with_options(**given: Any) -> T:
        chosen = {name: value for name in DESCRIPTIONS if (value := given.pop(name)) is not None}
        chosen |= {name: tuple(value) for name, value in chosen.items() if isinstance(value, list)}
        marks = [(option, mark) for option in MARK_OPTIONS for mark in chosen.pop(option, ())]
        options = ReadOptions(**chosen)
        for option, mark in marks:
            options = options.answered(option, mark)
        return command(**given, options=options)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    with_options.__annotations__ = {each.name: each.annotation for each in own + added}
    with_options.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    return with_options
