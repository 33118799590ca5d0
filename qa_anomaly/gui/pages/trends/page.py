"""Lays out the Trends page, and computes its charts and capability studies on a worker thread."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu, QPushButton

from qa_anomaly.core.changes import Drift, ProcessChange
from qa_anomaly.core.groups import natural_order
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.populations import charted_units
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.trends.capability_table import NOT_GAUSSIAN
from qa_anomaly.core.trends.change_detection import in_groups
from qa_anomaly.core.trends.change_wording import change_text, drift_text
from qa_anomaly.core.trends.charts import characteristic_charts, score_chart, t_squared_chart, with_changes
from qa_anomaly.core.trends.process import ProcessLimits
from qa_anomaly.core.trends.study import CapabilityStudy, capability_studies, drifts_in
from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.page import Page, heading
from qa_anomaly.gui.pages.trends.capability import LEGEND, CapabilityTable
from qa_anomaly.gui.pages.trends.changes import ChangesView
from qa_anomaly.gui.pages.trends.charts import ChartStack, Drawing, prepare_drawing
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import (
    Tabs,
    button,
    card,
    choice,
    column,
    fit_to_names,
    label,
    panel,
    row,
    text_row,
    tooltip,
)
from qa_anomaly.stats.arrays import Ints
from qa_anomaly.stats.control_charts import RULES

_SPANS = {"Last 100 units": 100, "Last 300 units": 300, "Last 2,000 units": 2000, "All units": 10**9}
_CHANGES = 2  # the place of that tab
_MOST_NOTICES = 3


@dataclass(frozen=True, eq=False)
class _TrendData:
    units: Units
    order: Ints
    process: ProcessLimits
    basis: tuple[object, ...]  # the limits must be recomputed when this changes
    drifts: list[Drift]
    changes: list[ProcessChange]


class TrendsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._data: _TrendData | None = None
        self._drift, self._basis = label(role="notice", wrap=True), label(role="muted")
        self.subjects = QListWidget()
        self.subjects.setAccessibleName("Chart of")
        fit_to_names(self.subjects, session.state.plan.names)
        self.subjects.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.subjects.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.subjects.currentRowChanged.connect(self._draw)
        self.span = choice("Units to chart", _SPANS, self._span_chosen)
        self.span.setCurrentIndex(1)
        self.group = choice("Group", chosen=self._span_chosen)
        self.group.setToolTip("Each group has its own control limits")
        self.colouring = choice("Colour by", ["One colour"], self._draw)
        self._rules_button = QPushButton("Run rules")
        self._rules_button.setToolTip("Which of Nelson's rules mark a signal on the chart of readings")
        self._rules_button.setMenu(menu := QMenu(self))
        self.rules = {rule: self._rule_action(menu, rule) for rule in RULES}
        self.stack = ChartStack()
        self.stack.picked.connect(lambda unit_id: session.page_wanted.emit("Units", unit_id))
        self._no_scores = label("The anomaly score is charted here once a model is approved.", "muted", wrap=True)
        self.scope = choice("Units to study", reversed(_SPANS), self._tabulate)
        self.table = CapabilityTable()
        self.table.activated.connect(self._chart_row)
        self._footnote = label(role="muted", wrap=True)
        tools = row(self.span, self.group, self.colouring, self._rules_button, self._no_scores, None)
        charts = panel(row(self.subjects, card(tools, self.stack), spacing=12))
        capability = panel(column(row(self.scope, None), self.table, self._footnote))
        self.changes = ChangesView(session)
        self.changes.chart_wanted.connect(self._chart_change)
        self.tabs = Tabs({"Control charts": charts, "Capability": capability, "Process changes": self.changes})
        self._review = button("Review", lambda: self.tabs.show_view(self.changes), "link")
        self._notice = panel(text_row(self._drift, self._review))
        self.tabs.currentChanged.connect(self._show_tab)
        header = heading("Trends", self.tabs, self._basis)
        self._content = self.add_view(panel(column(header, self._notice, self.tabs.views)))
        self._notice.hide()
        self._empty = self.add_view(self.asking_for_units("No trends yet"))

    def refresh(self) -> None:
        units, trends = self.session.units, self.session.project.trends
        self.show_view(self._content if units else self._empty)
        if not units:
            return

        # Inspections set limits only where no good unit was imported, and studying a million units takes a second.
        state, known, changes = self.session.state, self._data, self.session.project.changes
        basis = state.change_count, units.plan.version, self.session.revision

        def analyse(progress: Progress) -> _TrendData:
            kept = known.process if known and known.basis == basis and not known.process.last_inspection else None
            process = kept if kept and kept.by_meaning else trends.process(units, progress)
            drifts = drifts_in(units, process, trends.decided_changes())
            return _TrendData(units, charted_units(units), process, basis, drifts, changes.all())

        self.session.runner.run(Lane.LONG, analyse, self._show, name="trends")

    def release_units(self) -> None:
        self._data = None
        self.stack.release_units()

    def _show(self, data: _TrendData) -> None:
        self._data, in_force = None, self.session.state.in_force  # nothing is drawn while the lists are refilled
        waiting = [change_text(each) for each in data.changes if each.state == "open"]
        lines = waiting if data.changes else list(map(drift_text, data.drifts))  # imported units can drift too
        self._drift.setText("\n".join(lines[:_MOST_NOTICES]))
        self._review.setVisible(bool(waiting))
        self.tabs.setTabText(_CHANGES, f"Process changes ({len(waiting)})" if waiting else "Process changes")
        self.changes.show_changes(data.changes)
        self._list_groups(sorted(data.process.by_group, key=natural_order))
        self._basis.setText(
            f"Limits were frozen when model {in_force.version} was approved."
            if in_force
            else "Limits follow the good history until a model is approved."
        )
        drifting = {each.characteristic: "  ↗" if each.amount > 0 else "  ↘" for each in data.drifts}
        names = ["All together", *(name + drifting.get(name, "") for name in data.units.plan.names)]
        if names != [self.subjects.item(i).text() for i in range(self.subjects.count())]:
            chosen = self.subjects.currentRow()
            self.subjects.clear()
            fit_to_names(self.subjects, names)
            for name in names:
                QListWidgetItem(name, self.subjects).setToolTip(tooltip(name))
            self.subjects.setCurrentRow(min(chosen if chosen >= 0 else int(not in_force), len(names) - 1))
        for tag in data.units.tags.columns:
            if self.colouring.findData(tag) < 0:
                self.colouring.addItem(f"Colour by {tag}", tag)
        self._data = data
        self._show_tab()

    def _show_tab(self) -> None:
        self._notice.setVisible(bool(self._drift.text()) and self.tabs.currentIndex() != _CHANGES)
        if self.tabs.currentIndex() != _CHANGES:
            (self._draw, self._tabulate)[self.tabs.currentIndex()]()

    def _list_groups(self, names: list[str]) -> None:
        if names != [self.group.itemData(place) for place in range(1, self.group.count())] or not self.group.count():
            self.group.clear()
            for name in ["", *names]:
                self.group.addItem(name or "All groups", name)
        self.group.setVisible(bool(names))

    def _chart_change(self, change: ProcessChange) -> None:
        self.group.setCurrentIndex(max(self.group.findData(change.groups[0]), 0) if change.groups else 0)
        if (column := self.session.state.plan.find(change.characteristics[0])) is not None:
            self.subjects.setCurrentRow(column + 1)
        self.tabs.setCurrentIndex(0)

    def _span_chosen(self) -> None:
        self.stack.reset_zoom()
        self._draw()

    def _draw(self) -> None:
        if not (data := self._data):
            return
        units, column, span = data.units, self.subjects.currentRow() - 1, _SPANS[self.span.currentText()]
        rules = [rule for rule, action in self.rules.items() if action.isChecked()]
        tag, in_force, trends = self.colouring.currentData(), self.session.state.in_force, self.session.project.trends
        self._rules_button.setEnabled(column >= 0)
        group = self.group.currentData()

        def drawn(progress: Progress) -> Drawing:
            order = data.order
            if group:
                order = order[in_groups(labels_of(units, data.process.grouping_tags, order), [group])]
            rows = order[-span:]
            if column >= 0:
                found = data.process.of(units.plan, group)[column]
                limits = found.limits if found else None
                charts = characteristic_charts(units, order, span, column, limits, rules)
            else:
                scores = score_chart(units, rows, trends.epsilons(), in_force, progress) if in_force else None
                charts = [each for each in (scores, t_squared_chart(units, rows, data.process)) if each]
            marked = [with_changes(each, units, rows, trends.decided_changes()) for each in charts[:1]]
            return prepare_drawing(units, rows, len(order) - len(rows), marked + charts[1:], tag)

        self._no_scores.setVisible(column < 0 and not in_force)
        self.session.runner.run(Lane.LONG, drawn, self.stack.draw, name="charts")

    def _tabulate(self) -> None:
        if not (data := self._data):
            return
        span = _SPANS[self.scope.currentText()]

        def studied(progress: Progress) -> list[CapabilityStudy]:
            chosen = np.zeros(len(data.units), bool)
            chosen[data.order[-span:]] = True
            return capability_studies(data.units, chosen, data.process, progress)

        def show(studies: list[CapabilityStudy]) -> None:
            self.table.show_studies(studies)
            self._footnote.setText(LEGEND if all(each.gaussian for each in studies) else f"{LEGEND} {NOT_GAUSSIAN}")

        self.session.runner.run(Lane.LONG, studied, show, name="capability")

    def _chart_row(self, index: QModelIndex) -> None:
        self.subjects.setCurrentRow(self.table.plan_column(index) + 1)
        self.tabs.setCurrentIndex(0)

    def _rule_action(self, menu: QMenu, rule: int) -> QAction:
        def toggled(on: bool) -> None:
            preferences().setValue(f"rules/{rule}", on)
            self._draw()

        action = menu.addAction(f"&{rule}  {RULES[rule]}")
        action.setCheckable(True)
        action.setChecked(bool(preferences().value(f"rules/{rule}", rule <= 2, bool)))
        action.toggled.connect(toggled)
        return action
