"""Numbers, times, labels and roles."""

from datetime import datetime

import pytest

from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Ambiguous


def table(header, *cells, separator=";"):
    return f"Serial{separator}{header}\n" + "".join(f"S{n}{separator}{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["+00012.345", "-.02", "1.2E-03", "−4.5", "１２.５"], [12.345, -0.02, 0.0012, -4.5, 12.5]),
        (["1.234,5", "998,5", "1.002"], [1234.5, 998.5, 1002]),
        (["1,234.5", "998.5", "1,002", "1'003.5", "1 004.5"], [1234.5, 998.5, 1002, 1003.5, 1004.5]),
        (["12,133", "9,877"], [12.133, 9.877]),
        (["12,3", "12.345", "12,4"], [12.3, 12.345, 12.4]),
        (["12.3", "12,345", "12.4"], [12.3, 12.345, 12.4]),
        (["1.5-", "(2.5)", "3.5"], [-1.5, -2.5, 3.5]),
        (["10.02 mm", "10.03mm", "10.04", "9900 µm"], [10.02, 10.03, 10.04, 9.9]),
        (["1.5", "", "?", "n/a", "NaN", "#DIV/0!", "#N/A", "-"], [1.5, *[None] * 7]),
    ],
)
def test_numbers_are_read_as_they_are_meant(read, cells, values):
    found = read(table("Bore", *cells))
    assert ([row[0] for row in found.values], found.problems) == (values, [])


@pytest.mark.parametrize("stray", ["OVER", "inf", "12..3", "1 2", "0.394 in", "<", "1e999", "1e-99999", "10²", "5-6"])
def test_a_stray_cell_is_missing_and_listed_and_the_column_stays_a_measurement(read, stray):
    found = read(table("Bore [mm]", "10.1", stray, "10.3"))
    assert found.values == [[10.1], [None], [10.3]]
    assert [each.partition(" is ")[0] for each in found.problems] == [f"Row 3, column Bore [mm]: '{stray}'"]
    assert [each.readings["Bore"] for each in found.whole.entries()] == ["10.1", stray, "10.3"]


def test_codes_for_missing_are_pointed_out_and_can_be_added(read):
    text = table("Bore", "10,1", "-200", "-200,0", "void", "10,2", "10,3")
    assert "-200 is read as a number" in read(text).notes
    found = read(text, missing=("-200", "VOID"))
    assert (found.values[1:4], found.problems) == ([[None]] * 3, [])
    assert [each.readings["Bore"] for each in found.whole.entries()][1:3] == ["", ""]


@pytest.mark.parametrize(("cells", "separator"), [(["1,234", "1,301"], "\t"), (["1,234", "987"], ";")])
def test_a_decimal_or_a_thousand_is_asked_about(read, cells, separator):
    text = table("Speed", *cells, separator=separator)
    with pytest.raises(Ambiguous, match=r"1,234 in column Speed .* option decimal \(point, comma\)"):
        read(text)
    assert [read(text, decimal=mark).values[0] for mark in ("point", "comma")] == [[1234], [1.234]]


def test_another_column_settles_the_decimal_mark(read):
    assert read("Speed\tHeat\n1,234\t20.5\n").values == [[1234, 20.5]]
    assert read("Speed\tHeat\n1,234\t20,5\n").values == [[1.234, 20.5]]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 15:04:00",
        "2026-03-14T15:04+01:00",
        "2026/3/14 15:04",
        "14.03.2026 15:04:00,000",
        "14.3.26/15:04:00",
        "14/03/2026 15.04.00",
        "3/14/26 3:04 PM",
        "14-Mar-2026 15:04",
        "Sat, 14. März 2026 15:04",
        "March 14, 2026 3:04:00 pm",
        "20260314_150400",
        "2026年3月14日 15:04",
        "46095.627777778",
        "1773500640",
    ],
)
def test_times_are_read_in_their_usual_spellings(read, text):
    assert read(table("Time;Bore", f"{text};1.5")).times == [datetime(2026, 3, 14, 15, 4)]


