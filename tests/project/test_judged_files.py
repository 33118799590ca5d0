"""Whatever a file holds against a unit counts, a unit keeps its identity, and each measurement is recorded once."""

import os
import time

import pytest

from qa_anomaly import ReadOptions
from qa_anomaly.errors import InputError
from qa_anomaly.importers.options import Pasted
from tests.project.test_profiles import judged
from tests.project.test_watching import HEADER, WAIT, stand  # noqa: F401 - a fixture

KEYS = [
    "367d7edec84420582ce0d2de89cfd6cf-1",
    "6872bf7e15f8ee761496c470f5d8bf6b-1",
    "5e0dfdae91d0e06e13e45afba94fe00e-1",
]


@pytest.fixture
def line(stand):  # noqa: F811
    return stand


@pytest.mark.parametrize("heading", ["Engine", "Unit", "ID", "Housing"])
@pytest.mark.parametrize("before", ["", "Time,"])
def test_a_serial_that_stands_twice_stays_a_serial(line, heading, before):
    line.project.inspect("E-7", {"Bore": "11", "Length": "25.2"})
    line.project.holds.dispose(["E-7"], "defective", "scrap")
    time_cell = before and "2026-03-14 08:00,"
    line.write(f"{before}{heading},Bore,Length\n{time_cell}E-7,10.0,25.2\n")
    assert line.wait(WAIT) == [("E-7", "INSPECT")]
    line.write(f"{time_cell}E-7,10.01,25.2\n", mode="a")
    assert line.wait(WAIT) == [("E-7", "INSPECT")]


@pytest.mark.parametrize("blank", ["", "n/a"])
def test_a_missing_result_among_passes_holds_the_unit(line, blank):
    wide = f"Serial,Bore,Length,Result\nA,10.0,25.2,PASS\nB,10.0,25.2,{blank}\n"
    long = f"Serial,Feature,Value,Result\nC,Bore,10,PASS\nC,Length,25.2,PASS\nD,Bore,10,PASS\nD,Length,25.2,{blank}\n"
    assert judged(line.project, Pasted(wide)) == [("A", "OK"), ("B", "INSPECT")]
    assert judged(line.project, Pasted(long)) == [("C", "OK"), ("D", "INSPECT")]


def test_a_result_that_is_written_only_for_failures_holds_no_other_unit(line):
    text = "Serial,Bore,Length,Result\nA,10.0,25.2,\nB,10.0,25.2,NOK\n"
    assert judged(line.project, Pasted(text)) == [("A", "OK"), ("B", "INSPECT")]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "USL,10.01,\nA,10.0,25.2\nB,10.02,25.2\n",
        "planid\tpartnb\tid\tactual\texceed\n"
        "Pin\tA\tBore\t10.0\t\nPin\tA\tLength\t25.2\t0.000\nPin\tB\tBore\t10.02\t0.01\nPin\tB\tLength\t25.2\t\nEND\n",
    ],
)
def test_a_file_s_own_limit_counts_where_the_plan_s_is_wider(line, text):
    assert judged(line.project, Pasted(text)) == [("A", "OK"), ("B", "INSPECT")]


NAMING = [
    "Serial,Part number,Bore,Length\nA,{},10.0,25.2\n",
    "Part No: {}\n\n" + HEADER + "A,10.0,25.2\n",
    "K0100 2\nK1001 {}\nK2002/1 Bore\nK2002/2 Length\n10.0\x0f25.2\nK0014/0 A\n",
]


@pytest.mark.parametrize("text", NAMING)
@pytest.mark.parametrize("known_from", ["plan", "import"])
def test_a_file_of_another_part_is_not_judged(line, text, known_from):
    project = line.project
    project.planning.set_part("P-10") if known_from == "plan" else project.history.import_files(
        Pasted(text.format("P-10"))
    )
    with pytest.raises(InputError, match="is for part P-20, but this project is for P-10"):
        judged(project, Pasted(text.format("P-20")))
    assert judged(project, Pasted(text.format("p-10"))) == [("A", "OK")]


def test_no_ok_comes_before_an_overall_result_that_follows_soon(line):
    line.write(HEADER + "A,10.0,25.2\nB,10.01,25.2\n")
    assert line.wait(3) == []
    line.write("Result: FAIL\n", mode="a")
    assert (line.wait(WAIT), line.problems) == ([("A", "INSPECT"), ("B", "INSPECT")], "")


