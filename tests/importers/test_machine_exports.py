"""Results as testers and measuring machines write them. All the samples here are made up."""

import time
from datetime import datetime

import pytest

from qa_anomaly.errors import InputError

COUNTED = "K0100 2\nK1001 P\nK2002/1 Bore\nK2002/2 Scratch\nK2004/2 1\n"
SECOND_FAILS = {
    "a flag for each reading": "Serial,Bore,PassBore\nA1,1.5,TRUE\nA2,1.5,FALSE\n",
    "a flag in capitals": "SERIAL,Bore,BOREPASS\nA1,1.5,TRUE\nA2,1.5,FALSE\n",
    "a flag of 0 and 1": "Serial,Bore,Leak_OK\nA1,1.5,1\nA2,1.5,0\n",
    "a flag for failure": "Serial,Bore,Leak fail\nA1,1.5,0\nA2,1.5,1\n",
    "initials": "Serial,Bore,Bore P/F\nA1,1.5,P\nA2,1.5,F\n",
    "a flag in a long table": "Serial,Characteristic,Value,PassTP\nA1,Bore,1.5,TRUE\nA2,Bore,1.5,FALSE\n",
    "an error code": "Serial,Bore,Error code\nA1,1.5,0\nA2,1.5,17\n",
    "a failure with its cause": "Serial,Bore,Test Pass/Fail Status\nA1,1.5,PASS\nA2,1.5,FAIL: leak\n",
    "an aborted run": "Serial,Bore,Result,Status\nA1,1.5,PASS,Done\nA2,1.5,PASS,Aborted\n",
    "out of tolerance in words": "Serial,Bore,Evaluation\nA1,1.5,In Tol\nA2,1.5,Out of Tol\n",
    "a question answered with no": "Serial,Bore,Within Spec\nA1,1.5,Yes\nA2,1.5,No\n",
    "Spanish": "Serie;Bore;Estado\nA1;1,5;Conforme\nA2;1,5;No conforme\n",
    "a star": "Serial,Characteristic,Value,OOT\nA1,Bore,1.5,\nA2,Bore,1.5,*\n",
    "a step with no reading": "Serial,Step Name,Status,Measurement\nA1,Bore,Passed,1.5\nA1,Boot,Passed,\n"
    "A2,Bore,Passed,1.5\nA2,Boot,Failed,\n",
    "a defect in a value line": COUNTED + "1.5\x140\x0f1000\x140\x140\x140\n1.5\x140\x0f1000\x141\x140\x140\n",
    "a defect in a field": COUNTED + "K0001/1 1.5\nK0020/2 1000\nK0021/2 0\nK0001/1 1.5\nK0020/2 1000\nK0021/2 1\n",
}


def failed(found):
    return [each.failed_at_source for each in found.whole.entries()]


@pytest.mark.parametrize("text", SECOND_FAILS.values(), ids=SECOND_FAILS)
def test_a_unit_that_its_file_marks_as_failed_is_failed_at_source(read, text):
    found = read(text)
    assert (found.names[0], [row[0] for row in found.values], failed(found)) == ("Bore", [1.5, 1.5], [False, True])
    assert found.names[1:] == (["Scratch"] if text.startswith(COUNTED) else [])


@pytest.mark.parametrize(
    "text",
    [
        "Result: {}\n\nTest,Value,Min,Max\nVbat,4.1,3.9,4.3\nIbat,100,90,110\n",
        "Test,Value,Min,Max\nVbat,4.1,3.9,4.3\nIbat,100,90,110\n\nOverall Result: {}\n",
        "Characteristic,LSL,USL,SN1,Result\nVbat,3.9,4.3,4.1,PASS\nIbat,90,110,100,{}\n",
    ],
)
def test_the_result_of_a_file_s_one_unit_counts_wherever_it_stands(read, text):
    assert (read(text.format("FAIL")).values, failed(read(text.format("FAIL")))) == ([[4.1, 100]], [True])
    assert failed(read(text.format("PASS"))) == [False]


def test_a_check_that_every_unit_fails_labels_none_and_passes_none(read):
    found = read("Serial,Bore,PassBore\n" + "".join(f"A{number},1.5,FALSE\n" for number in range(20)))
    assert (set(found.defective), set(failed(found))) == ({None}, {True})
    assert "Every unit fails one of PassBore" in found.notes


@pytest.mark.parametrize(
    "text",
    [
        "Name,Control,Nom,Meas,Tol,Dev,Test,Out Tol\nc1,D,10,10.02,±0.1,0.02,Pass,\nc1,X,5,5.22,±0.1,0.22,Fail,0.12\n",
        "No;Element;Characteristic;Nominal;Upper Tol.;Lower Tol.;Actual;Out of spec\n"
        "1;c1;D;10;0,1;-0,1;10,02;\n2;c2;D;5;0,1;-0,1;5,22;0,12\n",
        "No,測定項目,測定値,単位,設計値,上限公差,下限公差,判定\n"
        "1,幅,10.02,mm,10,0.1,-0.1,OK\n2,径,5.22,mm,5,0.1,-0.1,NG\n",
        "Test,Name,Nom,Meas,Tol\nPass,Bore,10,10.02,±0.1\nFail,Slot,5,5.22,±0.1\n",
        "Callout,Nominal,+Tol,-Tol,Actual,Status\nBore,10,0.1,0.1,10.02,OK\nSlot,5,0.1,0.1,5.22,NOK\n",
    ],
)
def test_a_list_of_characteristics_is_one_unit(read, text):
    found = read(text)
    assert (found.values, found.limits, found.defective) == ([[10.02, 5.22]], [(9.9, 10.1), (4.9, 5.1)], [True])


