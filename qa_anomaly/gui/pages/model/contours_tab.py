"""The contours of a chosen pair, and labelling or excluding the units on them."""

from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel

from qa_anomaly.core.cloud import Cloud, cloud_of
from qa_anomaly.core.contours import Slice, density_slice, nearby
from qa_anomaly.core.figures import counted
from qa_anomaly.core.mistakes import unit_name
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.readings import name_key
from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.model.bench import Bench
from qa_anomaly.gui.pages.model.tab import Tab, choice
from qa_anomaly.gui.plots.unit_map import UnitMap
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import button, column, label, panel, row
from qa_anomaly.project.marks import Mark, Marking
from qa_anomaly.stats.arrays import Ints

_NONE = np.zeros(0, np.int64)


class ContoursTab(Tab):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._pair: tuple[str, ...] = ()  # by name, so that it outlasts a refit
        self._chosen: Ints = _NONE  # unit ids
        self._through: int | None = None  # the id of the unit that the slice goes through
        self._undoing: list[Marking] = []
        self.axes = [choice(name, self._choose_pair) for name in ("Across", "Up")]
        for axis in self.axes:
            axis.setMaximumWidth(200)
        self._against, self._legend = label("against", "muted"), QLabel(textFormat=Qt.TextFormat.RichText)
        self.map = UnitMap()
        self.map.chosen.connect(self._choose)
        self._caption, self._count = label(role="muted", wrap=True), label()
        self._count.setMaximumWidth(220)
        self._actions = panel(
            row(
                self._count,
                button("Show in Units", self._show_in_units, "link"),
                None,
                button("Label good", lambda: self._mark("good")),
                button("Label defective", lambda: self._mark("defective")),
                button("Exclude…", self._ask_reason),
            )
        )
        self._help = label("Click a unit, or drag a box, to label or exclude. The wheel zooms; Shift pans.", "muted")
        self._undo = button("Undo", self._undo_marks, "link")
        footer = panel(row(self._help, self._undo, self._actions))
        footer.setFixedHeight(self._actions.sizeHint().height())
        pair = row(self.axes[1], self._against, self.axes[0], None, self._legend)
        self.set_content(column(pair, self.map, self._caption, footer, spacing=4))
        self._show_chosen()

    def show_pair(self, names: tuple[str, ...]) -> None:
        self._pair = names
        self.redraw()

    def refresh(self, units: Units) -> None:
        model = self.shown.model
        columns = model.columns_in(units.plan)
        pair = self._fill_axes([units.plan.names[column] for column in columns])
        row = -1 if self._through is None else units.rows_of(np.array([self._through]))[0]
        through = units.values[row, columns] if row >= 0 and len(columns) > 2 else None

        def job(_: Progress) -> tuple[Slice, Cloud]:
            defects = nearby(model, units.values[np.flatnonzero(units.defects())[-2000:]][:, columns], pair)
            view = density_slice(model, pair, through, defects, plan=units.plan)
            return view, cloud_of(units, [columns[each] for each in pair], view)

        def draw(result: tuple[Slice, Cloud]) -> None:
            before, zoom = self.map.view, self.map.viewRect()
            self.map.draw_cloud(self.shown.model, *result)
            if before and before.pair == pair and np.array_equal([*before.x, *before.y], [*result[0].x, *result[0].y]):
                self.map.setRange(zoom, padding=0)
            self._describe(*result, unit_name(units, row) if through is not None else "")
            self._show_chosen()

        self.work(job, draw)

    def follow_epsilon(self) -> None:
        if not self._task:  # else the contours on screen may be another fit's
            self.map.move_boundary(self.shown.model.log_epsilon)

    def _fill_axes(self, names: list[str]) -> tuple[int, int]:
        keys = [name_key(name) for name in names]
        wanted = [keys.index(name_key(name)) for name in self._pair if name_key(name) in keys]
        if len(wanted) < len(self._pair):
            self.session.said.emit("A characteristic of that pair is not in this model.")
        first, second, *_ = wanted if len(wanted) == 2 else (0, min(1, len(names) - 1))
        self._pair = (names[first], names[second])
        for axis, place in zip(self.axes, (first, second), strict=True):
            axis.clear()
            axis.addItems(names)
            axis.setCurrentIndex(place)
        for widget in (*self.axes, self._against):
            widget.setVisible(len(names) > 1)
        return first, second

    def _describe(self, view: Slice, cloud: Cloud, through: str) -> None:
        caption = "OK lies between the bold lines." if view.is_curve else "OK lies inside the bold line."
        if len(view.through) > len(set(view.pair)):
            others = f"those of {through}" if through else "typical"
            caption = f"A slice: the bold line bounds OK only for units whose other readings are {others}."
        if cloud.beyond:
            caption += f" Beyond the plot: {counted(cloud.beyond, 'unit')}."
        self._caption.setText(caption + " Labels give p(x)." * (not view.is_curve))
        kinds = (
            ("●", "good", colours().muted, cloud.good),
            ("✕", "defective", colours().bad, cloud.defects),
            ("▲", "doubtful", colours().warning, cloud.doubtful),
            ("□", "excluded", colours().muted, cloud.excluded),
        )
        keys = (f"<span style='color: {tint}'>{sign}</span> {name}" for sign, name, tint, rows in kinds if rows.size)
        self._legend.setText("&nbsp; &nbsp;".join(keys))

    def _choose_pair(self) -> None:
        self.show_pair(tuple(axis.currentText() for axis in self.axes))

    def _choose(self, rows: Ints) -> None:
        self._chosen = self.map.cloud.units.ids[rows] if self.map.cloud else _NONE
        self._show_chosen()
        if (through := int(self._chosen[0]) if len(self._chosen) == 1 else None) != self._through:
            self._through = through
            self.redraw()

    def _show_chosen(self) -> None:
        if cloud := self.map.cloud:
            rows = cloud.units.rows_of(self._chosen)
            self.map.ring(rows := rows[rows >= 0])
            self._count.setText(unit_name(cloud.units, rows[0]) if len(rows) == 1 else counted(len(rows), "unit"))
        self._actions.setVisible(bool(self._chosen.size))
        self._help.setVisible(not self._chosen.size)
        self._undo.setVisible(bool(self._undoing) and not self._chosen.size)

    def _show_in_units(self) -> None:
        self.session.page_wanted.emit("Units", int(self._chosen[0]) if len(self._chosen) == 1 else self._chosen)

    def _ask_reason(self) -> None:
        dialog = QInputDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Exclude from fits")
        dialog.setLabelText(f"<p>Why should the model not learn from {escape(self._count.text())}?</p>")
        dialog.setOkButtonText("Exclude")
        dialog.textValueSelected.connect(lambda reason: self._mark("excluded", reason))
        dialog.open()

    def _mark(self, mark: Mark, reason: str = "") -> None:
        ids, units = self._chosen, self.session.units

        def marked(undoing: list[Marking]) -> None:
            self._undoing = undoing
            self._undo.setText(f"Undo: {counted(len(ids), 'unit')} {mark}")
            self._choose(_NONE)

        self.session.store(lambda project: project.marks.add(ids, mark, reason, units), marked)

    def _undo_marks(self) -> None:
        undoing, units = self._undoing, self.session.units

        def undone(_: object) -> None:
            self._undoing = []
            self._show_chosen()

        self.session.store(lambda project: project.marks.apply(undoing, units), undone)
