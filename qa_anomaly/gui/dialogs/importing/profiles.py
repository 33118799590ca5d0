"""Lists the import profiles, and renames, edits and deletes them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFormLayout, QTreeWidgetItem, QWidget
from shiboken6 import isValid

from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.dialogs.importing.controls import Choice
from qa_anomaly.gui.dialogs.importing.settings import items_of
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import (
    button,
    column,
    confirm,
    fit_screen,
    label,
    line_edit,
    panel,
    plain_list,
    row,
    tooltip,
)
from qa_anomaly.importers.options import CHOICES, DESCRIPTIONS, ReadOptions, Role
from qa_anomaly.importers.profiles import Profile

if TYPE_CHECKING:
    from qa_anomaly.project.import_profiles import Profiles
    from qa_anomaly.project.project import Project


class ProfilesDialog(Dialog):
    """Each change is stored at once. `edit_on_file` opens the import dialog, where everything else can be changed."""

    def __init__(
        self, parent: QWidget, session: Session, profiles: list[Profile], edit_on_file: Callable[[], object]
    ) -> None:
        super().__init__(parent, "Import profiles", manual="importing")
        self._session, self._profiles, self._edit_on_file = session, profiles, edit_on_file
        self.list = plain_list("Profiles", {"Profile": 130, "For files with": 100})
        self.list.ensurePolished()  # or its rows are measured without the style's padding
        self.list.currentItemChanged.connect(self._show_current)
        self.details = plain_list("What the profile says", {"Setting": 130, "Value": 100})
        self.name, self.ending = line_edit("Name"), Choice(DESCRIPTIONS["ending"][0])
        self.ending.setToolTip(DESCRIPTIONS["ending"][1])
        self.column = Choice("Column")
        self.role = Choice("Role", ((each.capitalize(), each.value) for each in Role))
        self.column.currentIndexChanged.connect(self._show_role)
        self.ending.currentIndexChanged.connect(
            lambda: self._edit(ReadOptions(ending=self.ending.currentData() or "wait"))
        )
        self.role.currentIndexChanged.connect(self._role_chosen)
        rename, delete = button("&Rename", self._rename), button("&Delete…", self._delete)
        form = QFormLayout()
        form.addRow("Name", row(self.name, rename))
        form.addRow(DESCRIPTIONS["ending"][0], self.ending)
        form.addRow("Role of a column", row(self.column, self.role))
        self._editor = panel(column(form, self.details, row(button("&Edit on a file…", self._open_file), None, delete)))
        about = "A profile says how one kind of file is read, at every station. Importing a file stores one."
        self.lay_out(
            label(about, wrap=True),
            row(self.list, self._editor, spacing=14),
            action=button("Close", self.accept),
            cancel="",
        )
        fit_screen(self, 980, 520)
        self._show_all(profiles, 0)

    @property
    def _current(self) -> Profile | None:
        at = self.list.currentIndex().row()
        return self._profiles[at] if 0 <= at < len(self._profiles) else None

    def _show_all(self, profiles: list[Profile], at: int) -> None:
        self._profiles = profiles
        self.list.clear()
        for each in profiles:
            QTreeWidgetItem(self.list, [each.name, each.summary]).setToolTip(1, tooltip(each.summary))
        if item := self.list.topLevelItem(min(at, len(profiles) - 1)):
            self.list.setCurrentItem(item)
        self._show_current()

    def _show_current(self) -> None:
        self._editor.setEnabled((profile := self._current) is not None)
        self.details.clear()
        self.name.setText(profile.name if profile else "")
        if profile:
            for title, text in profile.lines():
                QTreeWidgetItem(self.details, [title, text]).setToolTip(1, tooltip(text))
            self.ending.offer(items_of("ending", CHOICES["ending"], "Not known"), profile.options.ending)
            self.column.offer(((name, name) for name in profile.options.roles), self.column.currentData())
            self._show_role()

    def _show_role(self) -> None:
        role = self._current.options.roles.get(self.column.currentData()) if self._current else None
        self.role.setEnabled(role is not None)
        self.role.choose(role and role.value)

    def _role_chosen(self) -> None:
        self._edit(ReadOptions(roles={self.column.currentData(): Role(self.role.currentData())}))

    def _edit(self, options: ReadOptions) -> None:
        self._change(lambda profiles, name: profiles.edit(name, options))

    def _rename(self) -> None:
        new_name = self.name.text()
        self._change(lambda profiles, name: profiles.rename(name, new_name))

    def _delete(self) -> None:
        text = "Delete this profile? Its files are then read by the plan's names alone."
        confirm(self, text, "Delete", lambda: self._change(lambda profiles, name: profiles.delete(name)))

    def _open_file(self) -> None:
        self.accept()
        self._edit_on_file()

    def _change(self, change: Callable[["Profiles", str], None]) -> None:
        if not (profile := self._current):
            return
        at = self._profiles.index(profile)

        def store(project: "Project") -> list[Profile]:
            change(project.history.profiles, profile.name)
            return project.history.profiles.all()

        self._show_current()  # what is stored, in case the change is refused
        self._session.store(store, lambda profiles: self._show_all(profiles, at) if isValid(self) else None)
