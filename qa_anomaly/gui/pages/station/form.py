"""The entry form has a field for the serial, one for each grouping tag and one for each reading."""

import re
from collections.abc import Mapping
from time import monotonic

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from qa_anomaly.core.codes import (
    read_code,
    with_visible_separators,
)
from qa_anomaly.core.judging import LONGEST_TEXT
from qa_anomaly.core.language import tr
from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.readings import decimal_text, parse_reading
from qa_anomaly.core.typed import TypedUnit, pasted_cells
from qa_anomaly.errors import InputError, ReadingError
from qa_anomaly.gui.pages.station.fields import EntryField, TagField
from qa_anomaly.gui.pages.station.journal import TagMode
from qa_anomaly.gui.pages.station.pasting import named_cells
from qa_anomaly.gui.widgets import column, label, restyle, row, scrolled

_ROWS_AT_ONCE = 16
_SHORT_NAME, _LONGEST_WORD = 12, 16  # characters that need no wrapping
_FEW, _NARROW = 4, 380  # readings, pixels
_POINTS = ((15, 10.5), (19, 12), (28, 15))  # of the fields and of their names
_SCAN_GAP = 0.1  # seconds; a scanner's keys follow each other faster than this
_STYLE = """
QLineEdit {{ font-size: {field}pt; font-weight: 600; padding: 2px 7px; }}
QLineEdit:focus, QLineEdit[problem="true"] {{ padding: 1px 6px; }}
QLabel[role="heading"] {{ font-size: {name}pt; }}
"""


