"""A tag's value is the same whatever its letter case."""

import pytest


@pytest.mark.parametrize("reusing", [False, True])
def test_a_value_in_another_letter_case_is_the_known_one(example, usual_engine, reusing):
    units = example.units()
    for serial, machine in enumerate(["M1", "m1", "M2", "m 1", "ｍ2"]):
        example.inspect(str(serial), usual_engine, {"Machine": machine})
        units = example.units(units if reusing else None)
    assert units.tag("Machine").drop_nulls().to_list() == ["M1", "M1", "M2", "M1", "M2"]


def test_an_inspected_unit_takes_the_spelling_of_the_history(example, usual_engine):
    example.inspect("1", usual_engine, {"stand": "a"})
    assert example.units().tag("Stand")[-1] == "A"
