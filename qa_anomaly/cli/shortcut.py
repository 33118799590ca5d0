"""Defines the `shortcut` command, which creates a launcher that starts the window without a console."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path, user_desktop_path

from qa_anomaly.assets import RESOURCES
from qa_anomaly.errors import InputError
from qa_anomaly.project.storage.locations import is_url, short_name, without_passwords
from qa_anomaly.project.storage.new_files import as_file_name

commands = typer.Typer()
# The values arrive as environment variables, so that no name or path is ever read as PowerShell.
_MAKE_LINK = """$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK_PATH)
$link.TargetPath = $env:LINK_TARGET; $link.Arguments = $env:LINK_ARGUMENTS; $link.IconLocation = $env:LINK_ICON
$link.Save()"""


@commands.command()
def shortcut(
    project: Annotated[str | None, typer.Argument(help="The project that it opens.")] = None,
    station: Annotated[bool, typer.Option("--station", help="Open it in Station mode.")] = False,
    folder: Annotated[Path | None, typer.Option(help="Where to put it. Default: the desktop and the menu.")] = None,
) -> None:
    """Create a desktop shortcut."""
    if station and not project:
        raise InputError("Station mode needs a project: qa-anomaly shortcut PROJECT --station.")
    if project and not is_url(project) and not Path(project).is_file():
        raise InputError(f"There is no project at {project}. Check the path.")
    location = project and (without_passwords(project) if is_url(project) else str(Path(project).absolute()))
    titles, arguments = ["QA Anomaly"], []
    if location:
        titles.append(Path(short_name(location)).stem)
        arguments.append(location)
    if station:
        titles.append("Station")
        arguments.append("--station")
    name = as_file_name(" – ".join(titles))
    write = _windows_link if sys.platform == "win32" else _desktop_entry
    for each in [folder] if folder else _usual_folders():
        try:
            each.mkdir(parents=True, exist_ok=True)
            print(write(each, name, _program(), arguments))
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(f"Cannot write a shortcut in {each}: {error}. Choose another --folder.") from error


def _usual_folders() -> list[Path]:
    if sys.platform == "darwin":
        raise InputError("Shortcuts are made on Windows and Linux only. Drag qa-anomaly-window to the Dock.")
    if sys.platform == "win32":
        return [user_desktop_path(), user_data_path(roaming=True) / "Microsoft/Windows/Start Menu/Programs"]
    return [user_desktop_path(), user_data_path() / "applications"]


def _program() -> str:
    """Return the path of the executable that opens the window without a console."""
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), os.environ.get("PATH", "")]
    if program := shutil.which("qa-anomaly-window", path=os.pathsep.join(folders)):
        return str(Path(program).absolute())
    raise InputError("The program qa-anomaly-window is missing. Install QA Anomaly again.")


def _windows_link(folder: Path, name: str, program: str, arguments: list[str]) -> Path:
    path = folder.absolute() / f"{name}.lnk"
    values = {
        "LINK_PATH": str(path),
        "LINK_TARGET": program,
        "LINK_ARGUMENTS": subprocess.list2cmdline(arguments),
        "LINK_ICON": str(RESOURCES / "icons" / "app.ico"),
    }
    subprocess.run(["powershell", "-NoProfile", "-Command", _MAKE_LINK], env=os.environ | values, check=True)
    return path


def _desktop_entry(folder: Path, name: str, program: str, arguments: list[str]) -> Path:
    fields = {
        "Type": "Application",
        "Name": name,
        "Exec": " ".join(map(_quoted, [program, *arguments])),
        "Icon": str(RESOURCES / "icons" / "app.svg"),
        "Terminal": "false",
        "Categories": "Science;Engineering;",
    }
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n"})
    path = folder / f"{name}.desktop"
    path.write_text("[Desktop Entry]\n" + "".join(f"{k}={v.translate(escapes)}\n" for k, v in fields.items()), "utf-8")
    path.chmod(0o755)
    return path


def _quoted(argument: str) -> str:
    """Quote an argument for an Exec line, as the Desktop Entry Specification requires."""
    return '"' + re.sub(r'(["`$\\])', r"\\\1", argument).replace("%", "%%") + '"'
