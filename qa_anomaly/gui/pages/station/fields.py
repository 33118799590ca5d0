"""The fields of the entry form. They take the keys of a scanner, a gauge or a keyboard."""

import re
from typing import Protocol

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy

from qa_anomaly.core.codes import END_OF_TRANSMISSION, GROUP_SEPARATOR, RECORD_SEPARATOR, with_visible_separators
from qa_anomaly.core.judging import LONGEST_TEXT
from qa_anomaly.core.language import tr
from qa_anomaly.core.readings import name_key
from qa_anomaly.gui.pages.station.journal import TagMode
from qa_anomaly.gui.pages.station.notices import mode_title, tag_title
from qa_anomaly.gui.widgets import label

# Scanners send control characters as Ctrl and a letter, which on some desktops would erase the field.
_ERASING = (QKeySequence.StandardKey.DeleteCompleteLine, QKeySequence.StandardKey.DeleteEndOfLine)
_CONTROL_KEYS: dict[int, str] = {
    Qt.Key.Key_BracketRight: GROUP_SEPARATOR,
    Qt.Key.Key_AsciiCircum: RECORD_SEPARATOR,
    Qt.Key.Key_6: RECORD_SEPARATOR,
    Qt.Key.Key_D: END_OF_TRANSMISSION,
}
_MOST_SUGGESTED = 6
_may_begin_code = re.compile(r"\[\)>|\]|01[0-9]{14}").match


class Form(Protocol):
    """What a field needs from the form that holds it."""

    @property
    def is_mid_scan(self) -> bool: ...
    def edited(self, field: "EntryField") -> None: ...
    def left(self, field: "EntryField") -> None: ...
    def enter(self, field: "EntryField", tabbed: bool = False) -> None: ...
    def step(self, field: "EntryField", by: int) -> None: ...
    def paste(self, field: "EntryField", text: str) -> None: ...


class EntryField(QLineEdit):
    def __init__(self, form: Form, position: int, name: str) -> None:
        """`position` counts the readings from 1. It is 0 for the serial and for a tag."""
        super().__init__()
        self._form, self.position = form, position
        self.setAccessibleName(name)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(False)
        self.setProperty("problem", False)
        self.textEdited.connect(lambda: form.edited(self))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._separator(event):
            event.accept()
            return True
        return super().event(event)

    def _separator(self, event: QKeyEvent) -> str:
        """Return the separator that a key stands for inside a code, or an empty string."""
        if Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F12:
            return GROUP_SEPARATOR if self._form.is_mid_scan and _may_begin_code(self.text()) else ""
        if event.text() in ("\x1d", "\x1e", "\x04"):
            return with_visible_separators(event.text())
        is_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier and self._form.is_mid_scan
        return _CONTROL_KEYS.get(event.key(), "") if is_control else ""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if separator := self._separator(event):
            self.insert(separator)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or event.text() in ("\r", "\n"):  # or a line feed
            self._form.enter(self)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._form.step(self, 1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.matches(QKeySequence.StandardKey.Paste):
            self._form.paste(self, QApplication.clipboard().text())
        elif not any(event.matches(keys) for keys in _ERASING):
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            self._form.left(self)
        super().focusOutEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Treat Tab like Enter after a reading, and never let it move the focus out of the form."""
        if forward and self.text().strip():
            self._form.enter(self, tabbed=True)
        else:
            self._form.step(self, 1 if forward else -1)
        return True


class TagField(EntryField):
    """Takes the value of a grouping tag. It has no completer, which would turn a scanned 1 into 10."""

    def __init__(self, form: Form, name: str, known: list[str]) -> None:
        super().__init__(form, 0, tag_title(name))
        self.name, self._known = name, known
        self._accepted, self._refused = set(map(name_key, known)), ""
        self.hint = label(role="muted")
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setMaxLength(LONGEST_TEXT)

    def present(self, value: str, mode: TagMode) -> None:
        if value != self.text():
            self.setText(value)
            self._accepted.add(name_key(value))
        self.hint.setText(self._suggestions if mode is TagMode.ASK else f"{mode_title(mode)}: {self._suggestions}")

    def problem(self) -> str:
        """Refuse an unknown value until it is typed a second time, since it may be a stray reading or serial."""
        prefix, colon, value = self.text().partition(":")
        if colon and name_key(prefix) == name_key(self.name):  # the label of this very tag
            self._accepted.add(name_key(value))
            self.setText(value.strip())
            self._form.edited(self)
        key = name_key(self.text())
        if key == self._refused and self.isModified():
            self._accepted.add(key)
        if not key or key in self._accepted:
            self._refused = ""
            return ""
        self._refused = key
        group = f"{self.accessibleName()} {self.text().strip()}"
        return tr("{group} is not one of {known}. If it is new, type it again.", group=group, known=self._suggestions)

    @property
    def _suggestions(self) -> str:
        known = self._known
        return ", ".join(known if len(known) <= _MOST_SUGGESTED else [*known[: _MOST_SUGGESTED - 2], "…", known[-1]])
