import numpy as np
import pytest

from qa_anomaly.core.entry_errors import SuspectEntry, find_entry_errors
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.replaced_readings import EntryErrorKind
from tests.benchmarks.entry_errors import modelled, rates

PLAN = Plan(
    characteristics=(
        Characteristic("Bore", "mm", lower="25.30", upper="25.50"),
        Characteristic("Offset", "mm", lower="-0.6", upper="-0.4"),
        Characteristic("Runout", "mm", upper="0.035"),
        Characteristic("Note", record_only=True),
    )
)
USUAL = {"Bore": "25.41", "Offset": "-0.5", "Runout": "0.012", "Note": "7"}


def machined(count, seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(count, 1)) + random.normal(size=(count, 4))
    return ([25.4, 8.1, 120, 61] + 0.01 * noise).round(3)


@pytest.mark.parametrize(
    ("typed", "suspects"),
    [
        ({"Bore": "254.1"}, [SuspectEntry(EntryErrorKind.DECIMAL_MARK, ("Bore",))]),
        ({"Bore": "2541", "Offset": ""}, [SuspectEntry(EntryErrorKind.DECIMAL_MARK, ("Bore",))]),
        ({"Runout": "0,12 mm"}, [SuspectEntry(EntryErrorKind.DECIMAL_MARK, ("Runout",))]),
        ({"Bore": "24.51"}, [SuspectEntry(EntryErrorKind.DIGITS, ("Bore",))]),
        ({"Offset": "0.5"}, [SuspectEntry(EntryErrorKind.SIGN, ("Offset",))]),
        ({"Bore": "1.0004"}, [SuspectEntry(EntryErrorKind.INCHES, ("Bore",))]),
        ({"Bore": "-0.5", "Offset": "25.41"}, [SuspectEntry(EntryErrorKind.FIELDS, ("Bore", "Offset"))]),
        (
            {"Bore": "2.541", "Offset": ".5"},
            [SuspectEntry(EntryErrorKind.DECIMAL_MARK, ("Bore",)), SuspectEntry(EntryErrorKind.SIGN, ("Offset",))],
        ),
        ({}, []),
        ({"Bore": "25.53"}, []),  # out of tolerance, but not extreme
        ({"Bore": "27.77"}, []),  # extreme, but no entry error explains it
        ({"Bore": "254.1", "Offset": "-0.65"}, []),  # mended, it would still not pass
        ({"Note": "7000"}, []),
    ],
)
def test_tolerances_alone_tell_an_entry_error_from_a_bad_part(typed, suspects):
    assert list(find_entry_errors(PLAN, None, Entry("1", USUAL | typed))) == suspects


def test_a_mended_reading_has_to_fit_the_other_readings():
    x = np.random.default_rng(0).normal(size=500)
    plan, model = modelled(np.column_stack([50 + x, 20 + x + np.random.default_rng(1).normal(0, 0.05, 500)]))
    assert find_entry_errors(plan, model, Entry("1", {"c0": "520", "c1": "22"}))
    assert not find_entry_errors(plan, model, Entry("1", {"c0": "520", "c1": "18"}))


@pytest.fixture(scope="module")
def near_zero():
    random = np.random.default_rng(0)
    return modelled(np.column_stack([random.normal([0.1, 0], 0.06, (300, 2)), random.normal(25, 0.02, 300)]).round(2))


@pytest.mark.parametrize(
    ("typed", "is_asked"),
    [
        ({"c0": "0.014"}, True),  # for 0.14
        ({"c0": "0.053"}, True),  # for 0.53, a bad part that would pass
        ({"c0": "0.140"}, False),
        ({"c0": "0.014", "c1": "0.021"}, False),  # a finer gauge
        ({"c2": "25.013"}, False),  # no part is 250 long
    ],
)
def test_an_extra_decimal_gives_away_an_entry_error_that_leaves_the_reading_usual(near_zero, typed, is_asked):
    entry = Entry("1", {"c0": "0.1", "c1": "0.02", "c2": "25.01"} | typed)
    assert not near_zero[1].flags([float(text) for text in entry.readings.values()])
    assert list(find_entry_errors(*near_zero, entry)) == [SuspectEntry(EntryErrorKind.DECIMALS, ("c0",))] * is_asked


def test_a_finer_gauge_is_asked_about_only_until_one_of_its_readings_is_on_record(near_zero):
    first, second = (Entry("1", {"c0": text, "c1": "0.02", "c2": "25.01"}) for text in ("0.014", "0.023"))
    assert find_entry_errors(*near_zero, second)
    assert not find_entry_errors(*near_zero, second, recent=[first, Entry("2", {"c0": "n/a"})])


def test_without_a_model_the_plan_s_resolution_says_how_many_decimals_are_usual():
    plan = Plan(characteristics=(Characteristic("Runout", upper="0.1", resolution="0.005"),))
    assert [bool(find_entry_errors(plan, None, Entry("1", {"Runout": text}))) for text in ("0.025", "0.0125")] == [
        False,
        True,
    ]


def test_nine_in_ten_slipped_marks_are_spotted_and_fewer_than_one_in_a_thousand_good_units_questioned():
    found = rates(machined(150, 0), machined(3000, 1), ["decimal mark"], trials=200)
    assert found["decimal mark"][0] >= 0.9 * found["decimal mark"][1] > 0
    assert found["good"][0] < found["good"][1] / 1000
