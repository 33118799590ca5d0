"""Q-DAS AQDEF: K-fields describe parts and characteristics, and value lines or K0001 fields hold the readings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby, takewhile
from typing import BinaryIO

import numpy as np

from qa_anomaly.core.plan import MOST_CHARACTERISTICS
from qa_anomaly.core.readings import value_of
from qa_anomaly.errors import InputError
from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.bounds import MOST_CELLS, refuse_past
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.delimited import text_blocks
from qa_anomaly.importers.interpreting import ParsedFile, interpret
from qa_anomaly.importers.matching import match_names
from qa_anomaly.importers.options import ReadOptions, Role
from qa_anomaly.importers.sources import description_of, open_source
from qa_anomaly.importers.tables import SourceColumn, SourceTable, text_series
from qa_anomaly.importers.times import is_date
from qa_anomaly.importers.vocabulary import Spec

_FIELD = re.compile(r"K(\d{4})(?:/(\d{1,9}))?(?:/(\d{1,9}))?(?:/\d+)*(?:[ \t](.*))?", re.DOTALL).fullmatch
_IN_LINE = (1, 2, 4, 5, 6, 7, 8, 10, 11, 12)  # the keys of a value line's fields
_COUNTED_IN_LINE = (20, 21, -1, *_IN_LINE[1:])  # of a characteristic that counts defects; the third is unused
_VALUE, _ATTRIBUTE, _TIME, _BATCH, _SERIAL, _SUBGROUP_SIZE, _DEFECTS = 1, 2, 4, 6, 14, 20, 21
_TAGS = {_BATCH: "Lot", 7: "Cavity", 8: "Operator", 10: "Machine", 12: "Gauge", 53: "Order"}
_COUNTED = ("1", "5", "6")  # the kinds of characteristic that count defects
_POSITION = "2"  # the kind of group whose head has a position tolerance, and whose members are its axes
_DUMMY = ("255", "256")  # attributes of a number that only holds a place
_SPECS = {
    2101: Spec.NOMINAL,
    2110: Spec.LOWER,
    2111: Spec.UPPER,
    2112: Spec.LOWER_OFFSET,
    2113: Spec.UPPER_OFFSET,
    2142: Spec.UOM,
}
_DATE_ORDERS = {".": "dmy", "/": "mdy", "-": "ymd"}  # by the mark between their fields
_LINE = 0  # the key under which a reading keeps its line's number

Fields = dict[int, str]


def read_aqdef(stream: BinaryIO, context: ReadContext) -> list[ParsedFile]:
    blocks, description = text_blocks(stream, context), ""
    first = next(blocks, "")
    if context.path and context.path.suffix.lower() in (".dfx", ".dfb") and not first.lstrip().startswith("K0100"):
        with open_source(description_of(context.path)) as companion:
            description = "".join(text_blocks(companion, context.anew(ReadOptions(encoding=context.options.encoding))))
    table = _table(description, chain([first], blocks), context)
    match_names("AQDEF", [each.header for each in table.columns if each.role is not Role.EXCLUDED], context)
    return [interpret(table, context)]


@dataclass
class _DescribedPart:
    fields: Fields = field(default_factory=dict)
    indexes: list[int] = field(default_factory=list)  # of its characteristics
    lines: list[dict[int, Fields]] = field(default_factory=list)  # units from value lines, by characteristic


class _Parser:
    def __init__(self, context: ReadContext) -> None:
        self._context = context
        self.parts: dict[int, _DescribedPart] = {}
        self.common: Fields = {}  # of every part
        self.described: dict[int, Fields] = defaultdict(dict)  # index 0 holds for all
        self.single: list[tuple[int, int | None, Fields]] = []  # from K0001: characteristic, value number, reading
        self.nodes: dict[int, int] = {}  # of the tree of groups: the characteristic that each node stands for
        self.members: dict[int, list[int]] = defaultdict(list)  # the characteristics under each node
        self._numbered: dict[tuple[int, int], Fields] = {}
        self._counts = Counter[int]()  # the values of each characteristic so far
        self._part = _DescribedPart()
        self._latest: dict[int, Fields] = {}  # the readings that further K00xx fields belong to
        self._in_line = False

    def feed(self, number: int, line: str) -> None:
        if not (found := _FIELD(line.strip(" \t"))):
            if line.strip(" \t"):
                self._value_line(number, line)
            return
        key, text = int(found[1]), found[4] or ""
        if key in (5102, 5112) and found[2] and text.strip().isdigit():
            node, index = int(found[2]), int(text)
            self.members[node].append(index) if key == 5102 else self.nodes.setdefault(node, index)
            return
        if 1000 <= key < 2000 and found[2] == "0":
            self.common[key] = text.strip()
            return
        if 1000 <= key < 2000:
            self._part = self.parts.setdefault(int(found[2] or 1), _DescribedPart() if self.parts else self._part)
            self._part.fields[key] = text.strip()
            return
        texts = {int(found[2]): text} if found[2] else dict(enumerate(text.split("\x0f"), 1))
        for index, each in texts.items():
            if 2000 <= key < 3000:
                self._note(index)
                self.described[index][key] = each.strip()
            elif key < 100:
                indexed = bool(found[2] or texts.keys() - {1})
                self._value_field(number, key, index, int(found[3]) if found[3] else None, each.strip(), indexed)

    def _note(self, index: int) -> None:
        if index and index not in self.described:
            refuse_past(4 * MOST_CHARACTERISTICS, len(self.described), "characteristics", self._context.source)
            self.described[index] = {}
            self._part.indexes.append(index)

    def _value_field(self, number: int, key: int, index: int, nth: int | None, text: str, indexed: bool) -> None:
        is_count = key == _DEFECTS and (
            self._in_line or _SUBGROUP_SIZE not in (last := self._latest.get(index, {})) or key in last
        )
        if index and (
            key in (_VALUE, _SUBGROUP_SIZE) or (is_count and not _is_measured(self.described.get(index, {})))
        ):
            self._note(index)
            if self._in_line:
                self._latest, self._in_line = {}, False
            self._latest[index] = reading = {_LINE: str(number), key: text}
            self.single.append((index, nth, reading))
            self._number(index, reading, nth)
        elif nth:
            for each in [index] if index else self._counts:
                self._numbered.get((each, nth), {})[key] = text
        elif index and (indexed or key == _ATTRIBUTE):
            self._latest.get(index, {})[key] = text
        else:  # in turn, each takes the field once, so that it does not reach back to an earlier unit
            for reading in self._latest.values():
                if self._in_line or key not in reading:
                    reading[key] = text

    def _number(self, index: int, reading: Fields, nth: int | None = None) -> None:
        self._counts[index] += 1
        self._numbered[index, nth or self._counts[index]] = reading

    def _value_line(self, number: int, line: str) -> None:
        portions = _portions(line)
        indexes = self._part.indexes
        if len(portions) > len(indexes):
            indexes = sorted(self.described.keys() - {0})
        if any(any(portion) for portion in portions[len(indexes) :]):
            cause = f"there are more values than the {len(indexes)} characteristics that are described"
            raise InputError(f"{self._context.source}, line {number}: {cause}. Export it again.")
        pairs = zip(sorted(indexes), portions, strict=False)
        self._latest = {
            index: dict(zip((_LINE, *self._keys(index, each)), (str(number), *each), strict=False))
            for index, each in pairs
        }
        self._in_line = True
        for index, reading in self._latest.items():
            self._number(index, reading)
        for part in self.parts.values() or [self._part]:
            if not self._latest.keys().isdisjoint(part.indexes):
                part.lines.append(self._latest)

    def _keys(self, index: int, portion: list[str]) -> tuple[int, ...]:
        counts = (
            self.described[index].get(2004) in _COUNTED and portion[1:] and re.fullmatch(r"[1-9]\d*000", portion[0])
        )
        return _COUNTED_IN_LINE if counts else _IN_LINE

    def every_part(self) -> list[_DescribedPart]:
        return [part for part in self.parts.values() or [self._part] if part.indexes]


def _portions(line: str) -> list[list[str]]:
    """Split a value line into each characteristic's fields. Where 0x14 joins them all, the times show where."""
    if "\x0f" in line:
        return [portion.split("\x14") for portion in line.split("\x0f")]
    fields = line.split("\x14")
    starts = [place - 2 for place, text in enumerate(fields) if place >= 2 and len(text) > 8 and is_date(text)]
    if len(starts) < 2:
        bare = all(re.search(r"\d[.,]\d", text) for text in fields if text) and not starts
        starts = list(range(0, len(fields), 1 if bare else len(_IN_LINE)))
    elif starts[0]:
        starts = list(range(0, len(fields), starts[1] - starts[0]))
    return [fields[start:stop] for start, stop in zip(starts, [*starts[1:], len(fields)], strict=True)]


