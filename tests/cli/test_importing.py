"""preview, import, imports, withdraw and inspect --file."""

import json

import pytest

from qa_anomaly import Project

GOOD = "Serial,Time,Bore [mm],Depth,Result\nLSL,,9.9,5,\nUSL,,10.1,6,\n"
GOOD += "007,2026-03-14 08:00,10.02,5.5,OK\n008,,oops,5.6,NOK\n"


@pytest.fixture
def write(tmp_path):
    def call(text, name="units.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return call


@pytest.fixture
def target(command, write, tmp_path):
    assert command("import", tmp_path / "part.qaproj", write(GOOD, "first.csv"))[0] == 0
    return tmp_path / "part.qaproj"


def test_preview_prints_the_reading_as_json_or_as_tables(command, write):
    code, out, _ = command("preview", write(GOOD), "--json")
    shown = json.loads(out)
    assert shown["characteristics"][0] == {"name": "Bore", "uom": "mm", "lower": 9.9, "upper": 10.1, "nominal": None}
    assert shown["units"] == [
        {"serial": "007", "time": "2026-03-14T08:00:00", "defective": False, "values": [10.02, 5.5], "tags": {}},
        {"serial": "008", "time": None, "defective": True, "values": [None, 5.6], "tags": {}},
    ]
    assert (code, shown["problems"]) == (0, ["Row 5, column Bore [mm]: 'oops' is not a number, and counts as missing."])
    out = command("preview", write(GOOD), write("Depth\n5.7\n", "more.csv"))[1]
    assert "3 units, 2 characteristics, 1 labelled defective" in out
    assert "units.csv: Row 5" in out


@pytest.mark.parametrize("text", [None, "", "just words\n", "Serial,Note\nA,fine\n", "Bore,class\n1.5,2\n1.6,4\n"])
def test_bad_input_gets_one_line_and_leaves_no_project(command, write, tmp_path, text):
    bad = tmp_path / "absent.csv" if text is None else write(text, "bad.csv")
    code, out, error = command("import", tmp_path / "new.qaproj", write(GOOD), bad)
    assert (code, out, error.count("\n"), bad.name in error) == (2, "", 1, True)
    assert not list(tmp_path.glob("new.*"))


def test_a_pattern_that_the_shell_left_is_expanded(command, write, tmp_path):
    many = "Serial,Bore\n" + "".join(f"A{n},1.{n}\n" for n in range(2100))
    write(many, "a.csv"), write("Serial,Bore\nB,2.5\n", "b.csv"), write("Serial,Bore\nC,2.5\n", "c.txt")
    units = json.loads(command("preview", tmp_path / "*.csv", "--json")[1])["units"]
    assert [each["serial"] for each in units] == [*(f"A{n}" for n in range(2100)), "B"]
    assert "Cannot read" in command("preview", tmp_path / "**.dfq")[2]


def test_a_cancel_says_how_far_a_file_came(command, target, write, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    file = write("Serial,Bore\n" + "".join(f"A{n},1.{n}\n" for n in range(5)))
    command("import", target, file)
    monkeypatch.setattr("qa_anomaly.project.inspected_files.batch_size", lambda _: 2)
    for step, told in (("add", "2 of 5 units are recorded"), ("show", "All units are recorded")):
        with monkeypatch.context() as patch:
            patch.setattr(f"qa_anomaly.cli.verdicts.Printout.{step}", interrupt)
            code, _, error = command("inspect", target, "--file", file)
        assert code == 2 and error.splitlines()[-1].startswith(f"Error: Cancelled. {told}")


def test_an_import_is_listed_and_withdrawn(command, target, write):
    assert "already in the project" in command("import", target, write(GOOD))[1]
    assert command("withdraw", target, 1, "--reason", "Wrong part")[:2] == (
        0,
        "2 units withdrawn. Fit again for a model without them.\n",
    )
    assert "Wrong part" in command("imports", target)[1]
    with Project.open(target) as project:
        assert len(project.units()) == 0


def test_no_misread_gives_ok(command, target, write):
    rows = {
        "fine;10,02;5,5;OK": "OK",
        "blank;;;": "INSPECT",
        "word;OVER;5,5;OK": "INSPECT",
        "inches;10,0 in;5,5;OK": "INSPECT",
        "just out;10,10000000000000000001;5,5;OK": "INSPECT",
        "failed;10,02;5,5;NOK": "INSPECT",
        "unknown;10,02;5,5;maybe": "INSPECT",
        "shifted;10;5,5;5,5;OK": "INSPECT",
        ";10,02;5,5;OK": "OK",
    }
    code, out, error = command(
        "inspect", target, "--file", write("Serial;Bore;Depth;Result\n" + "\n".join(rows)), "--json"
    )
    assert (code, [json.loads(line)["verdict"] for line in out.splitlines()]) == (1, list(rows.values()))
    assert "Row 4, column Bore: 'OVER'" in error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Serial,Bore,Depth,Width\nA,10.0,5.5,3.5\n", "--ignore-column"),
        ("Serial,Bore [in],Depth\nA,10.0,5.5\n", "in mm in the plan"),
        ("Serial,Bore,Depth\n", "no measurements"),
        ("Serial,Bore,Depth\nUSL,10.1,6\n", "no units"),
    ],
)
def test_a_file_that_does_not_fit_the_plan_records_nothing(command, target, write, text, cause):
    code, _, error = command("inspect", target, "--file", write(text))
    assert (code, cause in error) == (2, True), error
    with Project.open(target) as project:
        assert project.state().inspection_count == 0


def test_import_tells_a_script_what_was_added(command, target, write):
    (added,) = json.loads(command("import", target, write("Serial,Bore\n009,10.01\n"), "--json")[1])["imported"]
    assert (added["source"], added["units"], added["known"]) == ("units.csv", 1, False)
