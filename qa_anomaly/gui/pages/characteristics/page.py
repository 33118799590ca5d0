"""The Characteristics page."""

from PySide6.QtWidgets import QGridLayout

from qa_anomaly.core.plan import Plan
from qa_anomaly.errors import QaError
from qa_anomaly.gui.pages.characteristics.grid import PlanGrid
from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.plots.histogram import HistogramPlot
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import card, clear, column, confirm, label, panel, scrolled
from qa_anomaly.stats.histogram import Histogram, histogram
from qa_anomaly.stats.transforms import parse_transform


class CharacteristicsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.grid = PlanGrid()
        self.grid.edited.connect(self._save)
        self.grid.refused.connect(self._refuse)
        self.problem = label(role="error")
        self._plots = QGridLayout()
        advice = label("Type in the last row to add a characteristic.", "muted")
        self._content = panel(
            column(label("Characteristics", "title"), advice, self.grid, self.problem, scrolled(self._plots))
        )

    def refresh(self) -> None:
        self.show_view(self._content)
        self.grid.show_plan(self.session.state.plan)
        if units := self.session.units:
            transforms = [parse_transform(each.transform) for each in units.plan.characteristics]
            self.session.threads.work(
                "histograms",
                lambda _: [
                    histogram(readings, each) for readings, each in zip(units.values.T, transforms, strict=True)
                ],
                lambda histograms: self._draw(units.plan, histograms),
            )

    def _draw(self, plan: Plan, histograms: list[Histogram]) -> None:
        clear(self._plots)
        for place, (characteristic, each) in enumerate(zip(plan.characteristics, histograms, strict=True)):
            plot = HistogramPlot()
            plot.setFixedHeight(170)
            plot.draw(characteristic, each)
            self._plots.addWidget(card(plot), *divmod(place, 4))

    def _save(self, plan: Plan) -> None:
        def save() -> None:
            self.problem.clear()
            self.session.store(
                lambda project: project.plans.save(plan), lambda saved: self.grid.show_plan(saved), self._refuse
            )

        state = self.session.state
        if state.in_force and not state.suspended_by and state.in_force.model.changed_in(plan):
            self.grid.show_plan(state.plan)
            confirm(self, "This suspends the model: units are NOT JUDGED until another is approved.", "Change", save)
        else:
            save()

    def _refuse(self, error: QaError) -> None:
        self.problem.setText(str(error))
        self.grid.show_plan(self.session.state.plan)
