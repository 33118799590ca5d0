"""Workbooks, AQDEF, Calypso, folders and the stated limits. All the samples here are made up."""

import zipfile
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter

from qa_anomaly.errors import Cancelled, InputError
from qa_anomaly.importers import bounds, delimited
from qa_anomaly.importers.files import read_file
from qa_anomaly.importers.options import Ambiguous, Pasted
from qa_anomaly.importers.sources import is_companion

UNITS = [["Serial", "Time", "Leak"], ["007", datetime(2026, 3, 14, 8), 1.23e-10], [8, None, "1,5"]]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place + 2, 1, row)
    return path


def test_the_sheet_with_measurements_is_found_and_its_rows_are_numbered_as_in_excel(read, tmp_path):
    rows = [*UNITS, ["009", None, "leaky"]]
    found = read(workbook(tmp_path / "a.xlsx", Title=[["Report", 2026]], Empty=[], Data=rows))
    assert (found.serials, found.values) == (["007", "8", "009"], [[1.23e-10], [1.5], [None]])
    assert (found.times[0], found.problems[0][:6]) == (datetime(2026, 3, 14, 8), "Row 6,")


def test_several_sheets_are_asked_about(read, tmp_path):
    path = workbook(tmp_path / "a.xlsx", March=UNITS, April=[["leak", "serial"], [2.5, "A1"]])
    with pytest.raises(Ambiguous, match=r"option sheet \(March, April, all\)"):
        read(path)
    assert read(path, sheet="april").serials == ["A1"]
    assert read(path, sheet="all").values == [[1.23e-10], [1.5], [2.5]]
    with pytest.raises(InputError, match=r"no sheet 'May'\. Choose from: March, April"):
        read(path, sheet="May")


def opendocument(path, heading, number):
    cell = '<table:table-cell office:value-type="{}" office:value="{}"><text:p>{}</text:p></table:table-cell>'.format
    rows = [cell("string", "", heading).replace(' office:value=""', ""), cell("float", number, "10,0")]
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_an_opendocument_sheet_is_read(read, tmp_path):
    assert read(opendocument(tmp_path / "a.ods", "Bore", 10.02)).values == [[10.02]]


def test_what_may_be_a_percent_format_that_cannot_be_seen_is_refused(read, tmp_path):
    assert read(opendocument(tmp_path / "a.ods", "Moisture [%]", 4.5)).values == [[4.5]]
    with pytest.raises(InputError, match="may be formatted as percentages"):
        read(opendocument(tmp_path / "a.ods", "Moisture [%]", 0.045))


def test_an_excel_97_workbook_is_read(read):
    found = read(Path(__file__).with_name("simulated.xls"))
    assert (found.serials, found.values, found.uoms) == (["007", "8"], [[1.23e-10], [1.5]], ["Pa"])
    assert found.times == [datetime(2026, 3, 14, 8), None]


def test_a_text_file_named_xls_is_read_as_text(read):
    assert read("Serial\tBore\nS1\t1.5\n", name="gauge.XLS").values == [[1.5]]


DESCRIPTION = (
    "K0100 2\nK1001 P-1\nK2002/1 Bore (left)\nK2101/1 10.1\nK2112/1 -0.1\nK2113/1 0.2\n"
    + "K2001/2 7\nK2111/2 6,5\nK2142/0 mm\n"
)
AQDEF = {
    "value lines": "10.2¦0¦14.3.26/8:00:00¦¦#L1§5.5¦0\nK0014/0 A\n10.3¦0¦15.3.26/8:00:00¦¦#L1§0¦255\nK0014 B\n",
    "joined as fields": "10.2¦0¦3/14/2026 8:00¦¦L1¦5.5¦0¦3/14/2026 8:00¦¦L1\nK0014/1 A\n"
    "10.3¦0¦3/15/2026 8:00¦¦L1¦0¦256¦3/15/2026 8:00¦¦L1\nK0014/1 B\n",
    "fields by unit": "K0001/1 10,2\nK0004/1 2026-03-14T08:00\nK0001/2 5,5\nK0014/0 A\nK0006/0 L1\n"
    "K0001/1 10,3\nK0014/1 B\nK0006/1 L1\n",
    "fields by characteristic": "K0001/1 10.2\nK0004/1 14.03.2026.08:00:00\nK0014/1 A\nK0006/1 L1\nK0001/1 10.3\n"
    "K0014/1 B\nK0006/1 L1\nK0001/2 5.5\nK0001/2 0\nK0002/2 255\n",
    "numbered fields": "K0001/1/1 10.2\nK0001/1/2 10.3\nK0001/2/1 5.5\nK0004/1/1 14.03.2026/08:00\nK0014/1/1 A\n"
    "K0014/1/2 B\nK0006/0/1 L1\nK0006/0/2 L1\n",
}


