"""Takes the serial, lot and part number from a GS1 or ISO/IEC 15434 code."""

import re
from dataclasses import dataclass

from qa_anomaly.core.language import tr
from qa_anomaly.core.plan import part_keys
from qa_anomaly.core.readings import name_key
from qa_anomaly.errors import InputError

# A text field cannot show the separators GS, RS and EOT, so it holds their Unicode pictures.
GROUP_SEPARATOR, RECORD_SEPARATOR, END_OF_TRANSMISSION = "␝", "␞", "␄"
_PICTURES = str.maketrans("\x1d\x1e\x04", GROUP_SEPARATOR + RECORD_SEPARATOR + END_OF_TRANSMISSION)
_SEPARATORS = re.compile(f"[{GROUP_SEPARATOR}{RECORD_SEPARATOR}{END_OF_TRANSMISSION}]")
_SYMBOLOGY = re.compile(r"\][A-Za-z][0-9]")  # the prefix of ISO/IEC 15424, which a scanner can be set to send
_GS1_SYMBOLOGIES = ("]C1", "]e0", "]d2", "]Q3", "]J1")
_ENVELOPE = "[)>"
# Format 05 of that envelope holds GS1's identifiers, 06 those of ANSI MH10.8.2, and 12 those of ATA Spec 2000.
_IDENTIFIER = {"06": re.compile(r"[0-9]{0,3}[A-Z]"), "12": re.compile(r"[A-Z/]{3} ")}
_SERIALS = ("21", "S", "25S", "1S", "SER", "SEQ", "UCN")  # the first that a code has counts
_LOTS = ("10", "1T", "T", "LOT", "LTN", "BII")
_PART_NUMBERS = ("241", "240", "P", "1P", "30P", "PNR", "PNO")


@dataclass(frozen=True)
class Code:
    serial: str
    lot: str
    part_numbers: tuple[str, ...]  # the customer's and the supplier's
    gtin: str

    def check_part(self, part: str, project_name: str) -> None:
        """Raise if the code is for another part. A new plan's part is the project's name, which says nothing."""
        keys = set() if part == project_name else part_keys(part)
        gtins = {each.zfill(14) for each in keys if each.isdecimal() and len(each) >= 12}
        named = (*self.part_numbers, *([self.gtin] if self.gtin and gtins else []))
        if keys and named and (gtins | keys).isdisjoint(map(name_key, named)):
            raise InputError(
                tr("This code is for part {number}, but this is the Station for {part}.", number=named[0], part=part)
            )


def with_visible_separators(text: str) -> str:
    return text.translate(_PICTURES)


def read_code(scanned: str) -> Code | None:
    """Return what a code says, or None for any other text. Raise if it is a code that cannot be used."""
    text = with_visible_separators(scanned).strip()
    is_gs1 = text.startswith(_GS1_SYMBOLOGIES)
    body = text[3:] if _SYMBOLOGY.match(text) else text
    if body.startswith(_ENVELOPE):
        fields = _envelope_fields(body.removeprefix(_ENVELOPE))
    elif is_gs1 or _SEPARATORS.search(body) or re.match(r"\((01|10|21|240|241)\)", body):
        fields = _gs1_fields(body)
    elif not (re.match("01[0-9]{16}", body) and "21" in (fields := _gs1_fields(body))):
        return None  # nothing marks it as a code, so only a GTIN with a right check digit and a serial make it one
    serials, lots, parts = (
        [fields[key] for key in keys if fields.get(key)] for keys in (_SERIALS, _LOTS, _PART_NUMBERS)
    )
    if not (serials or lots):
        raise InputError(tr("No serial or lot can be read from this code. Scan it again, or type the serial."))
    return Code(serials[0] if serials else "", lots[0] if lots else "", tuple(parts), fields.get("01", ""))


def _envelope_fields(message: str) -> dict[str, str]:
    """Return the fields by identifier. Any separator ends a field, since some scanners send one key for all three."""
    fields: dict[str, str] = {}
    form = ""
    for part in _SEPARATORS.split(message):
        if re.fullmatch("0[0-9]|1[0-5]", part):
            form = part
        elif form == "05":
            fields = _gs1_fields(part) | fields
        elif form in _IDENTIFIER and (identifier := _IDENTIFIER[form].match(part)):
            fields.setdefault(identifier[0].strip(), part[identifier.end() :].strip())
    return fields


def _gs1_fields(text: str) -> dict[str, str]:
    """Return the fields by application identifier, or none if the text breaks a rule of GS1."""
    from biip import ParseError
    from biip.gs1_messages import GS1Message

    try:
        plain = _SEPARATORS.sub("\x1d", text).strip("\x1d")
        elements = (GS1Message.parse_hri if plain.startswith("(") else GS1Message.parse)(plain).element_strings
    except ParseError:
        return {}
    return {} if any(each.gtin_error for each in elements) else {each.ai.ai: each.value for each in elements}
