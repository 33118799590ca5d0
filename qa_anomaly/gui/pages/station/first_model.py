"""The Station's notice that a part without a model has enough good units for its first."""

from PySide6.QtWidgets import QLabel, QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.tasks import Lane

_ENOUGH_UNITS = 30


class FirstModelNotice(QLabel):
    """Shows and hides itself."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(
            tr("This part has enough good units for a first model. Tell the engineer."), parent, wordWrap=True
        )
        self.setProperty("role", "notice")
        self._session, self._counted_at = session, -1
        self.hide()
        session.state_settled.connect(self._look)
        session.units_changed.connect(self._count)
        session.settle_soon()

    def _look(self) -> None:
        state = self._session.state
        if state.in_force:
            self.hide()
        elif self.isHidden() or state.change_count != self._counted_at:  # more inspections alone cannot make it fewer
            self._session.need_units()
            self._count()

    def _count(self) -> None:
        session, units = self._session, self._session.units
        if units is None or session.state.in_force:
            return
        self._counted_at = session.state.change_count

        def is_enough() -> bool:
            from qa_anomaly.core.populations import training_units

            return int(training_units(units, None)[0].sum()) >= _ENOUGH_UNITS

        session.runner.run(Lane.QUICK, lambda _: is_enough(), self._show, name="first model")

    def _show(self, is_enough: bool) -> None:
        self.setVisible(is_enough and not self._session.state.in_force)
