"""Adds the commands that open the report dialog or export all units."""

from typing import TYPE_CHECKING

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.errors import QaError
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import show_message

if TYPE_CHECKING:
    from qa_anomaly.gui.dialogs.report.dialog import ReportDialog


class ExportFlow:
    def __init__(self, window: Shell) -> None:
        self._window = window
        self._dialog: ReportDialog | None = None
        window.add_command("report", "Project", "&Report…", self._open, "Ctrl+R")
        window.add_command("model_record", "Project", "Model recor&d…", lambda: self._open(model=True))
        window.add_command("export_units", "Project", "E&xport all units…", self._export_units)
        window.session_changed.connect(self._forget)

    def _open(self, model: bool = False) -> None:
        from qa_anomaly.gui.dialogs.report.dialog import ReportDialog

        self._forget()
        if session := self._window.session:

            def failed(error: QaError) -> None:
                if self._dialog is dialog:  # back with the same choices, for another try
                    dialog.open()
                show_message(dialog if self._dialog is dialog else self._window, str(error))

            self._dialog = dialog = ReportDialog(self._window, session, model, failed)
            dialog.open()

    def _forget(self) -> None:
        dialog, self._dialog = self._dialog, None
        if dialog:
            dialog.reject()
            self._window.runner.run(
                Lane.STORAGE, lambda _: None, lambda _: dialog.deleteLater()
            )  # once its edits are stored

    def _export_units(self) -> None:
        from qa_anomaly.gui.dialogs.report.output import SPREADSHEETS, ask_where, export
        from qa_anomaly.gui.dialogs.report.scope import Scope

        session = self._window.session
        if session and (path := ask_where(self._window, session, "units", SPREADSHEETS)):
            export(session, Scope(UnitFilter(), history=True), path, self._window.show_error)