@pytest.mark.parametrize("known_from", ["profile", "folder"])
def test_files_that_have_an_overall_result_wait_for_it_however_long(line, known_from):
    whole = HEADER + "X,10.0,25.2\nY,10.01,25.2\nResult: PASS\n"
    line.project.history.import_files(Pasted(whole)) if known_from == "profile" else line.write(whole, "first.csv")
    line.wait(WAIT)
    line.write(HEADER + "A,10.0,25.2\nB,10.01,25.2\n")
    assert (line.wait(60), "does not end with an overall result" in line.problems) == ([], True)
    line.write("Result: PASS\n", mode="a")
    assert (line.wait(2), line.problems) == ([("A", "OK"), ("B", "OK")], "")


def test_a_log_that_was_seen_to_have_no_overall_result_is_judged_at_once(line):
    line.write(HEADER + "A,10.0,25.2\nB,10.01,25.2\n")
    line.wait(WAIT)
    line.write("C,10.0,25.2\n", mode="a")
    assert line.wait(2) == [("C", "OK")]


def test_a_file_that_was_inspected_is_not_recorded_again_by_the_watch_or_the_other_way_round(line):
    line.write(HEADER + "A,10.0,25.2\n,10.0,25.3\n", "one.csv")
    line.project.file_to_inspect(line.folder / "one.csv", tags={"Shift": "Night"}).record(len)
    line.write(HEADER + "B,10.0,25.2\n", "two.csv")
    assert line.wait(WAIT) == [("B", "OK")]
    assert judged(line.project, line.folder / "two.csv") == [("B", "OK")]
    assert line.project.state().inspection_count == 3


def test_the_keys_are_those_that_release_0_1_0_stored(line):
    line.write("Serial,Time,Lot,Bore,Length\nA 1,2026-03-14 08:00,L7,10.0,OVER\n,,,1e-7,\nB,,,10,-0.00025\n")
    line.wait(WAIT)
    assert [each.entry.key for each in line.project.inspections.latest(3)] == KEYS


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The zone cannot be set on Windows")
def test_a_change_of_the_time_zone_records_nothing_again(line, monkeypatch):
    line.write("Serial,Time,Bore,Length\nA,2026-03-14T08:00:00Z,10.0,25.2\n,2026-03-14T08:01:00Z,10.0,25.2\n")
    with monkeypatch.context() as patch:
        for zone in ("UTC0", "CET-1"):
            patch.setenv("TZ", zone)
            time.tzset()
            judged(line.project, line.folder / "results.csv")
    time.tzset()
    assert line.project.state().inspection_count == 2


@pytest.mark.parametrize("name", ["results.csv", "again.csv"])
def test_the_same_failing_readings_after_rework_are_a_new_attempt(line, name):
    line.write(HEADER + "A,10.2,25.2\n")
    line.wait(WAIT)
    line.project.holds.dispose(["A"], "defective", "rework")
    line.write(HEADER + "A,10.2,25.2\n", name)
    os.utime(line.folder / name, (time.time() + 2,) * 2)
    assert line.wait(2 * WAIT) == [("A", "INSPECT")]
    assert line.project.holds.statuses(["A"]) == {"a": "on_hold"}


def test_a_log_that_grows_after_rework_does_not_repeat_the_old_row(line):
    line.write(HEADER + "A,10.2,25.2\n")
    line.wait(WAIT)
    line.project.holds.dispose(["A"], "defective", "rework")
    line.write("B,10.0,25.2\n", mode="a")
    os.utime(line.folder / "results.csv", (time.time() + 2,) * 2)
    assert line.wait(2 * WAIT) == [("B", "OK")]


def test_a_nameless_unit_in_a_file_that_is_written_anew_is_recorded_though_it_reads_the_same(line):
    for later in (0, 5):
        line.write("Bore,Length\n10.0,25.2\n")
        os.utime(line.folder / "results.csv", (time.time() + later - 1,) * 2)
        judged(line.project, line.folder / "results.csv")
    assert line.project.state().inspection_count == 2


