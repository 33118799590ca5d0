"""Assembles the main window from the shell and all flows."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMessageBox

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.gui.dialogs.manual import show_manual
from qa_anomaly.gui.flows import exporting, importing, maintenance, projects, servers, station_mode, watching
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.welcome import PURPOSE, Welcome
from qa_anomaly.project.home import version

# Commands that are not named here stay at the top of their menu. A '|' is a separator.
_MENU_ORDER = {
    "File": "new_from_file new_from_drawing | open recent connect restore | save_copy copy_to_server | close | quit",
    "Project": "| report model_record export_units | holds audit | verify accept_records clear_lock",
    "Station": "station_mode sign_in passphrase",
    "Help": "manual example | about",
}
_MANUAL_PAGES = {"": "first-project", "Units": "holds", "Model": "models"}  # the others are named after their pages


class MainWindow(Shell):
    def __init__(self) -> None:
        super().__init__()
        self.servers, self.maintenance = servers.ServerFlow(self), maintenance.MaintenanceFlow(self)
        watched = watching.WatchFlow(self)
        self._flows = [
            projects.ProjectFlow(self),
            importing.ImportFlow(self),
            exporting.ExportFlow(self),
            station_mode.StationMode(self),
        ]
        self.add_command("holds", "Project", "&Holds waiting", partial(self._reveal, UnitFilter(held=True)), "Ctrl+H")
        self.add_command("audit", "Project", "A&udit log", partial(self._reveal, "audit"))
        self.add_command("quit", "File", "&Quit", self.close, QKeySequence.StandardKey.Quit, needs_project=False)
        self.add_command("manual", "Help", "&Manual", self._show_manual, "F1", needs_project=False)
        self.add_command("about", "Help", "&About QA Anomaly", self._about, needs_project=False)
        self._arrange_menus()
        self.login_refused.connect(self.servers.connect)
        self.lay_out(Welcome(self), watched.bar)

    def _arrange_menus(self) -> None:
        for title, menu in self.menus.items():
            for name in _MENU_ORDER[title].split():
                if name == "|":
                    menu.addSeparator()
                else:
                    menu.addAction(self.commands[name])

    def _show_manual(self) -> None:
        title = self.workspace.title if self.workspace else ""
        show_manual(self, _MANUAL_PAGES.get(title, title.lower()))

    def _about(self) -> None:
        QMessageBox.about(self, "About QA Anomaly", f"QA Anomaly {version()}\n\n{PURPOSE}")

    def _reveal(self, subject: object) -> None:
        if self.workspace:
            self.workspace.show_page("Units", subject)
