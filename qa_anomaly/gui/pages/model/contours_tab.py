"""Shows the density contours of a pair of characteristics, where units can be labelled or excluded."""

from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence, QShortcut

from qa_anomaly.core.groups import Groups
from qa_anomaly.core.language import counted
from qa_anomaly.core.learning.grouping import labels_of
from qa_anomaly.core.model import Model
from qa_anomaly.core.populations import known_defects
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.trends.change_detection import in_groups
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.contours import Plane, Slice, density_slice, most_informative_pair, nearby, plane_around
from qa_anomaly.core.workbench.scatter import Scatter, scatter_of
from qa_anomaly.gui.marking import Marker
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.pages.model.tab import ModelTab
from qa_anomaly.gui.plots.unit_map import UnitMap
from qa_anomaly.gui.widgets import button, choice, column, label, panel, row, show_text, text_row
from qa_anomaly.project.marks import Mark
from qa_anomaly.stats.arrays import Floats, Ints, sample_of

_NONE = np.zeros(0, np.int64)
_HELP = "Click a unit, or drag a box, to label or exclude it."
_KEYS = (
    "The wheel, + and − zoom. Shift with a drag or an arrow key pans.\n"
    "Arrow keys go from unit to unit, and Page Down through the defects.\n"
    "Enter chooses that unit, and Ctrl+A all in view. Shift+F10 opens the menu."
)
_Drawing = tuple[Plane, Scatter, Floats | None]


class ContoursTab(ModelTab):
    """Shows the units of a pair even when no model covers both characteristics."""

    needs_fit = False

    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._pair: tuple[str, ...] = ()  # the engineer's choice; by name, so that it survives a refit
        self._chosen: Ints = _NONE  # unit ids
        self._through: int | None = None  # the id of the unit that the slice goes through
        self._marker = Marker(self.session, self)
        self._marker.changed.connect(lambda: self._choose(_NONE))
        QShortcut(QKeySequence.StandardKey.Undo, self, self._marker.undo)
        self.axes = [choice(name, chosen=self._choose_pair) for name in ("Across", "Up")]
        self.group = choice("Group", chosen=self._choose_group)
        drafts.epsilon_settled.connect(self._describe)
        self._in_units = button("", self._show_in_units, "link")
        self._in_units.setToolTip("On the Units page")
        self._caption = label(role="muted", wrap=True)
        marks: dict[str, Mark] = {"Label good": "good", "Label defective": "defective", "Exclude…": "excluded"}
        self._actions = panel(row(*(button(text, partial(self._mark, mark)) for text, mark in marks.items()), None))
        self._undo = button("Undo", self._marker.undo, "link")
        self._help = panel(text_row(label(_HELP, "muted", wrap=True), self._undo))
        self._help.setToolTip(_KEYS)
        for footer in (self._help, self._actions):  # the plot stays put when one replaces the other
            footer.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        pairing = row(self.axes[1], label("against", "muted"), self.axes[0], self.group, None, self._in_units)
        self.map = UnitMap()
        self.map.chosen.connect(self._choose)
        self.set_content(column(pairing, self.map, self._caption, self._help, self._actions, spacing=4, grows=self.map))

    def show_pair(self, names: tuple[str, ...]) -> None:
        self._pair = names
        self.invalidate()

    def show_units(self, units: Units) -> None:
        if not units.plan.names:
            self.say("There are no characteristics to plot. Add some on the Characteristics page.")
            return
        if not (current := self.drafts.current) and self.session.state.newest_model and self.drafts.is_busy:
            self.say("Opening the model…")
            return
        model = current.model if current and not current.model.changed_in(units.plan) else None
        wanted = [place for name in self._pair if (place := units.plan.find(name)) is not None]
        self._list_groups(model.groups if model else None)
        self.work(partial(_drawing, units, model, self.group.currentText(), wanted, self._through), self._draw)
        self._show_chosen()

    def release_units(self) -> None:
        self.map.cloud = None

    def follow_epsilon(self) -> None:
        if not self._task:  # else the contours on screen may be another fit's
            self.map.move_boundary(self.current.model.log_epsilon)

    def _draw(self, drawing: _Drawing) -> None:
        view, cloud, defect_scores = drawing
        for axis, place in zip(self.axes, cloud.columns, strict=True):
            axis.clear()
            axis.addItems(cloud.units.plan.names)
            axis.setCurrentIndex(place)
            axis.setEnabled(axis.count() > 1)
        model = self.current.model.for_group(self.group.currentText()) if self.drafts.current else None
        self.map.draw_cloud(model, view, cloud, defect_scores)
        self._describe()
        self._show_chosen()

    def _describe(self) -> None:
        if self._task or not (cloud := self.map.cloud):
            return
        has_pale = self.map.show_defects(self.current.model.log_epsilon if self.drafts.current else 0)
        if view := self.map.view:
            row = _row_of(cloud.units, self._through)
            caption = _caption(view, cloud.units.name_at(row) if row >= 0 else "", bool(self.map.boundary), has_pale)
        else:
            caption = "Contours appear once a model has learnt what is plotted here."
        self._caption.setText(caption + (f" Beyond the plot: {counted(cloud.beyond, 'unit')}." if cloud.beyond else ""))

    def _list_groups(self, groups: Groups | None) -> None:
        chosen = self.group.currentText()
        self.group.clear()
        self.group.addItems(groups.names if groups else ())
        self.group.setCurrentText(chosen)
        self.group.setVisible(groups is not None)

    def _choose_group(self) -> None:
        self._chosen, self._through = _NONE, None
        self._choose_pair()

    def _choose_pair(self) -> None:
        self.show_pair(tuple(axis.currentText() for axis in self.axes))

    def _choose(self, rows: Ints) -> None:
        self._chosen = self.map.cloud.units.ids[rows] if self.map.cloud else _NONE
        self._show_chosen()
        if (through := int(self._chosen[0]) if len(self._chosen) == 1 else None) != self._through:
            self._through = through
            self._choose_pair()

    def _show_chosen(self) -> None:
        name = ""
        if cloud := self.map.cloud:
            rows = cloud.units.rows_of(self._chosen) if self._chosen.size else _NONE
            self.map.ring(rows := rows[rows >= 0])
            if rows.size:
                name = cloud.units.name_at(rows[0]) if len(rows) == 1 else counted(len(rows), "unit")
        show_text(self._in_units, name and f"Show {name[:24].replace('&', '&&')}")
        (self._help if name else self._actions).hide()
        (self._actions if name else self._help).show()
        show_text(self._undo, self._marker.last and f"Undo: {self._marker.last}")

    def _show_in_units(self) -> None:
        self.session.page_wanted.emit("Units", self._chosen)

    def _mark(self, mark: Mark) -> None:
        self._pair = tuple(axis.currentText() for axis in self.axes)
        self._marker.mark(self._chosen, mark)


