"""Edits the company's name, logo and paper size. Each edit is stored in the project at once."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, choice, line_edit, row, show_message
from qa_anomaly.project.project import Project
from qa_anomaly.reports.style import LONGEST_COMPANY, PAPERS, ReportStyle, read_logo


class LetterheadForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._style = session, ReportStyle()
        self.company = line_edit("Company", maxLength=LONGEST_COMPANY, toolTip="It heads every report of this project.")
        self.paper = choice("Paper", PAPERS, lambda: self._store(paper=self.paper.currentText()))
        self.comma = QCheckBox("CSV with &decimal commas")
        self.comma.setToolTip("And semicolons between the columns, as Excel expects wherever 1,5 is a number.")
        self._remove = button("Remove", lambda: self._store(logo=b""))
        form = QFormLayout(self, rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("&Company", self.company)
        form.addRow(row(button("Choose a lo&go…", self._choose_logo), self._remove))
        form.addRow("P&aper", self.paper)
        form.addRow(self.comma)
        self.company.editingFinished.connect(self.commit)
        self.comma.clicked.connect(lambda comma: self._store(decimal_comma=comma))
        self.setEnabled(False)
        session.runner.run(Lane.QUICK, lambda _: session.project.reports.style(), self._show, name="report style")

    def commit(self) -> None:
        """Store a company name that is still being typed."""
        if self.company.isModified():
            self.company.setModified(False)
            self._store(company=self.company.text().strip())

    def _choose_logo(self) -> None:
        for path in files.ask_to_open(self, "Choose a logo", "Pictures (*.png *.jpg *.jpeg *.svg)"):
            self._store(path)

    def _store(self, logo_file: Path | None = None, **changes: Any) -> None:
        def store(project: Project) -> ReportStyle:
            style = replace(project.reports.style(), **changes)
            style = replace(style, logo=read_logo(logo_file)) if logo_file else style
            project.reports.set_style(style)
            return style

        self._session.store(store, self._stored, self._failed)

    def _stored(self, style: ReportStyle) -> None:
        self._show(style)
        self.changed.emit()

    def _failed(self, error: QaError) -> None:
        self._show(self._style)
        show_message(self.window(), str(error))

    def _show(self, style: ReportStyle) -> None:
        self._style = style
        if not self.company.isModified():
            self.company.setText(style.company)
        self.paper.setCurrentText(style.paper)
        self.comma.setChecked(style.decimal_comma)
        self._remove.setEnabled(bool(style.logo))
        self.setEnabled(True)
