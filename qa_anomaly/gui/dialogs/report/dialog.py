"""Lays out the report dialog, and keeps the preview in step with its two forms."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.dialogs.report import output
from qa_anomaly.gui.dialogs.report.letterhead import LetterheadForm
from qa_anomaly.gui.dialogs.report.preview import ReportPreview
from qa_anomaly.gui.dialogs.report.scope import ScopeForm
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.task_progress import TaskProgress
from qa_anomaly.gui.tasks import Lane, Task
from qa_anomaly.gui.widgets import button, card, column, label, row, scrolled
from qa_anomaly.reports.report import Report

_PAUSE_MS = 250  # after the last key, before the preview follows
_PREVIEW_DPI = 100
_QUICK_ROWS = 300  # with more, the summary is shown first and the lists follow


class ReportDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, model: bool, failed: output.Failed) -> None:
        """`failed` is called if an export or a print job fails. By then the dialog has closed."""
        super().__init__(parent, "Report", manual="reports", kept=True)
        self._session, self._output_failed = session, failed
        self._report: Report | None = None
        self._task: Task | None = None
        self.letterhead, self.scope, self.preview = LetterheadForm(session), ScopeForm(session, model), ReportPreview()
        self._notice, self._status = label(role="muted", wrap=True), label(role="muted")
        self._notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._progress = TaskProgress(lambda: self._task)
        self._view = QStackedWidget()
        self._view.addWidget(card(self._notice))
        self._view.addWidget(self.preview)
        self._print = button("&Print…", self._ask_to_print)
        self._export = button("&Export…", self._ask_to_export, "primary")
        self._export.setToolTip("As PDF/A, an Excel workbook or CSV.")
        side = scrolled(
            column(card(self.scope), card(label("Letterhead and format", "heading"), self.letterhead), None)
        )
        side.setFixedWidth(290)
        body = row(side, self._view, spacing=12)
        self.lay_out(
            body, action=self._export, others=[self._print], cancel="Close", aside=[self._status, self._progress]
        )
        self.resize(min(parent.width() - 60, 1180), parent.height() - 50)
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._refresh)
        self.scope.changed.connect(self._scope_changed)
        self.letterhead.changed.connect(self._style_changed)
        self.scope.kind.setFocus()
        self._pause.start(0)

    def done(self, result: int) -> None:
        self.letterhead.commit()
        self._stop()
        self._report = None
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Let Enter press only the focused button, so that a scanner's Enter previews a unit and exports nothing."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if isinstance(focused := self.focusWidget(), QPushButton):
                focused.click()
            elif self._pause.isActive():
                self._refresh()
        else:
            super().keyPressEvent(event)

    def _scope_changed(self) -> None:
        self._report = None
        self._stop()
        self._pause.start(_PAUSE_MS)
        self._allow_output(True)

    def _style_changed(self) -> None:
        if self.isVisible():
            self._refresh()

    def _stop(self) -> None:
        self._pause.stop()
        self._progress.stop()
        if self._task:
            self._task.stale = True

    def _refresh(self) -> None:
        """Update the preview. After a change of letterhead, the same content is only typeset again."""
        self._stop()
        try:
            scope = self.scope.scope()
        except InputError as error:
            self._failed(error)
            return
        session, built, dpi = self._session, self._report, _PREVIEW_DPI * self.devicePixelRatio()

        def job(progress: Progress) -> tuple[Report, list[bytes], bool]:
            report = built or scope.build(session.project, session.units, part_of(progress, 0, 0.8))
            progress(0.8, "Typesetting the report")
            report = replace(report, style=session.project.reports.style())
            whole = built is not None or len(report.units or ()) <= _QUICK_ROWS
            return report, report.pages(dpi, lists=whole), whole

        self._notice.setText("Preparing the preview…")
        if not built:
            self._view.setCurrentIndex(0)
            self.preview.verticalScrollBar().setValue(0)
        self._status.clear()
        self._task = session.runner.run(Lane.QUICK, job, self._shown, self._failed, name="report preview")
        self._progress.start()

    def _shown(self, result: tuple[Report, list[bytes], bool]) -> None:
        self._stop()
        self._report, pages, whole = result
        self.preview.show_pages(pages)
        self._view.setCurrentWidget(self.preview)
        self._status.setText(f"{counted(len(pages), 'page')}, with {self._report.contents}.")
        self._allow_output(True)
        if not whole:
            self._refresh()

    def _failed(self, error: QaError) -> None:
        self._stop()
        self._status.clear()
        self._notice.setText(str(error))
        self._view.setCurrentIndex(0)
        self._allow_output(not isinstance(error, InputError))

    def _allow_output(self, allowed: bool) -> None:
        for each in (self._print, self._export):
            each.setEnabled(allowed)

    def _ask_to_export(self) -> None:
        if self._is_complete():
            scope = self.scope.scope()
            if path := output.ask_where(self, self._session, scope.name, output.ALL_KINDS):
                self.accept()  # the status bar has the progress and Cancel
                output.export(self._session, scope, path, self._output_failed)

    def _ask_to_print(self) -> None:
        if self._is_complete() and (printer := output.ask_printer(self, self.letterhead.paper.currentText())):
            self.accept()
            output.print_on(printer, self._session, self.scope.scope(), self._output_failed)

    def _is_complete(self) -> bool:
        if self._pause.isActive():
            self._refresh()
        return self._export.isEnabled()