def _drawing(
    units: Units, model: Model | None, group: str, wanted: list[int], through: int | None, _: Progress
) -> _Drawing:
    """Compute the plot on a worker thread. `wanted` holds plan columns; unless there are two, a pair is chosen."""
    inputs = model.columns_in(units.plan) if model else []
    members = in_groups(labels_of(units, model.grouping_tags), [group]) if model and group else None
    model = model and model.for_group(group)
    if len(wanted) != 2:
        wanted = (
            [inputs[each] for each in most_informative_pair(model)] if model else [0, min(1, len(units.plan.names) - 1)]
        )
    if not (model and set(wanted) <= set(inputs)):
        plane = plane_around(sample_of(units.values, 4000), (wanted[0], wanted[1]))
        return plane, scatter_of(units, wanted, plane, members), None
    pair, row = (inputs.index(wanted[0]), inputs.index(wanted[1])), _row_of(units, through)
    unit = units.values[row, inputs] if row >= 0 and len(inputs) > len(set(pair)) else None
    known = known_defects(units) if members is None else known_defects(units) & members
    defects = nearby(model, units.values[np.flatnonzero(known)[-2000:]][:, inputs], pair)
    view = density_slice(model, pair, unit, defects, plan=units.plan)
    cloud = scatter_of(units, wanted, view, members)
    return view, cloud, view.scores_of(model, units.values[cloud.defects][:, inputs])


def _row_of(units: Units, unit_id: int | None) -> int:
    return -1 if unit_id is None else int(units.rows_of(np.array([unit_id]))[0])


def _caption(view: Slice, through: str, has_boundary: bool, has_pale: bool) -> str:
    others = f"those of {through}" if through else "typical"
    if len(view.through) == len(set(view.pair)):
        inside = "OK lies between the bold lines." if view.is_curve else "OK lies inside the bold line."
        return inside if has_boundary else "The OK boundary lies outside this plot."
    if not has_boundary:
        return f"A slice: the OK boundary is not on this plot for units whose other readings are {others}."
    hint = " A pale ✕ is a defect that its other readings give away: click it." if has_pale and not through else ""
    return f"A slice: the bold line bounds OK only for units whose other readings are {others}.{hint}"
