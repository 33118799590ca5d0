"""Describes a report as blocks of plain text and figures, which every renderer understands."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

Tone = Literal["", "good", "bad", "warning", "muted"]
Point = tuple[float, float]


class Cell(Struct, frozen=True, omit_defaults=True):
    """Describes a table cell that has a colour, a note or a drawing."""

    text: str = ""
    tone: Tone = ""
    note: str = ""  # in small print underneath
    bar: float | None = None  # the share of the cell that a bar fills
    position: float | None = None  # of a reading: 0 at the lower limit, 1 at the upper


class Column(Struct, frozen=True):
    title: str
    width: float = 0  # a share of the room that is left; 0 fits the content
    numeric: bool = False
    note: str = ""


class Table(Struct, frozen=True, tag=True):
    columns: Sequence[Column]
    rows: Sequence[Sequence[str | Cell]]
    dense: bool = False


class Heading(Struct, frozen=True, tag=True):
    text: str
    note: str = ""
    printed_only: bool = False


class Paragraph(Struct, frozen=True, tag=True):
    text: str
    tone: Tone = ""


class Facts(Struct, frozen=True, tag=True):
    pairs: Sequence[tuple[str, str]]
    across: int = 2


class Figures(Struct, frozen=True, tag=True):
    """Holds the report's key figures, which are printed large."""

    figures: Sequence[tuple[str, Cell]]


class Banner(Struct, frozen=True, tag=True):
    word: str
    tone: Tone
    lines: Sequence[str]


class Chart(Struct, frozen=True):
    """Coordinates run from 0 to 1, from the lower left corner."""

    title: str
    note: str
    x_title: str
    y_title: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    bars: Sequence[tuple[float, float, float]] = ()  # left, right, height
    curves: Sequence[Sequence[Point]] = ()
    boundary: Sequence[Sequence[Point]] = ()
    dots: Sequence[Point] = ()
    x_limits: Sequence[tuple[float, str]] = ()
    y_limits: Sequence[tuple[float, str]] = ()
    unit: Point | None = None


class Charts(Struct, frozen=True, tag=True):
    charts: Sequence[Chart]
    across: int
    height: int  # mm


class Signatures(Struct, frozen=True, tag=True):
    roles: Sequence[str]


Block = Heading | Paragraph | Facts | Figures | Banner | Table | Charts | Signatures


class Document(Struct, frozen=True):
    title: str
    subject: str
    issued: str
    blocks: Sequence[Block]
    appendix: Sequence[Block] = ()  # for paper only: spreadsheets have the unit list instead


def time_text(time: datetime) -> str:
    """Format a time with its UTC offset."""
    offset = f"{time:%z}"
    return f"{time:%Y-%m-%d %H:%M} UTC{offset[:3]}:{offset[3:5]}"


def percentage(part: int, whole: int) -> str:
    """Format a share as a percentage, without rounding it to 0% or 100%."""
    share = part / whole
    return "< 0.1%" if 0 < share < 0.0005 else "> 99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def facts(*pairs: tuple[str, str], across: int = 2) -> Facts:
    """Return a block of the pairs that have a value."""
    return Facts([(name, value) for name, value in pairs if value], across)
