"""Holds the draft that the Model page shows, and fits, tunes, stores and approves it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from qa_anomaly.core.learning.backtest import backtested, train_and_backtest
from qa_anomaly.core.learning.training import Draft
from qa_anomaly.core.model import Model
from qa_anomaly.core.progress import Progress, part_of
from qa_anomaly.core.settings import FitSettings
from qa_anomaly.core.workbench.score_picture import ScorePicture, score_picture
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.errors import QaError
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.stats.counts import exact_interval


class DraftView:
    """Holds a fit, prepared for display on a worker thread, with the epsilon that is currently on the screen."""

    def __init__(self, draft: Draft, version: int = 0) -> None:
        self.tuning = Tuning(draft)
        self.picture: ScorePicture = score_picture(self.tuning)
        self.model: Model = draft.model
        self.settings = draft.record.settings
        self.version, self.stored = version, draft  # the draft as it was last stored
        exact_interval(1, 2)  # loads scipy here, not on the window's thread

    @property
    def is_stored(self) -> bool:
        return abs(self.model.log_epsilon - self.stored.model.log_epsilon) < 1e-12  # allows for rounding


class DraftController(QObject):
    changed = Signal()  # the fit, the project or the settings for the next fit
    fit_started = Signal()
    epsilon_moved = Signal()  # at every step of a drag
    epsilon_settled = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.current: DraftView | None = None
        self.wanted = FitSettings()  # for the next fit
        self._request = self._writes = 0

    @property
    def is_busy(self) -> bool:
        """Return whether the draft on the screen is about to be replaced, or is being stored."""
        return any(map(self.session.runner.is_working, ("fit", "backtest"))) or self._writes > 0

    @property
    def is_in_force(self) -> bool:
        in_force, current = self.session.state.in_force, self.current
        return bool(current and in_force and current.is_stored and current.version == in_force.version)

    def want(self, **settings: Any) -> None:
        self.wanted = replace(self.wanted, **settings)
        self.changed.emit()

    def fit(self) -> None:
        """Start a fit, replacing any that is still running."""
        project, known, settings = self.session.project, self.session.units, self.wanted.for_another_fit()
        request = self._request = self._request + 1

        def job(progress: Progress) -> DraftView:
            units = project.units(known, part_of(progress, 0, 0.1))
            return DraftView(train_and_backtest(units, settings, part_of(progress, 0.1, 1)))

        def fitted(current: DraftView) -> None:
            def stored(version: int) -> None:
                current.version = version
                if request == self._request:
                    self._show(current)

            self._write(lambda _: project.models.save(current.stored), stored)

        self.fit_started.emit()
        self.session.runner.run(Lane.LONG, job, fitted, name="fit")

    def open(self, version: int) -> None:
        models = self.session.project.models
        self._request += 1

        def opened(current: DraftView) -> None:
            self.wanted = current.settings
            self._show(current)

        self.session.runner.run(Lane.QUICK, lambda _: DraftView(models.draft(version), version), opened, name="fit")

    def tune(self, **choice: Any) -> None:
        """Set epsilon by fields of `FitSettings`. If they are invalid, raise `InputError` and change nothing."""
        wanted = self.wanted.with_rule(**choice)
        if current := self.current:
            settings = current.settings.with_rule(**choice)
            current.model, current.settings = current.tuning.model_by(settings), settings
        self.wanted = wanted
        self.epsilon_moved.emit()

    def drag(self, log_epsilon: float) -> None:
        self.tune(log_epsilon=log_epsilon)

    def keep(self, then: Callable[[int], object] | None = None) -> None:
        """Store the draft on the screen as a version, unless it already is one, and pass its number to `then`."""
        if not (current := self.current):
            return
        if current.is_stored:
            if then:
                then(current.version)
            return
        project, known = self.session.project, self.session.units
        retuned = current.tuning.draft_with(current.model, current.settings)

        def store(draft: Draft) -> None:
            def stored(version: int) -> None:
                current.version, current.stored = version, draft
                self.changed.emit()
                if then:
                    then(version)

            self._write(lambda _: project.models.save(draft), stored)

        self.session.runner.run(
            Lane.LONG, lambda progress: backtested(retuned, project.units(known), progress), store, name="backtest"
        )

    def approve(self, reason: str, approved: Callable[[], object]) -> None:
        """Put in force the draft that is on the screen now, whatever is fitted or dragged afterwards."""
        project, units = self.session.project, self.session.units

        def put_in_force(version: int) -> None:
            def done(_: None) -> None:
                self.session.said.emit(f"Model {version} is now in force.")
                approved()

            self._write(lambda progress: project.approve(version, reason, units, progress), done, shown=True)

        self.keep(put_in_force)

    def _show(self, current: DraftView) -> None:
        self.current = current
        self.wanted = current.settings.with_fit_of(self.wanted)  # a rule chosen during the fit is not on screen
        self.changed.emit()

    def _write(self, action: Callable[[Progress], Any], done: Callable[[Any], object], shown: bool = False) -> None:
        def finished(result: Any) -> None:
            self._writes -= 1
            done(result)

        def stopped() -> None:
            self._writes -= 1
            self.changed.emit()

        def failed(error: QaError) -> None:
            stopped()
            self.session.runner.failed.emit(error)

        self._writes += 1
        self.session.store_long(lambda _, progress: action(progress), finished, failed, shown, stopped)
