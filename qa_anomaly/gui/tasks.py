"""Runs work off the window's thread, in named lanes, and brings the results back to it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import Cancelled, QaError

T = TypeVar("T")
# While the window's thread holds this, tasks wait at their next report. A busy one would halve that thread's speed.
window_first = threading.Lock()


class Lane(Enum):
    """Each lane is one thread, which runs its tasks in order."""

    MAINTENANCE = auto()  # what takes minutes on a large project, such as `verify`. It gives way to storage
    LONG = auto()  # fits, reading files, loading units and exports
    QUICK = auto()  # sorts and plots, which must never wait behind a fit
    FOLDER = auto()  # scans the watched folder, which may be on a share that hangs
    STORAGE = auto()  # writes and quick reads. They are never dropped, even when the window is closing


@dataclass(eq=False)
class Task:
    """Is created and finished on the window's thread. The worker only reads the flags and writes the progress."""

    lane: Lane
    done: Callable[[Any], object] | None
    failed: Callable[[QaError], object] | None
    shown: bool  # in the status bar, with Cancel
    stopped: Callable[[], object] | None = None  # called if Cancel stopped the task before it finished
    cancelled: bool = False
    stale: bool = False
    share: float = 0.0
    doing: str = ""

    def report(self, share: float, doing: str) -> None:
        if self.cancelled or self.stale:
            raise Cancelled
        self.share, self.doing = share, doing
        time.sleep(0)  # lets the window's thread have the GIL
        if window_first.acquire(timeout=1):  # not for ever, in case the window's thread is waiting for this task
            window_first.release()


class TaskRunner(QObject):
    """Call these methods on the window's thread; `done` and `failed` are called there too."""

    failed = Signal(object)  # a QaError that its task had no handler for
    tasks_changed = Signal()
    _finished = Signal(object)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._threads = {lane: ThreadPoolExecutor(1, lane.name.lower()) for lane in Lane}
        self._storage_idle = threading.Event()
        self._storage_idle.set()
        self._latest: dict[str, Task] = {}
        self._closed = False
        self.tasks: list[Task] = []
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self,
        lane: Lane,
        job: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
        *,
        name: str = "",
        shown: bool | None = None,
        stopped: Callable[[], object] | None = None,
    ) -> Task:
        """Queue a job. With a `name` it supersedes the last task of that name, whose result is dropped.

        Long work and upkeep are `shown` in the status bar by default.
        """
        task = Task(lane, done, failed, lane in (Lane.LONG, Lane.MAINTENANCE) if shown is None else shown, stopped)
        if name in self._latest:
            self._latest[name].stale = True
        if name:
            self._latest[name] = task
        if not self._closed:
            self.tasks.append(task)
            future = self._threads[lane].submit(self._execute, task, job)
            future.add_done_callback(lambda future: self._finished.emit((task, future)))
            self.tasks_changed.emit()
        return task

    def _execute(self, task: Task, job: Callable[[Progress], T]) -> T:
        """This runs on the lane's thread."""

        def report(share: float, doing: str) -> None:
            if task.lane is Lane.MAINTENANCE:
                self._storage_idle.wait(0.05)
            task.report(share, doing)

        report(0, "")
        if task.lane is not Lane.STORAGE:
            return job(report)
        self._storage_idle.clear()
        try:
            return job(report)
        finally:
            self._storage_idle.set()

    def on_window(self, call: Callable[[], T]) -> "Future[T]":
        """Run a call on the window's thread. A task that needs Qt calls this from its own thread.

        PySide holds the GIL while Qt waits for a lock, so a call on another thread can hang the window.
        """
        future: Future[T] = Future()
        self._posted.emit((call, future))
        return future

    def is_working(self, name: str) -> bool:
        return name in self._latest

    def has_work(self) -> bool:
        return bool(self._latest)

    def shown(self) -> list[Task]:
        shown = [task for task in self.tasks if task.shown]
        return [task for task in shown if task.lane is not Lane.MAINTENANCE] or shown

    def cancel_shown(self) -> None:
        for task in self.shown():
            task.cancelled = True

    def drop_work(self) -> None:
        for task in self._latest.values():
            task.stale = True

    def close(self) -> None:
        """Stop all other work, and wait until every write is done."""
        self._closed = True
        self.drop_work()
        for task in self.tasks:
            task.stale = task.stale or task.lane is Lane.MAINTENANCE
        for thread in self._threads.values():
            thread.shutdown()

    def _call(self, posted: "tuple[Callable[[], T], Future[T]]") -> None:
        call, future = posted
        try:
            future.set_result(call())
        except Exception as error:  # noqa: BLE001 - the waiting task raises it
            future.set_exception(error)

    def _finish(self, finished: tuple[Task, Any]) -> None:
        task, future = finished
        self.tasks.remove(task)
        self._latest = {name: each for name, each in self._latest.items() if each is not task}
        if self._closed:
            return
        try:
            if not task.stale:
                self._deliver(task, future)
        finally:
            self.tasks_changed.emit()

    def _deliver(self, task: Task, future: Any) -> None:
        error = future.exception()
        if isinstance(error, Cancelled):
            if task.stopped:
                task.stopped()
        elif isinstance(error, QaError):
            (task.failed or self.failed.emit)(error)
        elif error:
            if task.failed:  # so that whoever waits is not left waiting
                task.failed(QaError("Something unexpected went wrong, and this was not done."))
            raise error
        elif task.done:
            task.done(future.result())
