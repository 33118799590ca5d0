"""QIF results (ISO 23952): measurements point to characteristic items, nominals and definitions by their ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

import numpy as np

from qa_anomaly.core.readings import parse_reading, value_of
from qa_anomaly.errors import ReadingError
from qa_anomaly.importers import bounds
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.matching import match_names
from qa_anomaly.importers.options import Role, Unreadable
from qa_anomaly.importers.tables import SourceColumn, SourceTable, text_series
from qa_anomaly.importers.vocabulary import Spec

_UOMS = {"degree": "°", "radian": "rad", "inch": "in", "millimeter": "mm", "meter": "m"}
_NO_VERDICT = ("PASS", "NOT_ANALYZED", "BASIC", "BASIC_OR_TED", "UNDEFINED", "")  # a measurement's statuses
_Measured = dict[str, list[Element]]  # one unit's measurements, by the id of their item


class _PlainXml(TreeBuilder):
    """Refuses a document type, the only place where entities can be declared, so that none is ever expanded."""

    def doctype(self, *_: str | None) -> None:
        raise ParseError("it declares a document type")


def read_qif(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    root = _parsed(stream, context)
    by_id = {each.attrib["id"]: each for each in root.iter() if "id" in each.attrib}
    results = root.findall(".//{*}MeasurementResults")
    units = [_measurements(each) for each in results]
    items = [item for item in dict.fromkeys(item for unit in units for item in unit) if item in by_id]
    if not items:
        raise context.no_measurements("it is a QIF file without results. Export QIF results")
    rows = np.arange(1, len(units) + 1)
    names = [_text(by_id[item], "Name") or _text(by_id[item], "*/Designator") or f"item {item}" for item in items]
    counts = Counter(names)
    columns = [
        _column(f"{name} #{item}" if counts[name] > 1 else name, item, units, by_id, root)
        for item, name in zip(items, names, strict=True)
    ]
    parts = [by_id.get(_text(each, "ActualComponentIds/Id"), each) for each in results]
    facts = {
        ("Serial", Role.SERIAL): [_text(each, "SerialNumber") for each in parts],
        ("Time", Role.TIME): [_text(each, "*/InspectionStart") or _text(each, "*/InspectionEnd") for each in results],
        ("Status", Role.LABEL): [_status(*each) for each in zip(results, parts, units, strict=True)],
    }
    for (header, role), cells in facts.items():
        if any(cells):
            columns.append(SourceColumn(header, text_series([cell or None for cell in cells]), rows, role=role))
    match_names("QIF", [each.header for each in columns], context)
    numbers = {each.text for each in root.iterfind(".//{*}Part/{*}ModelNumber") if each.text}
    return [interpret(SourceTable(columns, "long", part=numbers.pop().strip() if len(numbers) == 1 else ""), context)]


def _parsed(stream: BinaryIO, context: ReadContext) -> Element:
    bounds.refuse_past(bounds.MOST_XML_BYTES, stream.seek(0, 2), "bytes of XML", context.source)
    stream.seek(0)
    parser = XMLParser(target=_PlainXml())
    try:
        while block := stream.read(2**18):
            context.report(0.3)
            parser.feed(block)
        root: Element = parser.close()
    except (ParseError, ValueError, LookupError) as error:
        raise Unreadable(f"{context.source} is no sound QIF file: {error}. Export it again.") from error
    return root


def _text(element: Element | None, path: str) -> str:
    """Return the text at a path such as `Tolerance/MaxValue`, in whichever namespace the file's version has."""
    anywhere = "/".join(step if step in ("*", ".", "") else f"{{*}}{step}" for step in path.split("/"))
    return "" if element is None else (element.findtext(anywhere) or "").strip()


def _measurements(results: Element) -> _Measured:
    found = defaultdict(list)
    for each in results.iterfind("{*}MeasuredCharacteristics/*/*"):
        found[_text(each, "CharacteristicItemId")].append(each)
    return found


