"""Exporting reports."""

from datetime import date
from typing import TYPE_CHECKING

from qa_anomaly.gui.dialogs import files

if TYPE_CHECKING:
    from qa_anomaly.gui.main_window import MainWindow


class ExportFlow:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        window.add_command("report", "Project", "&Report…", self._export, "Ctrl+R")

    def _export(self) -> None:
        if not (session := self._window.session):
            return
        name, where = f"{session.project.database.name} {date.today()}.pdf", session.filter
        if path := files.ask_to_save(self._window, "Export a report", "PDF (*.pdf)", name):
            session.threads.work(
                f"report {path}",
                lambda progress: session.project.reports.export(path, where, progress),
                lambda report: session.said.emit(f"{path.name}: {report.contents}."),
                shown=True,
            )