@pytest.mark.parametrize("serial", ["E-{}", ""])
@pytest.mark.parametrize("together", [True, False])
def test_units_that_two_imports_share_count_once(project, serial, together):
    def export(name, units):
        return Pasted("Serial,Bore\n" + "".join(f"{serial.format(n)},10.{n * 37 % 101:03}\n" for n in units), name)

    files = export("march.csv", range(40)), export("spring.csv", range(25, 70))
    added = project.history.import_files(*files) if together else [project.history.import_files(f)[0] for f in files]
    assert ([each.units for each in added], len(project.units())) == ([40, 30], 70)
    assert "15 units that another import has too will count once." in added[1].notes


def test_samples_of_two_lots_that_read_the_same_both_count(project):
    for lot in ("L1", "L2"):
        project.history.import_files(Pasted(f"Serial,Lot,Bore\n1,{lot},10.01\n2,{lot},10.01\n", f"{lot}.csv"))
    assert len(project.units()) == 4


def test_a_huge_file_and_a_huge_cell_are_refused_by_name_and_the_watch_goes_on(line):
    with (line.folder / "huge.csv").open("wb") as file:
        file.truncate(5_000_000_000 if os.name == "posix" else 300_000_000)  # only there it takes no room
    line.write(HEADER + f"A,10.0,{'9' * 50_000_000}\n", "line.csv")
    line.write(HEADER + f"A,10.0,{'9' * 200_000}\n", "cell.csv")
    line.write(HEADER + "B,10.0,25.2\n")
    assert line.wait(WAIT) == [("B", "OK")]
    assert sorted(each.text.partition(" more than")[0] for each in line.watch.problems) == [
        "cell.csv has a cell of",
        "huge.csv has",
        "line.csv has a line of",
    ]


def test_an_attribute_comes_from_a_column_or_from_a_step(line):
    line.project.planning.edit("Thread", attribute=True)
    wide = "Serial,Bore,Length,Thread\nA,10.0,25.2,go\nB,10.0,25.2,no go\nC,10.0,25.2,\n"
    long = "Serial,Feature,Value,Result\nD,Bore,10,PASS\nD,Length,25.2,PASS\nD,Thread,,FAIL\n"
    found = []
    for text in (wide, long):
        line.project.file_to_inspect(Pasted(text), ReadOptions()).record(found.extend)
    kinds = [[reason.kind for reason in each.reasons][:1] for each in found]
    assert kinds == [[], ["failed_check"], ["incomplete"], ["failed_check"]]


def test_an_aborted_run_holds_all_its_units(line):
    assert judged(line.project, Pasted(HEADER + "A,10.0,25.2\nB,10.0,25.2\nStatus: Aborted\n")) == [
        ("A", "INSPECT"),
        ("B", "INSPECT"),
    ]


def test_a_unit_s_own_result_in_the_last_row_is_no_overall_result(line):
    line.project.history.import_files(Pasted("Serial,A\nBore,10.0\nLength,25.2\nResult,FAIL\n"))
    assert judged(line.project, Pasted("Serial,B\nBore,10.0\nLength,25.2\nResult,PASS\n")) == [("B", "OK")]


def test_a_part_number_that_changes_with_each_unit_can_be_passed_over(line):
    lone = "Part No: {}\n\nBore,Length\n10.0,25.2\n".format
    line.project.history.import_files(Pasted(lone("P-0017")))
    assert judged(line.project, Pasted(lone("P-0018")))[0][1] == "OK"
    line.project.history.import_files(Pasted(NAMING[2].format("P-10")), options=ReadOptions(part="all"))
    assert judged(line.project, Pasted(NAMING[2].format("P-11"))) == [("A", "OK")]


def test_an_ok_on_record_is_not_shown_again_once_its_baseline_is_withdrawn(line):
    rows = "".join(f"H{n},10.0{n * 7 % 10},25.2{n * 3 % 7}\n" for n in range(80))
    line.project.history.import_files(Pasted(HEADER + rows))
    line.project.approve(line.project.fit()[0])
    file = Pasted(HEADER + "A,10.04,25.23\n")
    assert judged(line.project, file) == [("A", "OK")]
    line.project.history.withdraw(1, reason="Wrong gauge", warn=len)
    assert judged(line.project, file) == judged(line.project, file) == [("A", "NOT JUDGED")]
    assert line.project.state().inspection_count == 2
