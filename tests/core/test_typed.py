import pytest

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.typed import TypedUnit, next_serial, pasted_cells
from qa_anomaly.errors import InputError


@pytest.mark.parametrize(
    ("serial", "following"),
    [("000123", "000124"), ("E-0099", "E-0100"), ("999", "1000"), ("26-A7/B", "26-A8/B"), ("ABC", ""), ("", "")],
)
def test_the_last_number_of_a_serial_counts_up(serial, following):
    assert next_serial(serial) == following


def test_pasted_cells_go_on_from_the_cursor_and_keep_their_gaps():
    assert pasted_cells("1\t\t3\n", 2, 5) == {2: "1", 3: "", 4: "3"}


@pytest.mark.parametrize(("text", "position"), [("a\t1\nb\t2", 0), ("1\t2", 0), ("1\t2\t3", 2)])
def test_cells_that_could_land_in_the_wrong_fields_are_refused(text, position):
    with pytest.raises(InputError):
        pasted_cells(text, position, 3)


def test_the_reading_of_a_removed_characteristic_stays_in_the_entry():
    plan, unit = Plan(characteristics=(Characteristic("a", "mm"), Characteristic("b"))), TypedUnit("1")
    assert unit.follow(plan) == ["a", "b"]
    unit.type("a", "4.5")
    unit.type("b", "6")
    assert unit.follow(plan.without("a")) == []
    assert (unit.entry().readings, unit.entry().first_typed) == ({"b": "6"}, {"a": "4.5 mm"})
