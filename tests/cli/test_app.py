"""What all commands share: help, exit codes, one-line errors and tables."""

import pkgutil
from importlib import import_module

import pytest
import typer

from qa_anomaly import cli
from qa_anomaly.cli.app import MODULES
from qa_anomaly.cli.common import print_table


def test_every_command_is_in_the_help_and_has_its_own(command):
    modules = {each.name: import_module(f"{cli.__name__}.{each.name}") for each in pkgutil.iter_modules(cli.__path__)}
    groups = {name: typer.main.get_group(each.commands) for name, each in modules.items() if hasattr(each, "commands")}
    assert {each: name for name, group in groups.items() for each in group.commands} == MODULES
    code, overview, _ = command("--help")
    assert code == 0
    for name in MODULES.keys() - {"open"}:
        assert f"\n  {name} " in overview
        code, said, _ = command(name, "-h")
        assert (code, said.startswith(f"Usage: qa-anomaly {name} ")) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspct", "x"], "Did you mean 'inspect'?"),
        (["--frobnicate"], "See 'qa-anomaly --help'."),
        (["fit"], "See 'qa-anomaly fit --help'."),
        (["fit", "x", "--seed", "one"], "--seed"),
        (["verify", "absent.qaproj"], "There is no project"),
        *(([name, "x", "--from", "31.03.2026"], "as a date") for name in ("fit", "stats", "units")),
        *(([name, "x", "--lot", ""], "is empty") for name in ("fit", "stats", "units")),
        (["stats", "x", "--from", "2026-04-01", "--to", "2026-03-01"], "Swap them"),
    ],
)
def test_an_error_is_one_line_and_exits_with_2(command, arguments, message):
    code, said, error = command(*arguments)
    assert (code, said, error.count("\n"), message in error) == (2, "", 1, True), error


def test_a_table_aligns_numbers_and_cuts_nothing(capsys):
    print_table(["Name", "Mean", "Note"], [["孔", "-12.5", "x" * 500], ["Bore", "", "one\ntwo"], ["", "3", ""]])
    assert capsys.readouterr().out.splitlines() == [
        "Name   Mean  Note",
        "孔    -12.5  " + "x" * 500,
        "Bore         one",
        "             two",
        "          3",
    ]
