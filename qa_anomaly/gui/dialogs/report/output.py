"""Sends a report to a file or a printer. It is built afresh, so that it misses no hold raised since the preview."""

from collections.abc import Callable, Generator
from concurrent.futures import wait
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage, QPageSize, QPainter, QTransform
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import ExportError, QaError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.dialogs.report.scope import Scope
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.project.storage.new_files import as_file_name
from qa_anomaly.reports.report import Report
from qa_anomaly.stats.arrays import blocks

SPREADSHEETS = "Excel workbook (*.xlsx);;CSV (*.csv)"
ALL_KINDS = f"PDF (*.pdf);;{SPREADSHEETS}"
_BAND = 600  # rows of pixels; a whole page would stall the window for 0.3 s
_PRINT_DPI = 300
_LONG_LIST = 20_000  # rows; writing more would keep the pages' own work waiting
Failed = Callable[[QaError], object]


def ask_where(parent: QWidget, session: Session, name: str, kinds: str) -> Path | None:
    stem = as_file_name(f"{session.project.database.name} {name[:60]} {date.today()}")
    return files.ask_to_save(parent, "Export", kinds, stem + kinds.partition("*")[2].partition(")")[0])


def export(session: Session, scope: Scope, path: Path, failed: Failed) -> None:
    def save(report: Report) -> None:
        def job(progress: Progress) -> str:
            report.save(path, progress)
            return f"Exported {report.contents} to {path.name}."

        def saved(news: str) -> None:
            session.said.emit(news)
            session.exported.emit(path)

        if len(report.units or ()) > _LONG_LIST and path.suffix.lower() != ".pdf":
            session.runner.run(Lane.MAINTENANCE, job, saved, failed)
        else:
            session.runner.run(Lane.LONG, job, saved, failed, name=f"save {path}")

    _build(session, scope, f"export {path}", save, failed)


def ask_printer(parent: QWidget, paper: str) -> QPrinter | None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setPageSize(QPageSize(QPageSize.PageSizeId[paper]))
    dialog = QPrintDialog(printer, parent)
    accepted = dialog.exec()
    dialog.deleteLater()
    return printer if accepted else None


def print_on(printer: QPrinter, session: Session, scope: Scope, failed: Failed) -> None:
    def built(report: Report) -> None:
        printer.setDocName(f"{report.document.title}: {report.document.subject}")
        session.runner.run(Lane.LONG, partial(job, report), session.said.emit, failed, name=name)

    def job(report: Report, progress: Progress) -> str:
        progress(0.1, "Typesetting the report")
        pages = enumerate(report.pages(_PRINT_DPI), 1)
        chosen = [page for number, page in pages if not wanted or number in wanted]
        if not chosen:
            raise ExportError("The report has none of the chosen pages. Print it again with other pages.")
        steps = _painting(printer, chosen)
        try:
            place: int | None = 0
            while place is not None:
                report_progress = partial(progress, 0.5 + 0.5 * place / len(chosen), "Printing")
                report_progress()
                step = session.runner.on_window(partial(next, steps, None))
                while not wait([step], timeout=0.05).done:
                    report_progress()  # raises if the window is closing, and will never take the step
                place = step.result()
        finally:
            session.runner.on_window(steps.close)
        return "The report was sent to the printer."

    name = f"print {id(printer)}"
    ranges = printer.pageRanges()
    wanted = {number for number in range(1, ranges.lastPage() + 1) if ranges.contains(number)}
    _build(session, scope, name, built, failed)


def _painting(printer: QPrinter, pages: list[bytes]) -> Generator[int]:
    """Print in short steps on the window's thread, yielding the page index. Closing it early aborts the job."""
    printer.setFullPage(True)
    painter = QPainter()
    if not painter.begin(printer):
        raise ExportError("The printer does not answer. Check it, or export a PDF and print that.")
    try:
        for place, page in enumerate(pages):
            if place and not printer.newPage():
                raise ExportError("The printer stopped part of the way. Check it, and print again.")
            image = QImage.fromData(page)
            scale = min(painter.viewport().width() / image.width(), painter.viewport().height() / image.height())
            painter.setTransform(QTransform.fromScale(scale, scale))
            for band in blocks(image.height(), _BAND):
                yield place
                top = max(band.start - 1, 0)  # overlapping, so that no seam shows
                painter.drawImage(0, top, image.copy(0, top, image.width(), band.stop - top))
            yield place
    except GeneratorExit:
        printer.abort()
        raise
    finally:
        painter.end()


def _build(session: Session, scope: Scope, name: str, built: Callable[[Report], object], failed: Failed) -> None:
    """Build the report after the pending writes, such as a new letterhead, have finished."""
    job = partial(scope.build, session.project, session.units)
    session.store(lambda _: None, lambda _: session.runner.run(Lane.LONG, job, built, failed, name=name))
