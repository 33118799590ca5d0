"""The pane beside the table shows the selected unit's record, or counts for several units, and their actions."""

import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QTextBrowser, QWidget

from qa_anomaly.core.status import Status, UnitRecord
from qa_anomaly.core.unit_ids import Origin
from qa_anomaly.core.unit_listing import ListColumn
from qa_anomaly.gui.pages.units.actions import UnitActions
from qa_anomaly.gui.pages.units.cells import TableContents
from qa_anomaly.gui.pages.units.record_html import imported_html, inspected_html
from qa_anomaly.gui.session import Session
from qa_anomaly.gui.widgets import button, card, column, label, restyle, row
from qa_anomaly.stats.arrays import Ints

_COUNTS = {
    "OK": pl.col("verdict") == "OK",
    "INSPECT": pl.col("verdict") == "INSPECT",
    "NOT JUDGED": pl.col("verdict") == "NOT JUDGED",
    "Imported": pl.col("verdict").is_null(),
    "On hold": pl.col("held"),
    "With a disposition": pl.col("finding").is_not_null(),
    "Labelled good": ~pl.col("defective"),
    "Labelled defective": pl.col("defective"),
    "Excluded from fits": pl.col("excluded").is_not_null(),
}


class Details(QWidget):
    def __init__(self, session: Session, actions: UnitActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._request = 0
        self._subject: object = None
        self._html = ""
        self._pair: tuple[str, ...] = ()
        self.title, self.status = label(role="figure", wrap=True), label(role="muted", wrap=True)
        self.title.setMinimumWidth(1)  # a long serial must not widen the pane
        self.record = QTextBrowser(openLinks=False)
        self.record.setAccessibleName("About the selected units")
        self.record.setFrameShape(QFrame.Shape.NoFrame)
        self.record.setStyleSheet("QTextBrowser { border: none; }")
        self.record.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.record.document().setDocumentMargin(0)
        self._dispose = button("Disposition…", actions.dispose.trigger, "primary")
        self._dispose.setToolTip("Record what was found and decided (Ctrl+D)")
        labelling = QPushButton("Label")
        labelling.setToolTip("Tell the next fit what these units are, or leave them out of it")
        labelling.setMenu(QMenu(labelling))
        labelling.menu().addActions([*actions.marks, actions.undo])
        self._contours = button("Contours", lambda: session.page_wanted.emit("Model", self._pair), "link")
        self._contours.setToolTip("Open the contours of the two characteristics most to blame")
        buttons = row(self._dispose, labelling, None, self._contours)
        self.setLayout(column(card(column(self.title, self.status, spacing=0), self.record, buttons)))
        self.setMinimumWidth(330)

    def show_rows(self, contents: TableContents, rows: Ints) -> None:
        self._request += 1
        self.setVisible(rows.size > 0)
        self._dispose.setVisible(self._actions.dispose.isEnabled())
        if rows.size == 1:
            self._show_one(contents, rows)
        elif rows.size:
            self._show_many(contents, rows)

    def _show_one(self, contents: TableContents, rows: Ints) -> None:
        request, units, at = self._request, contents.units, int(rows[0])
        facts = units.facts.row(at, named=True)
        self.title.setText(units.name_at(at))
        tags = [f"{tag.name} {tag[at]}" for tag in units.tags if tag[at]]
        status = [ListColumn("fact", name).of(units, rows)[0] for name in ("status", "label")]
        self.status.setText(" · ".join(filter(None, [*status, *tags])))
        is_stopped = facts["status"] is not None and not Status(facts["status"]).may_ship
        restyle(self.status, "role", "error" if is_stopped else "muted")
        self._dispose.setText("Amend disposition…" if facts["finding"] and not facts["held"] else "Disposition…")

        def show_record(records: list[UnitRecord]) -> None:
            if request == self._request:
                attempt = next(each for each in records[0].attempts if each.id == facts["number"])
                blamed = [name for reason in attempt.reasons for name in reason.characteristics]
                self._show_html(facts["id"], inspected_html(records[0], contents, at), blamed)

        if facts["origin"] == Origin.IMPORT:
            self._show_html(facts["id"], imported_html(contents, at), [])
        else:
            if facts["id"] != self._subject:  # never show one unit's record under another's serial
                self._show_html(None, "", [])
            self._session.store(
                lambda project: project.holds.records([facts["serial"]] if request == self._request else []),
                show_record,
            )

    def _show_many(self, contents: TableContents, rows: Ints) -> None:
        self.title.setText(f"{len(rows):,} selected")
        self.status.clear()
        self._dispose.setText("Disposition…")
        chosen = np.zeros(len(contents.units), bool)
        chosen[rows] = True
        counts = contents.units.facts.select(
            **{name: (test & pl.Series(chosen)).sum() for name, test in _COUNTS.items()}
        )
        lines = [
            f"<tr><td>{name}</td><td align='right'>{count:,}</td></tr>"
            for name, count in counts.row(0, named=True).items()
            if count
        ]
        self._show_html(None, f"<table width='100%' cellpadding='3'>{''.join(lines)}</table>", [])

    def _show_html(self, subject: object, html: str, blamed: list[str]) -> None:
        in_force = self._session.state.in_force
        modelled = {each.name for each in in_force.model.inputs} if in_force else set()
        self._pair = tuple(name for name in dict.fromkeys(blamed) if name in modelled)[:2]
        self._contours.setVisible(len(self._pair) == 2)
        if html != self._html:
            position = self.record.verticalScrollBar().value() if subject == self._subject else 0
            self.record.setHtml(html)
            self.record.verticalScrollBar().setValue(position)
        self._subject, self._html = subject, html
