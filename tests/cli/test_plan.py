"""The `plan` command."""

import io
import json

import pytest

from qa_anomaly import Project


class Terminal(io.StringIO):
    def isatty(self):
        return True


def stored(path):
    with Project.open(path) as project:
        return project.plans.current()


def test_a_drawing_is_typed_pasted_and_rearranged(command, tmp_path, monkeypatch):
    path = tmp_path / "pump.qaproj"
    command("plan", path, "Bore", "--uom", "mm", "--tolerance", "10 +-0.05", "--part", "Pump", "--revision", "B")
    monkeypatch.setattr("sys.stdin", io.StringIO("Name\tLSL\tUSL\nPin\t9.8\t9.9\nNote\t\t\nSpare\t\t\n"))
    assert "Nothing checks Note and Spare" in command("plan", path, "--paste")[1]
    command("plan", path, "Play", "--formula", "bore - pin", "--lower", "-0.01", "--not-in-model", "--position", "1")
    command("plan", path, "Pin", "--rename", "Shaft", "--upper", "")
    command("plan", path, "Note", "--record-only")
    code, output, _ = command("plan", path, "Spare", "--remove", "--json")
    answer = json.loads(output)
    assert (code, answer["part"], answer["revision"], answer["note"]) == (0, "Pump", "B", "")
    assert [(each["name"], each["lower"], each["upper"], each["formula"]) for each in answer["characteristics"]] == [
        ("Play", "-0.01", None, "Bore - Shaft"),
        ("Bore", "9.95", "10.05", ""),
        ("Shaft", "9.8", None, ""),
        ("Note", None, None, ""),
    ]
    command("plan", path, "--restore", "1")
    assert stored(path).names == ("Bore",)


@pytest.mark.parametrize(
    "arguments",
    [
        ["Bore", "--lower", "2", "--upper", "1"],
        ["Bore", "--lower", "x"],
        ["Bore", "--formula", "a / b"],
        ["Bore", "--transform", "auto"],
        ["Bore", "--remove"],
        ["Bore", "--rename", "Pin"],
        ["Bore", "--operator", " "],
        [" "],
        ["--lower", "1"],
        ["--shape"],
        ["--restore", "1"],
    ],
)
def test_a_refused_command_leaves_no_new_project(command, tmp_path, arguments):
    code, output, error = command("plan", tmp_path / "new.qaproj", *arguments)
    assert (code, output, error.count("\n")) == (2, "", 1)
    assert not list(tmp_path.glob("new*"))


@pytest.mark.parametrize(
    ("stdin", "options", "uom"),
    [(Terminal("\n"), [], "°C"), (Terminal("y\n"), [], "K"), (Terminal(), ["--yes"], "K"), (io.StringIO(), [], "K")],
)
def test_it_warns_before_it_suspends_the_model(command, example_path, monkeypatch, stdin, options, uom):
    monkeypatch.setattr("sys.stdin", stdin)
    code, output, error = command("plan", example_path, "Heat", "--uom", "K", *options)
    assert error.startswith("Warning: This suspends model 1")
    assert stored(example_path)["Heat"].uom == uom
    assert (code, "is suspended" in output) == ((0, True) if uom == "K" else (2, False))


def test_a_tolerance_or_a_transform_suspends_nothing(command, example_path):
    code, output, error = command("plan", example_path, "Exhaust CO", "--upper", "1", "--transform", "auto", "--shape")
    assert (code, error) == (0, "")
    assert "skewed" in output
    assert f"After {stored(example_path)['Exhaust CO'].transform}:" in output


def test_shapes_and_correlations_are_the_apis(command, example, example_path):
    answer = json.loads(command("plan", example_path, "--shape", "--correlations", "--json")[1])
    survey = example.planning.survey()
    assert answer["shapes"][0]["before"]["a2"] == survey.study("Heat").before.a2
    assert answer["correlations"] == survey.correlations().tolist()
    assert "Fuel flow" in command("plan", example_path, "--correlations")[1].splitlines()[1]
