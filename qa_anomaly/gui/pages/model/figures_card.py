"""Shows the draft's false-alarm rate, its epsilon, and its confusion counts with their intervals."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from qa_anomaly.core.learning.thresholds import limit_formula
from qa_anomaly.core.workbench.figures import BACKTEST_METHOD, backtest_text, density_text, interval_text, per_thousand
from qa_anomaly.gui.pages.model.controller import DraftController, DraftView
from qa_anomaly.gui.pages.model.rule_chooser import RuleChooser
from qa_anomaly.gui.plots.scores import ScorePlot
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import button, column, label, panel, row, scrolled, tooltip
from qa_anomaly.stats.counts import Counts

_INTERVAL = "95% interval"
_COUNTS = ("Defects caught", _INTERVAL, "False alarms", _INTERVAL, "Defects missed", "Good units passed")
_ROWS = (*_COUNTS, "Precision", "Recall", "F1")
CARD_WIDTH = 400
_PLOT_HELP = (
    "Drag the line, or use the arrow keys. Bars are good units, by the square root of their number. "
    "✕ is a defect; ◆ is a defect with an unusual reading, which is caught wherever the line is."
)


class CountsGrid(QWidget):
    """Shows the validation and test counts side by side. They are never pooled."""

    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(8)
        roles = ["muted" if name == _INTERVAL else "" for name in _ROWS]
        for place, name in enumerate(_ROWS):
            grid.addWidget(label(name, roles[place]), place + 1, 0)
        self.columns: dict[str, list[QLabel]] = {}
        for place, title in enumerate(("Validation", "Test"), 1):
            self.columns[title] = [label(role=role) for role in roles]
            for number, cell in enumerate([label(title, "heading"), *self.columns[title]]):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(cell, number, place)
            grid.setColumnStretch(place, 1)

    def show_counts(self, title: str, counts: Counts | None) -> None:
        texts = ["" if name == _INTERVAL else "–" for name in _ROWS]
        if counts:
            texts = [
                f"{counts.tp:,} of {counts.defects:,}",
                interval_text(counts.tp, counts.defects),
                f"{counts.fp:,} of {counts.good:,}",
                interval_text(counts.fp, counts.good),
                *(f"{each:,}" for each in (counts.fn, counts.tn)),
                *(f"{each:.3f}" for each in (counts.precision, counts.recall, counts.f1)),
            ]
        for cell, text in zip(self.columns[title], texts, strict=True):
            cell.setText(text)


class FiguresPanel(QWidget):
    """Stays hidden until there is a draft."""

    def __init__(self, drafts: DraftController) -> None:
        super().__init__()
        self._drafts = drafts
        self._drawn: tuple[object, ...] = ()
        self._advice: list[str] = []
        self.rate = label("–", "figure")  # with no text it would measure too low
        self.chooser, self.plot, self.counts = RuleChooser(drafts), ScorePlot(), CountsGrid()
        self.plot.setFixedHeight(8 * self.fontMetrics().height())
        self.plot.setToolTip(tooltip(_PLOT_HELP))
        self.plot.dragged.connect(drafts.drag)
        self.plot.dropped.connect(drafts.epsilon_settled)
        self.notes, self._formula = label(wrap=True), label(wrap=True)
        self._formula.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._formula.hide()
        self.notes.setContentsMargins(0, 6, 0, 0)
        why = button("Where does this limit come from?", self._toggle_formula, "link")
        self._keep = button("Keep this epsilon and test it", drafts.keep, "link")
        self._keep.setToolTip("Test figures are hidden while you tune, so that they cannot steer the choice")
        evidence = column(why, self._formula, self.counts, self._keep, self.notes, None, spacing=6)
        evidence.setContentsMargins(0, 0, 4, 0)  # clear of the scroll bar
        area = scrolled(evidence)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._rate_meaning = label("false alarms in 1,000 good units")
        self.backtest = label(wrap=True)
        self.backtest.setToolTip(tooltip(BACKTEST_METHOD))
        self.backtest.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.backtest.setFixedSize(CARD_WIDTH - 30, 4 * self.fontMetrics().lineSpacing() + 6)
        headline = panel(row(self.rate, self._rate_meaning, None))
        headline.setFixedSize(CARD_WIDTH - 30, headline.sizeHint().height())  # so that a drag lays nothing else out
        self.setLayout(column(headline, self.backtest, self.chooser, self.plot, area, spacing=6))
        drafts.epsilon_moved.connect(self._epsilon_moved)
        drafts.changed.connect(self._refresh)
        self.hide()

    def show_advice(self, sentences: list[str]) -> None:
        self._advice = sentences
        self._refresh()

    def _refresh(self) -> None:
        if not (current := self._drafts.current):
            return
        if self._drawn != (current, colours()):
            self._drawn = (current, colours())
            self.plot.draw(current.picture, counted=bool(current.tuning.scores.size))
            self.chooser.show_settings()
        self._show_epsilon(current)
        self.notes.setText("\n\n".join(filter(None, [current.model.summary, *current.model.notes, *self._advice])))
        self.show()

    def _epsilon_moved(self) -> None:
        if current := self._drafts.current:
            self.chooser.show_settings()
            self._show_epsilon(current)

    def _show_epsilon(self, current: DraftView) -> None:
        model, record = current.model, current.stored.record
        self._show_false_alarms(current)
        self.plot.show_epsilon(model.log_epsilon)
        self.counts.setVisible(record.validation is not None)
        self.counts.show_counts("Validation", current.tuning.counts(model.log_epsilon))
        self.counts.show_counts("Test", record.test if current.is_stored else None)
        self._keep.setVisible(bool(record.test or record.backtest) and not current.is_stored)
        lines = [f"ε = {density_text(model.log_epsilon)}, log ε = {model.log_epsilon:.4f}. {model.epsilon_basis}"]
        if model.epsilon_source == "other":
            lines.append(f"Its false-alarm rate: {limit_formula(model, model.log_epsilon)}")
        lines.append(f"The limits on single readings flag up to {model.value_rate:.3%} more.")
        self._formula.setText("\n".join(lines))

    def _show_false_alarms(self, current: DraftView) -> None:
        """Lead with the backtest, because a real line seldom stays as it was."""
        backtest, expected = current.stored.record.backtest, per_thousand(current.model.false_alarm_rate)
        self.backtest.setVisible(backtest is not None)
        if backtest and current.is_stored:
            held, good = backtest.counts.fp, backtest.counts.good
            self.rate.setText(per_thousand(held / good) if held else f"< {per_thousand(1 / good)}")
            self._rate_meaning.setText("good units in 1,000 held in the backtest")
            self.backtest.setText(f"{backtest_text(backtest)} A steady process would give {expected} in 1,000.")
        else:
            self.rate.setText(expected)
            self._rate_meaning.setText("false alarms in 1,000 good units")
            self.backtest.setText("That holds for a steady process. Keep this epsilon to see its backtest.")

    def _toggle_formula(self) -> None:
        self._formula.setVisible(self._formula.isHidden())
