"""Verifies, copies, backs up and restores projects, in the background so that no verdict is delayed."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMessageBox

import qa_anomaly as qa
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.dialogs.acceptance import AcceptanceDialog
from qa_anomaly.gui.dialogs.backups import BackupsDialog
from qa_anomaly.gui.dialogs.details import DetailsDialog
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import message_box, show_message

if TYPE_CHECKING:
    from qa_anomaly.project.backups import Backup
    from qa_anomaly.project.verification import Verification

_FIRST_BACKUP_MS, _BACKUP_CHECK_MS = 20_000, 300_000  # opening a project and its first verdicts come first


class MaintenanceFlow(QObject):
    def __init__(self, window: Shell) -> None:
        super().__init__(window)
        self._window = window
        window.add_command("save_copy", "File", "&Save a copy…", self._save_copy, QKeySequence.StandardKey.SaveAs)
        window.add_command("restore", "File", "Restore a &backup…", self._list_backups, needs_project=False)
        window.add_command("verify", "Project", "&Verify the records", self._verify)
        window.add_command("accept_records", "Project", "Accept the records as they are…", self._accept_records)
        self.backup_timer = QTimer(self, singleShot=True)
        self.backup_timer.timeout.connect(self._back_up_if_due)
        window.session_changed.connect(lambda: self.backup_timer.start(_FIRST_BACKUP_MS))

    def _verify(self) -> None:
        if session := self._window.session:
            name = f"The project {session.project.database.name}"
            self._window.runner.run(
                Lane.MAINTENANCE, session.project.verify, lambda found: show_verified(self._window, name, found)
            )

    def _accept_records(self) -> None:
        if session := self._window.session:
            AcceptanceDialog(self._window, session).open()

    def _save_copy(self) -> None:
        window = self._window
        if not (session := window.session):
            return
        name = f"{session.project.database.name} {date.today()}.qaproj"
        if path := files.ask_to_save(window, "Save a copy", files.PROJECTS, name, replace=False):
            window.runner.run(
                Lane.MAINTENANCE,
                lambda progress: session.project.copy_to(path, progress),
                lambda found: show_verified(window, f"The copy {path.name}", found),
            )

    def _back_up_if_due(self) -> None:
        if not (session := self._window.session):
            return

        def job(progress: Progress) -> str:
            session.project.back_up_if_due(progress)
            return session.project.continuity.damage_warning()

        def failed(error: QaError) -> None:
            session.note_backup(f"The automatic backup failed. {error}")

        self.backup_timer.start(_BACKUP_CHECK_MS)
        self._window.runner.run(Lane.MAINTENANCE, job, session.note_backup, failed)

    def _list_backups(self) -> None:
        def listed(_: Progress) -> "list[Backup]":
            from qa_anomaly.project.backups import every_backup

            return every_backup()

        def show(backups: "list[Backup]") -> None:
            if backups:
                BackupsDialog(self._window, backups, self._restore).open()
            else:
                show_message(self._window, "This computer has no backups yet. It makes them while a project is in use.")

        self._window.runner.run(Lane.QUICK, listed, show, name="backups")

    def _restore(self, backup: "Backup") -> None:
        window, name = self._window, f"{Path(backup.name).stem} restored {backup.time:%Y-%m-%d %H-%M}.qaproj"
        if not (path := files.ask_to_save(window, "Restore to a new file", files.PROJECTS, name, replace=False)):
            return

        def job(progress: Progress) -> "Verification":

            with qa.Project.open(backup.path, progress) as source:
                return source.copy_to(path, progress)

        def restored(found: "Verification") -> None:
            news = f"Restored as of {backup.time:%Y-%m-%d %H:%M}, and verified."
            window.open_project(
                str(path), lambda session: session.said.emit(news) if found.ok else show_verified(window, name, found)
            )

        window.runner.run(Lane.MAINTENANCE, job, restored)


def show_verified(window: Shell, subject: str, found: "Verification") -> None:
    if found.ok:
        text = f"{subject} has been verified.\n\n{found.summary}"
        dialog: QDialog = message_box(window, QMessageBox.Icon.Information, text)
    else:
        dialog = DetailsDialog(window, f"{subject} fails verification", found.summary, "\n".join(found.problems))
    if window.workspace and window.workspace.title == "Station":  # it must not take the keys from a half-typed reading
        dialog.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        dialog.setModal(False)
        dialog.show()
    else:
        dialog.open()
