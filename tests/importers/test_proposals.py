"""Sheets that a guess could misread: each is read rightly or asked about, and the answers lead to the right reading."""

import pytest
import xlsxwriter

from qa_anomaly.errors import InputError
from qa_anomaly.importers.files import read_file
from qa_anomaly.importers.options import Ambiguous, Pasted, ReadOptions

LIMITS, VALUES = [(7.95, 8.05), (29.8, 30.2)], [[8.01, 30.1], [8.02, 30.05], [7.99, 29.9]]
ROWS = "{0}8;0,05;-0,05;8,01;8,02;7,99\n{1}30;0,2;-0,2;30,1;30,05;29,9\n".format
UNITS = "A1;8,01;30,1\nA2;8,02;30,05\nA3;7,99;29,9\n"
LONG = "".join(f"D{n};Диаметр;8;0,05;0,05;{a}\nD{n};Длина;30;0,2;0,2;{b}\n" for n, (a, b) in enumerate(VALUES))
KNOWN = {
    "German": "Nr.;Merkmal;Nennmaß;oTol;uTol;Teil 1;Teil 2;Teil 3\n" + ROWS("1;Bohrung;", "2;Länge;"),
    "French": "Cote;Valeur nominale;Tol. sup;Tol. inf;P1;P2;P3\n" + ROWS("Alésage;", "Longueur;"),
    "named by the nominal": "Dim;Tol+;Tol-;S1;S2;S3\n" + ROWS("", ""),
    "a row of gauges": "Serial;Bore;Len\nNominal;8;30\nTol +;0,05;0,2\nTol -;0,05;0,2\nGauge;CMM;Caliper\n" + UNITS,
    "drawn": "Feature;Spec;1;2;3\nBore;4X Ø8 ±0.05;8.01;8.02;7.99\nLen;30 +0.2/-0.2;30.1;30.05;29.9\n",
}
ASKED = {
    "limits in rows": (
        "Nr seryjny;Średnica;Długość\nGórna granica;8,05;30,2\nDolna granica;7,95;29,8\n" + UNITS + "Średnia;8;30\n",
        ["Górna granica=upper", "Dolna granica=lower", "Średnia=ignore"],
    ),
    "a sheet": (
        "Rozměr;Jmenovitý;Horní;Dolní;1;2;3\n" + ROWS("Průměr;", "Délka;"),
        ["transposed", "Jmenovitý=nominal", "Horní=plus", "Dolní=minus"],
    ),
    "a reading a row": (
        "Деталь;Размер;Номинал;Верх;Низ;Факт\n" + LONG,
        ["long", "Размер", "Номинал=nominal", "Верх=plus", "Низ=minus"],
    ),
}


@pytest.mark.parametrize("text", KNOWN.values(), ids=KNOWN)
def test_an_inspection_sheet_is_read_without_a_question(read, text):
    found = read(text)
    assert (found.limits, found.values, found.problems) == (LIMITS, VALUES, [])


