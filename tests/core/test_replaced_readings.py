"""Which replaced readings count against a unit."""

import pytest

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.replaced_readings import readings_against

PLAN = Plan(
    characteristics=(
        Characteristic("Bore", "mm", lower="9.9", upper="10.1"),
        Characteristic("Depth", "mm", lower="10.1", upper="10.3"),
        Characteristic("Flatness", "mm", upper="0.06"),
        Characteristic("Runout", "mm", lower="0", upper="0.02", natural_lower=True),
        Characteristic("Offset", "mm", lower="-0.01", upper="0.05"),
        Characteristic("Vacuum", "bar", upper="-0.5"),
        Characteristic("Strength", "N", lower="500"),
        Characteristic("Mass", "g"),
        Characteristic("Thread", attribute=True),
    )
)


def counts(name, first, then):
    return bool(list(readings_against(PLAN, {name: [first]}, {"Depth": "10.21", name: then})))


@pytest.mark.parametrize(
    ("name", "first", "then"),
    [
        ("Bore", "10.115", "9.98"),
        ("Bore", "10,3 mm", "10.0"),
        ("Bore", "9.7", "10.0"),
        ("Bore", "10.105", "10.10"),
        ("Bore", "10.12", "10.02"),
        ("Bore", "10.12", ""),
        ("Flatness", "0.075", "0.030"),
        ("Runout", "0.03", "0.01"),
        ("Vacuum", "-0.1", "-0.6"),
        ("Strength", "480", "510"),
        ("Thread", "NOK", "OK"),
        ("Thread", "KO", "ok"),
        ("Thread", "Burr", "OK"),
    ],
)
def test_a_plausible_failure_counts(name, first, then):
    assert counts(name, first, then)


@pytest.mark.parametrize(
    ("name", "first", "then"),
    [
        ("Bore", "10.1", "9.98"),
        ("Bore", "100.1", "10.01"),
        ("Bore", "10.301", "10.0"),
        ("Bore", "10.105", "10.015"),
        ("Bore", "10.15", "10.015"),
        ("Bore", "9.8", "9.98"),
        ("Bore", "10.21", "10.02"),
        ("Bore", "10.12 in", "10.02"),
        ("Depth", "10", "10.21"),
        ("Flatness", "0.075", "0.0075"),
        ("Runout", "-0.005", "0.01"),
        ("Offset", "-0.03", "0.03"),
        ("Strength", "51", "510"),
        ("Mass", "5", "7"),
        ("Thread", "O", "OK"),
        ("Thread", "OKK", "OK"),
        ("Thread", "10.21", "OK"),
        ("Removed", "5", "7"),
    ],
)
def test_a_typing_error_or_a_passing_reading_does_not(name, first, then):
    assert not counts(name, first, then)
