"""The three formats: what they are made of, users' text in them, and failures to write them."""

import errno
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plan import Characteristic
from qa_anomaly.errors import Cancelled, ExportError, InputError
from qa_anomaly.reports import workbook
from qa_anomaly.reports.style import ReportStyle
from tests.reports.plant import LOGO, bores
from tests.reports.reading import csv_rows, pdf_text, says, sheet_rows

KINDS = ["pdf", "xlsx", "csv"]
TEXTS = ["=1+1", "<b>x</b>", '#read("x")', "<r>x</r>", "@SUM(A1)", "-2+3", "'=x", "000123", "*a* $b$ \\c", "发动机-1"]


@pytest.fixture
def small(project):
    bores(project, ["A"], 3)
    return project


def test_users_text_stays_text(project, tmp_path):
    project.plans.put(Characteristic("=A1", "#mm", upper=1))
    project.reports.set_style(ReportStyle(company="=Works #1"))
    project.inspections.record([Entry(text, {"=A1": "=2+2"}, {"+tag": text}, source="gauge.csv") for text in TEXTS])
    report = project.reports.on_units()
    for kind in KINDS:
        report.save(tmp_path / f"lot.{kind}")
    assert all(says(pdf_text(tmp_path / "lot.pdf"), text) for text in [*TEXTS, "=Works #1", "=2+2"])
    cells = [[row[name].value for name in ("Serial", "+tag", "=A1 [#mm]")] for row in sheet_rows(tmp_path / "lot.xlsx")]
    assert cells == [[text, text, "=2+2"] for text in TEXTS]
    assert all(cell.data_type != "f" for sheet in load_workbook(tmp_path / "lot.xlsx") for row in sheet for cell in row)
    rows = csv_rows(tmp_path / "lot.csv")
    assert [row["Serial"] for row in rows] == [f"'{text}" if text[0] in "=@-'" else text for text in TEXTS]
    assert not any(text.startswith(tuple("=+-@")) for row in rows for text in (*row, *row.values()))


def test_a_character_without_a_glyph_is_spelled_out(small, tmp_path):
    small.inspect("S-\u4e00\U0003134a", {"A": "10"}, {"Lot": "a\x01b\U0010fffdc"})
    report = small.reports.export(tmp_path / "lot.pdf")
    text = pdf_text(tmp_path / "lot.pdf")
    assert says(text, "S-\u4e00[U+3134A]")
    assert says(text, "a[U+0001]b[U+10FFFD]c")
    assert says(text, "no font on the issuing computer")
    assert report.pages(30)[0].startswith(b"\x89PNG")


def test_a_note_longer_than_a_page_is_printed_whole(small, tmp_path):
    small.holds.dispose(["S0001"], "defective", "scrap", "word " * 390 + "END")
    small.inspect("S0001", {"A": "10"}, {"Remark": "long " * 3000 + "LAST"})
    small.reports.export(tmp_path / "unit.pdf", UnitFilter("S0001"))
    heights = []
    for page in PdfReader(tmp_path / "unit.pdf").pages:
        page.extract_text(visitor_text=lambda text, at, *_: heights.append(at[5]) if text.strip() else None)
    assert min(heights) > 0
    assert all(word in pdf_text(tmp_path / "unit.pdf") for word in ("END", "LAST"))


@pytest.mark.parametrize(("paper", "width"), [("A4", 595), ("Letter", 612)])
def test_the_pdf_is_archival_and_in_the_companys_style(small, tmp_path, paper, width):
    small.reports.set_style(ReportStyle("Pumpenwerk Süd", LOGO, paper))
    small.reports.export(tmp_path / "lot.pdf")
    reader = PdfReader(tmp_path / "lot.pdf")
    assert round(reader.pages[0].mediabox.width) == width
    assert (reader.xmp_metadata.pdfaid_part, reader.xmp_metadata.pdfaid_conformance) == ("2", "B")
    assert says(pdf_text(tmp_path / "lot.pdf"), "Pumpenwerk Süd")
    assert "Pumpenwerk Süd" in small.audit.changes()[0].after


