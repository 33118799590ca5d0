"""Defines the commands that open the window and run the demo."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from qa_anomaly.cli.common import opened, progress_bar
from qa_anomaly.cli.verdicts import print_verdicts
from qa_anomaly.errors import InputError

commands = typer.Typer()


@commands.command("open", hidden=True)
def open_window(
    project: Annotated[str | None, typer.Argument()] = None,
    station: Annotated[bool, typer.Option("--station", help="Full screen, for entry only.")] = False,
) -> int:
    """Open the window."""
    if station and not project:
        raise InputError("Station mode needs a project: qa-anomaly PROJECT --station.")
    if project and "://" not in project and not Path(project).exists():
        raise InputError(f"'{project}' is neither a project nor a command. See 'qa-anomaly --help'.")
    if not (_has_display() or os.environ.get("QT_QPA_PLATFORM")):
        raise InputError("There is no display to open the window on. See 'qa-anomaly --help' for the commands.")
    from qa_anomaly.gui.application import run_window

    return run_window(project, station)


@commands.command()
def demo(folder: Annotated[Path, typer.Argument()] = Path("qa-anomaly-demo")) -> int:
    """Build the simulated engine example, inspect two engines, write a report and open the window."""
    from qa_anomaly.project.example import build_example

    with progress_bar() as progress:
        path, inspections = build_example(folder, progress)
        with opened(str(path)) as project:
            project.reports.export(path.with_suffix(".pdf"), progress=progress)
    print_verdicts(inspections, as_json=False)
    print(f"Project: {path}\nReport:  {path.with_suffix('.pdf')}", flush=True)
    if _has_display():
        open_window(str(path))
    return 0


def _has_display() -> bool:
    if os.environ.get("QT_QPA_PLATFORM", "").startswith(("offscreen", "minimal")):
        return False
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