def _identifies_units(key: int, single: list[tuple[int, int | None, Fields]]) -> bool:
    """A batch or a time identifies units if it tells each characteristic's values apart, and they all share it."""
    if not all(reading.get(key) for *_, reading in single):
        return False
    pairs = {(index, reading[key]) for index, _, reading in single}
    most = max(Counter(index for index, _ in pairs).values(), default=0)
    return key == _SERIAL or (len(pairs) == len(single) and len({text for _, text in pairs}) == most)


def _single_units(single: list[tuple[int, int | None, Fields]]) -> list[dict[int, Fields]]:
    """Group K0001 fields into units. They come characteristic by characteristic, or unit by unit."""
    runs = [index for index, _ in groupby(index for index, *_ in single)]
    identifier = next((key for key in (_SERIAL, _BATCH, _TIME) if _identifies_units(key, single)), None)
    units: dict[object, dict[int, Fields]] = defaultdict(dict)
    seen, current = Counter[object](), 0
    for index, nth, reading in single:
        serial = reading[identifier] if identifier else ""
        seen[index, serial] += 1
        current += index in units.get(current, ())
        by_count = identifier or len(runs) == len(set(runs))
        units[(serial, nth or seen[index, serial]) if nth or by_count else current][index] = reading
    return list(units.values())


