"""Tolerances as typed, rows as pasted, and edits by two engineers."""

from dataclasses import replace

import pytest

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.edits import edited, merged, renamed
from qa_anomaly.core.plans.rows import FIELDS, HEADINGS, as_text, field_text, pasted, typed_into
from qa_anomaly.errors import ConflictError, InputError

PLAN = Plan("Pump", "A", (*(Characteristic(name, "mm") for name in "abc"), Characteristic("d", formula="a - b")))


def figures(each):
    return " ".join(field_text(each, field) or "_" for field in ("nominal", "lower", "upper"))


def changed(plan, name, **fields):
    return plan.with_characteristics([edited(plan[name], fields)])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.0", "10.0 _ _"),
        ("10 mm", "10 _ _"),
        ("10 ±0.05", "10 9.95 10.05"),
        ("Ø10,0+-0,05 mm", "10.0 9.95 10.05"),
        ("-4 +/- 1", "-4 -5 -3"),
        ("200 ± 5%", "200 190 210"),
        ("10.1 +0.2", "10.1 10.1 10.3"),
        ("10 −0.1", "10 9.9 10"),
        ("10 +0.2/-0.1", "10 9.9 10.2"),
        ("10 -0.1 +0.2", "10 9.9 10.2"),
        ("10 +0.3/+0.1", "10 10.1 10.3"),
        ("10 0/-0.1", "10 9.9 10"),
        ("100 +0.02 0", "100 100 100.02"),
        ("9.9 to 10.1", "_ 9.9 10.1"),
        ("9.9-10.1", "_ 9.9 10.1"),
        ("-1..1", "_ -1 1"),
        ("≤ 0.035", "_ _ 0.035"),
        ("0.05 MAX", "_ _ 0.05"),
        ("min 3 mm", "_ 3 _"),
    ],
)
def test_a_tolerance_is_read_as_a_drawing_means_it(text, expected):
    assert figures(edited(PLAN["a"], {"nominal": text})) == expected


@pytest.mark.parametrize(
    "text", ["10 ±", "±0.1", "10 H7", "10 0.1", "10 0", "10-0.1", "10 ±0.1 in", "11 to 10", "nan", "10 +1/-1/+2"]
)
def test_an_unclear_tolerance_is_refused(text):
    with pytest.raises(InputError):
        edited(PLAN["a"], {"nominal": text})


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({"upper": "8"}, "20 -5 8"),
        ({"upper": "+8"}, "20 15 28"),
        ({"lower": "-12", "upper": "12"}, "20 8 32"),
        ({"lower": "-12", "upper": "22"}, "20 -12 22"),
        ({"lower": "20.1", "upper": "20.3"}, "20 20.1 20.3"),
    ],
)
def test_limits_are_taken_for_allowances_only_where_they_can_be_nothing_else(typed, expected):
    assert figures(edited(Characteristic("Room", "°C", "20", "-5", "25"), typed)) == expected


def test_minutes_are_no_minimum():
    assert figures(edited(Characteristic("Cure", "min"), {"nominal": "5 min"})) == "5 _ _"


@pytest.mark.parametrize(
    "rows",
    [
        "Bore\tmm\t10\t9.9\t10.2\r\n\r\n",
        "Bore\tmm\t10 +0.2/-0.1\t\t\t\t\t\t\t\t\n",
        "Bore\tmm\t10\t-0,1\t+0,2",
        "Drawing 7\n\nNo.\tFeature\tUSL\tLSL\tTarget\tUnit\tGauge\n1\tBore\t10.2\t9.9\t10\tmm\tCMM\n2\t\t\t\t\t\t\n",
        "NAME\tUNITS\tNOM.\t+Tol\t-Tol\nBore\tmm\t10\t0.2\t0.1\n",
        "Characteristic\tUom\tNominal\tUpper tol\tLower tol\nBore\tmm\t10\t+0.2\t-0.1\n",
        "Name\tUom\tNominal\tTolerance\nBore\tmm\t10\t+0.2 -0.1\n",
    ],
)
def test_rows_from_any_usual_spreadsheet_give_the_same_characteristic(rows):
    assert pasted(Plan(), rows).characteristics == (Characteristic("Bore", "mm", "10", "9.9", "10.2"),)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("e\tmm\t1\nf\tmm\tten\n", "Row 2: 'ten'"),
        ("e\tmm\t10\t0.1\t0.2\n", "far from the nominal"),
        ("e\nE\n", "E is there twice"),
        ("\tmm\t10\n", "needs a name"),
        ("Name,Unit,LSL\ne,mm,1\n", "separated by tabs"),
        ("Name\tLSL\tOG\ne\t1\t2\n", "'OG' may be a limit"),
        ("Name\tNominal\tTol (µm)\ne\t1\t2\n", "may be a limit"),
        ("e\tm\x07m\n", "cannot be shown"),
        ("Name\tMin\tLSL\ne\t1\t2\n", "Two pasted columns"),
    ],
)
def test_one_bad_row_stops_the_paste_and_is_named(rows, cause):
    with pytest.raises(InputError, match=cause):
        pasted(PLAN, rows)


