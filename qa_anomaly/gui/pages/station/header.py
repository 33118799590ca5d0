"""The row above the form shows the operator, and the tags that are recorded with each unit."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from qa_anomaly.core.language import tr
from qa_anomaly.core.readings import name_key
from qa_anomaly.gui.languages import chosen_language
from qa_anomaly.gui.pages.station.controller import StationController
from qa_anomaly.gui.pages.station.notices import tag_title
from qa_anomaly.gui.pages.station.setup import OperatorDialog, SetupDialog
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import label, row

KeyButton = Callable[[str, str, Callable[[], object]], QPushButton]


class Header(QWidget):
    language_changed = Signal()

    def __init__(self, session: Session, controller: StationController, key_button: KeyButton) -> None:
        super().__init__()
        self._session, self._controller = session, controller
        self._operator, self._tags = label(role="heading"), label(role="heading", wrap=True)
        self._tags.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = row(
            key_button("F2", tr("Operator"), self._ask_operator),
            self._operator,
            key_button("F3", tr("Tags and options"), self._ask_setup),
            self._tags,
            spacing=10,
        )
        layout.insertSpacing(2, 16)
        layout.setStretchFactor(self._tags, 1)
        self.setLayout(layout)
        self._present()

    def take_label(self, text: str) -> bool:
        """Apply a scanned badge such as OP:Ana, or a tag such as Lot:L-7. Return False for any other text."""
        prefix, _, value = (part.strip() for part in text.partition(":"))
        if value and name_key(prefix) == "op":
            self._set_operator(value)
        elif value and (name := self._controller.tags.find(prefix)):
            self.set_tag(name, value)
        else:
            return False
        return True

    def set_tag(self, name: str, value: str) -> None:
        self._controller.set_tag(name, value)
        self._changed()

    def _ask_operator(self) -> None:
        dialog = OperatorDialog(self.window())
        dialog.named.connect(self._set_operator)
        dialog.open()

    def _set_operator(self, name: str) -> None:
        if name := " ".join(name.split()):
            self._session.operator = self._controller.work.operator = name
            self._session.project.access.lock()
            self._changed()

    def _ask_setup(self) -> None:
        work, language = self._controller.work, chosen_language()
        dialog = SetupDialog(self.window(), work, self._controller.tags)

        def save() -> None:
            self._controller.set_tags(dialog.tags, dialog.modes)
            self._controller.count_serials(dialog.counting.isChecked())
            self._changed()
            if chosen_language() != language:
                self.language_changed.emit()

        dialog.accepted.connect(save)
        dialog.open()

    def _changed(self) -> None:
        self._controller.journal.save()
        self._present()

    def _present(self) -> None:
        self._operator.setText(self._session.operator)
        in_form, standing = self._controller.tags.grouping, self._controller.work.tags.items()
        tags = [f"{tag_title(name)} {value}" for name, value in standing if value and name not in in_form]
        self._tags.setText("   ·   ".join(tags) or ("" if in_form else tr("No tags")))
