"""The watched folder, on real files and a clock that the test turns."""

import re
import shutil
from dataclasses import replace

import pytest
import xlsxwriter

from qa_anomaly import Characteristic, Project
from qa_anomaly.importers.options import WATCH_PATIENCE, ReadOptions
from qa_anomaly.project.watching import FolderWatch

HEADER = "Serial,Bore,Length\n"
WAIT = WATCH_PATIENCE + 2  # looks, until a unit that its file could say more about is judged
STEPS = "Serial,Characteristic,Value,Result\nA,Bore,10.0,PASS\n"
AQDEF = "K0100 2\nK1001 Pin\nK2002/1 Bore\nK2002/2 Length\nK0001/1 10.0\nK0001/2 25.2\n"
FAILED_AT_THE_END = {
    "footer": HEADER + "A,10.0,25.2\nResult: FAIL\n",
    "long, footer": "Serial: A\nCharacteristic,Value\nBore,10.0\nLength,25.2\nResult: FAIL\n",
    "last step": STEPS + "A,Length,25.2,PASS\nA,Visual check,,FAIL\n",
    "step by step": STEPS + "B,Bore,10.0,PASS\nA,Length,25.2,PASS\nB,Length,25.2,PASS\nA,Visual check,,FAIL\n",
    "transposed": "Serial,A,B,C\nBore,10.0,10.01,10.02\nLength,25.2,25.21,25.22\nResult,FAIL,PASS,PASS\n",
    "AQDEF": AQDEF + "K0014/0 A\nK0002/2 255\n",
}


class Stand:
    """A machine that writes files, and the watch on its folder."""

    def __init__(self, project, folder):
        self.project, self.folder, self.now = project, folder, 0
        folder.mkdir()
        self.restart()

    def restart(self, **settings):
        self.watch = FolderWatch(self.project, self.folder, clock=lambda: self.now, **settings)

    def write(self, text, name="results.csv", mode="w", encoding="utf-8"):
        with (self.folder / name).open(mode, encoding=encoding, newline="") as file:
            file.write(text)

    def wait(self, seconds):
        """The units that are judged meanwhile."""
        judged = []
        for _ in range(seconds):
            judged += self.watch.poll()
            self.now += 1
        return [(each.serial, each.verdict) for each in judged]

    @property
    def problems(self):
        return " ".join(each.text for each in self.watch.problems)


@pytest.fixture
def stand(tmp_path):
    with Project.create(tmp_path / "part.qaproj") as project:
        limits = [Characteristic("Bore", lower=9.9, upper=10.1), Characteristic("Length", lower=25, upper=25.4)]
        project.plans.save(project.plans.current().with_characteristics(limits))
        yield Stand(project, tmp_path / "drop")


def test_each_unit_is_judged_once_as_a_file_grows_is_overwritten_and_is_copied(stand):
    stand.write(HEADER + "A,10.0,25.2\n")
    assert stand.wait(WAIT) == [("A", "OK")]
    stand.write("B,10.2,25.2\n", mode="a")
    assert stand.wait(WAIT) == [("B", "INSPECT")]
    stand.write(HEADER + "C,10.0,25.2\nA,10.0,25.9\n")
    assert stand.wait(15) == [("C", "OK"), ("A", "INSPECT")]
    shutil.copy(stand.folder / "results.csv", stand.folder / "copy.csv")
    assert (stand.wait(15), stand.problems, stand.watch.waiting) == ([], "", [])
    assert stand.project.inspections.attempts("C")[0].entry.source == "results.csv"


@pytest.mark.parametrize("seconds", [2, 15])
def test_a_restart_repeats_nothing_and_misses_nothing(stand, seconds):
    stand.restart(options=ReadOptions(ending="line"))
    stand.write(HEADER + "A,10.0,25.2\nA2,10.0,25.2\n")
    stand.write(HEADER + "B,10.0,25.2\nB2,10.0,25.2\n", "other.csv")
    assert len(stand.wait(seconds)) == 4
    stand.write("C,10.0,25.2\n", mode="a")
    plan = stand.project.plans.current()
    stand.project.plans.save(plan.with_characteristics([plan["Bore"].renamed("Diameter")]))
    stand.restart()
    assert stand.wait(15) == [("C", "OK")]


