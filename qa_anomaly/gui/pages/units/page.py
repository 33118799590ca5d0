"""The Units page has three tabs: all units, the holds that are waiting, and the audit log."""

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitter, QStackedWidget

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.language import counted
from qa_anomaly.core.unit_listing import ListColumn, fields_of, in_order
from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.page import Page, heading
from qa_anomaly.gui.pages.units.actions import UnitActions
from qa_anomaly.gui.pages.units.audit_view import AuditView
from qa_anomaly.gui.pages.units.cells import TableContents, decimals_of
from qa_anomaly.gui.pages.units.details import Details
from qa_anomaly.gui.pages.units.filter_bar import FilterBar
from qa_anomaly.gui.pages.units.table import UnitTable
from qa_anomaly.gui.preferences import remember_position
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import Tabs, button, column, empty_state, panel
from qa_anomaly.stats.arrays import Ints

_ALL, _HOLDS, _AUDIT = range(3)
_MOST_SCANNED = 20_000
_NOTHING = np.empty(0, np.int64)


class UnitsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._only: Ints | None = None  # the ids that another page pointed at
        self._to_select = _NOTHING
        self._moved = self._outdated = self._wants_first = self._wants_focus = False
        self.filters, self.table, self.audit = FilterBar(session), UnitTable(), AuditView(session)
        self.unit_actions = UnitActions(session, self.table, self, self.filters.add_tag)
        self.details = Details(session, self.unit_actions)
        self._everything = button("Show all units", lambda: self.reveal(UnitFilter()), "link")
        self._lay_out()
        self.tabs.currentChanged.connect(self._tab_chosen)
        self.filters.changed.connect(self._rearrange)
        self.table.sorting_changed.connect(self._rearrange)
        self.table.selection_changed.connect(self._selected)
        self.filters.search.returnPressed.connect(self._select_first)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._find)

    def refresh(self) -> None:
        self.show_view(self._content)
        if (units := self.session.units) is not None:
            self.filters.offer_tags(units.tags.columns)
        self._outdated = self.session.runner.is_working("unit order")
        if not self._outdated:  # else a steady stream of units would supersede every answer
            self._arrange()

    def release_units(self) -> None:
        if self.table.cells.contents:
            self._arrange()  # which keeps the selection

    def reveal(self, subject: object) -> None:
        """Show a `UnitFilter`, a unit's id, an array of ids, or "audit"."""
        if isinstance(subject, str):
            self.tabs.setCurrentIndex(_AUDIT)
            return
        where = subject if isinstance(subject, UnitFilter) else UnitFilter()
        ids = _NOTHING if isinstance(subject, UnitFilter) else np.atleast_1d(np.asarray(subject, np.int64))
        self.tabs.setCurrentIndex(_HOLDS if where.held else _ALL)
        self._only, self._to_select = ids if ids.size > 1 else None, ids
        self._wants_focus = True
        self.filters.set_filter(where)

    def _lay_out(self) -> None:
        self._no_units = self.asking_for_units("No units yet")
        self._to_all = button("Show all units", lambda: self.tabs.setCurrentIndex(_ALL))
        self._no_holds = empty_state(
            "No holds waiting",
            "A unit that is flagged INSPECT, or put on hold by an engineer, waits here for a disposition.",
            self._to_all,
        )
        wider = button("Show every unit", self.filters.clear, "primary")
        self._no_match = empty_state("No unit matches", "Change the search or the filters.", wider)
        self._split = QSplitter(childrenCollapsible=False, handleWidth=10)
        self._body = QStackedWidget()
        for each in (self._split, self._no_units, self._no_holds, self._no_match):
            self._body.addWidget(each)
        listing = panel(column(self.filters, self._body))
        self.tabs = Tabs({"All units": listing, "Holds waiting": listing, "Audit log": self.audit})
        report = button("Report…", lambda: self.session.action_wanted.emit("report"))
        report.setToolTip("Export the inspections that the filters show")
        importing = button("Import…", lambda: self.session.action_wanted.emit("import"))
        importing.setToolTip("Add measurements from files, as history to learn from")
        header = heading("Units", self.tabs, self._everything, importing, report)
        self._content = self.add_view(panel(column(header, self.tabs.views)))
        self._everything.hide()
        self._split.addWidget(self.table)
        self._split.addWidget(self.details)
        self._split.setStretchFactor(0, 1)
        self._split.setSizes([860, 380])
        remember_position(self._split, "units")
        self.details.hide()

    def _tab_chosen(self, tab: int) -> None:
        if tab != _AUDIT:
            self._only = None
            self.filters.set_held(tab == _HOLDS)

    def _rearrange(self) -> None:
        self.session.filter, self._moved = self.filters.where, True
        self._arrange()

    def _arrange(self) -> None:
        if (units := self.session.units) is not None:
            asked = units, self.filters.where, self._only, self.table.sorting
            self.session.runner.run(Lane.QUICK, lambda _: _arranged(*asked), self._show, name="unit order")

    def _show(self, contents: TableContents) -> None:
        units, held, place = contents.units, self.filters.where.held, self.table.currentIndex().row()
        self.table.show_units(contents, stay=not self._moved)
        if self._to_select.size and (units.rows_of(self._to_select) >= 0).any():
            self.table.select_ids(self._to_select)
            self._to_select = _NOTHING
        elif self._wants_first:
            self.table.select_ids(_best_match(contents, self.filters.where.search))
        elif held and contents.rows.size and not self.table.selectionModel().hasSelection():  # on to the next hold
            self.table.select_ids(
                units.ids[contents.rows[[0 if self._moved else min(max(place, 0), len(contents.rows) - 1)]]]
            )
        self._moved = self._wants_first = False
        self.tabs.setTabText(_HOLDS, f"Holds waiting ({units.hold_count:,})")
        self.filters.count.setText(self._count_text(contents))
        self._everything.setVisible(self._only is not None)
        empty = self._no_holds if held and not units.hold_count else self._no_match
        had_focus = self._wants_focus or self._split.isAncestorOf(self.window().focusWidget())
        self._body.setCurrentWidget(self._split if contents.rows.size else empty if units else self._no_units)
        self.filters.setVisible(bool(units))
        if had_focus and self._to_all.isVisible():
            self._to_all.setFocus()
        elif self._wants_focus:  # only now is the table there to take it
            self.table.setFocus()
        self._wants_focus = False
        if self._outdated:
            self.refresh()

    def _count_text(self, contents: TableContents) -> str:
        count, total = len(contents.rows), len(contents.units)
        if self.filters.where.held:
            held = counted(contents.units.hold_count, "unit")
            return f"{held} on hold" + (
                f"; {counted(count, 'attempt')} shown" if count != contents.units.hold_count else ""
            )
        chosen = ", chosen on another page" if self._only is not None else ""
        return f"{count:,} of {total:,} units{chosen}" if count < total else counted(total, "unit")

    def _selected(self) -> None:
        if contents := self.table.cells.contents:
            rows = self.table.selected_rows()
            self.unit_actions.enable_for(contents.units.ids[rows])
            self.details.show_rows(contents, rows)

    def _find(self) -> None:
        search = self.audit.search if self.tabs.currentIndex() == _AUDIT else self.filters.search
        search.setFocus()
        search.selectAll()

    def _select_first(self) -> None:
        """Select the best match once the search ends. A scanner's Enter arrives before that."""
        self._wants_first = True
        self.filters.search.selectAll()  # the next scan replaces it
        self._rearrange()


