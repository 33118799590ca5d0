"""The Characteristics page shows the plan with its histograms, one distribution in detail, and the correlations."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QLineEdit, QPushButton, QSplitter, QStackedWidget, QWidget

from qa_anomaly.core.plans.edits import with_drawing
from qa_anomaly.gui.pages.characteristics.controller import DistributionController
from qa_anomaly.gui.pages.characteristics.correlations import CorrelationsTab
from qa_anomaly.gui.pages.characteristics.editing import PlanEditor
from qa_anomaly.gui.pages.characteristics.gallery import Gallery
from qa_anomaly.gui.pages.characteristics.grid import PlanGrid
from qa_anomaly.gui.pages.characteristics.shape import ShapeTab
from qa_anomaly.gui.pages.characteristics.table import HINTS, PlanTable
from qa_anomaly.gui.pages.page import Page, heading
from qa_anomaly.gui.preferences import remember_position
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import Tabs, button, column, in_tab_order, label, line_edit, panel, restyle, row, show_text
from qa_anomaly.project.planning import coverage_note, modelled_columns

_PLAN, _SHAPE, _CORRELATIONS = range(3)
_NATIVE = QKeySequence.SequenceFormat.NativeText


class CharacteristicsPage(Page):
    needs_units = False  # the plan can be edited while they load

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.editor, self.table = PlanEditor(session, self), PlanTable()
        self.distributions = DistributionController(session, self.editor)
        self.part, self.revision = self._drawing_field("part", 12), self._drawing_field("revision", 4)
        self._undo = self._history_button("Undo", QKeySequence.StandardKey.Undo, self.editor.undo)
        self._redo = self._history_button("Redo", QKeySequence.StandardKey.Redo, self.editor.redo)
        self.notice, self.hint = label(role="notice", wrap=True), label(HINTS["name"], "muted", wrap=True)
        self.grid, self.gallery = (
            PlanGrid(self.editor, self.distributions, self.table),
            Gallery(self.distributions, self.table),
        )
        self.tabs = Tabs(
            {
                "Plan": self._plan_tab(),
                "Shape and transform": lambda: self.shape,
                "Correlations": lambda: self.correlations,
            }
        )
        header = heading("Characteristics", self.tabs, self._undo, self._redo)
        self._content = panel(column(header, self.tabs.views, self.notice))  # a notice on top would shift the grid
        self.show_view(self.add_view(self._content))
        self.setFocusProxy(self.grid)
        self._connect()

    @cached_property
    def shape(self) -> ShapeTab:
        tab = ShapeTab(self.editor, self.distributions, self.table)
        tab.names.follow(self.grid)
        return tab

    @cached_property
    def correlations(self) -> CorrelationsTab:
        tab = CorrelationsTab(self.distributions)
        tab.pair_chosen.connect(lambda pair: self.session.page_wanted.emit("Model", pair))
        return tab

    def refresh(self) -> None:
        self.session.need_units()
        plan, units, rows = self.editor.plan, self.session.units, self.table.rowCount()
        self.table.show_plan(plan, modelled_columns(self.session.state, plan))
        for field, text in ((self.part, plan.part), (self.revision, plan.revision)):
            if not field.isModified() and field.text() != text:
                field.setText(text)
        self._undo.setEnabled(self.editor.history.canUndo())
        self._redo.setEnabled(self.editor.history.canRedo())
        show_text(self.notice, coverage_note(self.session.state, plan) if self.tabs.currentIndex() == _PLAN else "")
        has_readings = bool(plan.names) and (units is None or len(units) > 0)
        self._below.setCurrentIndex(0 if has_readings else 1)
        self.tabs.setTabEnabled(_SHAPE, has_readings)
        self.tabs.setTabEnabled(_CORRELATIONS, has_readings and len(plan.names) > 1)
        for each in self._row_buttons:
            each.setEnabled(bool(plan.names))
        if rows != self.table.rowCount() or not has_readings:
            self._share_height()
        if tab := self.tabs.currentIndex():
            (self.shape if tab == _SHAPE else self.correlations).refresh()
        else:
            self.gallery.show_rows()

    def reveal(self, subject: object) -> None:
        """Show the distribution of the characteristic with this name."""
        self.refresh()
        if (place := self.editor.plan.find(str(subject))) is not None:
            self._show_shape(self.table.index(place, 0))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self.session.units is None:  # loading them may have been cancelled
            self.session.reload_units()
        if not self.editor.plan.names:
            self.part.setFocus()
            self.part.selectAll()
        elif self.tabs.currentIndex() == _PLAN:
            self.grid.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_height()

    def _plan_tab(self) -> QWidget:
        def command(text: str) -> QPushButton:
            action = self.grid.commands[text]
            made = button(text, self.grid.setFocus)
            made.clicked.connect(action.trigger)
            made.setToolTip(f"In the grid: {action.shortcut().toString(_NATIVE)}")
            return made

        paste, self._row_buttons = command("Paste"), [command(text) for text in ("Move up", "Move down", "Remove")]
        drawing = (label("Part", "muted"), self.part, label("Revision", "muted"), self.revision)
        tools = row(*drawing, None, paste, *self._row_buttons)
        self._below = QStackedWidget()
        self._below.addWidget(self.gallery)
        advice = "Type the drawing's characteristics above. Histograms appear as units are imported or inspected."
        self._below.addWidget(self.asking_for_units("No readings yet", advice))
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        self._splitter.addWidget(panel(column(tools, self.grid, self.hint, spacing=6)))
        self._splitter.addWidget(self._below)
        self._split_by_hand = remember_position(self._splitter, "characteristics")
        return self._splitter

    def _connect(self) -> None:
        for changed in (self.editor.changed, self.session.units_changed, self.tabs.currentChanged):
            changed.connect(self.invalidate)
        self.tabs.currentChanged.connect(lambda: in_tab_order(self.tabs, self._undo, self._redo))
        self.editor.refused.connect(lambda problem: self._say(problem, True))
        self.editor.accepted.connect(self.grid.give_hint)
        self.grid.said.connect(self._say)
        self.gallery.follow(self.grid)
        self.gallery.clicked.connect(self._show_shape)
        self.gallery.activated.connect(self._show_shape)
        self._splitter.splitterMoved.connect(self._keep_split)
        self.part.returnPressed.connect(self.revision.setFocus)
        self.revision.returnPressed.connect(self.grid.setFocus)

    def _drawing_field(self, name: str, lines_wide: int) -> QLineEdit:
        def finished() -> None:
            if field.isModified():
                field.setModified(False)
                self.editor.edit(lambda plan: with_drawing(plan, **{name: field.text()}))

        field = line_edit(name.capitalize(), maxLength=200)
        field.setFixedWidth(lines_wide * field.fontMetrics().height())
        field.setToolTip(f"The {name} as on the drawing. It heads every report")
        field.editingFinished.connect(finished)
        return field

    def _history_button(self, text: str, keys: QKeySequence.StandardKey, run: Callable[[], None]) -> QPushButton:
        QShortcut(keys, self, run)
        made = button(text, run)
        made.setToolTip(f"{text} an edit of the plan ({QKeySequence(keys).toString(_NATIVE)})")
        return made

    def _say(self, text: str, is_problem: bool) -> None:
        self.hint.setText(text)
        restyle(self.hint, "role", "error" if is_problem else "muted")

    def _show_shape(self, index: QModelIndex) -> None:
        self.grid.setCurrentIndex(index)
        self.shape.names.setCurrentIndex(index)
        if self.tabs.isTabEnabled(_SHAPE):
            self.tabs.setCurrentIndex(_SHAPE)
            self.shape.names.setFocus()

    def _keep_split(self) -> None:
        self._split_by_hand = True

    def _share_height(self) -> None:
        """Give the grid the height that its rows need, up to about half. Without histograms, give it most."""
        if not self._split_by_hand:
            total = self._splitter.height()
            wanted = self.grid.full_height + self.part.sizeHint().height() + self.fontMetrics().height() + 16
            top = min(wanted, total * 11 // 20) if self._below.currentIndex() == 0 else total * 2 // 3
            self._splitter.setSizes([top, total - top - self._splitter.handleWidth()])