def test_a_finished_file_is_not_read_after_a_restart_unless_the_project_has_lost_it(stand, tmp_path):
    path, plan = stand.project.database.path, stand.project.plans.current()
    stand.write(HEADER + "A,10.0,25.2\n")
    stand.wait(15)
    stand.restart()
    stand.wait(1)
    assert stand.watch.waiting == []
    stand.project.close()
    path.unlink()
    with Project.create(path) as stand.project:
        stand.project.plans.save(replace(plan, version=0))
        stand.restart()
        assert stand.wait(WAIT) == [("A", "OK")]


def test_equal_rows_and_rows_without_a_serial_are_each_a_unit(stand):
    stand.write("Bore,Length\n10.0,25.2\n10.0,25.2\n", "bare.csv")
    stand.write(HEADER + "A,10.0,25.2\nA,10.0,25.2\n")
    assert len(stand.wait(WAIT)) == 4
    stand.write("10.0,25.2\n", "bare.csv", "a")
    assert len(stand.wait(15)) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_reading_that_is_cut_short_is_never_judged(stand, encoding):
    stand.write(HEADER + "A,10.0,25.2\n", encoding=encoding)
    assert stand.wait(15) == [("A", "OK")]
    stand.write("B,10.0,25.2\nC,10.0,25.4", mode="a", encoding=encoding)
    assert stand.wait(60) == [("B", "OK")]
    assert "results.csv: Its last line is unfinished" in stand.problems
    stand.write("7\n", mode="a", encoding=encoding)
    assert (stand.wait(2), stand.problems) == ([("C", "INSPECT")], "")


def test_a_line_cut_where_a_writer_s_buffer_ends_waits(stand):
    stand.write((HEADER + "A,10.0,25.2\n").ljust(4096 - len("B,10.0,25.4"), "\n") + "B,10.0,25.4")
    assert stand.wait(60) == [("A", "OK")]


def test_a_whole_file_that_never_ends_its_last_line_is_judged_after_the_wait(stand):
    stand.write(HEADER + "A,10.0,25.2")
    assert (stand.wait(9), stand.watch.waiting) == ([], ["results.csv"])
    assert (stand.wait(3), stand.problems) == ([("A", "OK")], "")


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        (HEADER + "A,10.0,25.4", "7\n"),
        (HEADER + "A,10.0,25", "2\n"),
        ("Serial,Bore,Length,Result\nA,10.0,25.213", ",FAIL\n"),
        ("Serial,Bore,Length,Result\nA,10.0,25.213,", "FAIL\n"),
        ("Serial,Characteristic,Value\nA,Bore,10.0\nA,Length,25.4", "7\n"),
    ],
)
def test_a_writer_that_stalls_in_its_first_unit_earns_no_ok(stand, start, rest):
    stand.write(start)
    assert stand.wait(30) == []
    assert "Its last line is unfinished" in stand.problems
    stand.write(rest, mode="a")
    assert (stand.wait(WAIT), stand.problems) == ([("A", "INSPECT")], "")


@pytest.mark.parametrize("text", FAILED_AT_THE_END.values(), ids=FAILED_AT_THE_END)
def test_a_stall_at_any_line_end_changes_no_verdict_and_doubles_none(stand, text):
    lines = text.splitlines(keepends=True)
    for count in range(len(lines), 0, -1):
        name = f"A{count}"
        start, rest = (
            re.sub(r"\b([ABC])\b", rf"\g<1>{count}", "".join(part)) for part in (lines[:count], lines[count:])
        )
        stand.write(start, name)
        judged = stand.wait(WATCH_PATIENCE - 1)
        stand.write(rest, name, "a")
        judged += stand.wait(WAIT)
        others = [(f"{letter}{count}", "OK") for letter in "BC" if re.search(rf"\b{letter}\b", text)]
        assert (judged, stand.problems) == ([(name, "INSPECT"), *others], "")


