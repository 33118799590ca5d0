"""Asks which folder to watch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from qa_anomaly.gui.dialogs import files
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.tasks import Lane, TaskRunner
from qa_anomaly.gui.widgets import button, label, row
from qa_anomaly.importers.options import WATCH_PATIENCE

_CONTROLS = {"ignore_columns": "Leave out columns", "unended": "The machine never ends a file's last line"}


def control_for(option: str) -> str:
    """Name the control that sets an option for the watched folder."""
    return f"Station ▸ Watch a folder ▸ {_CONTROLS[option]}" if option in _CONTROLS else "Project ▸ Import measurements"


@dataclass(frozen=True)
class WatchedFolder:
    path: str = ""
    pattern: str = "*"
    patience: int = WATCH_PATIENCE
    ignored: tuple[str, ...] = ()  # columns
    unended: bool = False


class WatchedFolderDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        now: WatchedFolder | None,
        runner: TaskRunner,
        chosen: Callable[[WatchedFolder | None], object],
    ) -> None:
        """`chosen` gets None for "Stop watching"."""
        super().__init__(parent, "Watch a folder", manual="watched-folder")
        self._runner, self._chosen, start = runner, chosen, now or WatchedFolder()
        self.folder, self.pattern = QLineEdit(start.path), QLineEdit(start.pattern)
        self.folder.setAccessibleName("Folder")
        self.pattern.setToolTip("Such as *.csv;*.dfq. Any other file in the folder is left alone.")
        self.patience = QSpinBox(minimum=1, maximum=3600, value=start.patience, suffix=" s")
        self.patience.setToolTip("Make it longer than the machine's longest pause while it writes one unit.")
        self.ignored = QLineEdit("; ".join(start.ignored), placeholderText="None")
        self.ignored.setToolTip("Columns of the files that are not in the plan, split by semicolons.")
        self.unended = QCheckBox("The machine &never ends a file's last line")
        self.unended.setChecked(start.unended)
        self.unended.setToolTip("After the wait, a last line without a line break is then judged as it is.")
        self._found = label(role="muted", wrap=True)
        self._watch = button("Watch", lambda: self._finish(self._typed()), "primary")
        form = QFormLayout()
        form.addRow("Folder", row(self.folder, button("&Browse…", self._browse)))
        form.addRow("F&iles", self.pattern)
        form.addRow("&Leave out columns", self.ignored)
        form.addRow("&Wait for an unfinished file", self.patience)
        form.addRow("", self.unended)
        self.patience.setFixedWidth(100)
        about = "Each unit in the result files that a CMM or test stand drops here is judged and recorded once."
        stop = [button("Stop watching", lambda: self._finish(None))] if now else []
        self.lay_out(label(about, wrap=True), form, self._found, None, action=self._watch, aside=stop)
        self.setMinimumSize(620, 300)
        for field in (self.folder, self.pattern):
            field.textChanged.connect(self._count_files)
        self._count_files()

    def done(self, result: int) -> None:
        self._counting.stale = True
        super().done(result)

    def _typed(self) -> WatchedFolder:
        path, pattern = self.folder.text().strip().strip('"'), self.pattern.text().strip() or "*"
        ignored = tuple(filter(None, map(str.strip, self.ignored.text().split(";"))))
        return WatchedFolder(path, pattern, self.patience.value(), ignored, self.unended.isChecked())

    def _browse(self) -> None:
        if path := files.ask_for_folder(self, "Watch a folder", self.folder.text()):
            self.folder.setText(str(path))

    def _count_files(self) -> None:
        def count(_: object) -> int | None:
            from qa_anomaly.project.watching import result_files

            try:
                return len(result_files(Path(typed.path), typed.pattern)) if Path(typed.path).is_absolute() else None
            except OSError:
                return None

        def counted(found: int | None) -> None:
            self._watch.setEnabled(found is not None)
            if found is None:
                self._found.setText("That is not a folder that can be read." if typed.path else "")
            else:
                also = " Their units are judged too, unless that was done before." if found else ""
                self._found.setText(f"Files there now: {found:,}.{also}")

        typed = self._typed()
        self._watch.setEnabled(False)
        self._counting = self._runner.run(Lane.QUICK, count, counted, name="count files")

    def _finish(self, folder: WatchedFolder | None) -> None:
        self.accept()
        self._chosen(folder)
