"""The command: its subcommands, and how errors become exit codes."""

import io
import sys

import typer

from qa_anomaly.cli import fitting, importing, inspecting, planning, reporting, settling, starting
from qa_anomaly.errors import QaError

app = typer.Typer(
    help="Learns what good units measure like, and flags each new one OK or INSPECT.\n\n"
    "With no command, or with just a project, it opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (starting, importing, planning, fitting, inspecting, settling, reporting):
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
        return int(command.main(arguments, prog_name="qa-anomaly", standalone_mode=False) or 0)
    except QaError as error:
        return _failed(str(error))
    except typer.TyperException as error:
        return _failed(f"{error.format_message()} See 'qa-anomaly {arguments[0]} --help'.")
    except typer.Abort:
        return _failed("Cancelled.")


def _failed(message: str) -> int:
    print("Error:", " ".join(message.split()), file=sys.stderr)
    return 2
