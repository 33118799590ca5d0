"""Defines the Station's two dialogs: one for the operator's name, and one for tags and options."""

import re
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QCompleter, QFormLayout, QWidget

from qa_anomaly.core.judging import LONGEST_TEXT
from qa_anomaly.core.language import tr
from qa_anomaly.core.readings import name_key
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.languages import LANGUAGES, chosen_language
from qa_anomaly.gui.pages.station import hold_tag
from qa_anomaly.gui.pages.station.journal import StationState, TagMode
from qa_anomaly.gui.pages.station.notices import mode_title, tag_title
from qa_anomaly.gui.pages.station.tags import STANDARD_TAGS, StationTags
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.gui.widgets import button, card, column, fit_screen, label, line_edit, row, scrolled, shared


def sound_is_on() -> bool:
    return bool(preferences().value("sound", True, bool))


class OperatorDialog(Dialog):
    named = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, tr("Operator"))
        self.name = line_edit(tr("Operator"), maxLength=LONGEST_TEXT)
        self.name.setStyleSheet("font-size: 19pt;")
        save = button(tr("Save"), self.accept, "primary")
        self.lay_out(label(tr("Type your name or scan your badge.")), self.name, action=save, cancel=tr("Cancel"))
        self.name.setFocus()

    def accept(self) -> None:
        self.named.emit(re.sub(r"(?i)^op:", "", self.name.text().strip()))
        super().accept()

    def focusNextPrevChild(self, forward: bool) -> bool:
        if forward and self.name.hasFocus() and self.name.text().strip():  # a scanner that ends with Tab
            self.accept()
            return True
        return super().focusNextPrevChild(forward)


class SetupDialog(Dialog):
    def __init__(self, parent: QWidget, work: StationState, tags: StationTags) -> None:
        super().__init__(parent, tr("Tags and options"))
        names = {name_key(name): name for name in (*STANDARD_TAGS, *work.tags, *tags.grouping)}.values()
        field = partial(line_edit, maxLength=LONGEST_TEXT)
        self._values = {name: field(tag_title(name), text=work.tags.get(name, "")) for name in names}
        self._modes = {name: self._mode_choice(name, tags) for name in tags.grouping}
        self._new_name, self._new_value = field(tr("Name")), field(tr("Value"))
        self.counting = QCheckBox(tr("Count serials up"))
        self.counting.setToolTip(tr("After E-0099 comes E-0100, with no scan."))
        self.counting.setChecked(work.counting)
        self._sound = QCheckBox(tr("Beep when a unit needs attention"))
        self._sound.setChecked(sound_is_on())
        printers = {"": tr("Default printer")} | {name: name for name in hold_tag.printer_names()}
        self._printer = _choice(tr("Hold tags"), printers, str(preferences().value("tag_printer", "")))
        self.language = _choice(tr("Language"), LANGUAGES, chosen_language())
        both = row(self._tags_card(), self._options_card(), spacing=12)
        self.lay_out(
            shared(both, 3 if self._modes else 2, 2),
            action=button(tr("Save"), self.accept, "primary"),
            cancel=tr("Cancel"),
        )
        fit_screen(self, 820, 300 + 36 * (len(names) - 3) + 70 * bool(self._modes))
        next(each for each in (*self._values.values(), self.counting) if each.isEnabled()).setFocus(
            Qt.FocusReason.TabFocusReason
        )

    def _mode_choice(self, name: str, tags: StationTags) -> QComboBox:
        field = self._values[name]
        field.setCompleter(QCompleter(tags.grouping[name], field, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive))
        titles = {mode.value: mode_title(mode) for mode in TagMode}
        box = _choice(tr("{tag} of the next unit", tag=tag_title(name)), titles, tags.mode(name).value)

        def follow() -> None:
            field.setDisabled(box.currentData() == TagMode.ASK)
            if not field.isEnabled():
                field.clear()

        box.currentIndexChanged.connect(follow)
        follow()
        return box

    def _tags_card(self) -> QWidget:
        form = QFormLayout()
        for name, field in self._values.items():
            form.addRow(label(field.accessibleName()), row(field, *filter(None, [self._modes.get(name)])))
        for field in (self._new_name, self._new_value):
            field.setPlaceholderText(field.accessibleName())
        form.addRow(label(tr("Another tag")), row(self._new_name, self._new_value))
        about = label(tr("Tags stay from unit to unit. Empty ones are not recorded."), "muted", wrap=True)
        if self._modes:
            modes = tr(
                "The model judges each unit in its group. Cycle goes on to the next known value after each unit."
            )
            about.setText(f"{about.text()} {modes}")
        return card(scrolled(column(form, None)), about)

    def _options_card(self) -> QWidget:
        form = QFormLayout()
        for box in (self._printer, self.language):
            form.addRow(box.accessibleName(), box)
        about = label(tr("The translations are machine-made."), "muted", wrap=True)
        return card(self.counting, self._sound, form, None, about)

    @property
    def tags(self) -> dict[str, str]:
        tags = {name: field.text().strip() for name, field in self._values.items()}
        name, value = (field.text().strip() for field in (self._new_name, self._new_value))
        if name:
            tags[next((each for each in tags if name_key(each) == name_key(name)), name)] = value
        return tags

    @property
    def modes(self) -> dict[str, TagMode]:
        return {name: TagMode(box.currentData()) for name, box in self._modes.items()}

    def accept(self) -> None:
        if self._new_value.text().strip() and not self._new_name.text().strip():
            self._new_name.setFocus()  # a value without a name would be lost
            return
        stored = preferences()
        stored.setValue("sound", self._sound.isChecked())
        stored.setValue("tag_printer", self._printer.currentData())
        stored.setValue("language", self.language.currentData())
        stored.sync()
        super().accept()


def _choice(name: str, options: dict[str, str], current: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    for value, text in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(current), 0))
    return box
