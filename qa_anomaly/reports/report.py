"""Holds a report's content, and saves it as PDF, XLSX or CSV."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from qa_anomaly.core.progress import Progress, quietly
from qa_anomaly.errors import InputError
from qa_anomaly.reports.csv_file import write_csv
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.pdf import as_images, as_pdf
from qa_anomaly.reports.saving import replacing
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import UnitList
from qa_anomaly.reports.workbook import write_workbook


@dataclass(frozen=True, eq=False)
class Report:
    document: Document
    units: UnitList | None  # a model record has none
    style: ReportStyle
    contents: str  # such as "200 inspections"

    def save(self, path: str | Path, progress: Progress = quietly) -> None:
        """Save as PDF/A, XLSX or CSV, according to the suffix. A failure leaves any existing file intact."""
        kind = kind_of(path)
        with replacing(Path(path)) as written:
            if kind == ".pdf":
                progress(0.2, "Typesetting the report")
                written.write_bytes(as_pdf(self.document, self.style))
            elif kind == ".csv":
                write_csv(self.document, self.units, self.style, written, progress)
            else:
                write_workbook(self.document, self.units, self.style, written, progress)
            progress(1, "Saving the report")

    def pages(self, pixels_an_inch: float = 96, lists: bool = True) -> list[bytes]:
        """Return the PDF's pages as PNG images. If `lists` is false, return only those of the summary."""
        return as_images(self.document if lists else replace(self.document, appendix=()), self.style, pixels_an_inch)


def kind_of(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".pdf", ".xlsx", ".csv"):
        raise InputError(
            f"Cannot tell what kind of report '{Path(path).name}' is. End the name in .pdf, .xlsx or .csv."
        )
    return suffix
