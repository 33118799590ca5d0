"""Bringing a file of measurements into a new or the open project."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QInputDialog

from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import show_message, tooltip
from qa_anomaly.importers.options import Ambiguous, ReadOptions

if TYPE_CHECKING:
    from qa_anomaly.core.measurements import Measurements
    from qa_anomaly.gui.main_window import MainWindow
    from qa_anomaly.project.history import Imported
    from qa_anomaly.project.project import Project


class ImportFlow:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        new = window.add_command(
            "new_from_file", "File", "&New from a file…", lambda: self._choose(self._create), needs_project=False
        )
        window.menus["File"].insertAction(window.commands["new_from_drawing"], new)
        window.add_command("import", "Project", "&Import measurements…", lambda: self._choose(self._add), "Ctrl+I")

    def _choose(self, then: Callable[["Measurements"], None]) -> None:
        for path in files.ask_to_open(self._window, "Choose a file of measurements", "Tables (*.csv *.tsv *.txt)"):
            self._read(path, ReadOptions(), then)

    def _read(self, path: Path, options: ReadOptions, then: Callable[["Measurements"], None]) -> None:
        def read(progress: Progress) -> "Measurements":
            from qa_anomaly.importers.files import read_file

            return read_file(path, options, progress)

        def failed(error: QaError) -> None:
            if not isinstance(error, Ambiguous):
                self._window.show_error(error)
                return
            choice, answered = QInputDialog.getItem(
                self._window, "Import", tooltip(error.question), error.choices, 0, False
            )
            if answered:
                answer: dict[str, Any] = {error.option: choice}
                self._read(path, replace(options, **answer), then)

        self._window.threads.work("read", read, then, failed, shown=True)

    def _create(self, measurements: "Measurements") -> None:
        name = f"{Path(measurements.source).stem}.qaproj"
        if path := files.ask_to_save(self._window, "New project", files.PROJECTS, name, replace=False):

            def created(_: Progress) -> "Project":
                from qa_anomaly.project.project import Project

                return Project.create(path)

            self._window.load(created, lambda _: self._add(measurements))

    def _add(self, measurements: "Measurements") -> None:
        def added(session: Session, imported: "Imported") -> None:
            session.said.emit(f"{measurements.source}: {imported.units:,} units added.")
            session.page_wanted.emit("Units", None)
            if measurements.problems:
                show_message(self._window, "Some cells could not be read.", "\n".join(measurements.problems))

        if session := self._window.session:
            session.store_long(
                lambda project, progress: project.history.add(measurements, progress),
                lambda imported: added(session, imported),
            )
