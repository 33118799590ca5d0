"""The Model page: Fit and Approve, with the evidence for them one tab away."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit

from qa_anomaly.core.language import counted
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.advice import Advice, advise, cautions
from qa_anomaly.gui.pages.model.baseline_tab import BaselineTab
from qa_anomaly.gui.pages.model.contours_tab import ContoursTab
from qa_anomaly.gui.pages.model.controller import DraftController, DraftView
from qa_anomaly.gui.pages.model.curves_tab import CurvesTab
from qa_anomaly.gui.pages.model.figures_card import FiguresCard, FiguresPanel
from qa_anomaly.gui.pages.model.misses_tab import MissesTab
from qa_anomaly.gui.pages.model.table_tabs import BlindSpotsTab, MethodsTab, RehearsalTab, VersionsTab
from qa_anomaly.gui.pages.page import Page, heading
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import (
    Tabs,
    button,
    card,
    choice,
    column,
    label,
    panel,
    restyle,
    row,
    show_text,
)
from qa_anomaly.stats.detectors.methods import METHODS

_CONTOURS, _CURVES, _BASELINE = 0, 1, 3
_ROOMY = 1100  # pixels, from which a tab of tables has room beside the figures
_BEFORE_A_FIT = ("Contours", "Baseline", "Versions")
_METHOD_HELP = {
    "auto": "Chooses from the data, and says what it chose",
    "independent": "One Gaussian a characteristic; blind to how they move together",
    "multivariate": "One Gaussian with the full covariance",
    "average": "The mean of one Gaussian density a characteristic",
    "neighbours": "The distance to the most similar good units; for any shape",
}


class ModelPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.drafts = drafts = DraftController(session, self)
        self._opened = False
        self._advised: tuple[object, ...] = ()
        self._refit = ""
        self.method = choice("Method", METHODS, lambda: drafts.want(method=self.method.currentText()))
        for place, method in enumerate(METHODS):
            self.method.setItemData(place, _METHOD_HELP.get(method), Qt.ItemDataRole.ToolTipRole)
        self.fit_button = button("Fit", drafts.fit, "primary")
        self.fit_button.setToolTip("Learns from the good units. The result is a draft")
        self.reason = QLineEdit(placeholderText="Reason (optional)")
        self.reason.setAccessibleName("Reason for approving")
        self.reason.setToolTip("Why you approve this model. It is kept on record")
        self.approve_button = button("Approve", lambda: drafts.approve(self.reason.text().strip(), self.reason.clear))
        self.approve_button.setToolTip("Puts the model on screen in force at every station")
        self._standing = label(role="muted", wrap=True)
        self._notice = label(role="notice", wrap=True)
        self.contours = ContoursTab(drafts)
        self.tabs = Tabs(
            {
                "Contours": self.contours,
                "Curves": partial(CurvesTab, drafts),
                "Misses": partial(MissesTab, drafts),
                "Baseline": partial(BaselineTab, drafts),
                "Methods": partial(MethodsTab, drafts),
                "Rehearsal": partial(RehearsalTab, drafts),
                "Blind spots": partial(BlindSpotsTab, drafts),
                "Versions": partial(VersionsTab, drafts),
            }
        )
        self._aside = button("", lambda: self.tabs.setCurrentIndex(_BASELINE), "link")
        self._card = FiguresCard(drafts)
        self.tabs.views.setMinimumWidth(1)  # a wide tab makes room for itself: see `_share_width`
        self.tabs.currentChanged.connect(self._share_width)
        self.tabs.currentChanged.connect(lambda: self.setTabOrder(self.tabs, self._aside))
        fitting = (label("Method", "muted"), self.method, self.fit_button, self.reason, self.approve_button)
        body = row(card(self.tabs.views), self._card, spacing=12)
        top = column(heading("Model", self._standing, *fitting), row(self.tabs, None, self._aside))
        content = column(top, body, self._notice, grows=body)  # above, a notice would shift a drag
        self._content = self.add_view(panel(content))
        advice = "A model learns from good units. Import a file of them, or inspect some at the Station."
        self._empty = self.add_view(self.asking_for_units("Nothing to learn from yet", advice))
        drafts.changed.connect(self._drafts_changed)
        for signal in (drafts.epsilon_moved, session.runner.tasks_changed):
            signal.connect(self._show_standing)

    @property
    def figures(self) -> FiguresPanel:
        return self._card.figures

    def prepare(self) -> None:
        _ = self.contours.map, self.figures

    def refresh(self) -> None:
        # Only at first: a version that someone else fits later must not replace the one about to be approved.
        if self.session.state.newest_model and not (self._opened or self.drafts.shown or self.drafts.is_busy):
            self._opened = True
            self.drafts.open(self.session.state.newest_model)
        self.show_view(self._content if self.session.units else self._empty)
        self.drafts.changed.emit()

    def reveal(self, subject: object) -> None:
        """A pair of characteristics, by name."""
        if isinstance(subject, tuple):
            self.contours.show_pair(subject)
            self.tabs.show_view(self.contours)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self.session.state.newest_model:
            self.fit_button.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()

    def _share_width(self) -> None:
        """In a narrow window, the figures stay only beside the plots that follow epsilon."""
        self._card.setVisible(self.width() >= _ROOMY or self.tabs.currentIndex() in (_CONTOURS, _CURVES))
        self.reason.setFixedWidth(240 if self.width() >= _ROOMY else 130)
        self._show_standing()

    def _drafts_changed(self) -> None:
        shown, units = self.drafts.shown, self.session.units
        self.method.setCurrentText(self.drafts.wanted.method)
        for place in range(self.tabs.count()):
            self.tabs.setTabEnabled(place, bool(shown) or self.tabs.tabText(place) in _BEFORE_A_FIT)
        aside = shown.stored.record.set_aside if shown else ()
        show_text(self._aside, f"Review {counted(len(aside), 'unit')} set aside" if aside else "")
        if shown and units:
            self._advise(shown, units)
        self._show_standing()

    def _advise(self, shown: DraftView, units: Units) -> None:
        """Not after each inspection: with many units that would keep the worker busy."""
        growth = 100 * len(units) // len(shown.stored.scores)
        if (subject := (shown, self.session.revision, units.plan.version, units.hold_count, growth)) != self._advised:
            if shown not in self._advised:
                self._show_advice(Advice())
            self._advised = subject
            self.session.runner.run(Lane.LONG, lambda _: advise(shown.stored, units), self._show_advice, name="advice")

    def _show_advice(self, advice: Advice) -> None:
        self._refit = advice.refit
        self._card.show_advice([advice.holds, advice.supervised])
        self._show_standing()

    def _show_standing(self) -> None:
        drafts, state = self.drafts, self.session.state
        shown, in_force = drafts.shown, state.in_force
        can_approve = bool(shown and not (drafts.is_busy or drafts.is_in_force or shown.model.changed_in(state.plan)))
        self.approve_button.setEnabled(can_approve)
        self.reason.setEnabled(can_approve)
        restyle(self.approve_button, "role", "primary" if can_approve else "")
        restyle(self.fit_button, "role", "" if can_approve else "primary")
        facts, notice = [], self._refit
        if shown:
            name = f"Version {shown.version}" + ("" if shown.is_stored else ", retuned")
            facts += [name, shown.model.method, f"from {shown.stored.record.baseline_count:,} units"]
            if shown.settings.with_fit_of(drafts.wanted) != shown.settings and not drafts.is_busy:
                notice = "The settings have changed. Press Fit to use them."
        if drafts.is_in_force:
            facts.append("suspended" if state.suspended_by else "in force")
        elif shown:
            facts.append(f"not in force (version {in_force.version} is)" if in_force else "a draft")
        between = " · " if self.width() >= _ROOMY else "\n"
        self._standing.setText(" · ".join(facts[:-1]) + between + facts[-1] if facts else "")
        warnings = cautions(shown.model, shown.settings, state.plan) if shown else []
        show_text(self._notice, "\n".join(filter(None, [notice, *warnings])))
