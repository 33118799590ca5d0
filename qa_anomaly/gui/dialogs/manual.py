"""Shows the manual from docs/, without a network."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from qa_anomaly.assets import DOCS
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import column, fit_screen, line_edit, row

PAGES = (
    "first-project",
    "station",
    "holds",
    "importing",
    "watched-folder",
    "characteristics",
    "models",
    "auto",
    "real-lines",
    "reports",
    "trends",
    "sharing",
    "installing",
    "commands",
    "format",
    "benchmarks",
    "architecture",
)
_MARGIN, _WIDEST_PICTURE = 18, 1000


class _Reader(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> object:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        ratio = self.devicePixelRatioF()
        picture = QImage(str(DOCS / QUrl(name).path()))
        width = min(self.viewport().width() - 3 * _MARGIN, _WIDEST_PICTURE)
        picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – QA Anomaly")
        fit_screen(self, 1040, 680)
        self._texts = [(DOCS / f"{page}.md").read_text("utf-8") for page in PAGES]
        self.contents = QListWidget()
        self.contents.setAccessibleName("Contents")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.ensurePolished()  # or its rows are measured without the style's padding
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts])
        self.contents.currentRowChanged.connect(self._render)
        self.search = line_edit("Search the manual", placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        self.reader = _Reader(openLinks=False)
        self.reader.setAccessibleName("Page of the manual")
        self.reader.document().setDocumentMargin(_MARGIN)
        self.reader.anchorClicked.connect(self._follow)
        for widget in (self.search, self.contents):
            widget.setFixedWidth(self.contents.sizeHintForColumn(0) + 16)
        layout = row(column(self.search, self.contents), self.reader, spacing=12)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)

    def show_page(self, page: str) -> None:
        """Show a page. As in a link, `page` may end in `#` and the anchor of a heading."""
        page, _, heading = page.partition("#")
        self.show()  # first, so that pictures are fitted to the real width
        self.search.clear()
        self.contents.setCurrentRow(PAGES.index(page))
        self.reader.scrollToAnchor(heading)
        self.activateWindow()
        self.reader.setFocus()

    def _render(self, place: int) -> None:
        from markdown_it import MarkdownIt

        scheme = colours()
        self.reader.document().setDefaultStyleSheet(
            f"p, li {{ line-height: 115% }} h2 {{ margin-top: 22px }} pre, th {{ background: {scheme.window} }}"
            "table { border-collapse: collapse; margin: 8px 0 } pre { white-space: pre-wrap }"
            f"td, th {{ border: 1px solid {scheme.border}; padding: 4px 8px; text-align: left }}"
        )
        page = MarkdownIt().enable("table").render(self._texts[place])
        self.reader.setHtml(re.sub(r"<h([23])>(.*)</h\1>", _anchored, page))
        self.reader.find(self.search.text())

    def _narrow(self, words: str) -> None:
        found = [place for place, text in enumerate(self._texts) if words.casefold() in text.casefold()]
        for place in range(len(PAGES)):
            self.contents.setRowHidden(place, place not in found)
        if words and found:
            self.contents.setCurrentRow(self.contents.currentRow() if self.contents.currentRow() in found else found[0])
            self._render(self.contents.currentRow())

    def _find_next(self) -> None:
        if not self.reader.find(self.search.text()):
            self._render(self.contents.currentRow())

    def _follow(self, link: QUrl) -> None:
        page = link.fileName().removesuffix(".md") or PAGES[self.contents.currentRow()]
        if page in PAGES and link.isRelative():
            self.show_page(f"{page}#{link.fragment()}")


def show_manual(parent: QWidget, page: str) -> None:
    """Open the manual. A modal dialog gets its own copy, because it blocks the main window's."""
    manual = parent.findChild(Manual, options=Qt.FindChildOption.FindDirectChildrenOnly) or Manual(parent)
    manual.show_page(page)


def _anchored(heading: re.Match[str]) -> str:
    level, title = heading.groups()
    anchor = re.sub(r"<.*?>|[^\w -]", "", title).lower().replace(" ", "-")
    return f'<h{level}><a name="{anchor}">{title}</a></h{level}>'
