"""Converts a document's blocks to rows of cells, for the workbook's summary and for CSV."""

from collections.abc import Iterator
from typing import NamedTuple

from qa_anomaly.reports.document import Banner, Block, Cell, Document, Facts, Figures, Heading, Paragraph, Table


class SheetCell(NamedTuple):
    text: str
    look: str = ""  # "title", "heading", "header", or a tone
    numeric: bool = False  # a number, wherever the text is one


def sheets(document: Document, company: str) -> dict[str, list[list[SheetCell]]]:
    """Return the sheets by name. A section with a table gets its own sheet, and so its own column widths."""
    sections: list[list[Block]] = [[]]
    for block in document.blocks:
        sections += [[]] if isinstance(block, Heading) else []
        sections[-1].append(block)
    head = [[SheetCell(line)] for line in (company, document.subject, document.issued) if line]
    found = {"Summary": [[SheetCell(document.title, "title")], *head]}
    for section in sections:
        heading = section[0]
        has_table = any(isinstance(block, Table) for block in section)
        rows = found.setdefault(heading.text if has_table and isinstance(heading, Heading) else "Summary", [])
        for block in section:
            if added := list(_rows(block)):
                rows += [[], *added] if rows else added
    return found


def _rows(block: Block) -> Iterator[list[SheetCell]]:
    match block:
        case Heading(text, note, printed_only=False):
            yield [SheetCell(text, "heading")]
            if note:
                yield [SheetCell(note, "muted")]
        case Paragraph(text):
            yield [SheetCell(text)]
        case Banner(word, tone, lines):
            yield [SheetCell(word, tone), SheetCell(" ".join(lines))]
        case Facts(pairs):
            yield from ([SheetCell(name, "muted"), SheetCell(value)] for name, value in pairs)
        case Figures(figures):
            for name, cell in figures:
                yield [
                    SheetCell(name, "muted"),
                    SheetCell(cell.text, cell.tone, numeric=True),
                    SheetCell(cell.note, "muted"),
                ]
        case Table(columns, rows):
            kept = [place for place, column in enumerate(columns) if column.title]  # the others are drawings
            yield [SheetCell(columns[place].title, "header", columns[place].numeric) for place in kept]
            yield from ([_cell(row[place], columns[place].numeric) for place in kept] for row in rows)


def _cell(cell: str | Cell, numeric: bool) -> SheetCell:
    if isinstance(cell, str):
        return SheetCell(cell, "", numeric)
    return SheetCell(f"{cell.text} ({cell.note})" if cell.note else cell.text, cell.tone, numeric)