def test_a_failure_that_comes_after_the_whole_wait_holds_the_unit_and_raises_an_alarm(stand):
    stand.write(HEADER + "A,10.0,25.2\n")
    assert stand.wait(60) == [("A", "OK")]
    stand.write("Result: FAIL\n", mode="a")
    assert stand.wait(2) == [("A", "INSPECT")]
    stand.wait(60)
    assert stand.problems.count("It marked A as failed only after that unit had its verdict") == 1


def test_a_failure_that_names_none_of_several_units_holds_them_all(stand):
    stand.write(HEADER + "A,10.0,25.2\nB,10.01,25.2\nResult: FAIL\n")
    assert stand.wait(WAIT) == [("A", "INSPECT"), ("B", "INSPECT")]
    stand.write(HEADER + "C,10.0,25.2\nD,10.01,25.2\n", "late.csv")
    assert stand.wait(WAIT) == [("C", "OK"), ("D", "OK")]
    stand.write("Result: FAIL\n", "late.csv", "a")
    assert stand.wait(WAIT) == [("C", "INSPECT"), ("D", "INSPECT")]
    assert "It marked D as failed only after" in stand.problems


def test_a_file_that_closes_itself_needs_no_wait(stand):
    rows = "".join(f"Pin\tA\t{name}\t{value}\n" for name, value in (("Bore", 10.0), ("Length", 25.2)))
    stand.write(f"planid\tpartnb\tid\tactual\n{rows}", "pin_chr.txt")
    assert stand.wait(5) == []
    stand.write("END\n", "pin_chr.txt", "a")
    assert stand.wait(2) == [("A", "OK")]


def test_whole_units_are_judged_when_their_file_is_overwritten_or_removed_during_the_wait(stand):
    judged = []
    for row in ("A,10.0,25.9", "A,10.0,25.2", "B,10.0,25.2"):
        stand.write(f"{HEADER}{row}\n")
        judged += stand.wait(3)
    (stand.folder / "results.csv").unlink()
    assert (judged + stand.wait(2), stand.problems) == ([("A", "INSPECT"), ("A", "INSPECT"), ("B", "OK")], "")


def test_a_whole_unit_outlives_a_file_that_is_emptied(stand):
    stand.write(HEADER + "A,10.0,25.2\n")
    stand.wait(3)
    stand.write("")
    assert stand.wait(WAIT) == [("A", "OK")]


def test_a_file_that_is_written_anew_to_fail_its_unit_earns_no_ok(stand):
    stand.write(HEADER + "A,10.0,25.2\n")
    stand.wait(3)
    stand.write("Result: FAIL\n" + HEADER + "A,10.0,25.2\n")
    assert (stand.wait(WAIT), stand.problems) == ([("A", "INSPECT")], "")


def test_a_failure_in_an_unended_last_line_is_never_preceded_by_an_ok(stand):
    stand.write("Serial: A\nCharacteristic,Value\nBore,10.0\nLength,25.2\nResult: FAIL")
    assert (stand.wait(15), stand.problems) == ([("A", "INSPECT")], "")


def test_a_machine_that_is_known_not_to_end_its_lines_is_believed(stand):
    stand.restart(unended=True)
    stand.write(HEADER + "A,10.0,25.4")
    assert (stand.wait(12), stand.problems) == ([("A", "OK")], "")


def test_each_kind_of_remark_on_the_reading_is_made_once(stand):
    for serial in ("A1", "A2"):
        stand.write(HEADER + f"{serial},10.0,25.2\nMean,10.0,25.2\n", f"{serial}.csv")
    assert len(stand.wait(WAIT)) == 2
    assert stand.watch.remarks == ["A1.csv: These rows are no units, and are left out: 3 (Mean)."]


def test_a_unit_written_a_line_at_a_time_waits_for_its_readings(stand):
    stand.write("Serial,Characteristic,Value\nA,Bore,10.0\nA,Length,25.2\nB,Bore,10.0\n")
    assert stand.wait(9) == []
    stand.write("B,Length,25.2\n", mode="a")
    assert stand.wait(5) == [("A", "OK")]
    stand.write("C,Bore,10.0\n", mode="a")
    assert stand.wait(WAIT) == [("B", "OK"), ("C", "INSPECT")]


