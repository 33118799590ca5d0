"""Typesets a document as PDF/A or as page images. It reaches Typst as JSON, so users' text stays text."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import msgspec
import typst

from qa_anomaly.assets import RESOURCES
from qa_anomaly.errors import ExportError, InputError
from qa_anomaly.reports.document import Document
from qa_anomaly.reports.style import ReportStyle

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\ufeff]")
_FOREIGN = re.compile("[^\x00-\xff…–−†≤≥]").search  # Typst's own fonts have the rest
# A word in Hebrew or Arabic would draw the number after it to its left. A left-to-right mark keeps that in place.
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc](?=[ :,(=]+[-+−]?[0-9])")
_NO_GLYPH = re.compile(r'the text `"(.+?)"` could not be displayed')
_SPELLED_OUT = "[U+…] is the Unicode number of a character that no font on the issuing computer could print."


def as_pdf(document: Document, style: ReportStyle) -> bytes:
    pdf: bytes = _typeset(document, style, format="pdf", pdf_standards="a-2b", pdf_tags=False)
    return pdf


def as_images(document: Document, style: ReportStyle, pixels_an_inch: float) -> list[bytes]:
    """Return each page as a PNG image."""
    pages = _typeset(document, style, format="png", ppi=pixels_an_inch)
    return pages if isinstance(pages, list) else [pages]


def check_logo(style: ReportStyle) -> None:
    try:
        as_pdf(Document("Logo", "", "", []), ReportStyle(logo=style.logo))
    except ExportError as error:
        raise InputError("That logo cannot go into a PDF. Choose a PNG, JPEG or SVG picture.") from error


def _typeset(document: Document, style: ReportStyle, **options: Any) -> Any:
    content = _printable(msgspec.to_builtins(document) | {"company": style.company, "paper": style.paper})
    _evict_other_layouts(msgspec.json.encode(content))
    try:
        return _compile("report.typ", content | {"logo": list(style.logo)}, **options)
    except typst.TypstError as error:
        raise ExportError(f"Cannot typeset the report: {error.message}. Export it as a workbook.") from error


@lru_cache(maxsize=1)
def _evict_other_layouts(content: bytes) -> None:
    """Flush Typst's cache when the content changes. It keeps each layout (100 MB for 200 units) for ten runs."""
    for _ in range(11):
        typst.compile(b"", font_paths=_fonts(), format="svg")


def _printable(content: dict[str, Any]) -> dict[str, Any]:
    """Spell out the characters that Typst would refuse in PDF/A, draw as empty boxes, or silently drop."""
    texts: set[str] = set()
    _each_text(content, texts.add)
    words = {word for text in filter(_FOREIGN, texts) for word in filter(_FOREIGN, text.split(" "))}
    missing = sorted(_without_glyphs(words) if words else (), key=len, reverse=True)
    if any(map(_RIGHT_TO_LEFT.search, texts)):
        content = _each_text(content, lambda text: _RIGHT_TO_LEFT.sub("\\g<0>\u200e", text))
    unprintable = re.compile("|".join([*map(re.escape, missing), _INVISIBLE.pattern]))
    if not any(map(unprintable.search, texts)):
        return content | {"caveat": ""}

    def numbers(match: re.Match[str]) -> str:
        return "".join(f"[U+{ord(each):04X}]" for each in match[0])

    return {**_each_text(content, lambda text: unprintable.sub(numbers, text)), "caveat": _SPELLED_OUT}


def _without_glyphs(words: set[str]) -> set[str]:
    """Return the characters that no font has. Typst reveals them only by refusing to write them as PDF/A."""
    try:
        _compile("glyphs.typ", [_INVISIBLE.sub(" ", word) for word in words], format="pdf", pdf_standards="a-2b")
    except typst.TypstError as error:
        quoted = _NO_GLYPH.findall(error.diagnostic)
        return {re.sub(r"\\u\{(\w+)\}", lambda code: chr(int(code[1], 16)), text) for text in quoted}
    return set()


def _each_text(content: Any, change: Callable[[str], object]) -> Any:
    if isinstance(content, str):
        return change(content)
    if isinstance(content, dict):
        return {name: _each_text(value, change) for name, value in content.items()}
    return [_each_text(each, change) for each in content] if isinstance(content, list | tuple) else content


def _compile(template: str, content: object, **options: Any) -> Any:
    inputs = {"content": msgspec.json.encode(content).decode()}
    return typst.compile(str(RESOURCES / "reports" / template), font_paths=_fonts(), sys_inputs=inputs, **options)


@cache
def _fonts() -> Any:
    return typst.Fonts()
