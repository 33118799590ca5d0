"""Plots F1 against epsilon, and precision against recall."""

from qa_anomaly.core.units import Units
from qa_anomaly.gui.pages.model.controller import DraftController
from qa_anomaly.gui.pages.model.tab import NO_DEFECTS, ModelTab
from qa_anomaly.gui.plots.scores import F1Plot, PrecisionRecallPlot
from qa_anomaly.gui.widgets import column, label

_CAPTION = (
    "Precision is the share of flagged units that are defective. These validation units hold more defects than "
    "production does, so expect less at the Station."
)


class CurvesTab(ModelTab):
    def __init__(self, drafts: DraftController) -> None:
        super().__init__(drafts)
        self.f1, self.precision_recall = F1Plot(), PrecisionRecallPlot()
        self.f1.dragged.connect(drafts.drag)
        self.f1.dropped.connect(drafts.epsilon_settled)
        self.set_content(column(self.f1, self.precision_recall, label(_CAPTION, "muted", wrap=True)))

    def show_units(self, units: Units) -> None:
        if not self.current.tuning.defects.size:
            self.say(NO_DEFECTS)
            return
        precision, recall, f1 = self.current.tuning.curves(self.current.picture.cuts)
        self.f1.draw(self.current.picture, precision, recall, f1)
        self.precision_recall.draw(precision, recall)
        self.follow_epsilon()

    def follow_epsilon(self) -> None:
        self.f1.show_epsilon(self.current.model.log_epsilon)
        if counts := self.current.tuning.counts(self.current.model.log_epsilon):
            self.precision_recall.show_counts(counts)
