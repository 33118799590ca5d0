"""The Model page has the Fit and Approve buttons, and a tab for each kind of evidence about the draft."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent

from qa_anomaly.core.language import counted
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.advice import Advice, advise, cautions
from qa_anomaly.gui.pages.model.baseline_tab import BaselineTab
from qa_anomaly.gui.pages.model.contours_tab import ContoursTab
from qa_anomaly.gui.pages.model.controller import DraftController, DraftView
from qa_anomaly.gui.pages.model.curves_tab import CurvesTab
from qa_anomaly.gui.pages.model.figures_card import CARD_WIDTH, FiguresPanel
from qa_anomaly.gui.pages.model.group_chooser import GroupChooser
from qa_anomaly.gui.pages.model.learnt_tab import LearntTab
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
    empty_state,
    label,
    line_edit,
    panel,
    restyle,
    row,
    show_text,
)
from qa_anomaly.stats.detectors.methods import METHODS

_CONTOURS, _CURVES, _BASELINE = 0, 1, 3
_WIDE = 1100  # pixels, from which a tab of tables has room beside the figures
_BEFORE_A_FIT = ("Contours", "Baseline", "Learnt", "Versions")
_FIRST_STEPS = (
    "A model learns what good units measure like. The false alarms to expect and the known defects caught then "
    "appear here.\n\nNothing changes at the Station until you press Approve."
)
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
        self.groups = GroupChooser(drafts)
        self.fit_button = button("Fit", drafts.fit, "primary")
        self.fit_button.setToolTip("Learns from the good units. The result is a draft")
        self.reason = line_edit("Reason for approving", placeholderText="Reason (optional)")
        self.reason.setToolTip("Why you approve this model. It is kept on record")
        self.approve_button = button("Approve", lambda: drafts.approve(self.reason.text().strip(), self.reason.clear))
        self.approve_button.setToolTip("Puts the model on screen in force at every station")
        self._state_label = label(role="muted", wrap=True)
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
                "Learnt": partial(LearntTab, drafts),
                "Versions": partial(VersionsTab, drafts),
            }
        )
        self._aside = button("", lambda: self.tabs.setCurrentIndex(_BASELINE), "link")
        self.figures = FiguresPanel(drafts)
        self._first_steps = empty_state("No model yet", _FIRST_STEPS, button("Fit a model", drafts.fit, "primary"))
        self._card = card(self._first_steps, self.figures)
        self._card.setFixedWidth(CARD_WIDTH)
        self.tabs.views.setMinimumWidth(1)  # a wide tab makes room for itself: see `_share_width`
        self.tabs.currentChanged.connect(self._share_width)
        self.tabs.currentChanged.connect(lambda: self.setTabOrder(self.tabs, self._aside))
        fitting = (
            label("Method", "muted"),
            self.method,
            self.groups,
            self.fit_button,
            self.reason,
            self.approve_button,
        )
        body = row(card(self.tabs.views), self._card, spacing=12)
        top = column(heading("Model", self._state_label, *fitting), row(self.tabs, None, self._aside))
        content = column(top, body, self._notice, grows=body)  # a notice on top would move the plot during a drag
        self._content = self.add_view(panel(content))
        advice = "A model learns from good units. Import a file of them, or inspect some at the Station."
        self._empty = self.add_view(self.asking_for_units("Nothing to learn from yet", advice))
        drafts.changed.connect(self._drafts_changed)
        for signal in (drafts.epsilon_moved, session.runner.tasks_changed):
            signal.connect(self._show_state)

    def refresh(self) -> None:
        # Only at first: a version that someone else fits later must not replace the one about to be approved.
        if self.session.state.newest_model and not (self._opened or self.drafts.current or self.drafts.is_busy):
            self._opened = True
            self.drafts.open(self.session.state.newest_model)
        self.show_view(self._content if self.session.units else self._empty)
        self.drafts.changed.emit()

    def reveal(self, subject: object) -> None:
        """Show the contours of a pair of characteristics, given as a tuple of two names."""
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
        """In a narrow window, show the figures only beside the plots that depend on epsilon."""
        self._card.setVisible(self.width() >= _WIDE or self.tabs.currentIndex() in (_CONTOURS, _CURVES))
        self.reason.setFixedWidth(240 if self.width() >= _WIDE else 130)
        self._show_state()

    def _drafts_changed(self) -> None:
        current, units = self.drafts.current, self.session.units
        self._first_steps.setVisible(not (current or self.session.state.newest_model))
        self.method.setCurrentText(self.drafts.wanted.method)
        for place in range(self.tabs.count()):
            self.tabs.setTabEnabled(place, bool(current) or self.tabs.tabText(place) in _BEFORE_A_FIT)
        aside = current.stored.record.set_aside if current else ()
        show_text(self._aside, f"Review {counted(len(aside), 'unit')} set aside" if aside else "")
        if current and units:
            self._advise(current, units)
        self._show_state()

    def _advise(self, current: DraftView, units: Units) -> None:
        """Update the advice once the units have grown by 1%. Doing so at each inspection would keep the worker busy."""
        growth = 100 * len(units) // len(current.stored.scores)
        if (subject := (current, self.session.revision, units.plan.version, units.hold_count, growth)) != self._advised:
            if current not in self._advised:
                self._show_advice(Advice())
            self._advised = subject
            self.session.runner.run(
                Lane.LONG, lambda _: advise(current.stored, units), self._show_advice, name="advice"
            )

    def _show_advice(self, advice: Advice) -> None:
        self._refit = advice.refit
        self.figures.show_advice([advice.holds, advice.supervised])
        self._show_state()

    def _show_state(self) -> None:
        drafts, state = self.drafts, self.session.state
        current, in_force = drafts.current, state.in_force
        can_approve = bool(
            current and not (drafts.is_busy or drafts.is_in_force or current.model.changed_in(state.plan))
        )
        self.approve_button.setEnabled(can_approve)
        self.reason.setEnabled(can_approve)
        restyle(self.approve_button, "role", "primary" if can_approve else "")
        restyle(self.fit_button, "role", "" if can_approve else "primary")
        facts, notice = [], self._refit
        if current:
            name = f"Version {current.version}" + ("" if current.is_stored else ", retuned")
            facts += [name, current.model.method, f"from {current.stored.record.baseline_count:,} units"]
            if current.settings.with_fit_of(drafts.wanted) != current.settings and not drafts.is_busy:
                notice = "The settings have changed. Press Fit to use them."
        if drafts.is_in_force:
            facts.append("suspended" if state.suspended_by else "in force")
        elif current:
            facts.append(f"not in force (version {in_force.version} is)" if in_force else "a draft")
        between = " · " if self.width() >= _WIDE else "\n"
        self._state_label.setText(" · ".join(facts[:-1]) + between + facts[-1] if facts else "")
        warnings = cautions(current.model, current.settings, state.plan) if current else []
        show_text(self._notice, "\n".join(filter(None, [notice, *warnings])))