def separated(text):
    return text.replace("¦", "\x14").replace("§", "\x0f")


@pytest.mark.parametrize("values", AQDEF.values(), ids=AQDEF)
def test_aqdef_is_read_in_each_notation(read, values):
    found = read(DESCRIPTION + separated(values), name="run.txt")
    assert (found.names, found.uoms, found.limits) == (["Bore (left)", "7"], ["mm"] * 2, [(10, 10.3), (None, 6.5)])
    assert (found.serials, found.values) == (["A", "B"], [[10.2, 5.5], [10.3, None]])
    assert (found.times[0], found.tags) == (datetime(2026, 3, 14, 8), {"Lot": ["L1", "L1"]})


def test_an_attribute_is_never_taken_for_the_next_reading(read):
    assert read(DESCRIPTION + separated("10.2¦0\n"), name="a.dfq").values == [[10.2, None]]


def test_aqdef_values_need_their_description(read, tmp_path):
    with pytest.raises(InputError, match=r"Put run\.dfd"):
        read(separated(AQDEF["value lines"]), name="run.dfx")
    (tmp_path / "run.DFD").write_text(DESCRIPTION)
    assert (
        read(tmp_path / "run.dfx").serials == read(tmp_path / "run.DFD").serials == read(tmp_path).serials == ["A", "B"]
    )


def test_aqdef_parts_are_asked_about(read):
    text = "K0100 2\nK1001/1 P1\nK2002/1 x\nK1001/2 P2\nK2002/2 y\nK0001/1 1.5\nK0001/2 2.5\n"
    with pytest.raises(Ambiguous, match=r"option part \(P1, P2\)"):
        read(text)
    assert (read(text, part="P2").names, read(text, part="P2").values) == (["y"], [[2.5]])


def test_a_folder_of_calypso_files_gives_a_unit_a_part(read, tmp_path):
    for part, bore in ((9, "8.01"), (10, "8.02")):
        (tmp_path / f"cap_{part}_chr.txt").write_text(
            "planid\tpartnb\tid\tactual\tnominal\tuppertol\tlowertol\tunit\tgroup1\n"
            f"cap\t{part}\tBore\t{bore}\t8\t0.04\t0.01\tmm\ncap\t{part}\tInfo\t3\t3\t0\t0\tmm\nEND\n"
        )
        (tmp_path / f"cap_{part}_hdr.txt").write_text(
            f"planid\tpartnb\tdate\ttime\ncap\t{part}\t2026-3-4\t1:23:41 PM\nEND\n"
        )
    (tmp_path / "~$lock.xlsx").write_text("in use")
    found = read(tmp_path)
    assert (found.serials, found.values) == (["9", "10"], [[8.01, 3], [8.02, 3]])
    assert (found.limits, found.times[0]) == ([(8.01, 8.04), (None, None)], datetime(2026, 3, 4, 13, 23, 41))
    assert [is_companion(name) for name in ("a_hdr.txt", "a.DFD", "a_chr.txt")] == [True, True, False]


def test_a_pasted_table_is_read():
    assert read_file(Pasted("Größe\tTiefe\r\n1,5\t2,5\r\n")).values.tolist() == [[1.5, 2.5]]


def test_a_line_that_is_still_being_written_can_be_left_out(read):
    assert read("Serial,Bore\nS1,10.25\nS2,1", whole_lines=True).serials == ["S1"]


def test_the_result_does_not_depend_on_where_blocks_end(read, monkeypatch):
    text = "Serial,Bore,Note\n" + "".join(f'S{n},{n}.5,"two\nlines"\n\n' for n in range(60)) + "S60,x,\n"
    whole = read(text)
    monkeypatch.setattr(delimited, "_BLOCK", 150)
    assert (read(text).values, read(text).tags, read(text).problems) == (whole.values, whole.tags, whole.problems)


def test_reading_can_be_cancelled(tmp_path):
    def cancel(share, doing):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        read_file(workbook(tmp_path / "a.xlsx", Data=UNITS), progress=cancel)


def test_2000_characteristics_are_read_and_20001_columns_refused(read):
    def wide(count):
        return ",".join(f"c{n}" for n in range(count)) + "\n" + ",".join(["1.5"] * count) + "\n"

    assert len(read(wide(2000)).names) == 2000
    with pytest.raises(InputError, match="more than 20,000 columns"):
        read(wide(20_001))


def test_a_workbook_is_refused_by_its_unpacked_size_or_its_far_corner(read, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="cells up to a sheet's last used one"):
        read(tmp_path / "far.xlsx")
    monkeypatch.setattr(bounds, "MOST_WORKBOOK_BYTES", 9000)
    with pytest.raises(InputError, match="bytes when unpacked"):
        read(workbook(tmp_path / "a.xlsx", Data=UNITS))
