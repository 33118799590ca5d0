"""Prints the hold tag for a unit that is not OK."""

from html import escape
from pathlib import Path

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFont,
    QPagedPaintDevice,
    QPageLayout,
    QPageSize,
    QPainter,
    QPalette,
    QPdfWriter,
    QTextDocument,
)
from PySide6.QtPrintSupport import QPrinter, QPrinterInfo

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.language import tr
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import ExportError
from qa_anomaly.gui.pages.station.notices import tag_title, verdict_word
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.project.home import data_folder

_WIDTH = 380  # pixels that the tag is laid out in, before it is scaled to the paper
_MOST_REASONS = 6


def printer_names() -> list[str]:
    return QPrinterInfo.availablePrinterNames()


def print_tag(inspection: Inspection, plan: Plan) -> Path | None:
    """Print without a dialog, which a scan could answer. If there is no printer, write a PDF and return its path."""
    printer, path = _printer(f"{inspection.time:%Y-%m-%d-%H%M%S}-{inspection.id}.pdf")
    document = QTextDocument()
    document.setDefaultFont(QFont(document.defaultFont().family()))
    document.setHtml(_html(inspection, plan))
    document.setTextWidth(_WIDTH)
    context = QAbstractTextDocumentLayout.PaintContext()
    for ink in (QPalette.ColorRole.Text, QPalette.ColorRole.WindowText):  # the second draws the rules
        context.palette.setColor(ink, "black")  # whatever the screen's scheme
    painter = QPainter()
    if not painter.begin(printer):
        raise ExportError(tr("The hold tag could not be printed. Check the printer."))
    scale = min(printer.width() / document.size().width(), printer.height() / document.size().height())
    painter.scale(scale, scale)
    document.documentLayout().draw(painter, context)
    painter.end()
    return path


def _printer(file_name: str) -> tuple[QPagedPaintDevice, Path | None]:
    if names := printer_names():
        printer = QPrinter(QPrinter.PrinterMode.HighResolution)
        if (chosen := str(preferences().value("tag_printer", ""))) in names:
            printer.setPrinterName(chosen)
        return printer, None
    path = data_folder() / "hold tags" / file_name
    path.parent.mkdir(exist_ok=True)
    pdf = QPdfWriter(str(path))
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A6))
    pdf.setPageMargins(QMarginsF(5, 5, 5, 5), QPageLayout.Unit.Millimeter)
    return pdf, path


def _html(inspection: Inspection, plan: Plan) -> str:
    reasons = verdict_lines(inspection)
    if (more := len(reasons) - _MOST_REASONS) > 0:
        reasons = [*reasons[:_MOST_REASONS], tr("More reasons in the record: {count}.", count=more)]
    facts = [
        (tr("Part"), f"{plan.part} {plan.revision}"),
        *((tag_title(name), value) for name, value in inspection.entry.tags.items()),
        (tr("Time"), f"{inspection.time:%Y-%m-%d %H:%M}"),
        (tr("Operator"), inspection.operator),
        (tr("Station"), inspection.station),
        (tr("Inspection"), str(inspection.id)),
    ]
    rows = "".join(f"<tr><td>{escape(name)}</td><td><b>{escape(value)}</b></td></tr>" for name, value in facts)
    return f"""<body style="font-size: 13px">
        <table width="100%" border="3" cellspacing="0" style="border-color: black; border-style: solid"><tr>
        <td align="center" style="font-size: 54px"><b>{escape(tr("HOLD"))}</b></td></tr></table>
        <p align="center">{escape(tr("Do not use or ship until an engineer releases it."))}</p>
        <p style="font-size: 30px"><b>{escape(inspection.serial)}</b></p>
        <p style="font-size: 18px"><b>{escape(verdict_word(inspection.verdict))}</b></p>
        {"".join(f"<p style='margin: 3px 0'>{escape(reason)}</p>" for reason in reasons)}
        <hr><table cellpadding="2">{rows}</table><hr>
        <p>{escape(tr("Decision, name and date"))}</p><br><br><hr></body>"""
