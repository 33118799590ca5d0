"""Computes histograms, shapes and correlations on a worker thread, and only those that are on the screen."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from qa_anomaly.core.plan import Plan
from qa_anomaly.core.progress import Progress
from qa_anomaly.core.units import Units
from qa_anomaly.core.workbench.survey import Survey, Thumbnail
from qa_anomaly.errors import QaError
from qa_anomaly.gui.pages.characteristics.editing import PlanEditor
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane

T = TypeVar("T")
_SCREENFUL = 8  # histograms
_Key = tuple[str, str]  # a characteristic's meaning and transform, which with the units determine its histogram


class DistributionController(QObject):
    thumbnail_ready = Signal(int)  # a column of the plan

    def __init__(self, session: Session, editor: PlanEditor) -> None:
        super().__init__(editor)
        self._session, self._editor = session, editor
        self._thumbnails: dict[_Key, tuple[object, Thumbnail]] = {}  # each with the `stamp` that it was made for
        self._wanted: dict[int, None] = dict.fromkeys(range(_SCREENFUL))
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._work)
        self._work()  # starts while the page is still being built

    @property
    def units(self) -> Units | None:
        return self._session.units

    @property
    def plan(self) -> Plan:
        return self._editor.plan

    @property
    def stamp(self) -> object:
        """Return a value that changes with the units and their labels, or None until the units match the plan."""
        units = self.units
        if units is None or units.plan.meanings != self.plan.meanings:
            return None
        return self._session.revision, len(units)

    def thumbnail(self, column: int) -> Thumbnail | None:
        """Return the latest histogram of a column. If it is out of date, `thumbnail_ready` is emitted later."""
        stamp, thumbnail = self._thumbnails.get(_key(self.plan, column), (None, None))
        if self.stamp not in (None, stamp):
            self._wanted[column] = None
            self._timer.start()
        return thumbnail

    def ask(
        self,
        name: str,
        question: Callable[[Survey, Progress], T],
        done: Callable[[T], object],
        failed: Callable[[QaError], object] | None = None,
        plan: Plan | None = None,
        lane: Lane = Lane.QUICK,
    ) -> None:
        """Run an analysis on a worker thread, replacing any unfinished one of the same name."""
        units, asked = self.units, plan or self.plan
        if units is not None:
            self._session.runner.run(
                lane, lambda report: question(Survey(units, asked), report), done, failed, name=name
            )

    def resolve(self, name: str, transform: str, done: Callable[[str], object]) -> None:
        """Replace the transform "auto" with the suggested one, and pass that to `done`."""

        def resolved(found: str) -> None:
            done(found)
            self._session.said.emit(f"{name}: {found or 'no transform would help'}.")

        def failed(error: QaError) -> None:
            self._editor.refused.emit(str(error))

        if self.units is None:
            self._editor.refused.emit("The units are still loading, so no transform can be suggested yet.")
        self.ask(f"transform of {name}", lambda analysis, _: analysis.resolved(name, transform), resolved, failed)

    def _work(self) -> None:
        units, plan, stamp = self.units, self.plan, self.stamp
        if units is None or stamp is None or self._session.runner.is_working("histograms"):
            return
        columns = [column for column in self._wanted if column < len(plan.names)]

        def keep(found: dict[int, Thumbnail]) -> None:
            for column, thumbnail in found.items():
                self._thumbnails[_key(plan, column)] = stamp, thumbnail
                self._wanted.pop(column, None)
                self.thumbnail_ready.emit(column)
            self._timer.start()

        if columns:
            self._session.runner.run(
                Lane.QUICK, lambda _: Survey(units, plan).thumbnails(columns), keep, name="histograms"
            )


def _key(plan: Plan, column: int) -> _Key:
    return plan.meanings[column], plan.characteristics[column].transform