def test_a_log_that_never_rests_is_judged_as_it_goes(stand):
    stand.write(HEADER + "first,10.0,25.2\ngap,,25.2\n")
    judged = []
    for number in range(30):
        stand.write(f"N{number},10.0,25.2\n", mode="a")
        judged += stand.wait(1)
    assert len(judged) > 20
    judged += stand.wait(2)
    assert [serial for serial, _ in judged] == ["first", "gap", *(f"N{number}" for number in range(30))]


def test_a_half_written_workbook_waits(stand, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "whole.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Serial", "Bore", "Length"])
        sheet.write_row(1, 0, ["A", 10.01, 25.2])
    content = (tmp_path / "whole.xlsx").read_bytes()
    (stand.folder / "a.xlsx").write_bytes(content[:2000])
    assert (stand.wait(5), stand.problems) == ([], "")
    (stand.folder / "a.xlsx").write_bytes(content)
    assert (stand.wait(2), stand.problems) == ([("A", "OK")], "")


def test_an_unreadable_file_is_shown_until_it_is_removed_and_stops_no_other(stand):
    (stand.folder / "report.pdf").write_bytes(b"%PDF-1.7\n\x00\xff\xfe" * 20)
    stand.write(HEADER + "A,10.0,25.2\n")
    stand.write("half", "next.tmp")
    assert stand.wait(15) == [("A", "OK")]
    assert [each.file for each in stand.watch.problems] == ["report.pdf"]
    stand.restart()
    stand.wait(15)
    assert "report.pdf" in stand.problems
    (stand.folder / "report.pdf").unlink()
    assert (stand.wait(1), stand.problems) == ([], "")


def test_a_file_that_the_plan_does_not_fit_is_judged_once_the_plan_is_mended(stand):
    stand.write("Serial,Bore,Length,Mass\nA,10.0,25.2,3.5\n")
    assert stand.wait(15) == []
    assert "Mass" in stand.problems
    stand.project.plans.save(stand.project.plans.current().with_characteristics([Characteristic("Mass", upper=4)]))
    assert (stand.wait(15), stand.problems) == ([("A", "OK")], "")


def test_a_refused_unit_is_shown_and_the_others_are_judged(stand):
    stand.write(HEADER + f"{'x' * 300},10.0,25.2\nB,10.0,25.2\n")
    assert stand.wait(15) == [("B", "OK")]
    assert "Unit 1 was not judged" in stand.problems


@pytest.mark.parametrize("fate", ["overwritten", "removed"])
def test_a_unit_that_goes_while_it_waits_is_not_lost_in_silence(stand, fate):
    stand.write(HEADER + "A,10.0,25.2")
    stand.wait(3)
    stand.write(HEADER + "B,10.0,25.2\n") if fate == "overwritten" else (stand.folder / "results.csv").unlink()
    stand.wait(15)
    assert f"results.csv: It was {fate} before" in stand.problems


def test_a_folder_that_drops_out_is_shown_and_taken_up_again(stand, tmp_path):
    stand.write(HEADER + "A,10.0,25.2\n")
    stand.folder.rename(tmp_path / "away")
    assert stand.wait(2) == []
    assert "cannot be read" in stand.problems
    (tmp_path / "away").rename(stand.folder)
    assert (stand.wait(WAIT), stand.problems) == ([("A", "OK")], "")


def test_units_come_again_until_they_are_on_record_and_a_backlog_comes_in_order(stand):
    stand.write(HEADER + "".join(f"N{number},10.0,25.2\n" for number in range(450)))
    stand.restart(options=ReadOptions(ending="line"))
    stand.wait(1)
    assert stand.watch.look() == stand.watch.look() != []
    assert [serial for serial, _ in stand.wait(4)] == [f"N{number}" for number in range(450)]


def test_two_watchers_of_one_folder_record_a_unit_once(stand):
    other = FolderWatch(stand.project, stand.folder, clock=lambda: stand.now)
    stand.write(HEADER + "A,10.0,25.2\n")
    other.look()
    stand.wait(WATCH_PATIENCE)
    entries = other.look()
    assert len(entries) == len(stand.wait(1)) == 1
    stand.project.inspections.record(entries)
    assert stand.project.state().inspection_count == 1