def test_cells_without_names_fill_down_from_the_chosen_one():
    plan = pasted(PLAN, "1\t2\n\t\n5\t6\n", 0, FIELDS[3:])
    assert [figures(each) for each in plan.measured] == ["_ 1 2", "_ _ _", "_ 5 6"]


def test_copied_rows_stay_text_in_a_spreadsheet_and_paste_back_the_same():
    plan = PLAN.with_characteristics([Characteristic('=1+1 "x"', lower="-2", formula="-a", in_model=False)])
    text = as_text([HEADINGS.values(), *([field_text(each, f) for f in FIELDS] for each in plan.characteristics)])
    assert "'=1+1" in text
    assert "\t-2\t" in text
    assert pasted(Plan(), text).characteristics == plan.characteristics


def test_a_rename_rewrites_formulas_and_changes_no_meaning():
    plan = renamed(PLAN, "a", "Bore-1")
    assert plan["d"].formula == "[Bore-1] - b"
    assert plan["a"].name == "Bore-1"
    assert plan.meanings == PLAN.meanings


def test_an_old_name_is_free_again_only_while_there_are_no_readings():
    assert typed_into(renamed(PLAN, "a", "z", remember=False), 4, "name", "a").names == tuple("zbcda")
    with pytest.raises(InputError, match="is, or was"):
        typed_into(renamed(PLAN, "a", "z"), 4, "name", "a")


def test_what_a_formula_uses_goes_only_with_that_formula():
    with pytest.raises(InputError, match="formula of d uses a"):
        PLAN.without("a")
    assert PLAN.without("a", "d").names == ("b", "c")


def test_edits_of_different_things_are_both_kept():
    mine = changed(PLAN, "a", upper="1").moved("d", 0).with_characteristics([Characteristic("mine")])
    theirs = replace(changed(PLAN, "b", upper="2").without("c"), revision="B")
    plan = merged(PLAN, mine, theirs.with_characteristics([Characteristic("theirs")]))
    assert (plan.names, plan.revision) == (("d", "a", "b", "mine", "theirs"), "B")
    assert (plan["a"].upper, plan["b"].upper) == (1, 2)


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        (changed(PLAN, "a", upper="1"), changed(PLAN, "a", uom="in")),
        (changed(PLAN, "c", upper="1"), PLAN.without("c")),
        (changed(PLAN, "d", formula="c"), PLAN.without("c")),
        (renamed(PLAN, "c", "z"), PLAN.with_characteristics([Characteristic("z")])),
        (PLAN.moved("a", 2), PLAN.moved("d", 0)),
        (replace(PLAN, revision="B"), replace(PLAN, revision="C")),
    ],
)
def test_edits_of_the_same_thing_conflict(mine, theirs):
    with pytest.raises(ConflictError, match="Someone else changed"):
        merged(PLAN, mine, theirs)


def test_undoing_a_removal_restores_the_place_and_undoing_a_rename_keeps_the_name_known():
    assert merged(PLAN.without("c"), PLAN, PLAN.without("c")) == PLAN
    after = renamed(PLAN, "a", "z")
    undone = merged(after, PLAN, after)
    assert (undone.names, undone["z"].name, undone.meanings) == (PLAN.names, "a", PLAN.meanings)
    assert merged(PLAN, after, undone).names == after.names
