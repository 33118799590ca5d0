"""Asks for files, starting in the folder that was last used."""

from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtWidgets import QFileDialog, QWidget

from qa_anomaly.gui.preferences import preferences

PROJECTS = "QA Anomaly projects (*.qaproj)"


def ask_to_open(parent: QWidget, title: str, kinds: str, many: bool = False) -> list[Path]:
    dialog = QFileDialog(parent, title, _folder(), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles if many else QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def ask_for_folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, start or _folder())
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return next(iter(_chosen(dialog)), None)


def ask_to_save(parent: QWidget, title: str, kinds: str, name: str, replace: bool = True) -> Path | None:
    """Ask where to save. If `replace` is false, do not offer to overwrite: the caller refuses an existing file."""
    dialog = QFileDialog(parent, title, _folder(), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replace)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind.rpartition("*")[2].rstrip(")")))
    dialog.selectFile(name)
    return next(iter(_chosen(dialog)), None)


def _folder() -> str:
    return str(preferences().value("folder", str(user_documents_path())))


def _chosen(dialog: QFileDialog) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    dialog.deleteLater()
    if paths:
        preferences().setValue("folder", str(paths[0].parent))
    return paths
