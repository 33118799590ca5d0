"""Connects to a project on a server, or copies one there."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import qa_anomaly as qa
from qa_anomaly.core.progress import Progress
from qa_anomaly.errors import QaError
from qa_anomaly.gui.dialogs.server import ServerDialog
from qa_anomaly.gui.flows.maintenance import show_verified
from qa_anomaly.gui.preferences import recent_projects
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.tasks import Lane
from qa_anomaly.gui.widgets import show_message
from qa_anomaly.project.storage.locations import is_url

if TYPE_CHECKING:
    from qa_anomaly.project.verification import Verification

_NO_KEYRING = "This computer has no keyring, so the password was not remembered. libpq's password file can hold it."


class ServerFlow:
    def __init__(self, window: Shell) -> None:
        self._window = window
        window.add_command("connect", "File", "Connect to ser&ver…", self.connect, "Ctrl+Shift+O", needs_project=False)
        window.add_command("copy_to_server", "File", "Copy &to a server…", self._copy)

    def connect(
        self, url: str = "", why: QaError | None = None, then: Callable[[Session], object] | None = None
    ) -> None:
        """Open the connection dialog. `why` is the error that connecting to `url` has just given."""

        def submit(dialog: ServerDialog) -> None:
            def opened(session: Session) -> None:
                self._finish(dialog)
                if then:
                    then(session)

            task = self._window.open_project(dialog.url, opened, dialog.refuse)
            dialog.rejected.connect(lambda: setattr(task, "cancelled", True))

        advice = "Work on a project that stations share through PostgreSQL."
        dialog = ServerDialog(self._window, "Connect to server", "Connect", advice, submit)
        dialog.fill(url or next(filter(is_url, recent_projects()), ""))
        if why:
            dialog.refuse(why)
            dialog.password.setFocus()
        dialog.open()

    def _copy(self) -> None:
        window = self._window
        if not (session := window.session):
            return

        def submit(dialog: ServerDialog) -> None:
            url = dialog.url

            def start(_: bool) -> None:
                if dialog.isVisible():
                    self._finish(dialog)
                    window.runner.run(Lane.MAINTENANCE, lambda progress: session.project.copy_to(url, progress), copied)

            def copied(found: "Verification") -> None:
                show_verified(window, "The copy on the server", found)

            window.runner.run(Lane.MAINTENANCE, lambda _: qa.Project.exists(url), start, dialog.refuse, shown=False)

        advice = (
            "Copies the whole project into an empty PostgreSQL database, and verifies it. Stop inspecting into this "
            "one first, and connect to the copy afterwards."
        )
        ServerDialog(window, "Copy to a server", "Copy", advice, submit).open()

    def _finish(self, dialog: ServerDialog) -> None:
        url, window = dialog.url, self._window

        def remember(_: Progress) -> bool:
            from qa_anomaly.project.storage.server_database import ServerDatabase

            return ServerDatabase(url).remember_password()

        def tried(kept: bool) -> None:
            if not kept:
                show_message(window, _NO_KEYRING)

        if dialog.remember.isChecked() and dialog.password.text():
            window.runner.run(Lane.MAINTENANCE, remember, tried, shown=False)
        dialog.accept()
