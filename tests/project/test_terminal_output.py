"""Stored text cannot steer the terminal that a command prints to."""

import json

import pytest

from qa_anomaly.core.inspection import Entry

CODES = "\x1b[2J\x1b]0;title\x07\x9b1A\rOK\u202e"


def is_plain(text):
    return not set(text) & set("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize("arguments", [["units"], ["units", "--limit", "0"], ["attempts", "A"], ["holds"], ["audit"]])
def test_control_characters_are_printed_as_text(example, usual_engine, command, arguments):
    example.inspections.record([Entry("A", usual_engine | {"Heat": CODES}, {"Lot": CODES, CODES: "1"}, source="a.csv")])
    example.holds.place(["A"], CODES)
    _, output, _ = command(arguments[0], example.database.location, *arguments[1:])
    assert is_plain(output) and r"\x1b[2J" in output


def test_json_keeps_the_text_and_an_error_escapes_it(example, usual_engine, command):
    example.inspect("A", usual_engine, {"Lot": "\x1b[2J\x9b°"})
    _, output, _ = command("units", example.database.location, "--limit", "1", "--json")
    assert is_plain(output) and json.loads(output)["tags"]["Lot"] == "\x1b[2J\x9b°"
    code, _, error = command("units", example.database.location, "--sort", CODES)
    assert code == 2 and is_plain(error)