class EntryForm(QWidget):
    typed = Signal(object, str)  # a characteristic's name, or None for the serial; its text
    tag_typed = Signal(str, str)
    serial_entered = Signal(str)
    reading_entered = Signal(str)
    completed = Signal()
    refused = Signal(str)

    def __init__(self, plan: Plan, grouping: Mapping[str, list[str]]) -> None:
        super().__init__()
        self._plan, self._measured = plan, plan.measured
        self.serial = EntryField(self, 0, tr("Serial"))
        self.fields = {each.name: EntryField(self, place, each.title) for place, each in enumerate(plan.measured, 1)}
        self.tags = {name: TagField(self, name, known) for name, known in grouping.items()}
        self._cells = [self.serial, *self.fields.values()]  # by position
        self._order = [self.serial, *self.tags.values(), *self.fields.values()]
        self._marks = {each.name: label(role="muted") for each in plan.measured}
        self._current, self._last_key = self.serial, 0.0
        self._progress = label(role="muted")
        self._grid, self._rows = QGridLayout(), 0
        self._grid.setVerticalSpacing(6)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        for place, field in enumerate(self.tags.values()):
            self._add_row(place, field, field.accessibleName(), field.hint)
        readings = self._readings = column(self._grid, None)
        readings.setContentsMargins(0, 0, 6, 0)
        self._scroll = scrolled(readings)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = row(label(tr("Serial"), "heading"), None, self._progress)
        self.setLayout(column(column(heading, self.serial, spacing=2), self._scroll, spacing=10))
        self._choose_font_size(is_narrow=False)
        self._add_next_rows()

    @property
    def is_mid_scan(self) -> bool:
        """Return whether a scan is arriving. Some scanners send a function key as a separator inside a code."""
        return monotonic() - self._last_key < _SCAN_GAP

    def load(self, unit: TypedUnit) -> None:
        """Fill the form with a unit, and put the cursor in the first empty field."""
        for field, text in zip(self._cells, (unit.serial, *unit.readings.values()), strict=True):
            field.setText(text)
            field.setPlaceholderText("")
            self._mark(field)
        self._focus(self._next_empty() or self._order[-1])

    def show_tags(self, tags: Mapping[str, tuple[str, TagMode]]) -> None:
        """Show each grouping tag's value and mode. The cursor leaves a field that this fills."""
        for name, field in self.tags.items():
            was_waiting = field is self._current and not field.text()
            field.present(*tags[name])
            if was_waiting and field.text():
                self._focus(self._next_empty(field) or field)

    def echo(self, serial: str, readings: Mapping[str, str]) -> None:
        """Show another unit's serial and readings as placeholder text."""
        for field, text in zip(self._cells, (serial, *(readings.get(name, "") for name in self.fields)), strict=True):
            if field.placeholderText() != text:
                field.setPlaceholderText(text)
                self._mark(field)

    def resume_at(self, name: str) -> None:
        """Select a reading that may have been cut short, so that it is not mistaken for a complete one."""
        self._focus(self.fields[name])

    def continue_from(self, old: "EntryForm") -> None:
        """Keep the cursor where it was in the old form, so that a plan change during typing loses no digit."""
        was = old._current
        name = old._measured[was.position - 1].name if was.position else None
        column = None if name is None else self._plan.find(name)
        field = self.serial if name is None else None if column is None else self.fields.get(self._plan.names[column])
        if isinstance(was, TagField):
            field = self.tags.get(was.name)
        if field and field.text() == was.text() and any(each.text() for each in self._order):
            self._focus(field)
            if not was.hasSelectedText():
                field.setCursorPosition(was.cursorPosition())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._choose_font_size(is_narrow=self.width() < _NARROW)
        QTimer.singleShot(0, self, self._scroll_to_cursor)  # once the fields are laid out

    def take_focus(self) -> None:
        self._current.setFocus()

    def edited(self, field: EntryField) -> None:
        self._current, self._last_key = field, monotonic()
        if isinstance(field, TagField):
            self.tag_typed.emit(field.name, field.text())
        else:
            self.typed.emit(self._measured[field.position - 1].name if field.position else None, field.text())
        self._mark(field)

    def left(self, field: EntryField) -> None:
        """Count a reading as entered when the cursor leaves it, or when it is pasted, even without Enter."""
        if field.position and field.text().strip() and not self._problem(field):
            self.reading_entered.emit(self._measured[field.position - 1].name)

    def step(self, field: EntryField, by: int) -> None:
        self.left(field)
        self._focus(self._order[(self._order.index(field) + by) % len(self._order)])

    def enter(self, field: EntryField, tabbed: bool = False) -> None:
        self._last_key = 0.0
        if field is not self.serial and _is_code(code := field.text()) and self._is_first_text(field):
            field.clear()  # the cursor was waiting for a reading, since serials are counted
            self.edited(field)
            self._scan(code)
            return
        if not field.text().strip() or not ((field is self.serial and _is_code(field.text())) or self._accepts(field)):
            return
        if field.position:
            self.reading_entered.emit(self._measured[field.position - 1].name)
        elif field is self.serial:
            self.serial_entered.emit(field.text())
            if not field.text():  # it was a badge or a tag
                return
        if empty := self._next_empty(field):
            self._focus(empty)
        elif tabbed and field is not self._order[-1] and not field.isModified():  # only passing through
            self.step(field, 1)
        else:
            self.submit()

    def _is_first_text(self, field: EntryField) -> bool:
        return not any(each.text().strip() for each in self.fields.values() if each is not field)

    def _scan(self, code: str) -> None:
        self._focus(self.serial)
        self.serial.setText(code)
        self.edited(self.serial)
        self.enter(self.serial)

    def submit(self) -> None:
        """Submit the unit if its text is valid, even if readings are missing."""
        if _is_code(self.serial.text()):  # it was left without Enter
            self.serial_entered.emit(self.serial.text())
            if not self.serial.text():
                return
        if all(self._accepts(field) for field in self._order):
            self.completed.emit()

    def paste(self, field: EntryField, text: str) -> None:
        if _is_code(text):
            field.setText(with_visible_separators(text).strip())
            self.edited(field)
            self.enter(field)
            return
        if "\t" not in text and len(text.strip().splitlines()) <= 1:
            field.insert(text.strip())
            self.left(field)
            return
        try:
            cells, left_out = named_cells(text, self._plan)
            cells = cells or pasted_cells(text, field.position, len(self.fields))
        except InputError as error:
            self.refused.emit(str(error))
            return
        for position, cell in cells.items():
            self._cells[position].setText(cell)
            self.edited(self._cells[position])
            self.left(self._cells[position])
        self._last_key = 0.0
        if left_out:
            self.refused.emit(
                tr("Left out, as no field has that name and unit of measure: {names}", names=", ".join(left_out[:6]))
            )
        if all(self._accepts(self._cells[position]) for position in cells):
            self._focus(self._next_empty() or self._order[-1])

    def _choose_font_size(self, is_narrow: bool) -> None:
        """Use a larger font when there are few readings or the form is wide."""
        field, name = _POINTS[(len(self._measured) <= _FEW) + (not is_narrow)]
        if (style := _STYLE.format(field=field, name=name)) != self.styleSheet():
            self.setStyleSheet(style)

    def _add_next_rows(self) -> None:
        """Add the rows in batches, so that a long plan does not stall the window."""
        self._add_rows(self._rows + _ROWS_AT_ONCE)
        if self._rows < len(self._measured):
            QTimer.singleShot(30, self, self._add_next_rows)

    def _add_rows(self, count: int) -> None:
        added = []
        for each in self._measured[self._rows : count]:
            field = self.fields[each.name]
            field.setAccessibleDescription(each.tolerance_text)
            added += self._add_row(len(self.tags) + self._rows, field, each.name, self._marks[each.name], each.uom)
            self._rows += 1
        self._readings.setEnabled(False)  # or showing each widget would lay all the rows out again
        for widget in added:
            widget.show()
        self._readings.setEnabled(True)
        self._readings.invalidate()

    def _add_row(self, place: int, field: EntryField, title: str, mark: QLabel, uom: str = "") -> list[QWidget]:
        name, suffix = _name_label(title), label(uom)
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        name.setAlignment(Qt.AlignmentFlag.AlignBottom)
        mark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._grid.addLayout(column(name, mark, spacing=0), place, 0)
        self._grid.addWidget(field, place, 1)
        self._grid.addWidget(suffix, place, 2)
        return [name, mark, field, suffix]

    def _accepts(self, field: EntryField) -> bool:
        """Return whether the text is valid. Invalid text is selected, so that the next reading replaces it."""
        if not (problem := self._problem(field)):
            return True
        self._focus(field)
        restyle(field, "problem", True)
        self.refused.emit(problem)
        return False

    def _problem(self, field: EntryField) -> str:
        if isinstance(field, TagField):
            return field.problem()
        text = field.text().strip()
        if not field.position:
            if text and text.isprintable() and len(text) <= LONGEST_TEXT:
                return ""
            return tr("Scan or type a serial of 1 to {count} characters.", count=LONGEST_TEXT)
        each = self._measured[field.position - 1]
        try:
            if text:
                each.parse(text)
        except ReadingError as error:
            return f"{each.name}: {error}"
        return ""

    def _next_empty(self, after: EntryField | None = None) -> EntryField | None:
        start = self._order.index(after) + 1 if after else 0
        onward = self._order[start:] + self._order[:start]
        return next((field for field in onward if not field.text().strip()), None)

    def _focus(self, field: EntryField) -> None:
        self._current = field
        if field.position > self._rows:
            self._add_rows(field.position + _ROWS_AT_ONCE)
            QTimer.singleShot(0, self, self._scroll_to_cursor)
        field.selectAll()
        field.setModified(False)
        if self.isVisible():
            field.setFocus()
        self._scroll_to_cursor()
        filled = sum(bool(each.text().strip()) for each in self.fields.values())
        progress = tr("Readings: {filled} of {count}", filled=filled, count=len(self.fields))
        self._progress.setText(progress if filled else "")

    def _scroll_to_cursor(self) -> None:
        self._scroll.ensureWidgetVisible(self._order[max(self._order.index(self._current), 1)], 0, 90)

    def _mark(self, field: EntryField) -> None:
        side = ""
        if field.position:
            each = self._measured[field.position - 1]
            side = _side(each, field.text() or field.placeholderText())
            self._marks[each.name].setText(side or each.tolerance_text or tr("No tolerance"))
            restyle(self._marks[each.name], "role", "error" if side else "muted")
        restyle(field, "problem", bool(side))


