"""Shows what the model in force has learnt from cleared units."""

import numpy as np

from qa_anomaly.core.inspection import Inspection
from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.model import Model
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.pages.model.tab import ModelTab
from qa_anomaly.gui.tables import TextRows, TextTable
from qa_anomaly.gui.widgets import button, column, label, text_row
from qa_anomaly.stats.cleared_units import ClearedUnits

_MOST_NAMED = 4


class LearntTab(ModelTab):
    needs_fit = False

    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self._cleared: list[Inspection] = []
        self._heading = label(wrap=True)
        self.table = TextTable("Cleared units", TextRows(("Serial", "Inspected", "Group", "Now accepted")), stretch=[3])
        self.table.activated.connect(self._show_in_units)
        caption = label("To take a lesson back, amend that unit's disposition or exclude it.", "muted", wrap=True)
        self.set_content(
            column(self._heading, self.table, text_row(caption, button("Show in Units", self._show_in_units)))
        )

    def also_depends_on(self) -> tuple[object, ...]:
        return (self.session.state.in_force,)

    def show_units(self, units: Units) -> None:
        self.work(lambda _: self.session.project.lessons.cleared(), self._list)

    def _list(self, learnt: list[tuple[Inspection, ClearedUnits]]) -> None:
        if not (in_force := self.session.state.in_force) or not learnt:
            self.say(
                "Nothing has been learnt yet. When you release as good a unit that only the model held, the model in "
                "force accepts units like it at once."
            )
            return
        self._cleared, model = [each for each, _ in learnt], in_force.model
        self._heading.setText(
            f"Model {in_force.version} has learnt from {counted(len(learnt), 'cleared unit')} since its fit."
        )
        self.table.fill(
            [
                (x.serial, f"{x.time:%Y-%m-%d %H:%M}", lesson.groups[0] or "–", _lesson_text(model, lesson))
                for x, lesson in learnt
            ]
        )

    def _show_in_units(self) -> None:
        for row in self.table.chosen_rows()[:1]:
            number = np.array(self._cleared[row].id)
            self.session.page_wanted.emit("Units", int(unit_ids(Origin.INSPECTION, number)))


def _lesson_text(model: Model, lesson: ClearedUnits) -> str:
    sigmas = lesson.departures[0] / model.spread.sigma
    moved = [place for place in np.argsort(-np.abs(sigmas)) if abs(sigmas[place]) >= 1]
    texts = [f"{model.inputs[i].name} near {lesson.readings[0, i]:.6g} ({sigmas[i]:+.1f} σ)" for i in moved]
    return listed(texts, _MOST_NAMED) if texts else "This mix of usual readings"