def _status(results: Element, part: Element, unit: _Measured) -> str:
    """Return the worst thing that the file says of a unit or of any of its measurements."""
    overall = [_text(results, "InspectionStatus/*"), _text(part, "Status/*")]
    own = (_text(each, "Status/*") for measurements in unit.values() for each in measurements)
    against = [status for status in (*overall, *own) if status not in _NO_VERDICT]
    return "FAIL" if "FAIL" in against else against[0] if against else "PASS" if "PASS" in overall else ""


def _column(name: str, item: str, units: Sequence[_Measured], by_id: dict[str, Element], root: Element) -> SourceColumn:
    nominal = by_id.get(_text(by_id[item], "CharacteristicNominalId"))
    definition = by_id.get(_text(nominal, "CharacteristicDefinitionId"))
    kind, rows = by_id[item].tag.rpartition("}")[2].removesuffix("CharacteristicItem"), np.arange(1, len(units) + 1)
    measured = [unit.get(item, []) for unit in units]
    if kind == "UserDefinedAttribute" or not any(_text(each, "Value") for own in measured for each in own):
        statuses = [{_text(each, "Status/*") for each in own} for own in measured]
        cells = [None if not each else "OK" if each == {"PASS"} else "NOK" for each in statuses]
        is_judged = any(each & {"PASS", "FAIL"} for each in statuses)
        return SourceColumn(name, text_series(cells), rows, role=Role.ATTRIBUTE if is_judged else Role.IGNORE)
    spec = {spec: text for spec, text in _tolerance(kind, nominal, definition, by_id) if text}
    if not kind.startswith("UserDefined") or kind == "UserDefinedLinear":
        quantity = "AngularUnit" if kind.startswith(("Angle", "AngularCoordinate")) else "LinearUnit"
        uom = _text(root, f"FileUnits/PrimaryUnits/{quantity}/UnitName")
        spec[Spec.UOM] = _UOMS.get(uom.lower(), uom)
    limits = [value_of(spec[side]) for side in (Spec.LOWER, Spec.UPPER) if side in spec]
    centre = sum(limits) / 2 if limits[1:] else value_of(spec.get(Spec.NOMINAL, "0"))
    # Of several values for one item, as a profile has, the one farthest out counts.
    worst = [max(own, key=lambda each: _distance(each, centre), default=None) for own in measured]
    values, bonus = (text_series([_text(each, path) or None for each in worst]) for path in ("Value", "Bonus"))
    return SourceColumn(
        name, values, rows, spec, Role.MEASUREMENT, unit_specs={Spec.BONUS: bonus} if bonus.count() else {}
    )


def _distance(measurement: Element, centre: float) -> float:
    return float(np.nan_to_num(abs(value_of(_text(measurement, "Value")) - centre), nan=np.inf))


def _tolerance(
    kind: str, nominal: Element | None, definition: Element | None, by_id: dict[str, Element]
) -> Iterator[tuple[Spec, str]]:
    yield Spec.NOMINAL, _text(nominal, "TargetValue")
    if zone := _text(definition, "ToleranceValue"):
        yield Spec.UPPER, zone
        with suppress(ReadingError):
            if kind == "PointProfile":  # its values are signed, and the zone lies about the surface
                outer = parse_reading(_text(definition, "OuterDisposition") or str(parse_reading(zone) / Decimal(2)))
                yield from ((Spec.UPPER, str(outer)), (Spec.LOWER, str(outer - parse_reading(zone))))
    elif definition is not None:
        own = definition.find("{*}Tolerance")
        tolerance = by_id.get(_text(own, "DefinitionId"), own)
        as_limits = _text(own, "DefinedAsLimit") in ("true", "1")
        yield Spec.LOWER if as_limits else Spec.LOWER_OFFSET, _text(tolerance, "MinValue")
        yield Spec.UPPER if as_limits else Spec.UPPER_OFFSET, _text(tolerance, "MaxValue")