def _best_match(contents: TableContents, search: str) -> Ints:
    """Return the id of the first unit whose serial equals the search text, or else of the first unit."""
    rows = contents.rows[:_MOST_SCANNED]
    serials = contents.units.facts["serial"][rows].str.to_lowercase()
    exact = rows[serials.eq_missing(search.strip().lower()).to_numpy()]
    return contents.units.ids[(exact if exact.size else rows)[:1]]


def _arranged(
    units: Units, where: UnitFilter, only: Ints | None, sorting: tuple[ListColumn, bool] | None
) -> TableContents:
    """Filter and sort the units, on a worker thread. Unsorted, units are newest first, holds oldest first."""
    chosen = where.matches(units)
    rows = np.flatnonzero(chosen if only is None else chosen & np.isin(units.ids, only))
    rows = rows if where.held else rows[::-1].copy()  # else polars would copy them at each use
    first = ("serial", "time", "reason") if where.held else ("serial", "time", "verdict", "status", "label")
    last = ("log_density", "model_version", "operator", "recorded_at", *([] if where.held else ["reason"]))
    fields = fields_of(units, first, last)
    fields = [each for each in fields if each.name == "serial" or not _is_blank(units, each)]
    if sorting and sorting[0] in fields:
        rows = in_order(units, rows, *sorting)
    _ = units.ids, units.hold_count, units.is_inspection  # worked out here rather than on the window's thread
    return TableContents(units, rows, fields, decimals_of(units), sorting)


def _is_blank(units: Units, field: ListColumn) -> bool:
    """Return whether an optional column has nothing to add, such as the time when no file gave one."""
    if field == ListColumn("fact", "recorded_at"):
        return not (units.facts["recorded_at"] != units.facts["time"]).any()
    return (
        field.kind == "fact"
        and field.name not in ("verdict", "status", "label")
        and not (units.facts[field.name].count() or (field.name == "reason" and units.hold_count))
    )
