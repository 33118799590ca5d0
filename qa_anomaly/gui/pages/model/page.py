"""The Model page."""

from typing import cast

from PySide6.QtWidgets import QComboBox

from qa_anomaly.core.contours import density_slice
from qa_anomaly.core.figures import counts_lines
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.training import Draft, train
from qa_anomaly.gui.pages.page import Page
from qa_anomaly.gui.plots.contours import ContourPlot
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, card, column, empty_state, label, panel, row
from qa_anomaly.stats.densities import METHODS, Method


class ModelPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.draft: Draft | None = None
        self._version = 0
        self.method = QComboBox()
        self.method.addItems(METHODS)
        self.fit_button = button("Fit", self._fit, "primary")
        self.approve_button = button("Approve", self._approve)
        self.figures = label("Press Fit to learn what good units measure like.", wrap=True)
        self.figures.setFixedWidth(360)
        self.axes = (QComboBox(), QComboBox())
        for axis in self.axes:
            axis.activated.connect(self._draw)
        self.contours = ContourPlot()
        heading = row(label("Model", "title"), None, self.method, self.fit_button, self.approve_button)
        caption = label("The bold line is the boundary of OK for a unit whose other readings are typical.", "muted")
        plot = card(row(*self.axes, None), self.contours, caption)
        self._content = panel(column(heading, row(plot, card(self.figures, None), spacing=12)))
        importing = button("Import measurements…", lambda: session.action_wanted.emit("import"), "primary")
        self._empty = empty_state("Nothing to learn from yet", "A model is fitted to good units.", importing)

    def refresh(self) -> None:
        state = self.session.state
        self.show_view(self._content if self.session.units else self._empty)
        in_force = state.in_force.version if state.in_force else 0
        self.approve_button.setEnabled(state.newest_model not in (0, in_force))
        if (version := state.newest_model) != self._version:
            self._version, project = version, self.session.project
            self.session.threads.work("draft", lambda _: project.models.draft(version), self._show)

    def _fit(self) -> None:
        def fitted(draft: Draft) -> None:
            self.session.store(lambda project: project.models.save(draft))

        if units := self.session.units:
            settings = FitSettings(cast(Method, self.method.currentText()))
            self.session.threads.work("fit", lambda progress: train(units, settings, progress), fitted, shown=True)

    def _approve(self) -> None:
        version = self._version
        self.session.store(lambda project: project.approve(version))

    def _show(self, draft: Draft) -> None:
        self.draft, model = draft, draft.model
        lines = [
            f"Model {self._version}: {1000 * model.false_alarm_rate:.3g} false alarms in 1,000",
            model.epsilon_basis,
        ]
        for name, counts in (("Validation", draft.record.validation), ("Test", draft.record.test)):
            lines += ["\n".join([name, *counts_lines(counts)])] if counts else []
        self.figures.setText("\n\n".join([*lines, *model.notes]))
        for place, axis in enumerate(self.axes):
            axis.clear()
            axis.addItems([each.name for each in model.inputs])
            axis.setCurrentIndex(min(place, len(model.inputs) - 1))
        self._draw()

    def _draw(self) -> None:
        if self.draft and (units := self.session.units) and not self.draft.model.changed_in(units.plan):
            model, pair = self.draft.model, (self.axes[0].currentIndex(), self.axes[1].currentIndex())
            defects = units.values[units.defects()][:, model.columns_in(units.plan)]
            self.session.threads.work(
                "contours",
                lambda _: density_slice(model, pair, None, defects),
                lambda view: self.contours.draw(model, view, model.sample, defects),
            )