def _is_code(text: str) -> bool:
    try:
        return "\t" not in text.strip() and read_code(text) is not None
    except InputError:
        return True


def _name_label(name: str) -> QLabel:
    """Return a label in which a long name, such as PLANE1_PERPENDICULARITY, can wrap."""
    breakable = re.sub(rf"\S{{{_LONGEST_WORD + 1},}}", _with_breaks, name)
    widget = label(breakable, "heading", wrap=len(name) > _SHORT_NAME)
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)  # a long name must not narrow the field
    widget.setSizePolicy(policy)
    return widget


def _with_breaks(word: re.Match[str]) -> str:
    return "\N{ZERO WIDTH SPACE}".join(re.findall(rf"[^_.]{{0,{_SHORT_NAME}}}[_.]|.{{1,{_SHORT_NAME}}}", word[0]))


def _side(characteristic: Characteristic, text: str) -> str:
    """Return a note on the tolerance limit that the reading exceeds, or an empty string."""
    if characteristic.attribute:
        return "✗ NOK" if text.strip() and characteristic.parse(text) else ""
    try:
        if not text or characteristic.accepts(reading := parse_reading(text, characteristic.uom)):
            return ""
    except ReadingError:
        return ""
    if characteristic.upper is not None and reading > characteristic.upper:
        return "▲ " + tr("Above {limit}", limit=decimal_text(characteristic.upper))
    return "▼ " + tr("Below {limit}", limit=decimal_text(characteristic.lower))