def test_a_list_whose_rows_have_no_names_of_their_own_is_refused(read):
    with pytest.raises(InputError, match="no column that names each row's characteristic"):
        read("AX,NOMINAL,+TOL,-TOL,MEAS\nX,10,0.1,0.1,10.01\nD,8,0.1,0.1,8.01\nX,30,0.1,0.1,30.01\n")


@pytest.mark.parametrize("header", ["Bypass", "LowPass", "IO 1", "Failsafe"])
def test_a_switch_is_no_label(read, header):
    assert failed(read(f"Serial,Bore,{header}\nA1,1.5,TRUE\nA2,1.5,FALSE\n")) == [False, False]


@pytest.mark.parametrize("below", ["-0.1", "(0.1)", "0.1-"])
def test_a_limit_s_sign_may_be_written_as_accountants_do(read, below):
    assert read(f"Serial,Bore\nNominal,10\nUSL,0.1\nLSL,{below}\nA1,10.01\nA2,10.02\n").limits == [(9.9, 10.1)]


@pytest.mark.parametrize("footer", ["Mean,2.5,7\nSpread 6s,0.6,1\nR,1,2\n", "x,2.5,7\ns,0.1,1\nV [%],4,14\n"])
def test_whatever_follows_the_mean_is_no_unit(read, footer):
    found = read("Nr,Force,Path\n,(N),(mm)\n1,2.4,6\n2,2.5,7\n3,2.6,8\n" + footer)
    assert (found.serials, found.uoms, "are no units" in found.notes) == (["1", "2", "3"], ["N", "mm"], True)


def test_a_unit_after_a_subtotal_or_with_an_odd_name_is_kept(read):
    found = read("Serial,Bore\nA1,1.5\nA2,1.5\nMean,1.5\nA3,1.5\nMaster,1.5\n")
    assert found.serials == ["A1", "A2", "A3", "Master"]


def test_limit_rows_may_end_in_an_arrow(read):
    found = read(
        "Site,SerialNumber,Vbat\nDisplay Name ----->,,\nPriority ----->,,0\nUpper Limit ----->,,4.3\n"
        "Lower Limit ----->,,3.9\nMeasurement Unit ----->,,V\nS1,C01,4.11\nS1,C02,4.12\n"
    )
    assert (found.serials, found.limits, found.uoms) == (["C01", "C02"], [(3.9, 4.3)], ["V"])


@pytest.mark.parametrize("mark", " \t;")
def test_row_names_need_no_header(read, mark):
    found = read('"Bore" "Length"\n"A1" 10.01 25.2\n"A2" 10.02 25.3\n'.replace(" ", mark))
    assert (found.names, found.serials, found.values[0]) == (["Bore", "Length"], ["A1", "A2"], [10.01, 25.2])


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The zone cannot be set on Windows")
def test_times_in_utc_are_put_on_the_plant_s_clock(read, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        written = read("Time,Bore\n2026-01-14T08:00:00Z,1.5\n2026-07-14 08:00+00:00,1.5\n2026-07-14T08:00-05:00,1.5\n")
        counted = read("Time,Bore\n1768377600,1.5\n")
    time.tzset()
    assert written.times == [datetime(2026, 1, 14, 9), datetime(2026, 7, 14, 10), datetime(2026, 7, 14, 8)]
    assert counted.times == written.times[:1]


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        ("Serial,Bore,Length\nA,10.0,25.2\nB,10.1,25.3\nResult: FAIL\n", [True, True]),
        ("Serial,Bore,Length\nA,10.0,25.2\nB,10.1,25.3\nResult: FAIL,Shift: night,Gauge: left\n", [True, True]),
        ("Serial,Bore,Length\nA,10.0,25.2\nB,10.1,25.3\nResult: FAIL\nResult: PASS\n", [True, True]),
        ("Serial,Bore,Length\nA,10.0,25.2\nResult: FAIL,Shift: night\n", [True]),
        ("Overall result;NOK\n\nSerial;Bore;Length\nA;10,0;25,2\nB;10,1;25,3\n", [True, True]),
        ("Serial,Bore,Length,Status\nA,10.0,25.2,OK\nB,10.1,25.3,OK\nResult: FAIL\n", [True, True]),
        ("Serial,Characteristic,Value\nA,Bore,10.0\nA,Pin,5.0\nB,Bore,10.1\nB,Pin,5.1\nResult: FAIL\n", [True, True]),
        ("Serial,Bore,Length\nUSL,10.2,25.4\nA,10.0,25.2\nB,10.1,25.3\nResult: FAIL\n", [True, True]),
        ("Serial,Bore,Length\nUSL,10.2,25.25\nA,10.0,25.2\nB,10.1,25.3\nResult: FAIL\n", [False, True]),
        ("Serial,Bore,Length,Status\nA,10.0,25.2,OK\nB,10.1,25.3,NOK\nResult: FAIL\n", [False, True]),
        ("Serial,Bore,Length\nA,10.0,25.2\nB,10.1,25.3\nResult: PASS\n", [False, False]),
    ],
)
def test_a_failure_of_the_whole_file_counts_against_all_units_unless_one_accounts_for_it(read, text, failed):
    found = read(text).whole
    assert [each.failed_at_source for each in found.entries()] == failed
    assert found.facts["defective"].sum() == text.count(",NOK") + (len(failed) == 1)