@pytest.mark.parametrize(("text", "answers"), ASKED.values(), ids=ASKED)
def test_the_answers_that_are_offered_lead_to_the_right_reading(text, answers):
    options = ReadOptions()
    for answer in answers:
        with pytest.raises(Ambiguous) as asked:
            read_file(Pasted(text), options)
        assert answer in asked.value.choices
        options = options.answered(asked.value.options[0], answer)
    found = read_file(Pasted(text), options)
    assert [(float(each.lower), float(each.upper)) for each in found.characteristics] == LIMITS
    assert found.values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("Serial,Force\n" + "".join(f"P1,{n * 7 % 11}.5\n" for n in range(30)), "P1 would become 30 units"),
        ("Serial No: P1\n\nForce,Path\n1.5,7.5\n2.5,3.5\n1.1,9.1\n", "its rows would become 3 units"),
        ("Serial,Bore,Drift Limit\nA1,1.5,0.5\nA2,1.7,0.5\n", "Drift Limit is named like a limit"),
        ("Serial,Bore,,Stat,Size\nA1,1.5,,Mean,1.6\nA2,1.7,,,\nA3,1.6,,,\n", "Size stands apart"),
        ("Serial,Bore,,Pin\nA1,1.5,3.5,2.5\nA2,1.7,9.5,2.5\n", "has numbers but no heading"),
        ("No,Drawing,Tol,1,2\n1,8,±0.05,8.01,8.02\n2,30,±0.2,30.1,30.0\n", "Tol gives each row limits"),
        ("Pos,x,y\n" + "P,1.5,2.5\n" * 5 + "\nName,Nominal,+Tol,Actual\nBore,8,0.1,8.01\n", "stands above the header"),
        ("Serial,Bore,Wynik\nA1,1.5,zgodny\nA2,1.7,niezgodny\n", "which value in column Wynik means defective"),
    ],
)
def test_a_reading_with_the_signs_of_a_misreading_is_asked_about(read, text, sign):
    with pytest.raises(Ambiguous, match=sign):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Serial;Bore;Len\n" + UNITS + "\nPart;Mass;Hardness\n" + UNITS, "a header with other columns"),
        ("Gate, 2026\n   Actual  Nominal  Upper Tol.\nCircle1\n   10.012  10.000  0.100\n", "fixed-width report"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><QIFDocument>&b;</QIFDocument>', "document type"),
        ('<?xml version="1.0"?><Report><Value>1.5</Value></Report>', "no QIF file"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_xml_has_a_limit_on_its_size(read, monkeypatch):
    monkeypatch.setattr("qa_anomaly.importers.bounds.MOST_XML_BYTES", 20)
    with pytest.raises(InputError, match="more than 20 bytes of XML"):
        read("<QIFDocument></QIFDocument>")


def test_a_header_of_two_rows_with_merged_cells_and_a_visual_check_is_read(read, tmp_path):
    rows = [
        ["No.", "Characteristic", "Nominal", "Tolerance", None, "Gauge", "Sample"],
        [None, None, None, "Upper", "Lower", None, 1, 2, 3],
        [1, "Bore", 8, 0.05, -0.05, "CMM", 8.01, 8.02, 7.99],
        [2, "No burrs", None, None, None, "Eye", "OK", "OK", "NG"],
        [3, "Length", 30, 0.2, -0.2, "Caliper", 30.1, 30.05, 29.9],
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for merged in ("A1:A2", "B1:B2", "C1:C2", "D1:E1", "F1:F2", "G1:I1"):
            sheet.merge_range(merged, "")
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
    found = read(tmp_path / "a.xlsx")
    assert (found.limits, found.values, found.defective) == (LIMITS, VALUES, [False, False, True])


def test_reports_that_follow_each_other_keep_their_serials_and_results(read):
    block = (
        "Serial: {}\nName,Nominal,+Tol,-Tol,Actual\nBore,8,0.05,-0.05,8.01\nLen,30,0.2,-0.2,30.1\nResult: {}\n".format
    )
    found = read(block("A1", "FAIL") + "".join(block(f"A{n}", "PASS") for n in range(2, 12)))
    assert (found.serials[:3], found.whole.failed.to_list()) == (["A1", "A2", "A3"], [True, *[False] * 10])


def test_a_form_error_without_a_nominal_has_an_upper_limit_and_any_other_is_listed(read):
    found = read("Feature,Tolerance,Actual\nFlatness,0.05,0.08\nSlot,0.2,12.1\n")
    assert (found.limits, found.problems) == (
        [(None, 0.05), (None, None)],
        ["Column Slot: its tolerance has no nominal, and is left out."],
    )


def test_states_settings_counters_and_codes_of_a_machine_log_are_no_characteristics(read):
    rows = "".join(
        f"{1773500640 + 37 * n},{n % 3},{90000 + 2 * n},230,{229 + n * 7 % 5}.5,12345678\n" for n in range(30)
    )
    found = read(f"ts,Phase2,Shots,Melt Set,Melt,Article\n{rows}")
    assert (found.names, all(found.times)) == (["Melt"], True)


@pytest.mark.parametrize(
    ("tolerance", "text", "value"),
    [("max 0.1", "<0.01", 0.01), ("min 100", ">1000", 1000), ("9.9 … 10.1", "<9.95", None), ("max 0.1", ">0.1", None)],
)
def test_a_bound_is_a_reading_unless_the_true_value_could_fail_where_it_passes(read, tolerance, text, value):
    assert read(f"Serial,x ({tolerance})\nA1,5.5\nA2,{text}\n").values[1] == [value]


def test_a_minus_tolerance_whose_signs_fit_two_conventions_is_asked_about(read):
    text = "Feature,Nominal,+Tol,-Tol,Actual\nPin,20,0.035,0.022,20.03\nLen,30,0.2,-0.1,30.0\n"
    with pytest.raises(Ambiguous, match="minus_sign"):
        read(text)
    assert [read(text, minus_sign=each).limits[0][0] for each in ("signed", "unsigned")] == [20.022, 19.978]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(("cp1252", name) for name in ("Rz [µm]", "T [°C]", "Ø", "Größe", "Épaisseur", "Diámetro", "Área", "½ Maß")),
        *(("cp932", name) for name in ("外径", "長さ", "シャフト径")),
        *(("gb18030", name) for name in ("外径尺寸", "长度测量值")),
        *(("cp949", name) for name in ("외경", "길이 측정값")),
    ],
)
def test_a_single_word_among_rows_of_digits_keeps_its_letters(read, encoding, name):
    rows = "".join(f"E-{n};10.{n:03}\n" for n in range(200))
    (found,) = read(f"Serial;{name}\n{rows}".encode(encoding)).whole.characteristics
    assert name in (found.name, f"{found.name} [{found.uom}]")
