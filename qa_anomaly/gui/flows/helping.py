"""Adds the Help menu, which opens the manual at the current page and shows the version."""

from PySide6.QtWidgets import QMessageBox

from qa_anomaly.gui.dialogs.manual import show_manual
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.welcome import PURPOSE
from qa_anomaly.project.home import version

_PAGE_FOR = {
    "Station": "station",
    "Units": "holds",
    "Characteristics": "characteristics",
    "Model": "models",
    "Trends": "trends",
}


class HelpFlow:
    def __init__(self, window: Shell) -> None:
        self._window = window
        window.add_command("manual", "Help", "&Manual", self._show_manual, "F1", needs_project=False)
        window.add_command("about", "Help", "&About QA Anomaly", self._about, needs_project=False)

    def _show_manual(self) -> None:
        workspace = self._window.workspace
        show_manual(self._window, _PAGE_FOR[workspace.title] if workspace else "first-project")

    def _about(self) -> None:
        QMessageBox.about(self._window, "About QA Anomaly", f"QA Anomaly {version()}\n\n{PURPOSE}")
