"""Lists the validation units that the draft gets wrong, and suggests formulas that would help."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt

from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.contours import Slice, best_pair, density_slice
from qa_anomaly.core.workbench.figures import number_text
from qa_anomaly.core.workbench.mistakes import MOST_LISTED, Mistake, mistakes
from qa_anomaly.core.workbench.suggestions import Suggestion, suggest
from qa_anomaly.core.workbench.trials import spread_of
from qa_anomaly.gui.pages.model.controller import DraftController, DraftView
from qa_anomaly.gui.pages.model.tab import NO_DEFECTS, ModelTab
from qa_anomaly.gui.plots.contours import ContourPlot
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import button, clear, column, confirm, label, panel, row, text_row

_MOST_OFFERED = 3


class MissesTab(ModelTab):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._mistakes: list[Mistake] = []
        self._suggested_for: DraftView | None = None
        self._heading, self._caption = label(wrap=True), label(role="muted", wrap=True)
        self.list = TextTable("Missed defects and false alarms", TextRows(("Serial", "Outcome", "log p"), [2]))
        self.list.selectionModel().selectionChanged.connect(self._show_unit)
        self.list.activated.connect(self._show_in_units)
        self.readings = TextTable("Its readings", TextRows(("Characteristic", "Reading", "Sigmas"), [1, 2]))
        self.plot = ContourPlot()
        self.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._suggest = button("Suggest formulas", self._look_for_formulas)
        self._suggest.setToolTip("Tries ratios, differences and products on the validation units")
        self._offers = column(spacing=4)
        lists = panel(column(self.list, self.readings))
        lists.setFixedWidth(320)
        about = text_row(self._caption, button("Show in Units", self._show_in_units, "link"))
        heading = text_row(self._heading, self._suggest)
        body = row(lists, column(self.plot, about, spacing=0))
        self.set_content(column(heading, self._offers, body, grows=body))

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.drafts.current and self.drafts.current.model.log_epsilon,)

    def show_units(self, units: Units) -> None:
        current, model = self.current, self.current.model
        self.list.fill([])
        if self._suggested_for is not current:
            clear(self._offers)
        if not (counts := current.tuning.counts(model.log_epsilon)):
            self.say(NO_DEFECTS)
        elif not counts.fn + counts.fp:
            self.say("Every validation unit is judged rightly at this epsilon.")
        else:
            heading = f"{counted(counts.fn, 'missed defect')} and {counted(counts.fp, 'false alarm')} in validation."
            self._heading.setText(
                heading + (f" The worst {MOST_LISTED} are listed." if max(counts.fn, counts.fp) > MOST_LISTED else "")
            )
            self.work(lambda _: mistakes(current.tuning, model, units), self._list)

    def _list(self, found: list[Mistake]) -> None:
        self._mistakes = found
        self.list.fill([(each.name, each.kind, number_text(each.log_density, ",.1f")) for each in found])
        self.list.selectRow(0)

    def _show_unit(self) -> None:
        if not ((rows := self.list.chosen_rows()) and (units := self.session.units)):
            return
        mistake, plan = self._mistakes[rows[0]], units.plan
        model = self.current.model.for_group(mistake.group, mistake.readings)

        def job(_: Progress) -> Slice:
            return density_slice(model, best_pair(model, mistake.readings), mistake.readings, plan=plan)

        def draw(view: Slice) -> None:
            sigmas = (mistake.readings - model.sample.mean(axis=0)) / spread_of(model)
            titles = [plan[each.name].title for each in model.inputs]
            order = dict.fromkeys([*view.pair, *np.argsort(-np.abs(sigmas)).tolist()])
            cells = (
                (titles[i], number_text(mistake.readings[i], ".7g"), number_text(sigmas[i], "+.1f")) for i in order
            )
            self.readings.fill(list(cells))
            self.plot.draw(model, view, model.sample, model.sample[:0], mistake.readings)
            self._caption.setText(f"◆ {mistake.name}, where it stands out most. The bold line bounds OK.")

        self.work(job, draw)

    def _show_in_units(self) -> None:
        if rows := self.list.chosen_rows():
            self.session.page_wanted.emit("Units", self._mistakes[rows[0]].unit_id)

    def _look_for_formulas(self) -> None:
        if units := self.session.units:
            current, settings = self.current, self.current.settings
            job = partial(suggest, current.tuning, settings, units)
            self.session.runner.run(Lane.LONG, job, partial(self._offer, current), name="suggestions")

    def _offer(self, current: DraftView, suggestions: list[Suggestion]) -> None:
        if current is not self.drafts.current:
            return
        self._suggested_for = current
        clear(self._offers)
        if not suggestions:
            self._offers.addWidget(label("No ratio, difference or product gains more than chance would.", "notice"))
        for each in suggestions[:_MOST_OFFERED]:
            name = each.characteristic.name
            add = button(f"Add {name}".replace("&", "&&"), partial(self._add, each), "link")
            add.setMaximumWidth(300)
            add.setToolTip(f"Adds the formula to the plan and fits again. Chance alone: p = {each.chance:.3f}")
            gain = label(each.gain_text, "muted", wrap=True)
            self._offers.addLayout(row(add, gain, grows=gain))

    def _add(self, suggestion: Suggestion) -> None:
        def add() -> None:
            self.session.store(
                lambda project: project.plans.put(suggestion.characteristic), lambda _: self.drafts.fit()
            )

        if self.session.state.in_force:
            warning = "Until you approve a model that includes the new characteristic, units will be NOT JUDGED."
            confirm(self, warning, "Add and fit", add)
        else:
            add()