def test_day_and_month_are_settled_by_the_whole_column_or_asked_about(read):
    early = ["03/04/2026;08:00;1.5"] * 300
    found = read(table("Date;Time;Bore", *early, "13/04/2026;9:30;1.5", "soon;;1.5"))
    assert (found.times[0], found.times[-2]) == (datetime(2026, 4, 3, 8), datetime(2026, 4, 13, 9, 30))
    assert found.problems == ["Row 303, column Date: 'soon' is not a date, and is left out."]
    with pytest.raises(Ambiguous, match="option date_order"):
        read(table("Date;Time;Bore", *early))
    assert read(table("Date;Time;Bore", *early), date_order="mdy").times[0].month == 3


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Result", "ok", "NOK"),
        ("Sichtprüfung", "i.O.", "n.i.O."),
        ("Status", "Pass", "FAIL"),
        ("P/F", "P", "F"),
        ("defective", "0", "1"),
        ("Passed", "1.0", "0.0"),
        ("is_ok", "TRUE", "false"),
        ("Machine failure", "no", "Yes"),
        ("Hard bin", "1", "7"),
    ],
)
def test_labels_follow_from_their_words_or_the_columns_name(read, header, good, bad):
    found = read(table(f"Bore;{header}", f"1.5;{good}", f"1.6;{bad}", "1.7;"))
    assert (found.names, found.defective) == (["Bore"], [False, True, None])


def test_a_label_whose_meaning_is_open_is_asked_about(read):
    text = table("Bore;Label", "1.5;0", "1.6;1", "1.7;0")
    with pytest.raises(Ambiguous, match=r"option defective_value \(0, 1\)"):
        read(text)
    assert read(text, defective_value="1").defective == read(text, good_value="0").defective == [False, True, False]
    assert read(text, tag_columns=("label",)).tags == {"Label": ["0", "1", "0"]}


@pytest.mark.parametrize("options", [{}, {"defective_value": "NOK"}])
def test_an_unknown_label_is_doubtful(read, options):
    found = read(table("Bore;Result", "1.5;OK", "1.6;0K", "1.7;rework", "1.8;OK"), **options)
    assert (found.defective, len(found.problems)) == ([False, None, None, False], 2)
    assert [each.failed_at_source for each in found.whole.entries()] == [False, True, True, False]


def test_a_unit_is_defective_where_any_label_says_so(read):
    assert read(table("Bore;Leak test;Look", "1.5;OK;OK", "1.6;OK;NOK")).defective == [False, True]


def test_counters_serials_and_codes_never_become_characteristics(read):
    rows = "".join(
        f"{n},{n + 1},{60 + n:03},{n % 3 + 1},{n // 9 + 4711},{n % 2},{n * 7 % 13},2.{n}\n" for n in range(30)
    )
    found = read(f",Cycle,S/N,Operator,Order No,Alarm,Hardness,Gap\n{rows}")
    assert (found.names, found.serials[3]) == (["Hardness", "Gap"], "063")
    assert list(found.tags) == ["Operator", "Order No", "Alarm"]
    assert "column Alarm" in found.notes


def test_a_measurement_may_have_the_name_of_a_fact(read):
    assert read("Time,Gauge,Result,Tool [min]\n12.5,0.81,3.25,1\n12.7,0.83,3.5,2\n").names == [
        "Time",
        "Gauge",
        "Result",
        "Tool",
    ]


def test_roles_can_be_named_and_a_name_that_the_file_lacks_is_refused(read):
    text = "Code,Operator,Bore [mm],Depth\n007,3,1.5,2.5\n"
    found = read(text, serial_column="code", measurement_columns=("OPERATOR",), ignore_columns=("bore",))
    assert (found.serials, found.names) == (["007"], ["Operator", "Depth"])
    with pytest.raises(InputError, match=r"has no column 'Lot'\. It has: Code, Operator"):
        read(text, ignore_columns=("Lot",))


def test_two_columns_of_one_name_are_both_kept_and_listed(read):
    found = read("Bore,Bore\n1.5,2.5\n")
    assert (found.names, len(found.problems)) == (["Bore", "Bore (2)"], 1)


def test_text_that_was_guarded_against_spreadsheets_is_restored(read):
    found = read("Serial,Bore\n'=1+1,'-1.5\n=\"007\",2.5\n''@x,3.5\n't Hart,4.5\n")
    assert (found.serials, found.values[0]) == (["=1+1", "007", "'@x", "'t Hart"], [-1.5])