def test_a_logo_that_is_no_picture_is_refused_when_it_is_chosen(small):
    with pytest.raises(InputError, match="PNG, JPEG or SVG"):
        small.reports.set_style(ReportStyle(logo=b"\x89PNG\r\n\x1a\n broken"))
    assert small.reports.style() == ReportStyle()


def test_the_workbook_has_real_numbers_and_dates_a_frozen_header_filters_and_marks(small, tmp_path):
    bad = small.inspect("S9", {"A": "10.060"})
    small.reports.export(tmp_path / "lot.xlsx")
    sheet, (good, *_, last) = load_workbook(tmp_path / "lot.xlsx")["Units"], sheet_rows(tmp_path / "lot.xlsx")
    assert (last["A [mm]"].value, last["A [mm]"].number_format) == (10.06, "0.000")
    assert abs(last["Time"].value - bad.time.replace(tzinfo=None)) < timedelta(seconds=1)
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", sheet.dimensions)
    assert (good["A [mm]"].fill.fill_type, last["A [mm]"].fill.fill_type) == (None, "solid")


def test_csv_is_written_as_excel_reads_it(small, tmp_path):
    small.inspect("S;1.5", {"A": "-0.50"})
    small.reports.set_style(ReportStyle(decimal_comma=True))
    small.reports.export(tmp_path / "lot.csv")
    content, last = (tmp_path / "lot.csv").read_bytes(), csv_rows(tmp_path / "lot.csv", ";")[-1]
    assert content.startswith(b"\xef\xbb\xbfSerial;")
    assert content.count(b"\r\n") == content.count(b"\n") == 5
    assert (last["Serial"], last["A [mm]"]) == ("S;1.5", "-0,50")


def test_more_rows_than_excel_holds_are_refused(small, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 3)
    with pytest.raises(ExportError, match=r"cannot hold 3 units. Export CSV"):
        small.reports.export(tmp_path / "lot.xlsx")


@pytest.fixture(params=KINDS)
def earlier(request, tmp_path):
    """A file that must be whole, and alone in its folder, after the test."""
    path = tmp_path / "out" / f"lot.{request.param}"
    path.parent.mkdir()
    path.write_text("earlier")
    yield path
    assert (path.read_text(), list(path.parent.iterdir())) == ("earlier", [path])


def test_a_full_disk_leaves_the_earlier_file(small, earlier):
    resource = pytest.importorskip("resource")
    report, limits = small.reports.on_units(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300 if earlier.suffix == ".csv" else 7000, limits[1]))
    try:
        with pytest.raises(ExportError, match=r"Cannot write .*lot.*: File too large"):
            report.save(earlier)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_file_that_is_open_in_excel_is_left_whole(small, earlier, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(ExportError, match="open in Excel"):
        small.reports.export(earlier)


def test_cancelling_at_any_step_leaves_the_earlier_file(small, earlier):
    report, steps = small.reports.on_units(), []
    report.save(earlier.parent.parent / earlier.name, lambda _, doing: steps.append(doing))
    for step in set(steps):

        def cancel(_, doing, step=step):
            if doing == step:
                raise Cancelled

        with pytest.raises(Cancelled):
            report.save(earlier, cancel)


def test_a_missing_folder_and_an_unknown_kind_are_named(small, tmp_path):
    with pytest.raises(ExportError, match="No such file or directory"):
        small.reports.export(tmp_path / "nowhere" / "lot.pdf")
    with pytest.raises(InputError, match=r"\.pdf, \.xlsx or \.csv"):
        small.reports.export(tmp_path / "lot.docx")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_typesetting_many_reports_takes_no_more_memory_than_two():
    program = """
from qa_anomaly.reports.document import Column, Document, Table
from qa_anomaly.reports.pdf import as_pdf
from qa_anomaly.reports.style import ReportStyle
from tests.benchmarks.speed.measuring import memory
for lot in range(7):
    rows = [[f"{lot}-{row}-{cell}" for cell in range(8)] for row in range(200)]
    as_pdf(Document("Lot", "", "", [Table([Column("x")] * 8, rows)]), ReportStyle())
    print(memory())
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, check=True
    )
    peaks = [int(each) for each in done.stdout.split()]
    assert peaks[-1] < 1.2 * peaks[1]
