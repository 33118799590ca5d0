"""A decision must fit the readings, and holds wait in the order in which they arose."""

import pytest

from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import InputError

GOOD = {"Bore": "10.0", "Depth": "5", "Thread": "OK"}


@pytest.fixture
def part(project):
    limits = Characteristic("Bore", lower="9.9", upper="10.1"), Characteristic("Depth", upper="6")
    project.plans.put(*limits, Characteristic("Thread", attribute=True))
    return project


def status(project, serial="A"):
    return project.holds.records([serial])[0].status


@pytest.mark.parametrize(
    "attempts",
    [[{"Bore": "10.105"}], [{"Thread": "NOK"}], [{}, {"Bore": "10.105"}], [{"Bore": "10.105"}, {"Bore": ""}]],
)
def test_a_nonconforming_unit_is_not_released_and_neither_are_those_with_it(part, attempts):
    part.inspect("B", GOOD)
    for changed in attempts:
        part.inspect("A", GOOD | changed)
    with pytest.raises(InputError, match=r"A does not conform in (Bore|Thread).*concession with a note"):
        part.holds.dispose(["B", "A"], "good", "release")
    assert part.holds.dispositions() == []


@pytest.mark.parametrize("earlier", [("defective", "scrap"), ("good", "rework"), ("measurement error", "release")])
def test_an_amendment_cannot_release_it_either(part, earlier):
    part.inspect("A", GOOD | {"Bore": "10.105"})
    part.holds.dispose(["A"], *earlier)
    with pytest.raises(InputError, match="does not conform"):
        part.holds.dispose(["A"], "good", "release", amend=True)
    assert not status(part).may_ship


def test_it_ships_after_a_measurement_error_and_a_new_reading(part):
    part.inspect("A", GOOD | {"Bore": "10.105"})
    part.holds.dispose(["A"], "measurement error", "release")
    assert status(part) == "not_judged"
    part.inspect("A", GOOD)
    assert status(part) == "ok"


def test_it_can_be_released_once_a_later_reading_conforms(part):
    part.inspect("A", GOOD | {"Bore": "100.1"})
    part.inspect("A", GOOD)
    part.holds.dispose(["A"], "good", "release")
    assert status(part) == "released"


def test_the_command_asks_for_the_note_of_a_concession(part, command):
    part.inspect("A", GOOD | {"Bore": "10.105"})
    dispose = "dispose", part.database.location, "A", "--finding", "defective", "--decision", "concession"
    code, _, error = command(*dispose, "--note", " ")
    assert (code, "needs a note" in error, status(part)) == (2, True, "on_hold")
    assert (command(*dispose, "--note", "Deviation 17")[0], status(part)) == (0, "concession")


def test_holds_by_verdicts_and_by_engineers_wait_in_one_order(part):
    for serial in ("first", "third"):
        part.inspect(serial, GOOD)
    part.holds.place(["first"], "Suspect")
    part.inspect("second", GOOD | {"Bore": "11"})
    part.holds.place(["third", "second"], "Suspect")
    part.inspect("fourth", GOOD | {"Bore": "11"})
    part.inspect("first", GOOD)
    assert [each.serial for each in part.holds.waiting()] == ["first", "second", "third", "fourth"]
