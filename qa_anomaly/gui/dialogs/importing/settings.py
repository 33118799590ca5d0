"""The choices beside the preview. Each is found out from the file until the user sets it."""

import re
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QLineEdit, QWidget

from qa_anomaly.gui.dialogs.importing.cells import TITLES
from qa_anomaly.gui.dialogs.importing.controls import Choice
from qa_anomaly.gui.dialogs.importing.outcome import Excerpt
from qa_anomaly.gui.widgets import button, column, label, row, scrolled
from qa_anomaly.importers.options import CHOICE_TEXTS, CHOICES, DESCRIPTIONS, MARK_OPTIONS, ReadOptions

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1254", "cp850", "cp932", "gb18030", "big5", "cp949")
_LISTS = ("sheet", "part", "defective_value", "good_value", "encoding", *CHOICES)
_RARE = ("minus_sign", "clock")  # offered only for a file that has such entries


def items_of(option: str, choices: tuple[str, ...], first: str) -> list[tuple[str, object]]:
    if option in MARK_OPTIONS:
        return [(first, None), *((TITLES[choice.rpartition("=")[2]], choice) for choice in choices)]
    return [(first, None), *((CHOICE_TEXTS.get(option, {}).get(choice, choice), choice) for choice in choices)]


def control_name(option: str) -> str:
    return f"“{DESCRIPTIONS[option][0]}”"


class Settings(QFrame):
    changed = Signal(object)  # ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._options = ReadOptions()
        self._choices = {option: Choice(DESCRIPTIONS[option][0]) for option in _LISTS}
        self._header_row = QLineEdit(placeholderText="Automatic")
        self._header_row.setValidator(QRegularExpressionValidator("[0-9]{0,4}", self))
        self._missing = QLineEdit(placeholderText="such as -200; 999")
        self._skip = QCheckBox(DESCRIPTIONS["skip_tolerances"][0])
        self._skip.setToolTip("The plan keeps its own tolerances, whatever the file says")
        fields: dict[str, QWidget] = {**self._choices, "header_row": self._header_row, "missing": self._missing}
        self._form = QFormLayout(verticalSpacing=6)
        for option, (title, tip) in DESCRIPTIONS.items():
            if option in fields:
                fields[option].setAccessibleName(title)
                fields[option].setToolTip(tip)
                self._form.addRow(title, fields[option])
        for option, choice in self._choices.items():
            choice.currentIndexChanged.connect(lambda _, option=option: self._chosen(option))
        self._header_row.editingFinished.connect(
            lambda: self._change(self._options.answered("header_row", self._header_row.text() or None))
        )
        self._missing.editingFinished.connect(self._codes_typed)
        self._skip.clicked.connect(lambda skip: self._change(replace(self._options, skip_tolerances=skip)))
        reset = button("Reset", lambda: self.changed.emit(ReadOptions(forget=True)))
        reset.setToolTip("Drops every choice, also those of the import profile")
        reset.setAutoDefault(False)
        heading, choices = row(label("How to read it", "heading"), None, reset), column(self._form, self._skip, None)
        for each in (heading, choices):
            each.setContentsMargins(0, 0, 10, 0)  # clear of the scroll bar
        self.setLayout(layout := column(heading, scrolled(choices)))
        layout.setContentsMargins(12, 10, 2, 10)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Decimal mark  Comma: 1.234,5") + 112)
        self.show_options(self._options, None)

    def show_options(self, options: ReadOptions, excerpt: Excerpt | None, sheets: tuple[str, ...] = ()) -> None:
        self._options = options
        labels = tuple(excerpt.labels) if excerpt else ()
        offered = {**CHOICES, "encoding": _ENCODINGS, "defective_value": labels, "good_value": labels}
        offered |= excerpt.parsed.alternatives if excerpt else {"sheet": sheets if sheets[1:] else ()}
        shown = excerpt.parsed.proposal.found if excerpt else ReadOptions()
        offered |= {option: () for option in _RARE if not getattr(shown, option)}
        for option, choice in self._choices.items():
            chosen, choices = getattr(options, option), offered.get(option, ())
            if chosen and chosen not in choices:
                choices = (*choices, chosen)
            found = getattr(shown, option)
            automatic = f"({CHOICE_TEXTS.get(option, {}).get(found, found)})" if found and not chosen else "Automatic"
            choice.offer(items_of(option, choices, automatic), chosen)
            self._form.setRowVisible(choice, bool(choices))
        if not self._header_row.hasFocus():
            self._header_row.setText("" if options.header_row is None else str(options.header_row))
        if not self._missing.isModified():
            self._missing.setText("; ".join(options.missing))
        self._skip.setChecked(options.skip_tolerances)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field applies it, and does not go on to start the import."""
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def _chosen(self, option: str) -> None:
        labels = ("defective_value", "good_value")  # either one settles both
        options = replace(self._options, defective_value=None, good_value=None) if option in labels else self._options
        self._change(options.answered(option, self._choices[option].currentData()))

    def _codes_typed(self) -> None:
        codes = tuple(filter(None, map(str.strip, re.split(r";|,\s|,(?=-)", self._missing.text()))))
        self._missing.setModified(False)
        self._change(replace(self._options, missing=codes))

    def _change(self, options: ReadOptions) -> None:
        if options != self._options:
            self.changed.emit(options)
