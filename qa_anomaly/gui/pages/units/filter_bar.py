"""Provides the controls that build a `UnitFilter`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from qa_anomaly.core.filters import LABELS, UnitFilter, day_end, day_start
from qa_anomaly.core.verdict import Verdict
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, choice, clear, column, day_edit, label, line_edit, panel, row

_PERIODS: dict[str, Callable[[date], date]] = {
    "Today": lambda today: today,
    "Since Monday": lambda today: today - timedelta(today.weekday()),
    "Last 7 days": lambda today: today - timedelta(6),
    "Last 30 days": lambda today: today - timedelta(29),
}
_BETWEEN = "Between…"
_MOST_VALUES = 1000  # offered for a tag; any other can be typed


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.where = UnitFilter()
        self.search = line_edit("Search serials", placeholderText="Search serials", clearButtonEnabled=True)
        self.search.setToolTip("Any part of a serial (Ctrl+F)")
        self.search.setMaximumWidth(220)
        self.search.textChanged.connect(lambda text: self._change(replace(self.where, search=text)))
        self.verdict = choice("Verdict", ["Any verdict", *map(str, Verdict)])
        self.verdict.activated.connect(lambda: self._change(replace(self.where, verdicts=_chosen(self.verdict))))
        self.label = choice("Label", ["Any label", *map(str.capitalize, LABELS)])
        self.label.activated.connect(lambda at: self._change(replace(self.where, label=("", *LABELS)[at])))
        self.period = choice("Period", ["Any time", *_PERIODS, _BETWEEN], self._period_chosen)
        self.first_day = day_edit("First day", self._period_chosen, from_today=-7)
        self.last_day = day_edit("Last day", self._period_chosen)
        self._days = panel(row(self.first_day, label("to"), self.last_day))
        self.tag, self.value = choice("Tag"), choice("Value of the tag")
        self.tag.setMaximumWidth(180)
        self.tag.currentTextChanged.connect(self._offer_values)
        self._make_value_editable()
        self._tagging = panel(row(self.tag, self.value, spacing=4))
        self.count, self._chips = label(role="muted"), row()
        controls = row(self.search, self.verdict, self.label, self.period, self._tagging, None)
        chips = panel(row(self._chips, None))
        chips.setMinimumWidth(1)  # many must not widen the window
        summary = row(self.count, self._days, chips, spacing=12, grows=chips)
        summary.addStrut(self.count.fontMetrics().height() + 12)
        self.setLayout(column(controls, summary, spacing=4))
        self._days.hide()

    def offer_tags(self, names: list[str]) -> None:
        self._tagging.setVisible(bool(names))
        if names != [self.tag.itemText(each) for each in range(self.tag.count())]:
            self.tag.clear()
            self.tag.addItems(names)
        elif not self.value.hasFocus() and not self.value.view().isVisible():
            self._offer_values(self.tag.currentText())

    def set_filter(self, where: UnitFilter) -> None:
        self.where = where
        self.search.setText(where.search)
        self.verdict.setCurrentIndex(max(self.verdict.findText("".join(where.verdicts).upper()), 0))
        self.label.setCurrentIndex(("", *LABELS).index(where.label))
        self.period.setCurrentIndex(0)
        self._days.hide()
        self._change(where)

    def set_held(self, held: bool) -> None:
        self._change(replace(self.where, held=held))

    def add_tag(self, name: str, value: str) -> None:
        if value.strip() and (name, value) not in self.where.tags:
            self._change(replace(self.where, tags=(*self.where.tags, (name, value))))

    def clear(self) -> None:
        self.set_filter(UnitFilter(held=self.where.held))

    def _change(self, where: UnitFilter) -> None:
        self.where = where
        clear(self._chips)
        for text, without in self._hidden_conditions(where):
            chip = button(f"{text[:40].replace('&', '&&')}  ✕", partial(self._change, without), "link")
            chip.setAccessibleName(f"Remove the filter {text}")
            self._chips.addWidget(chip)
        if where != UnitFilter(held=where.held):
            self._chips.addWidget(button("Clear filters", self.clear, "link"))
        self.changed.emit()

    def _hidden_conditions(self, where: UnitFilter) -> list[tuple[str, UnitFilter]]:
        """Return the conditions that no control shows, each with the filter that results from removing it."""
        found = [
            (f"{tag[0]}: {tag[1]}", replace(where, tags=tuple(each for each in where.tags if each != tag)))
            for tag in where.tags
        ]
        if where.serial:
            found.append((f"Serial: {where.serial}", replace(where, serial="")))
        if len(where.verdicts) > 1:
            found.append((" or ".join(where.verdicts), replace(where, verdicts=())))
        if where.since and not self.period.currentIndex():
            found.append((f"From {where.since:%Y-%m-%d %H:%M}", replace(where, since=None)))
        if where.before and not self.period.currentIndex():
            found.append((f"Before {where.before:%Y-%m-%d %H:%M}", replace(where, before=None)))
        return found

    def _period_chosen(self) -> None:
        period = self.period.currentText()
        since: datetime | None = day_start(_PERIODS[period](date.today())) if period in _PERIODS else None
        before = None
        if period == _BETWEEN:
            first, last = sorted(cast(date, each.date().toPython()) for each in (self.first_day, self.last_day))
            since, before = day_start(first), day_end(last)
        self._days.setVisible(period == _BETWEEN)
        self._change(replace(self.where, since=since, before=before))

    def _make_value_editable(self) -> None:
        def take() -> None:
            self.add_tag(self.tag.currentText(), self.value.currentText())
            self.value.setCurrentIndex(-1)

        typed = QLineEdit(placeholderText="is…")
        self.value.setLineEdit(typed)
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.value.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.value.setMinimumContentsLength(10)
        self.value.setToolTip("Pick a value, or type one and press Enter. Several values of one tag are alternatives.")
        if completer := self.value.completer():  # completing in line would turn gauge 7 into gauge 71
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.value.activated.connect(take)
        typed.returnPressed.connect(take)

    def _offer_values(self, name: str) -> None:
        def offer(values: list[str]) -> None:
            typed = self.value.currentText()
            self.value.clear()
            self.value.addItems(values)
            self.value.setCurrentIndex(-1)
            self.value.setEditText(typed)

        def newest(_: object) -> list[str]:
            return units.newest_values(name, _MOST_VALUES) if units else []

        units = self._session.units
        self._session.runner.run(Lane.QUICK, newest, offer, name="tag values")


def _chosen(box: QComboBox) -> tuple[str, ...]:
    return (box.currentText(),) if box.currentIndex() else ()
