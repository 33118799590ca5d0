"""The Station's two dialogs: who is working, and the tags and options."""

import re

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QPushButton, QWidget

from qa_anomaly.core.judging import LONGEST_TEXT
from qa_anomaly.core.language import tr
from qa_anomaly.core.readings import name_key
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.languages import LANGUAGES, chosen_language
from qa_anomaly.gui.pages.station import hold_tag
from qa_anomaly.gui.pages.station.notices import tag_title
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.gui.widgets import column, label, row

STANDARD_TAGS = ("Lot", "Machine", "Cavity", "Gauge")


def sound_is_on() -> bool:
    return bool(preferences().value("sound", True, bool))


class OperatorDialog(Dialog):
    named = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        name = QLineEdit(maxLength=LONGEST_TEXT)
        content = column(label(tr("Type your name or scan your badge.")), name)
        super().__init__(parent, tr("Operator"), content, tr("Save"), tr("Cancel"))
        self.name = name
        name.setAccessibleName(tr("Operator"))
        name.setStyleSheet("font-size: 19pt;")
        name.setFocus()

    def accept(self) -> None:
        self.named.emit(re.sub(r"(?i)^op:", "", self.name.text().strip()))
        super().accept()

    def focusNextPrevChild(self, forward: bool) -> bool:
        if forward and self.name.hasFocus() and self.name.text().strip():  # a scanner that ends with Tab
            self.accept()
            return True
        return super().focusNextPrevChild(forward)


class SetupDialog(Dialog):
    def __init__(self, parent: QWidget, tags: dict[str, str], counting: bool) -> None:
        form = QFormLayout()
        super().__init__(parent, tr("Tags and options"), form, tr("Save"), tr("Cancel"))
        form.addRow(label(tr("Tags stay from unit to unit. Empty ones are not recorded."), "muted"))
        self._values: dict[str, QLineEdit] = {}
        for name in {name_key(name): name for name in (*STANDARD_TAGS, *tags)}.values():
            field = self._values[name] = QLineEdit(tags.get(name, ""), maxLength=LONGEST_TEXT)
            field.setAccessibleName(tag_title(name))
            form.addRow(label(tag_title(name)), field)
        self._new = [QLineEdit(placeholderText=text, maxLength=LONGEST_TEXT) for text in (tr("Name"), tr("Value"))]
        for each in self._new:
            each.setAccessibleName(each.placeholderText())
        form.addRow(label(tr("Another tag")), row(*self._new))
        self.counting, self._sound = (
            QCheckBox(tr("Count serials up")),
            QCheckBox(tr("Beep when a unit needs attention")),
        )
        self.counting.setChecked(counting)
        self._sound.setChecked(sound_is_on())
        form.addRow("", self.counting)
        form.addRow("", self._sound)
        printers = {"": tr("Default printer")} | {name: name for name in hold_tag.printer_names()}
        self._printer = _choice(printers, str(preferences().value("tag_printer", "")))
        self.language = _choice(LANGUAGES, chosen_language())
        form.addRow(tr("Hold tags"), self._printer)
        form.addRow(tr("Language"), self.language)
        form.addRow("", label(tr("The translations are machine-made."), "muted", wrap=True))
        order = [*self._values.values(), *self._new, self.counting, self._sound, self._printer, self.language]
        for first, second in zip(order, [*order[1:], *self.findChildren(QPushButton)], strict=False):
            self.setTabOrder(first, second)
        order[0].setFocus(Qt.FocusReason.TabFocusReason)

    @property
    def tags(self) -> dict[str, str]:
        tags = {name: field.text().strip() for name, field in self._values.items()}
        name, value = (field.text().strip() for field in self._new)
        if name:
            tags[next((each for each in tags if name_key(each) == name_key(name)), name)] = value
        return tags

    def accept(self) -> None:
        if self._new[1].text().strip() and not self._new[0].text().strip():
            self._new[0].setFocus()  # a value without a name would be lost
            return
        stored = preferences()
        stored.setValue("sound", self._sound.isChecked())
        stored.setValue("tag_printer", self._printer.currentData())
        stored.setValue("language", self.language.currentData())
        stored.sync()
        super().accept()


def _choice(options: dict[str, str], current: str) -> QComboBox:
    box = QComboBox()
    for value, text in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box