def _table(description: str, blocks: Iterable[str], context: ReadContext) -> SourceTable:
    """Parse the file. `description` is the text of the .dfd that belongs to a file of values alone."""
    parser = _Parser(context)
    for number, line in chain(enumerate(_lines([description]), 1), enumerate(_lines(blocks), 1)):
        if not number % 500:
            context.progress(0.3, f"Reading {context.source}, line {number:,}")
        parser.feed(number, line)
    parts: dict[str, _DescribedPart] = {}
    for place, part in enumerate(parser.every_part(), 1):
        name = part.fields.get(1001) or parser.common.get(1001) or part.fields.get(1002) or f"part {place}"
        parts[f"{name} ({place})" if name in parts else name] = part
    if not parts:
        raise context.no_measurements("it describes no characteristic")
    part = parts[context.choose("part", tuple(parts))]
    indexes = set(part.indexes)
    units = part.lines + _single_units([each for each in parser.single if each[0] in indexes])
    refuse_past(MOST_CELLS, len(units) * len(indexes), "cells", context.source)
    described = {index: parser.described[0] | parser.described[index] for index in sorted(indexes)}
    if not any(map(_is_measured, described.values())):
        raise context.no_measurements("it only counts defects. Export characteristics that are measured")
    rows = np.array([int(next(iter(unit.values()))[_LINE]) for unit in units], int)
    _derive_positions(units, described, parser)
    columns = [*_fact_columns(units, indexes, rows), *_value_columns(units, described, rows, context)]
    dates = next((each.sample(1) for each in columns if each.role is Role.TIME), [""])
    order = next((order for mark, order in _DATE_ORDERS.items() if mark in dates[0][:5]), "")
    table = SourceTable(columns, part=(parser.common | part.fields).get(1001, ""), date_order=order)
    for unit in units:  # freed all at once, they would stall the window
        unit.clear()
    return table


def _lines(blocks: Iterable[str]) -> Iterator[str]:
    for block in blocks:
        yield from block.removesuffix("\n").split("\n")


def _is_measured(fields: Fields) -> bool:
    return (fields.get(2004) or "0") == "0"


def _fact_columns(units: list[dict[int, Fields]], indexes: set[int], rows: np.ndarray) -> list[SourceColumn]:
    def said(key: int) -> list[list[str]]:
        blank = ("", "#") if key in (_TIME, _BATCH, _SERIAL) else ("", "0")
        cells = ([each.get(key, "").strip() for index, each in unit.items() if index in indexes] for unit in units)
        return [[text.removeprefix("#") for text in texts if text not in blank] for texts in cells]

    facts = {key: said(key) for key in (_SERIAL, _TIME, *_TAGS)}
    lone_batches = {texts[0] for texts in facts[_BATCH] if len(texts) == 1}
    is_lot = any(re.match(r"(?i)lot|los|charge|batch", text) for text in lone_batches)
    marked = len(units) == 1 and any(each.get(_BATCH, "").startswith("#") for each in units[0].values())
    if len(indexes) > 1 and not any(facts[_SERIAL]) and len(lone_batches) == len(units) and not (is_lot or marked):
        facts[_SERIAL] = facts.pop(_BATCH)  # some writers put the serial in the first value's batch field
    roles = {_SERIAL: ("Serial", Role.SERIAL), _TIME: ("Time", Role.TIME)}
    roles |= {key: (name, Role.TAG) for key, name in _TAGS.items()}
    return [
        SourceColumn(roles[key][0], text_series([next(iter(c), None) for c in cells]), rows, role=roles[key][1])
        for key, cells in facts.items()
        if any(cells)
    ]


