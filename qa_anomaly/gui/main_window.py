"""Assembles the main window from the shell and all flows."""

from functools import partial

from PySide6.QtGui import QKeySequence

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.gui.flows import exporting, helping, importing, maintenance, projects, servers, station_mode, watching
from qa_anomaly.gui.shell import Shell
from qa_anomaly.gui.welcome import Welcome

# Commands that are not named here stay at the top of their menu. A '|' is a separator.
_MENU_ORDER = {
    "File": "new_from_file new_from_drawing | open recent connect restore | save_copy copy_to_server | close | quit",
    "Project": "| report model_record export_units | holds audit | verify clear_lock",
    "Station": "station_mode sign_in passphrase",
    "Help": "manual example | about",
}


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
            helping.HelpFlow(self),
        ]
        self.add_command("holds", "Project", "&Holds waiting", partial(self._reveal, UnitFilter(held=True)), "Ctrl+H")
        self.add_command("audit", "Project", "A&udit log", partial(self._reveal, "audit"))
        self.add_command("quit", "File", "&Quit", self.close, QKeySequence.StandardKey.Quit, needs_project=False)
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

    def _reveal(self, subject: object) -> None:
        if self.workspace:
            self.workspace.show_page("Units", subject)
