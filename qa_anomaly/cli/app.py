"""The command: its subcommands, and how errors become exit codes."""

import io
import os
import sys

import typer

from qa_anomaly.cli import (
    fitting,
    importing,
    inspecting,
    keeping,
    listing,
    passphrase,
    planning,
    reporting,
    settling,
    shortcut,
    starting,
    trends,
    watching,
    workbench,
)
from qa_anomaly.errors import Cancelled, LoginError, QaError
from qa_anomaly.project.locations import without_passwords

app = typer.Typer(
    help="Learns what good units measure like, and flags each new one OK or INSPECT.\n\n"
    "With no command, or with just a project, it opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PREPARING = (starting, importing, planning, fitting, workbench)
_INSPECTING = (inspecting, watching, settling, listing, reporting, trends)
for module in (*_PREPARING, *_INSPECTING, keeping, passphrase, shortcut):
    app.add_typer(module.commands)


def run(arguments: list[str]) -> int:
    """0 = done, 1 = a unit is not OK, 2 = error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a legacy Windows console must not end in a traceback
    command = typer.main.get_group(app)
    if not arguments or arguments[0] not in (*command.commands, "-h", "--help"):
        arguments = ["open", *arguments]
    try:
        # Not `command.main`, which exits with 1, the code of INSPECT, when a pipe closes.
        with command.make_context("qa-anomaly", list(arguments)) as context:
            code = int(command.invoke(context) or 0)
        sys.stdout.flush()
    except typer.Exit as done:
        return done.exit_code
    except LoginError as error:
        return _failed(f"{error} Put it in libpq's password file or in PGPASSWORD.")
    except QaError as error:
        return _failed(str(error))
    except typer.TyperException as error:
        return _failed(f"{error.format_message()} See 'qa-anomaly {arguments[0]} --help'.")
    except (typer.Abort, KeyboardInterrupt, EOFError, Cancelled):
        return _failed("Cancelled.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
        return _failed("The output was closed before its end. What was recorded stays recorded.")
    except SystemExit:
        raise
    except BaseException as error:  # noqa: BLE001 - the one hook for the unexpected; a panic in polars is no Exception
        from qa_anomaly.project.home import log_error, log_path

        log_error(error)
        return _failed(f"Something unexpected went wrong ({type(error).__name__}). The details are in {log_path()}.")
    return code


def _failed(message: str) -> int:
    print("Error:", without_passwords(" ".join(message.split())), file=sys.stderr)
    return 2
