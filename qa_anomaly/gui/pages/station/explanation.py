"""Shows the last unit on the contour plot that explains its verdict. It is drawn after the verdict has appeared."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.judging import values_of
from qa_anomaly.core.language import tr
from qa_anomaly.core.model import Model
from qa_anomaly.core.plan import Plan
from qa_anomaly.core.workbench.contours import Slice, best_pair, density_slice
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import column, label
from qa_anomaly.stats.arrays import Floats, stratified_rows

if TYPE_CHECKING:
    from qa_anomaly.gui.plots.contours import ContourPlot

_POINTS = 400


class Explanation(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.plot: ContourPlot | None = None  # pyqtgraph loads when it is first needed
        self.inspection: Inspection | None = None
        self._caption = label(role="muted", wrap=True)
        self._layout = column(self._caption, spacing=2)
        self._layout.setContentsMargins(10, 6, 10, 4)
        self.setLayout(self._layout)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.draw()

    def present(self, inspection: Inspection | None) -> None:
        if inspection is not self.inspection:
            self.inspection = inspection
            self.draw()

    def draw(self) -> None:
        inspection, state = self.inspection, self._session.state
        if not state.in_force or state.suspended_by:
            self._say(tr("There is no plot, because no model is in force."))
        elif inspection is None:
            hint = tr("To see a verdict again, click one of the last units or press Ctrl+↓.")
            self._say(f"{tr('Each unit is shown here among the good ones.')}\n{hint}")
        elif (inspection.plan_version, inspection.model_version) != (state.plan.version, state.in_force.version):
            self._say(tr("There is no plot, because the plan or the model has changed since."))
        else:
            model = state.in_force.model
            self._session.runner.run(
                Lane.QUICK,
                lambda _: _slice(state.plan, model, inspection),
                lambda found: self._draw(inspection, *found),
                name="station plot",
            )

    def _say(self, text: str) -> None:
        self._caption.setText(text)
        self._caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        if self.plot:
            self.plot.hide()

    def _draw(self, inspection: Inspection, model: Model, view: Slice, unit: Floats) -> None:
        from qa_anomaly.gui.plots.contours import ContourPlot

        if inspection is not self.inspection:
            return
        if self.plot is None:
            self.plot = ContourPlot()
            self.plot.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)  # its menu can open files
            self.plot.setSizePolicy(self.sizePolicy())
            self._layout.addWidget(self.plot, 1)
        good = model.sample[stratified_rows(len(model.sample), _POINTS)]
        self.plot.draw(model, view, good, good[:0], unit)
        self.plot.show()
        self._caption.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._caption.setText(_caption(inspection.serial, bool(self.plot.boundary)))


def _caption(serial: str, has_boundary: bool) -> str:
    if not has_boundary:
        return tr("◆ is {serial}, among good units. Its other readings are unusual too.", serial=serial)
    return tr("◆ is {serial}. To be OK, it must lie inside the bold line.", serial=serial)


def _slice(plan: Plan, model: Model, inspection: Inspection) -> tuple[Model, Slice, Floats]:
    """Return the model of the unit's group, its slice on the characteristics that the reasons name, and the unit."""
    columns = model.columns_in(plan)
    unit = values_of(plan, [inspection.entry])[0, columns]
    model = model.for_unit(inspection.entry.tags, unit)
    named = (plan.find(name) for reason in inspection.reasons if reason.figures for name in reason.characteristics)
    blamed = [columns.index(column) for column in named if column in columns]
    first, second, *_ = *dict.fromkeys([*blamed, *best_pair(model, unit)]), 0
    return model, density_slice(model, (min(first, second), max(first, second)), unit, plan=plan), unit
