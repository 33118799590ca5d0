"""Chooses what a report covers."""

from dataclasses import dataclass
from datetime import datetime
from typing import cast

from PySide6.QtCore import QDate, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDateTimeEdit, QFormLayout, QLineEdit, QSpinBox, QWidget

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import Units
from qa_anomaly.errors import InputError
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import give_calendar
from qa_anomaly.project.project import Project
from qa_anomaly.reports.report import Report

FILTER, ALL, LOT, PERIOD, SERIAL, MODEL = (
    "The Units page's filter",
    "All units",
    "One lot",
    "A shift or a range of days",
    "One unit",
    "A model",
)
_MOST_LOTS = 200
_HOLDS = UnitFilter(held=True)


@dataclass(frozen=True)
class Scope:
    where: UnitFilter
    history: bool = False
    model: int | None = None

    @property
    def name(self) -> str:
        """Return a short description for use in a file name."""
        if self.model is not None:
            return f"model {self.model}"
        return self.where.serial or " ".join(value for _, value in self.where.tags[:3]) or "report"

    def build(self, project: Project, units: Units | None, progress: Progress) -> Report:
        """Build the report. This runs on a worker thread."""
        if self.model is not None:
            return project.reports.on_model(self.model, progress)
        return project.reports.on_units(self.where, progress, self.history, units)


class ScopeForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session, model: bool) -> None:
        super().__init__()
        self._session, self._filter = session, session.filter
        self.kind, self.lot, self.serial = QComboBox(), QComboBox(editable=True), QLineEdit(self._filter.serial)
        all_settled = self._filter == _HOLDS and session.units and not _HOLDS.matches(session.units).any()
        filtered = [] if self._filter == UnitFilter() or all_settled else [FILTER]
        self.kind.addItems([*filtered, ALL, LOT, PERIOD, SERIAL, MODEL])
        if model or (self._filter.serial and self._filter == UnitFilter(self._filter.serial)):
            self.kind.setCurrentText(MODEL if model else SERIAL)
        self.lot.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        today = QDate.currentDate().startOfDay()
        self.since, self.before = QDateTimeEdit(today), QDateTimeEdit(today.addDays(1))
        for each in (self.since, self.before):
            each.setDisplayFormat("yyyy-MM-dd HH:mm")
            give_calendar(each)
        newest = max(session.state.newest_model, 1)
        self.before.setToolTip("A unit at this very minute belongs to the next shift.")
        self.version = QSpinBox(minimum=1, maximum=newest, value=newest)
        self.history = QCheckBox("List imported &history too")
        self.history.setToolTip("Adds imported units to the unit list, in a form that can be imported again.")
        self._form = QFormLayout(self, rowWrapPolicy=QFormLayout.RowWrapPolicy.WrapAllRows)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._rows: dict[QWidget, tuple[str, tuple[str, ...]]] = {
            self.kind: ("&Report on", (FILTER, ALL, LOT, PERIOD, SERIAL, MODEL)),
            self.lot: ("&Lot", (LOT,)),
            self.since: ("&From", (PERIOD,)),
            self.before: ("&Until", (PERIOD,)),
            self.serial: ("&Serial", (SERIAL,)),
            self.version: ("&Version", (MODEL,)),
        }
        for field, (name, _) in self._rows.items():
            field.setAccessibleName(name.replace("&", ""))
            self._form.addRow(name, field)
        self._form.addRow(self.history)
        self.kind.currentIndexChanged.connect(self._show_fields)
        edits = (self.kind.currentIndexChanged, self.lot.editTextChanged, self.serial.textChanged, self.history.toggled)
        for edited in (*edits, self.since.dateTimeChanged, self.before.dateTimeChanged, self.version.valueChanged):
            edited.connect(self.changed)
        session.units_changed.connect(self._offer_lots)
        self._show_fields()

    def scope(self) -> Scope:
        """Return the chosen scope, or raise an `InputError` that says what is still missing."""
        kind, lot, serial = self.kind.currentText(), self.lot.currentText().strip(), self.serial.text().strip()
        since, before = (cast(datetime, each.dateTime().toPython()) for each in (self.since, self.before))
        if kind == LOT and not lot:
            raise InputError("Choose or type a lot.")
        if kind == PERIOD and since >= before:
            raise InputError("Choose an end that is after the start.")
        if kind == SERIAL:
            if not serial:
                raise InputError("Type or scan a serial.")
            return Scope(UnitFilter(serial))
        if kind == MODEL:
            return Scope(UnitFilter(), model=self.version.value())
        choices = {
            FILTER: self._filter,
            LOT: UnitFilter(tags=(("Lot", lot),)),
            PERIOD: UnitFilter(since=since, before=before),
        }
        return Scope(choices.get(kind, UnitFilter()), self.history.isChecked())

    def _show_fields(self) -> None:
        kind = self.kind.currentText()
        for field, (_, kinds) in self._rows.items():
            self._form.setRowVisible(field, kind in kinds)
        self._form.setRowVisible(self.history, kind not in (SERIAL, MODEL))
        if kind not in (SERIAL, MODEL):  # these two are quick because they need no other units
            self._session.need_units()
            self._offer_lots()

    def _offer_lots(self) -> None:
        """Fill the list of lots, newest first."""
        if self._session.units and self.kind.currentText() == LOT and not self.lot.count():
            typed, lots = self.lot.currentText(), self._session.units.tag("Lot").drop_nulls().rle().struct["value"]
            self.lot.addItems(lots.reverse().unique(maintain_order=True).head(_MOST_LOTS).to_list())
            if typed:
                self.lot.setEditText(typed)
