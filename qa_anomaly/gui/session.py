"""Holds the window's copy of an open project's state. Pages read from it, and never wait for the database."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import PassphraseError, QaError, StorageError, UnreachableError
from qa_anomaly.gui.tasks import Lane, TaskRunner
from qa_anomaly.project.storage.locations import is_url

if TYPE_CHECKING:
    from qa_anomaly.core.units import Units
    from qa_anomaly.project.project import Project
    from qa_anomaly.project.records import State

T = TypeVar("T")
_OVERDUE = 3  # seconds after which an unanswered poll is reported
_BUSY = "Waiting for the project file: another program is writing to it, or its drive is slow to answer."
_SETTLED_MS = 300
_POLL_MS = 500  # so that a change reaches every station well within two seconds


@dataclass(frozen=True)
class SignIn:
    engineer: str
    passphrase: str


@dataclass(frozen=True)
class PassphraseRequest:
    reason: str
    engineer: str  # the name to offer
    answer: Callable[[SignIn], object]
    decline: Callable[[], object]


class Session(QObject):
    state_changed = Signal()
    state_settled = Signal()  # once, shortly after a burst of changes, for work that must not delay a verdict
    loading_units = Signal()
    units_replaced = Signal()  # just before `units_changed`, where they share no memory with the earlier ones
    units_changed = Signal()
    inspected = Signal(object)  # an Inspection made here, once, after its commit
    reachable_changed = Signal()  # `unreachable` or `backup_problem`
    passphrase_needed = Signal(object)  # PassphraseRequest
    said = Signal(str)  # a message for the status bar
    exported = Signal(object)  # the Path of the file that the last message was about
    page_wanted = Signal(str, object)  # a page's title, and what it should reveal
    action_wanted = Signal(str)  # the name of one of the window's actions

    def __init__(self, project: "Project", state: "State", runner: TaskRunner) -> None:
        super().__init__()
        self.project, self.state, self.runner = project, state, runner
        self.operator = project.operator  # at the Station. This name goes on inspections, and on nothing else
        self.units: Units | None = None  # may lag behind `state`; see `need_units`
        self.revision = 0  # goes up when `units` gains or loses an import, a label, a hold or a disposition
        self.filter = UnitFilter()  # of the Units page, for reports
        self.unreachable: QaError | None = None  # why the last poll failed
        self.backup_problem = ""
        self.in_station_mode = False
        self._units_state: State | None = None
        self._polling = self._closed = False
        self._reading_since: float | None = None  # written by the storage thread
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self._settling = QTimer(self, singleShot=True, interval=_SETTLED_MS)
        self._settling.timeout.connect(self.state_settled)

    def settle_soon(self) -> None:
        if not self._settling.isActive():
            self._settling.start()

    def store(
        self,
        action: Callable[["Project"], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
    ) -> None:
        """Run a write or a quick read on the storage thread. `state` is up to date when `done` is called."""
        self.store_long(lambda project, _: action(project), done, failed, shown=False)

    def store_long(
        self,
        action: Callable[["Project", Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
        shown: bool = True,
        stopped: Callable[[], object] | None = None,
        sign_in: SignIn | None = None,
    ) -> None:
        """Do the same as `store`, with progress and Cancel. Ask for the passphrase if the action needs it."""
        report = failed or self.runner.failed.emit

        def job(progress: Progress) -> "tuple[T, State | QaError]":
            if sign_in:
                self.project.access.unlock(sign_in.passphrase, sign_in.engineer)
            return action(self.project, progress), self._read_state()

        def finish(outcome: "tuple[T, State | QaError]") -> None:
            self._update_state(outcome[1])
            if done and not self._closed:
                done(outcome[0])

        def fail(error: QaError) -> None:
            if isinstance(error, PassphraseError):
                retry = partial(self.store_long, action, done, failed, shown, stopped)
                engineer = sign_in.engineer if sign_in else self.project.operator
                self.passphrase_needed.emit(PassphraseRequest(str(error), engineer, retry, lambda: report(error)))
            elif not self._closed:
                report(error)

        self.runner.run(Lane.STORAGE, job, finish, fail, shown=shown, stopped=stopped)

    def need_units(self) -> None:
        """Bring `units` up to date on a worker thread, unless it already is."""
        if self._units_state == self.state or self.runner.is_working("units") or self._closed:
            return
        previous, self._units_state = self.units, self.state

        def loaded(units: "Units") -> None:
            self.units = units
            if not previous or previous.imports != units.imports or _decisions(previous) != _decisions(units):
                self.revision += 1
            if previous and previous.values.base is not units.values.base:
                self.units_replaced.emit()
            self.units_changed.emit()

        def failed(error: QaError) -> None:
            if isinstance(error, UnreachableError):
                self._update_state(error)
            else:
                self.runner.failed.emit(error)

        self.runner.run(
            Lane.LONG, lambda progress: self.project.units(previous, progress), loaded, failed, name="units"
        )
        self.loading_units.emit()

    def note_backup(self, problem: str) -> None:
        if problem != self.backup_problem and not self._closed:
            self.backup_problem = problem
            self.reachable_changed.emit()

    def reload_units(self) -> None:
        """Load the units again after loading was cancelled or failed."""
        self._units_state = None
        self.need_units()

    def close(self) -> None:
        """Close the project once the pending writes have finished."""
        self._closed = True
        self._timer.stop()
        self._settling.stop()
        self.runner.drop_work()
        self.runner.run(Lane.STORAGE, lambda _: self.project.close())

    def _poll(self) -> None:
        """Pick up the changes that other stations and programs have made."""

        def polled(state: "State | QaError") -> None:
            self._polling = False
            self._update_state(state)

        if not self._polling:
            self._polling = True
            self.runner.run(Lane.STORAGE, lambda _: self._read_state(), polled, polled)
        elif not self.unreachable and (since := self._reading_since) and time.monotonic() - since > _OVERDUE:
            is_server = is_url(self.project.database.location)
            self._update_state(UnreachableError("The server does not answer.") if is_server else StorageError(_BUSY))

    def _read_state(self) -> "State | QaError":
        """Read the state on the storage thread. An error is returned, so that it cannot hide a committed write."""
        self._reading_since = time.monotonic()
        try:
            return self.project.state()
        except QaError as error:
            return error
        finally:
            self._reading_since = None

    def _update_state(self, state: "State | QaError") -> None:
        if self._closed:
            return
        was_unreachable, self.unreachable = self.unreachable, state if isinstance(state, QaError) else None
        if str(was_unreachable) != str(self.unreachable):
            self.reachable_changed.emit()
        if not isinstance(state, QaError) and (state != self.state or was_unreachable):
            if was_unreachable:  # whatever the pages tried to read meanwhile has failed
                self._units_state = None
            self.state = state
            self.state_changed.emit()
            self.settle_soon()


def _decisions(units: "Units") -> object:
    """Return how far the units' labels, holds and dispositions go, whatever has been inspected since."""
    return units.seen._replace(inspection=0)
