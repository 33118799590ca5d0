"""The threads: storage, which never drops a task; the workers, whose results can go stale; and upkeep."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import Cancelled, QaError

T = TypeVar("T")
# While the window's thread holds this, tasks wait at their next report. A busy one would halve that thread's speed.
window_first = threading.Lock()


@dataclass(eq=False)
class Task:
    """Made and finished on the window's thread. Its own thread only reads the flags and writes the progress."""

    done: Callable[[Any], object] | None
    failed: Callable[[QaError], object] | None
    shown: bool  # in the status bar, with Cancel
    minor: bool = False  # upkeep, which the status bar shows only when there is nothing else
    stopped: Callable[[], object] | None = None  # by Cancel, in time
    cancelled: bool = False
    stale: bool = False
    share: float = 0.0
    doing: str = ""

    def report(self, share: float, doing: str) -> None:
        if self.cancelled or self.stale:
            raise Cancelled
        self.share, self.doing = share, doing
        time.sleep(0)  # lets the window's thread have the interpreter
        if window_first.acquire(timeout=1):  # not for ever, in case the window's thread is waiting for this task
            window_first.release()


class Threads(QObject):
    """Call these methods on the window's thread; `done` and `failed` are called there too."""

    failed = Signal(object)  # a QaError that its task had no handler for
    tasks_changed = Signal()
    _finished = Signal(object)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._storage = ThreadPoolExecutor(1, "storage")
        self._worker = ThreadPoolExecutor(1, "worker")
        self._quick = ThreadPoolExecutor(1, "quick")
        self._upkeep = ThreadPoolExecutor(1, "upkeep")
        self._storage_idle = threading.Event()
        self._storage_idle.set()
        self._latest: dict[str, Task] = {}
        self._closed = False
        self.tasks: list[Task] = []
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def store(
        self,
        job: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
        shown: bool = False,
        stopped: Callable[[], object] | None = None,
    ) -> Task:
        """Runs after every earlier `store`, even when the window is closing."""

        def ahead_of_upkeep(progress: Progress) -> T:
            self._storage_idle.clear()
            try:
                return job(progress)
            finally:
                self._storage_idle.set()

        return self._start(self._storage, ahead_of_upkeep, Task(done, failed, shown, stopped=stopped))

    def upkeep(
        self,
        job: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
        shown: bool = True,
    ) -> Task:
        """For what takes minutes on a large project, such as `verify`. No page waits for it, and it gives way."""

        def giving_way(progress: Progress) -> T:
            def report(share: float, doing: str) -> None:
                self._storage_idle.wait(0.05)
                progress(share, doing)

            return job(report)

        return self._start(self._upkeep, giving_way, Task(done, failed, shown, minor=True))

    def work(
        self,
        name: str,
        job: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[QaError], object] | None = None,
        shown: bool = False,
    ) -> Task:
        """Supersedes the last task of this name: that one stops, and its result is dropped.

        Work that is too short to be `shown` has a thread of its own, so that a sort never waits behind a fit.
        """
        if name in self._latest:
            self._latest[name].stale = True
        self._latest[name] = Task(done, failed, shown)
        return self._start(self._worker if shown else self._quick, job, self._latest[name])

    def on_window(self, call: Callable[[], T]) -> "Future[T]":
        """For a task that needs Qt, and to be called from its thread.

        PySide keeps the interpreter while Qt waits for a lock, so a call on another thread can hang the window.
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
        return [task for task in shown if not task.minor] or shown

    def cancel_shown(self) -> None:
        for task in self.shown():
            task.cancelled = True

    def drop_work(self) -> None:
        for task in self._latest.values():
            task.stale = True

    def close(self) -> None:
        """Stops the worker and upkeep, and waits until every write is done."""
        self._closed = True
        self.drop_work()
        for task in self.tasks:
            task.stale = task.stale or task.minor
        for thread in (self._upkeep, self._worker, self._quick, self._storage):
            thread.shutdown()

    def _start(self, thread: ThreadPoolExecutor, job: Callable[[Progress], Any], task: Task) -> Task:
        def run() -> Any:
            task.report(0, "")
            return job(task.report)

        if not self._closed:
            self.tasks.append(task)
            thread.submit(run).add_done_callback(lambda future: self._finished.emit((task, future)))
            self.tasks_changed.emit()
        return task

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
