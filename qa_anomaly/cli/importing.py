"""The commands that preview, import and withdraw files."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.json import encode

from qa_anomaly.cli import common
from qa_anomaly.cli.common import Json, Operator, ProjectArgument, opened, print_bytes, print_table, progress_bar
from qa_anomaly.cli.reading import reads_files
from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import part_of, quietly
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import LASTING, ReadOptions, Role
from qa_anomaly.importers.profiles import Profile
from qa_anomaly.stats.arrays import blocks

if TYPE_CHECKING:
    from qa_anomaly.core.measurements import Measurements
    from qa_anomaly.importers.interpreting import ParsedFile
    from qa_anomaly.project.history import Imported

commands = typer.Typer()

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders, or patterns such as *.csv.")]
_SHOWN_UNITS, _SHOWN_CHARACTERISTICS = 5, 8


@commands.command()
@reads_files
def preview(
    files: Files,
    project: Annotated[str | None, typer.Option(help="Read them as this project would.")] = None,
    json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """Show how files would be read. Stores nothing."""
    from qa_anomaly.core.measurements import combined
    from qa_anomaly.importers.files import read_sources, settled

    with progress_bar() as progress:
        if project:
            with opened(project) as known:
                parsed_files = known.history.read(_expanded(files), options, progress)
                known.history.effect_of(settled(parsed_files))
        else:
            parsed_files = read_sources(_expanded(files), options, progress)
    whole = combined(settled(parsed_files))
    if json:
        _print_plain(whole, _roles(parsed_files))
    else:
        _print_preview(whole, _roles(parsed_files))


@commands.command("import")
@reads_files
def import_files(
    target: ProjectArgument, files: Files, operator: Operator = None, json: Json = False, *, options: ReadOptions
) -> None:
    """Add history to learn from: all the files or none. Creates the project if it is absent."""
    with opened(target, operator, create=True) as project:
        with progress_bar() as progress:
            parsed_files = project.history.read(_expanded(files), options, part_of(progress, 0, 0.8))

        def add() -> "list[Imported]":
            with progress_bar() as progress:
                return project.history.add_parsed(parsed_files, part_of(progress, 0.8, 1))

        added = common.as_engineer(project, add)
    if json:
        common.print_json({"imported": added})
    else:
        print(*("\n  ".join([each.text, *each.problems, *each.notes]) for each in added), sep="\n")


@commands.command("imports")
def list_imports(target: ProjectArgument, json: Json = False) -> None:
    """List the files that were imported."""
    with opened(target) as project:
        imports = project.history.imports()
    if json:
        common.print_json({"imports": imports})
    elif imports:
        rows = [
            [str(i.id), i.source, f"{i.units:,}", f"{i.time:%Y-%m-%d %H:%M}", i.author, i.withdrawn or ""]
            for i in imports
        ]
        print_table(["Import", "File", "Units", "When", "By", "Withdrawn because"], rows)
    else:
        print("Nothing has been imported yet.")


@commands.command()
def withdraw(
    target: ProjectArgument,
    numbers: Annotated[list[int], typer.Argument(metavar="IMPORT...", help="As 'qa-anomaly imports' numbers them.")],
    reason: Annotated[str, typer.Option(help="What was wrong with it.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before suspending the model.")] = False,
    operator: Operator = None,
) -> None:
    """Take imported units out of the history. A model that was fitted on them is suspended."""
    warn = common.warner("Withdraw it?", yes)
    with opened(target, operator) as project:
        count = common.as_engineer(project, lambda: project.history.withdraw(*numbers, reason=reason, warn=warn))
    print(f"{counted(count, 'unit')} withdrawn. Fit again for a model without them.")


@commands.command()
@reads_files
def profiles(
    target: ProjectArgument,
    name: Annotated[str | None, typer.Argument(help="The profile to show, change or store.")] = None,
    file: Annotated[Path | None, typer.Option(help="Store how this file is read, without importing it.")] = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="The profile's new name.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Such files are then read by the plan's names.")] = False,
    operator: Operator = None,
    json: Json = False,
    *,
    options: ReadOptions,
) -> None:
    """List, show, edit, rename or delete the import profiles. An option for reading files edits the named one."""
    is_edit = options != ReadOptions()
    if name is None and (rename or delete or (is_edit and not file)):
        raise InputError("Name the profile to change: qa-anomaly profiles PROJECT NAME ...")
    if delete and (file or rename or is_edit):
        raise InputError("--delete goes with no other change of the profile. Give it alone.")
    with opened(target, operator) as project:
        stored = project.history.profiles

        def change() -> str | None:
            current, new_name = name, rename
            if file:
                current, new_name = project.history.confirm(project.history.read([file], options))[0], rename or name
            elif current and is_edit:
                stored.edit(current, options)
            if current and new_name:
                stored.rename(current, new_name)
            if current and delete:
                stored.delete(current)
            return None if delete else new_name or current

        shown = common.as_engineer(project, change)
        found = [stored[shown]] if shown else stored.all()
    if json:
        common.print_json({"profiles": [_plain_profile(each) for each in found]})
    elif shown:
        print_table(["Profile", found[0].name], [list(line) for line in found[0].lines()])
    elif found:
        print_table(["Profile", "For files with"], [[each.name, each.summary] for each in found])
    else:
        print("There is no import profile. Importing a file stores one.")


def _expanded(files: list[Path]) -> list[Path]:
    """Expand patterns such as *.csv, which the shells of Windows leave to the program."""
    found: list[Path] = []
    for path in files:
        is_pattern = ("*" in path.name or "?" in path.name) and not path.exists()
        matches = sorted(each for each in path.parent.glob("*") if each.match(path.name)) if is_pattern else []
        found += matches or [path]
    return found


def _plain_profile(profile: Profile) -> dict[str, object]:
    options = {option: getattr(profile.options, option) for option in LASTING}
    header = list(filter(None, profile.signature.header))
    return {"name": profile.name, "kind": profile.signature.kind, "header": header, **options}


def _roles(parsed_files: list["ParsedFile"]) -> dict[str, Role]:
    return {
        column.header: role
        for each in parsed_files
        for column, role in zip(each.table.columns, each.roles, strict=True)
    }


def _print_plain(whole: "Measurements", roles: dict[str, Role]) -> None:
    """Print one JSON object. Units are encoded a block at a time, as dictionaries would take gigabytes."""
    characteristics = [
        {"name": each.name, "uom": each.uom or None}
        | {key: None if (n := getattr(each, key)) is None else float(n) for key in ("lower", "upper", "nominal")}
        for each in whole.characteristics
    ]
    rest = {"characteristics": characteristics, "roles": roles}
    rest |= {"problems": [each.text for each in whole.problems], "notes": [each.text for each in whole.notes]}
    print_bytes(encode(rest).removesuffix(b"}") + b',"units":[')
    with progress_bar() if not sys.stdout.isatty() else nullcontext(quietly) as progress:
        for block in blocks(len(whole)):
            progress(block.start / len(whole), "Printing the units")
            tags = whole.tags[block].iter_rows(named=True)
            rows = zip(whole.facts[block].iter_rows(named=True), whole.values[block].tolist(), strict=True)
            units = [{**facts, "values": values, "tags": next(tags, {})} for facts, values in rows]
            print_bytes((b"," if block.start else b"") + encode(units)[1:-1])
    print_bytes(b"]}\n")


def _print_preview(whole: "Measurements", roles: dict[str, Role]) -> None:
    from qa_anomaly.core.measurements import summary_of

    print(f"{whole.source}: {summary_of([whole])}\n")
    gaps = (whole.values != whole.values).sum(axis=0)
    rows = [
        [each.name, each.uom, each.tolerance_text, f"{n:,}"]
        for each, n in zip(whole.characteristics, gaps, strict=True)
    ]
    print_table(["Characteristic", "Uom", "Tolerance", "Missing"], rows)
    if others := [
        [header, role.value] for header, role in roles.items() if role not in (Role.MEASUREMENT, Role.ATTRIBUTE)
    ]:
        print()
        print_table(["Other column", "Role"], others)
    if len(whole):
        names = [each.name for each in whole.characteristics[:_SHOWN_CHARACTERISTICS]]
        labels = {None: "", True: "defective", False: "good"}
        rows = []
        for unit, (serial, time, defective) in enumerate(whole.facts.head(_SHOWN_UNITS).iter_rows()):
            values = (f"{value:.12g}" if value == value else "" for value in whole.values[unit, : len(names)])
            rows.append([serial or "", str(time or ""), labels[defective], *values])
        print()
        print_table(["Serial", "Time", "Label", *names], rows)
    for heading, lines in (("Problems", whole.problems), ("Notes", whole.notes)):
        if lines:
            print(f"\n{heading}", *(each.text for each in lines), sep="\n  ")
