"""A unit as an operator has typed it so far."""

import re
from dataclasses import dataclass, field
from uuid import uuid4

from qa_anomaly.core.codes import Code
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.language import tr
from qa_anomaly.core.plan import Plan
from qa_anomaly.errors import InputError

LOT, PART_NUMBER = "Lot", "Part number"  # the tags that a code sets


@dataclass(eq=False)
class TypedUnit:
    serial: str = ""
    counted: bool = False  # the serial was counted up, so nobody has begun this unit yet
    readings: dict[str, str] = field(default_factory=dict)  # one for each measured characteristic; empty until typed
    uoms: dict[str, str] = field(default_factory=dict)  # what they were typed in
    first_entered: dict[str, str] = field(default_factory=dict)
    entered_later: dict[str, list[str]] = field(default_factory=dict)
    questioned: set[str] = field(default_factory=set)  # each reading is asked for again at most once
    repeat: str = ""
    code: str = ""  # the scanned code that the serial was taken from
    tags: dict[str, str] = field(default_factory=dict)  # its own; the Station's are added when it is submitted
    typed_tags: set[str] = field(default_factory=set)  # those that the operator gave for this unit
    operator: str = ""  # set when it is submitted
    key: str = field(default_factory=lambda: uuid4().hex)
    maybe_recorded: bool = False  # saving it failed, perhaps only after the commit
    must_be_recorded: bool = False  # it was cleared with a reading that counts against it

    @property
    def is_begun(self) -> bool:
        typed = ("" if self.counted else self.serial, *self.readings.values())
        typed += tuple(self.tags.get(name, "") for name in self.typed_tags)
        return bool(self.questioned) or any(text.strip() for text in typed)

    @property
    def is_submitted(self) -> bool:
        return bool(self.operator)

    @property
    def entered(self) -> dict[str, list[str]]:
        """Every text that each reading has had when it was entered, the first one first."""
        return {name: [text, *self.entered_later.get(name, ())] for name, text in self.first_entered.items()}

    def note_entered(self, name: str, text: str) -> None:
        if text.strip() and text != self.first_entered.setdefault(name, text):
            self.entered_later[name] = list(dict.fromkeys([*self.entered_later.get(name, ()), text]))

    def note_readings(self) -> None:
        """Count every reading as entered, since the unit is leaving the form."""
        for name, text in self.readings.items():
            self.note_entered(name, text)

    def continue_from(self, cleared: "TypedUnit") -> None:
        """Put what was entered for the same serial before it was cleared in front of this unit's own entries."""
        own, self.first_entered, self.entered_later = self.entered, {}, {}
        for name, texts in (*cleared.entered.items(), *own.items()):
            for text in texts:
                self.note_entered(name, text)

    def entry(self) -> Entry:
        """Return the entry to record. It keeps every text that was replaced, and the first of a questioned reading."""
        first_typed = {
            name: text
            for name, text in self.first_entered.items()
            if name in self.questioned or text != self.readings.get(name)
        }
        replaced = {
            name: others
            for name, texts in self.entered.items()
            if (others := [text for text in texts if text != self.readings.get(name)])
        }
        typed = self.serial, dict(self.readings), dict(self.tags), self.key, self.repeat, first_typed
        return Entry(*typed, replaced=replaced)

    def follow(self, plan: Plan) -> list[str]:
        """Carry the readings over to another plan, and return the characteristics that newly need one."""
        uoms = {each.name: each.uom for each in plan.measured}
        kept, entered, self.first_entered, self.entered_later = {}, self.entered, {}, {}
        for name in entered | self.readings:
            column, text = plan.find(name), self.readings.get(name, "")
            new_name, texts = name if column is None else plan.names[column], entered.get(name, [])
            if name in self.uoms and uoms.get(new_name) == self.uoms[name]:
                kept[new_name] = text
            else:  # the numbers would now mean something else, or nothing
                texts = [_with_uom(each, self.uoms.get(name, "")) for each in (*texts, text) if each.strip()]
            for each in texts:
                self.note_entered(new_name, each)
        self.readings, self.uoms = {name: kept.get(name, "") for name in uoms}, uoms
        return [name for name in uoms if name not in kept]

    def type(self, name: str | None, text: str) -> None:
        """Set the text of a reading, or of the serial if `name` is None."""
        if name is None:
            if self.code:  # what that code said was about another serial
                self.tags = {tag: value for tag, value in self.tags.items() if tag not in (LOT, PART_NUMBER)}
            self.serial, self.counted, self.repeat, self.code = text, False, "", ""
        else:
            self.readings[name] = text
        self._note_edit()

    def type_tag(self, name: str, text: str) -> None:
        self.tags[name] = text
        self.typed_tags.add(name)
        self._note_edit()

    def _note_edit(self) -> None:
        if self.maybe_recorded:  # its key stands for what was sent
            self.key, self.maybe_recorded = uuid4().hex, False

    def take_code(self, scanned: str, code: Code) -> None:
        """Take the serial from a code, and with it the tags that belong to this unit alone."""
        self.type(None, code.serial)
        tags = {LOT: code.lot, PART_NUMBER: next(iter(code.part_numbers), code.gtin)}
        self.code, self.tags = scanned, self.tags | {name: value for name, value in tags.items() if value}


def next_serial(serial: str) -> str:
    """Increment the last number in a serial, keeping its leading zeros. Return "" if it has no number."""
    match = re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", serial.strip())
    return f"{match[1]}{int(match[2]) + 1:0{len(match[2])}}{match[3]}" if match else ""


def pasted_cells(text: str, position: int, count: int) -> dict[int, str]:
    """Map a pasted row or column to fields: 0 is the serial, then `count` readings. `position` has the cursor."""
    lines = text.rstrip("\r\n").splitlines()
    if len(lines) > 1 and "\t" in text:
        raise InputError(tr("The clipboard holds {count} rows. Copy one unit at a time.", count=len(lines)))
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    if len(cells) in (count, count + 1) and position <= 1:
        position = count + 1 - len(cells)
    elif position == 0 or position + len(cells) > count + 1:
        raise InputError(
            tr(
                "The clipboard holds {cells} cells, which do not fit here. A unit has a serial and {count} readings.",
                cells=len(cells),
                count=count,
            )
        )
    return dict(enumerate(cells, position))


def _with_uom(text: str, uom: str) -> str:
    return f"{text.strip().removesuffix(uom).strip()} {uom}".strip()
