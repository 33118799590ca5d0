"""Defines the colours of the light and dark schemes, and applies them to the application."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from qa_anomaly.assets import RESOURCES
from qa_anomaly.core.verdict import Verdict


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    stripe: str
    grid: str
    border: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    accent_tint: str
    good: str
    bad: str
    bad_tint: str
    warning: str
    warning_tint: str


# fmt: off
LIGHT = Colours(
    window="#f3f5f8", surface="#ffffff", stripe="#f7f9fb", grid="#e8ecf1", border="#d3d9e2",
    text="#1b2430", muted="#586474", faint="#98a2b0", accent="#1f5fbf", on_accent="#ffffff", accent_tint="#e2ecfb",
    good="#17753a", bad="#c0261c", bad_tint="#fde9e7", warning="#8a5a00", warning_tint="#fff3d6",
)
DARK = Colours(
    window="#15191f", surface="#1e242c", stripe="#232a33", grid="#2c343f", border="#3a4452",
    text="#e6eaf0", muted="#a0abba", faint="#667180", accent="#6ea8ff", on_accent="#0c1624", accent_tint="#263a57",
    good="#5fcf87", bad="#ff8379", bad_tint="#4a2423", warning="#f2bb4f", warning_tint="#423519",
)
# fmt: on
VERDICT_SYMBOLS = {Verdict.OK: "✓", Verdict.INSPECT: "✕", Verdict.NOT_JUDGED: "?"}

_colours = LIGHT


def colours() -> Colours:
    return _colours


def verdict_colour(verdict: str) -> str:
    """Return the colour of a verdict's text on the window's background."""
    return {Verdict.OK.value: _colours.good, Verdict.INSPECT.value: _colours.bad}.get(verdict, _colours.warning)


def follow_system(application: QApplication) -> None:
    def apply_scheme(scheme: Qt.ColorScheme) -> None:
        apply(application, DARK if scheme == Qt.ColorScheme.Dark else LIGHT)

    application.setStyle("Fusion")
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    application.setFont(font)
    application.styleHints().colorSchemeChanged.connect(apply_scheme)
    apply_scheme(application.styleHints().colorScheme())


def apply(application: QApplication, scheme: Colours) -> None:
    global _colours
    _colours = scheme
    role = QPalette.ColorRole
    palette = QPalette(QColor(scheme.surface), QColor(scheme.window))
    for colour, roles in (
        (scheme.surface, (role.Base, role.Button, role.ToolTipBase)),
        (scheme.stripe, (role.AlternateBase,)),
        (scheme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (scheme.faint, (role.PlaceholderText,)),
        (scheme.accent, (role.Highlight, role.Link, role.Accent)),
        (scheme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(scheme.faint))
    application.setPalette(palette)
    sheet = Template((RESOURCES / "style.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.safe_substitute(asdict(scheme), icons=(RESOURCES / "icons").as_posix()))


def icon(name: str) -> QIcon:
    """Load an icon from resources/icons, in a grey that is visible in both schemes."""
    drawing = (RESOURCES / "icons" / f"{name}.svg").read_text("utf-8").replace("currentColor", "#74829a")
    pixmap = QPixmap()
    pixmap.loadFromData(drawing.replace("<svg ", '<svg width="128" height="128" ', 1).encode())
    return QIcon(pixmap)
