"""What an xlsx cell shows beyond its value: a percentage, leading zeros, or a formula that was never calculated.

The library that gives the values sees none of these, so they are looked up in the sheet's XML.
"""

import posixpath
import re
from collections.abc import Iterator
from html import unescape
from zipfile import ZipFile

PERCENT, NO_RESULT = "%", "="  # any other format is a row of zeros
_BUILT_IN_PERCENTAGES = {"9": PERCENT, "10": PERCENT}
_BLOCK = 2**22


class CellFormats:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        book, styles = self._read("xl/workbook.xml"), self._read("xl/styles.xml")
        targets = {
            each.get("Id"): each.get("Target", "")
            for each in _tags("Relationship", self._read("xl/_rels/workbook.xml.rels"))
        }
        self._paths = {
            each.get("name"): posixpath.join("/xl", targets.get(each.get("id"), "")).lstrip("/")
            for each in _tags("sheet", book)
        }
        # Programs that cannot calculate write 0 as each formula's result, and ask for a calculation on loading.
        self._zero_is_no_result = any(each.get("fullCalcOnLoad") in ("1", "true") for each in _tags("calcPr", book))
        own = {each.get("numFmtId", ""): _meaning(each.get("formatCode", "")) for each in _tags("numFmt", styles)}
        cell_styles = "".join(re.findall(r"(?s)<(?:\w+:)?cellXfs\b.*?cellXfs>", styles))
        meanings = ((_BUILT_IN_PERCENTAGES | own).get(each.get("numFmtId", "")) for each in _tags("xf", cell_styles))
        self._by_style = {str(style).encode(): meaning for style, meaning in enumerate(meanings) if meaning}

    def of_sheet(self, name: str) -> dict[tuple[int, int], str]:
        """Return the cells that show something else than their value, by row and column, both from 0."""
        found = {}
        styled = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*? s="(%b)"' % b"|".join(self._by_style))
        formula = re.compile(
            rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"([^>]*)><(?:\w+:)?f\b(?:[^<]*</[\w:]+>|[^<>]*/>)(?:<(?:\w+:)?v>([^<]*))?'
        )
        for block in self._blocks(self._paths.get(name, "")):
            for letters, row, style in styled.findall(block) if self._by_style else ():
                found[int(row) - 1, column_of(letters) - 1] = self._by_style[style]
            for letters, row, attributes, result in formula.findall(block) if b"f>" in block else ():
                is_text = b't="str"' in attributes  # whose result may well be empty
                if (not result and not is_text) or (result == b"0" and self._zero_is_no_result):
                    found[int(row) - 1, column_of(letters) - 1] = NO_RESULT
        return found

    def _read(self, path: str) -> str:
        return self._archive.read(path).decode(errors="replace") if path in self._archive.NameToInfo else ""

    def _blocks(self, path: str) -> Iterator[bytes]:
        """Yield the XML in whole rows."""
        if path in self._archive.NameToInfo:
            with self._archive.open(path) as sheet:
                rest = b""
                while block := sheet.read(_BLOCK):
                    rows, end, rest = (rest + block).rpartition(b"row>")
                    yield rows + end


def column_of(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _tags(name: str, xml: str) -> Iterator[dict[str, str]]:
    for attributes in re.findall(rf"<(?:\w+:)?{name}\b((?:[^>\"]|\"[^\"]*\")*+)>", xml):
        yield {key: unescape(value) for key, value in re.findall(r'(\w+)="([^"]*)"', attributes)}


def _meaning(code: str) -> str | None:
    plain = re.sub(r'"[^"]*"|\\.|\[[^]]*\]', "", code.split(";")[0])  # a quoted % is only a letter
    return PERCENT if "%" in plain else code if re.fullmatch(r"00+", code) else None
