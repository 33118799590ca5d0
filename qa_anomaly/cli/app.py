"""The command: its subcommands, and how errors become exit codes."""

import errno
import gc
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from textwrap import fill
from typing import Any

import typer

from qa_anomaly.cli.reading import flag
from qa_anomaly.cli.terminal import escaped, escaping_output
from qa_anomaly.errors import Cancelled, InputError, LoginError, QaError, worded
from qa_anomaly.project.storage.locations import without_passwords

_ABOUT = """Usage: qa-anomaly [PROJECT] [--station]    opens the window
       qa-anomaly COMMAND ...              'qa-anomaly COMMAND --help' lists its options

Learns what good units measure like, and flags each new one OK or INSPECT.
Exit status: 0 done, 1 a unit is not OK, 2 error. --version prints the version."""
# Each command, with the module that has it. Only the one that is run gets loaded.
_SECTIONS = {
    "The main job, in order": {
        "demo": "starting",
        **dict.fromkeys(("preview", "import"), "importing"),
        "plan": "planning",
        "fit": "fitting",
        "inspect": "inspecting",
        **dict.fromkeys(("holds", "dispose"), "holds"),
        "changes": "changes",
        "report": "reporting",
        "stats": "trends",
    },
    "Models": {
        **dict.fromkeys(("approve", "models"), "fitting"),
        **dict.fromkeys(("compare", "misses", "rehearse", "blind-spots", "mark"), "workbench"),
    },
    "Units and their records": {
        "watch": "watching",
        "units": "listing",
        **dict.fromkeys(("hold", "attempts", "dispositions", "audit"), "holds"),
        **dict.fromkeys(("imports", "withdraw", "profiles"), "importing"),
    },
    "Keeping and setting up": {
        **dict.fromkeys(("verify", "accept-records", "copy", "backup", "unlock", "roles"), "maintenance"),
        "passphrase": "passphrase",
        "report-style": "reporting",
        "shortcut": "shortcut",
    },
}
_SILENCE = logging.NullHandler()
MODULES = {"open": "starting"} | {name: module for each in _SECTIONS.values() for name, module in each.items()}


def run(arguments: list[str]) -> int:
    """Run a command, and return 0 when it is done, 1 when a unit is not OK and 2 for an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy Windows console must not end in a traceback
    logging.getLogger("sqlalchemy").addHandler(_SILENCE)  # its pool would print a traceback for Ctrl+C
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in MODULES else ("open", arguments)
    try:
        with nullcontext() if MODULES[name] == "starting" else _seldom_collected():  # the window has its own rule
            code = _dispatch(name, rest)
        sys.stdout.flush()
    except typer.Exit as done:
        return done.exit_code
    except LoginError as error:
        return _failed(f"{error} Put it in libpq's password file or in PGPASSWORD.")
    except QaError as error:
        return _failed(worded(error, flag), error)
    except typer.TyperException as error:
        command = "qa-anomaly" if name == "open" else f"qa-anomaly {name}"
        return _failed(f"{error.format_message().rstrip('.')}. See '{command} --help'.")
    except (typer.Abort, KeyboardInterrupt, EOFError, Cancelled) as error:
        return _failed("Cancelled.", error)
    except SystemExit:
        raise
    except BaseException as error:  # noqa: BLE001 - the one hook for the unexpected; a panic in polars is no Exception
        if _is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
            return _failed("The output was closed before its end. What was recorded stays recorded.")
        from qa_anomaly.project.home import log_error, log_path

        log_error(error)
        unexpected = f"Something unexpected went wrong ({type(error).__name__}). The details are in {log_path()}."
        return _failed(unexpected, error)
    return code


@contextmanager
def _seldom_collected() -> Iterator[None]:
    """Collect garbage less often. Python's usual rate takes a fifth of the time of a start or a large file."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _is_closed_pipe(error: BaseException) -> bool:
    """Recognise a closed pipe, which Windows reports as an invalid argument without a file name."""
    vague = os.name == "nt" and isinstance(error, OSError) and (error.errno, error.filename) == (errno.EINVAL, None)
    return vague or isinstance(error, BrokenPipeError)


@escaping_output()
def _dispatch(name: str, arguments: list[str]) -> int:
    if name == "open" and arguments:
        if arguments[0] in ("-h", "--help", "help"):
            print(_overview())
            return 0
        if arguments[0] == "--version":
            from qa_anomaly.project.home import version

            print("QA Anomaly", version())
            return 0
        _refuse_mistyped(arguments[0])
    command = _command(name)
    # Not `command.main`, which exits with 1, the code of INSPECT, when a pipe closes.
    with command.make_context(f"qa-anomaly {name}", list(arguments), help_option_names=["-h", "--help"]) as context:
        return int(command.invoke(context) or 0)


def _command(name: str) -> Any:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.add_typer(import_module(f"qa_anomaly.cli.{MODULES[name]}").commands)
    return typer.main.get_group(app).commands[name]


def _overview() -> str:
    lines = [_ABOUT]
    for title, names in _SECTIONS.items():
        lines.append(f"\n{title}:")
        for name in names:
            summary = " ".join(_command(name).help.split()).partition(". ")[0].rstrip(".")
            lines.append(fill(f"  {name:16}{summary}", 80, subsequent_indent=" " * 18))
    return "\n".join(lines)


def _refuse_mistyped(word: str) -> None:
    from difflib import get_close_matches

    if not Path(word).exists() and (close := get_close_matches(word.lower(), MODULES, n=1, cutoff=0.7)):
        raise InputError(f"'{word}' is neither a project nor a command. Did you mean '{close[0]}'?")


def _failed(message: str, error: BaseException | None = None) -> int:
    """Print an error with its notes, which say how far the work had come."""
    message = " ".join([message, *getattr(error, "__notes__", ())])
    print("Error:", escaped(without_passwords(" ".join(message.split()))), file=sys.stderr)
    return 2
