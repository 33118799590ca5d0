"""Holds, units, the audit log and the watched folder on the command line."""

import json
from datetime import date

import pytest

from qa_anomaly import Project

HELD = "E-102002"
RELEASE = ("--finding", "good", "--decision", "release")


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_a_hold_is_listed_closed_amended_and_audited(command, example_path):
    (hold,) = lines(command("holds", example_path, "--json")[1])
    assert (hold["serial"], hold["held"], hold["attempts"][0]["readings"]["Heat"]) == (HELD, True, "626.4")
    assert command("dispose", example_path, HELD, *RELEASE, "--operator", "QE 1")[0] == 0
    assert command("holds", example_path)[1] == "Units on hold: 0.\n"
    scrap = ("dispose", example_path, HELD, "--finding", "defective", "--decision", "scrap", "--note", "[red]Crack")
    code, _, error = command(*scrap)
    assert (code, "QE 1 settled" in error) == (2, True)
    assert command(*scrap, "--amend")[0] == 0
    assert "good, release (amended)" in command("attempts", example_path, HELD)[1]
    assert [each["decision"] for each in lines(command("dispositions", example_path, "--json")[1])] == [
        "release",
        "scrap",
    ]
    (newest,) = lines(command("audit", example_path, "--limit", "1", "--json")[1])
    assert (newest["before"], newest["after"]) == ("good, release", "defective, scrap: [red]Crack")
    for listing in ("audit", "dispositions"):
        assert "[red]Crack" in command(listing, example_path)[1]


def test_a_unit_measured_again_needs_the_number_of_the_last_attempt_seen(command, example_path):
    with Project.open(example_path) as project:
        project.inspect(HELD, {})
    code, _, error = command("dispose", example_path, HELD, *RELEASE)
    assert (code, "--up-to 3" in error) == (2, True)
    assert "Still on hold" in command("dispose", example_path, HELD, *RELEASE, "--up-to", "2")[1]
    assert "Still" not in command("dispose", example_path, HELD, *RELEASE, "--up-to", "3")[1]


def test_units_are_filtered_and_sorted(command, example_path):
    today = ("--from", date.today(), "--to", date.today())
    found = lines(command("units", example_path, "--tag", "stand=a", "--search", "e-10200", *today, "--json")[1])
    assert [(each["serial"], each["held"], each["tags"]["Stand"]) for each in found] == [
        (HELD, True, "A"),
        ("E-102001", False, "A"),
    ]
    heats = [each["readings"]["Heat"] for each in lines(command("units", example_path, "--sort", "heat", "--json")[1])]
    assert (len(heats), heats) == (2002, sorted(heats))
    output = command("units", example_path, "--verdict", "inspect")[1]
    assert all(text in output for text in (HELD, "On hold", "626.4", "Matching: 1."))
    assert len(command("units", example_path, "--limit", "0")[1].splitlines()) == 2003


def test_every_attempt_at_a_held_unit_is_listed_as_held(command, example, example_path, usual_engine):
    example.inspect("E-102001", usual_engine | {"Heat": "655"})
    passed = ("units", example_path, "--verdict", "ok")
    assert [(each["serial"], each["held"]) for each in lines(command(*passed, "--json")[1])] == [("E-102001", True)]
    assert "On hold" in command(*passed)[1]


def test_units_are_listed_under_a_tag_of_any_name(command, example_path):
    command("inspect", example_path, "--serial", "A", "--tag", "*=star", "--tag", "^L.*$=pattern")
    for options in ([], ["--json"], ["--sort", "*"]):
        code, said, error = command("units", example_path, "--tag", "*=star", *options)
        assert (code, "star" in said, "pattern" in said) == (0, True, True), error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("units", "--tag", "gauge=7"), "The tags are: Lot, Stand"),
        (("units", "--tag", "gauge"), "NAME=VALUE"),
        (("units", "--verdict", "bad"), "OK, INSPECT"),
        (("units", "--sort", "weight"), "no column 'weight'"),
        (("stats", "--lot", "L-0"), "No unit matches"),
        (("audit", "--limit", "9" * 20), "--limit"),
        (("inspect", "--serial", "A", "--tag", "Lot=1", "--tag", "lot=2"), "a name of its own"),
        (("dispose", "nobody", "--finding", "Measurement-error", "--decision", "keep"), "release, rework"),
        (("attempts", "nobody"), "'nobody' has been inspected"),
        (("dispose", "nobody", *RELEASE), "'nobody' has been inspected"),
        (("watch", "no such folder"), "does not exist"),
    ],
)
def test_a_mistake_is_named(command, example_path, arguments, message):
    code, _, error = command(arguments[0], example_path, *arguments[1:])
    assert (code, message in error) == (2, True), error


def test_watching_once_judges_new_units_and_names_unreadable_files(command, example_path, usual_engine, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    (folder / "a.csv").write_text(f"Serial,{','.join(usual_engine)}\n{HELD},{','.join(usual_engine.values())}\n")
    code, output, _ = command("watch", example_path, folder, "--once", "--json", "--patience", "1")
    assert (code, [each["verdict"] for each in lines(output)]) == (1, ["INSPECT"])
    (folder / "b.csv").write_text("")
    code, output, error = command("watch", example_path, folder, "--once", "--patience", "1")
    assert (code, output, "b.csv" in error) == (2, "", True)
