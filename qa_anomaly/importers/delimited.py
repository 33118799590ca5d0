"""Turns the bytes of a text table into a grid of text."""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO, TextIO

import chardet
import numpy as np
import polars as pl

from qa_anomaly.errors import OptionError
from qa_anomaly.importers.bounds import (
    MOST_CELLS,
    MOST_COLUMNS,
    MOST_LINE_CHARACTERS,
    MOST_UNITS,
    refuse_long_cells,
    refuse_past,
)
from qa_anomaly.importers.context import ReadContext
from qa_anomaly.importers.matching import stands_in
from qa_anomaly.importers.numbers import is_number
from qa_anomaly.importers.options import SEPARATORS, Unreadable
from qa_anomaly.importers.tables import Grid

_ENCODINGS = ["utf-8", "utf-8-sig", "UTF-16", "utf-16-le", "utf-16-be", "cp1252", "cp932", "gb18030", "euc-kr"]
_ENOUGH_TO_DETECT = 2**16  # bytes
_BLOCK = 2**22  # characters; between blocks the window gets its turn, and Cancel is heard
_AQDEF_SEPARATORS = bytes.maketrans(b"\x0f\x14", b"  ")
_BLANKS = " \t\n\r\x0b\x0c\x00\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_GAP = re.compile(r"(?<=\S)[ \t]+(?=[^\s\[(])(?!(?:\d\d?:\d\d|[AP]M\b))")  # a uom or a clock time stays attached
_WIDE_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")


def text_blocks(stream: BinaryIO, context: ReadContext) -> Iterator[str]:
    """Yield the decoded text in blocks of whole lines."""
    encoding = context.options.encoding or _encoding(stream, context)
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding)
        while block := text.read(_BLOCK) + _line(text, context):
            context.report(0.1 + 0.4 * stream.tell() / size)
            for _ in range(100 * (block.count('"') % 2)):  # a quoted cell may hold line ends
                block += (line := _line(text, context))
                if line.count('"') % 2:
                    break
            if context.options.whole_lines:
                block = block[: block.rfind("\n") + 1]
            block = block.lstrip("\ufeff").rstrip("\x1a\x00")
            yield block if block.endswith("\n") else block + context.options.appended
    except (UnicodeError, LookupError) as error:
        raise OptionError(f"{context.source} is not text in {encoding}. Name its encoding.", "encoding") from error


def _line(text: TextIO, context: ReadContext) -> str:
    line = text.readline(MOST_LINE_CHARACTERS + 1)
    if len(line) > MOST_LINE_CHARACTERS:
        raise Unreadable(f"{context.source} has a line of more than {MOST_LINE_CHARACTERS:,} characters. Shorten it.")
    return line


def _encoding(stream: BinaryIO, context: ReadContext) -> str:
    """Detect the encoding from the lines that are not ASCII, as rows of digits would mislead the detector."""
    stream.seek(0)
    start = stream.read(2**16) + stream.readline(2**16)
    telling, block = b"", start
    while block and len(telling) < _ENOUGH_TO_DETECT and b"\0" not in start[:4096]:
        telling += b"" if block.isascii() else b"\n".join(line for line in block.splitlines() if not line.isascii())
        block = stream.read(2**20) + stream.readline(2**16)
    if not telling and b"\0" not in start[:4096]:
        return "utf-8"  # plain ASCII
    telling = (telling or start).translate(_AQDEF_SEPARATORS)
    encoding = chardet.detect(telling, max_bytes=len(telling) or 1, include_encodings=_ENCODINGS)["encoding"]
    if not (encoding or "").lower().startswith("utf"):  # a file does not show its code page, but a profile knows it
        known = (each for each in context.usable_profiles if each.options.encoding)
        fitting = (p for p in known if stands_in(p.signature, start.decode(p.options.encoding or "", "replace")))
        encoding = context.found["encoding"] = next((each.options.encoding for each in fitting), encoding)
    if not encoding:
        raise context.no_measurements("it is neither a table of text nor a workbook. Save it as CSV or XLSX")
    return "cp949" if encoding.lower() == "euc-kr" else encoding  # as Windows writes Korean


def delimited_grid(blocks: Iterator[str], context: ReadContext) -> Grid:
    frames, numbers, count, width = [], [], 0, 1
    separator = SEPARATORS.get(context.options.separator or "")
    gap = None
    for block in blocks:
        if not count and (declared := re.match(r'"?sep=(.)"?[,;\t]*\n', block, re.IGNORECASE)):
            separator, block = separator or declared[1], block[declared.end() - 1 :]
        if not count:
            head = _head(block)
            separator = separator or _separator_in_profile(head, context)
            separator = _separator(head) if separator is None else separator
            context.found["separator"] = next((name for name, each in SEPARATORS.items() if each == separator), None)
            gap = _gap(head) if separator == " " and head else None
            block = _with_corner(block, head, separator)
        mark = "\t" if gap else separator if separator and separator.isascii() else "\x1f"
        if gap:
            block = gap.sub("\t", re.sub(r"(?m)^[ \t]+", "", block))
        lines = _separators_by_line(block, mark)
        width = max(width, max(map(len, lines)) + 1)
        refuse_past(MOST_COLUMNS, width, "columns", context.source)
        refuse_past(MOST_UNITS, count + len(lines) - 1000, "rows", context.source)  # less room for a header
        refuse_past(MOST_CELLS, (count + len(lines)) * width, "cells", context.source)
        frame = _parsed(block, mark, width, context)
        refuse_long_cells(frame, context.source)
        if len(frame) < len(lines) - 1:
            _check_quotes(frame, mark, count, context)
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frames.append(frame if filled.all() else frame.filter(filled))
        numbers.append(np.flatnonzero(filled.to_numpy()) + count + 1)
        count += len(frame)
    if not sum(map(len, frames)):
        raise context.no_measurements("it is empty")
    return Grid(pl.concat(frames, how="diagonal"), np.concatenate(numbers), separator or "")


def _separators_by_line(block: str, mark: str) -> list[bytes]:
    others = bytes(set(range(256)) - {ord("\n"), ord(mark)})
    return block.encode().translate(None, others).split(b"\n")


def _head(block: str) -> list[str]:
    """Return about 100 lines, and fewer where they are long."""
    lines = [line for line in block[:400_000].replace("\0", "").split("\n", 400)[:400] if line.strip()][:100]
    enough = np.searchsorted(np.cumsum([len(line) for line in lines]), 20_000)
    return [line[:20_000] for line in lines[: max(int(enough), 8)]]


def _separator_in_profile(head: list[str], context: ReadContext) -> str | None:
    """Return the separator of a profile whose header stands in these lines, with that mark between its cells."""
    text = "\n".join(head)
    for profile in context.usable_profiles:
        mark, names = SEPARATORS.get(profile.options.separator or ""), list(filter(None, profile.signature.header))
        if mark and names[1:] and (mark != " " or profile.chosen.separator) and stands_in(profile.signature, text):
            after_first = rf'{re.escape(names[0])}"? *{re.escape(mark)}'
            return mark if re.search(after_first, text) else None
    return None


def _separator(head: list[str]) -> str:
    text = "\n".join(head)
    values = [line for line in head if is_number(line.strip())]
    if values and not any(mark in line for line in head if line not in values for mark in ",;\t|"):
        lone_numbers = not any(re.search(r"\d[ \t]+\d|,.*,", line) for line in values)
        if lone_numbers and 2 * len(values) >= len(head) and (head[0] not in values or "," not in text):
            return ""  # one column, perhaps with decimal commas
    spaced = [line for line in head if sum(map(is_number, line.split())) and len(line.split()) > 1]
    if 2 * len(spaced) >= len(head) and not any(re.search(r"[;\t|]|\D,|,\D|,\d+[,.]|\.\d+,", line) for line in spaced):
        return " "
    marks = [mark for mark in "\t;,|" if mark in text]
    if len(marks) < 2:
        return "".join(marks)
    import clevercsv  # slow to load

    dialect = clevercsv.Detector().detect(text, delimiters=marks)
    return str((dialect and dialect.delimiter) or max(marks, key=lambda mark: sum(mark in line for line in head)))


def _with_corner(block: str, head: list[str], separator: str) -> str:
    """Add the header cell that R leaves out above the names of its rows."""
    if separator and head[1:] and all(line.startswith('"') for line in head):
        widths = [re.sub(r'"[^"]*"', "", line).count(separator) for line in head]
        if head[0].count('"') == 2 * widths[0] + 2 and set(widths[1:]) == {widths[0] + 1}:
            return block.replace(head[0], f'""{separator}{head[0]}', 1)
    return block


def _gap(head: list[str]) -> re.Pattern[str]:
    """Return the pattern between cells. Where columns stand two spaces apart, names may hold single ones."""
    numbers_apart = all(len(_GAP.findall(line)) == len(_WIDE_GAP.findall(line)) for line in head[len(head) // 2 :])
    widths = [len(_WIDE_GAP.findall(line)) for line in head]
    header = next((width for width, line in zip(widths, head, strict=True) if len(line.split()) > widths[-1]), 0)
    return _WIDE_GAP if numbers_apart and (widths[0] or header == widths[-1] > 0) else _GAP


def _parsed(block: str, mark: str, width: int, context: ReadContext) -> pl.DataFrame:
    if '"' in block:
        block = _well_quoted(block, re.escape(mark))
    try:
        frame = pl.read_csv(
            block.encode(),
            has_header=False,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            separator=mark,
            missing_columns="insert",
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        raise context.no_measurements("it is not a table of text. Save it as CSV, with a unit a row") from error
    if _has_cells_to_trim(block, mark):
        frame = frame.select(pl.all().str.strip_chars(_BLANKS).replace("", None))
    if "'" in block or ('"' in block and '=""' in block):  # what keeps a spreadsheet from taking text for a formula
        frame = frame.select(pl.all().str.replace(r"""^'('*[=+\-@\t\r])|^="(.*)"$""", "${1}${2}"))
    return frame


def _has_cells_to_trim(block: str, mark: str) -> bool:
    """Search the whole block once, which saves trimming each cell of most files."""
    blanks = tuple(each for each in _BLANKS if each not in ("\n", mark) and each in block)
    pairs = [pair for blank in blanks for edge in ('"', "\n", mark) for pair in (edge + blank, blank + edge)]
    wanted = "|".join(map(pl.escape_regex, [*pairs, '""', '\n"']))
    return block.startswith(blanks) or block.endswith(blanks) or bool(pl.Series([block]).str.contains(wanted)[0])


def _well_quoted(block: str, edge: str) -> str:
    """Quote the cells that hold a stray quote, such as an inch mark."""
    start, end, quoted = rf"(?<![^{edge}\n])", rf"(?![^{edge}\n])", r'"(?:[^"]++|"")*+"'
    if re.fullmatch(rf'(?:[^"]*+{start}{quoted}{end})*+[^"]*+', block):
        return block
    cell = rf'{start} *+(?:({quoted}) *{end}|([^{edge}\n"]*+"[^{edge}\n]*))'
    return re.sub(cell, lambda found: found[1] or '"{}"'.format(found[2].replace('"', '""')), block)


def _check_quotes(frame: pl.DataFrame, mark: str, rows_before: int, context: ReadContext) -> None:
    """Refuse a file in which two stray quotes have swallowed the rows between them."""
    swallowed = pl.all().str.contains("\n") & (
        pl.all().str.count_matches(mark, literal=True) >= max(frame.width - 1, 2)
    )
    rows = frame.select(pl.any_horizontal(swallowed & pl.all().str.contains(r"\d"))).to_series().arg_true()
    if len(rows):
        raise context.row_error(rows_before + rows[0] + 1, 'a quote (") is not closed. Remove it.')
