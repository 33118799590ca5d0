"""Bringing files, folders or the clipboard into a new or the open project, by menu or by dropping them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent, QGuiApplication

from qa_anomaly.core.language import counted, listed
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.dialogs.importing.withdrawal import ImportsDialog
from qa_anomaly.gui.preloading import load_libraries
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.importers.options import Pasted, ReadOptions, Source

if TYPE_CHECKING:
    from qa_anomaly.gui.dialogs.importing.outcome import Outcome
    from qa_anomaly.importers.interpreting import ParsedFile
    from qa_anomaly.project.history import Imported
    from qa_anomaly.project.project import Project

_DRAGS = (QEvent.Type.DragEnter, QEvent.Type.DragMove, QEvent.Type.Drop)


class ImportFlow(QObject):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        window.add_command(
            "new_from_file", "File", "&New from a file…", lambda: self._choose(None), needs_project=False
        )
        window.add_command("import", "Project", "&Import measurements…", lambda: self._choose(window.session), "Ctrl+I")
        window.add_command("import_folder", "Project", "Import a &folder…", self._choose_folder, needs_project=False)
        window.add_command("paste", "Project", "Paste measure&ments…", self._paste, "Ctrl+Shift+V", needs_project=False)
        window.add_command("imports", "Project", "Withdraw an im&port…", self._list_imports)
        window.add_command("profiles", "Project", "Import profi&les…", self._list_profiles)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in _DRAGS or not isinstance(event, QDropEvent):
            return False
        paths = [] if self._window.in_station_mode else _paths_in(event.mimeData())
        if not paths:
            event.ignore()
            return True
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the file
        event.accept()
        if event.type() == QEvent.Type.Drop:
            self._take_paths(paths)
        return True

    def start(self, sources: Sequence[Source], session: Session | None) -> None:
        """Read on the worker, then open the dialog. With no session, the units go into a new project."""
        project = session.project if session else None

        def read(progress: Progress) -> "Outcome":
            load_libraries(progress)  # just after the launch, that would else go on beside the dialog
            progress(0, "Reading")
            from qa_anomaly.gui.dialogs.importing.outcome import read_outcome

            return read_outcome(sources, ReadOptions(), project.history if project else None, progress)

        def show(outcome: "Outcome") -> None:
            from qa_anomaly.gui.dialogs.importing.dialog import ImportDialog

            take = partial(self._add, session) if session else self._create
            confirm = partial(_confirm, session) if session else None
            dialog = ImportDialog(self._window, self._window.runner, sources, project, take, confirm)

            def fill() -> None:
                dialog.show_outcome(outcome)
                QTimer.singleShot(0, dialog, dialog.open)

            QTimer.singleShot(0, dialog, fill)  # building, filling and painting it in one go would stall the window

        if sources and not self._window.in_station_mode:
            self._window.runner.run(Lane.LONG, read, show, name="read")

    def _choose(self, session: Session | None) -> None:
        from qa_anomaly.importers.files import SUFFIXES

        kinds = f"Measurements (*{' *'.join(SUFFIXES)});;All files (*)"
        self.start(files.ask_to_open(self._window, "Choose files of measurements", kinds, many=True), session)

    def _choose_folder(self) -> None:
        if folder := files.ask_for_folder(self._window, "Choose a folder of measurements"):
            self.start([folder], self._window.session)

    def _paste(self) -> None:
        content = QGuiApplication.clipboard().mimeData()
        if content and (paths := _paths_in(content)):
            self.start(paths, self._window.session)
        elif content and content.text().strip():
            self.start([Pasted(content.text())], self._window.session)
        else:
            self._window.show_error(InputError("The clipboard holds no table. Copy the cells with their header."))

    def _take_paths(self, paths: list[Path]) -> None:
        projects = [path for path in paths if path.suffix.lower() == ".qaproj"]
        others = [path for path in paths if path not in projects]
        if projects[1:]:
            self._window.show_error(InputError("The window shows one project at a time. Drop only one."))
        elif projects:
            self._window.open_project(str(projects[0]), lambda session: self.start(others, session))
        else:
            self.start(others, self._window.session)

    def _create(self, parsed_files: "list[ParsedFile]") -> bool:
        name = f"{Path(parsed_files[0].file_name).stem}.qaproj"
        if not (path := files.ask_to_save(self._window, "New project", files.PROJECTS, name, replace=False)):
            return False
        if path.exists():
            self._window.show_error(InputError(f"{path.name} is there already. Choose another name."))
            return False
        added: list[Imported] = []

        def created(progress: Progress) -> "Project":
            from qa_anomaly.project.project import Project

            project = Project.create(path)
            try:
                added.extend(project.history.add_parsed(parsed_files, progress))
            except BaseException:
                with suppress(QaError, OSError):
                    project.database.discard_if_empty()
                project.close()
                raise
            return project

        self._window.load(created, lambda session: _show_added(session, added))
        return True

    def _add(self, session: Session, parsed_files: "list[ParsedFile]") -> bool:
        session.store_long(
            lambda project, progress: project.history.add_parsed(parsed_files, progress), partial(_show_added, session)
        )
        return True

    def _list_imports(self) -> None:
        if session := self._window.session:
            session.store(
                lambda project: project.history.imports(),
                lambda found: ImportsDialog(self._window, session, found).open(),
            )

    def _list_profiles(self) -> None:
        from qa_anomaly.gui.dialogs.importing.profiles import ProfilesDialog

        if session := self._window.session:
            session.store(
                lambda project: project.history.profiles.all(),
                lambda found: ProfilesDialog(self._window, session, found, partial(self._choose, session)).open(),
            )


def _confirm(session: Session, parsed_files: "list[ParsedFile]") -> None:
    session.store(
        lambda project: project.history.confirm(parsed_files),
        lambda names: session.said.emit(f"Such files are now read by the import profile {listed(names, 3)}."),
    )


def _paths_in(content: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in content.urls() if url.isLocalFile()]


def _show_added(session: Session, added: "list[Imported]") -> None:
    units, new = sum(each.units for each in added), sum(not each.known for each in added)
    session.said.emit(f"{counted(units, 'unit')} added from {counted(new, 'file')}." if added[1:] else added[0].text)
    session.page_wanted.emit("Units" if units else "Characteristics", None)