def _derive_positions(units: list[dict[int, Fields]], described: dict[int, Fields], parser: _Parser) -> None:
    """Give the head of a position tolerance its value where the file has none: twice the distance from the nominal."""
    order = list(described)
    for head in (index for index, fields in described.items() if fields.get(2008) == _POSITION):
        listed = [each for node, index in parser.nodes.items() if index == head for each in parser.members[node]]
        following = takewhile(lambda index: not _is_group(described[index]), order[order.index(head) + 1 :][:2])
        nominals = {index: _nominal(described[index]) for index in listed or following if index in described}
        for unit in units if len(nominals) > 1 else ():
            if _value(unit.get(head, {})) is None:
                deviations = [value_of(_value(unit.get(index, {})) or "") - at for index, at in nominals.items()]
                if math.isfinite(position := 2 * math.hypot(*deviations)):
                    unit[head] = {**unit.get(head, {}), _VALUE: f"{position:.10f}".rstrip("0") + "0", _ATTRIBUTE: "0"}


def _nominal(fields: Fields) -> float:
    middle = (value_of(fields.get(2110, "")) + value_of(fields.get(2111, ""))) / 2
    return value_of(fields[2101]) if fields.get(2101) else middle


def _is_group(fields: Fields) -> bool:
    return (fields.get(2008) or "0") != "0"


def _value(reading: Fields) -> str | None:
    return None if _is_filler(reading) else reading.get(_VALUE, "").strip().replace(",", ".") or None


def _spec(fields: Fields) -> dict[Spec, str]:
    """Return the limits by their types: 0 is no limit, 1 a limit, and 2 a natural boundary."""
    types = {"lower": fields.get(2120), "upper": fields.get(2121)}
    absent = {
        key for side, keys in (("lower", (2110, 2112)), ("upper", (2111, 2113))) if types[side] == "0" for key in keys
    }
    # Some writers leave the type at 0 beside a real limit, and to drop that would pass bad units.
    is_crossed = value_of(fields.get(2110, "")) >= value_of(fields.get(2111, ""))
    absent = {key for key in absent if is_crossed or not 0 < abs(value_of(fields.get(key, ""))) < 1e30}
    spec = {
        spec: text.replace(",", ".") for key, spec in _SPECS.items() if (text := fields.get(key)) and key not in absent
    }
    if natural := [side for side, kind in types.items() if kind == "2"]:
        spec[Spec.NATURAL] = "both" if natural[1:] else natural[0]
    return spec


def _value_columns(
    units: list[dict[int, Fields]], described: dict[int, Fields], rows: np.ndarray, context: ReadContext
) -> Iterator[SourceColumn]:
    names = {i: fields.get(2002) or fields.get(2001) or f"characteristic {i}" for i, fields in described.items()}
    counts, invalid = Counter(names.values()), list[str | None]([None] * len(units))
    for index, fields in described.items():
        context.report(0.5)
        name = f"{fields.get(2001, index)} {names[index]}" if counts[names[index]] > 1 else names[index]
        readings = [unit.get(index, {}) for unit in units]
        cells, role = list(map(_value, readings)), Role.MEASUREMENT
        for place, each in enumerate(readings):
            if (attribute := each.get(_ATTRIBUTE, "").strip()).lstrip("0") and attribute not in _DUMMY:
                invalid[place] = f"The file marks its {name} as not valid (attribute {attribute})"
        if fields.get(2004) in _COUNTED and not (words.IDENTIFIER(name) and any(cells)):
            defects = (
                None if _is_filler(each) else each.get(_DEFECTS) or cell
                for each, cell in zip(readings, cells, strict=True)
            )
            cells, role = [text and ("NOK" if text.strip("0., ") else "OK") for text in defects], Role.ATTRIBUTE
        elif not _is_measured(fields):
            role = Role.TAG
            if any(cells):
                context.note("not measured", f"{name} is kept as a tag, because it is not measured.")
        if any(cells) or (role is Role.MEASUREMENT and (not _is_group(fields) or fields.get(2008) == _POSITION)):
            lines = np.array([int(each.get(_LINE, row)) for each, row in zip(readings, rows, strict=True)], int)
            yield SourceColumn(name, text_series(cells), lines, _spec(fields), role)
    if reason := next(filter(None, invalid), None):
        context.note("not valid", f"{reason}. Such a unit is kept out of fits, and is INSPECT if it is judged.")
        yield SourceColumn("Not valid", text_series(invalid), rows, role=Role.EXCLUDED)


def _is_filler(reading: Fields) -> bool:
    return reading.get(_ATTRIBUTE, "").strip() in _DUMMY
