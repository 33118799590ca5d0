"""Shows how files are read, asks what is ambiguous, and lists the problems, before anything is stored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTreeWidgetItem, QWidget

from qa_anomaly.core.language import counted
from qa_anomaly.errors import OptionError, QaError, worded
from qa_anomaly.gui.dialogs.dialog import Dialog
from qa_anomaly.gui.dialogs.importing.cells import CellsView
from qa_anomaly.gui.dialogs.importing.controls import Choice
from qa_anomaly.gui.dialogs.importing.outcome import Excerpt, Outcome, read_outcome
from qa_anomaly.gui.dialogs.importing.preview import ImportPreview
from qa_anomaly.gui.dialogs.importing.settings import Settings, control_name, items_of
from qa_anomaly.gui.task_progress import TaskProgress
from qa_anomaly.gui.tasks import Lane, Task, TaskRunner
from qa_anomaly.gui.widgets import button, clear, column, label, plain_list, row, show_text, text_row, tooltip
from qa_anomaly.importers.interpreting import ParsedFile
from qa_anomaly.importers.options import ReadOptions, Role, Source
from qa_anomaly.importers.tables import RawCells

if TYPE_CHECKING:
    from qa_anomaly.project.project import Project


class ImportDialog(Dialog):
    """`take` imports the parsed files, and says whether the dialog is done. `confirm` stores only their profiles."""

    def __init__(
        self,
        parent: QWidget,
        runner: TaskRunner,
        sources: Sequence[Source],
        project: "Project | None",
        take: Callable[[list[ParsedFile]], bool],
        confirm: Callable[[list[ParsedFile]], object] | None = None,
    ) -> None:
        title = f"Import into {project.database.name if project else 'a new project'}"
        super().__init__(parent, title, manual="importing")
        self._runner, self._sources, self._take = runner, sources, take
        self._confirm, self._cells = confirm, dict[str, RawCells]()
        self._history = project.history if project else None
        self._options = ReadOptions()
        self._parsed_files: list[ParsedFile] = []  # empty while they are being read, or a question is open
        self._excerpts: list[Excerpt] = []
        self._task: Task | None = None
        self._build()
        self.resize(min(parent.width() - 60, 1500), min(parent.height() - 50, 940))

    def _build(self) -> None:
        self._summary, self._source = label(role="heading"), Choice("File to preview")
        self._source.setMinimumWidth(320)
        self._only_source = label(role="muted")
        self._only_source.setMinimumWidth(1)
        self._source.currentIndexChanged.connect(self._show_excerpt)
        self._questions = column()
        self._refusal, self._notice = label(role="error", wrap=True), label(role="notice", wrap=True)
        self.preview, self.settings = ImportPreview(), Settings()
        self.preview.role_chosen.connect(self._role_chosen)
        self.settings.changed.connect(self.read)
        self.problems = plain_list("Problems and notes", {"Row": 70, "Column": 130, "Text": 100, "Problem": 100})
        self.problems.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.problems.currentItemChanged.connect(self._reveal)
        self._verdict = label(role="muted")
        self._progress = TaskProgress(lambda: self._task)
        self._accept = button("&Import", self._import, "primary")
        self._save = button("&Save only the profile", self._save_profile)
        self._save.setToolTip("Such files can then be judged, but these units are not added to the history")
        self.cells = CellsView()
        self.cells.changed.connect(self.read)
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=8)
        split.setStyleSheet("QSplitter::handle { background: transparent; }")
        for each in (self.cells, self.preview):
            split.addWidget(each)
        split.setSizes([1000, 1000])
        tables = column(split, self.problems, grows=split)
        body = row(tables, self.settings, spacing=10)
        top = row(self._summary, None, self._only_source, self._source), self._questions, self._notice
        aside, others = [self._verdict, self._progress], [self._save] if self._confirm else []
        self.lay_out(*top, body, self._refusal, action=self._accept, others=others, aside=aside, grows=body)

    def read(self, options: ReadOptions) -> None:
        """Read the files again. The last result is dropped first, because it may be large."""
        self._options, self._parsed_files = options, []
        self._allow(False, False)
        self._verdict.clear()
        work = partial(read_outcome, self._sources, options, self._history)
        self._task = self._runner.run(Lane.QUICK, work, self.show_outcome, self.show_error, name="read")
        self._progress.start()

    def show_outcome(self, outcome: Outcome) -> None:
        self._excerpts, self._cells = outcome.excerpts, outcome.cells
        files = outcome.parsed_files
        if files and all(each.options == files[0].options for each in files):
            self._options = replace(files[0].options, revised=True)  # so that a choice of the profile can be undone
        self._summary.setText(outcome.summary)
        names = [f.measurements.source + (f"  (⚠ {len(f.problems):,})" if f.problems else "") for f in files]
        self._source.offer(zip(names, range(len(names)), strict=True), self._source.currentIndex())
        if isinstance(outcome.refusal, OptionError) and outcome.refusal.choices and not outcome.questions:
            self._show_state([outcome.refusal], None, outcome.notice)
        else:
            self._show_state(outcome.questions, outcome.refusal, outcome.notice)
        self._parsed_files = [] if outcome.questions else outcome.parsed_files
        self._allow(bool(self._parsed_files) and not outcome.refusal, bool(self._parsed_files))
        self._verdict.setText(_advice(outcome))
        self._show_excerpt()
        if self._parsed_files and not self.isVisible():
            self._accept.setFocus()

    def show_error(self, error: QaError) -> None:
        self._summary.setText("It cannot be read this way")
        self._verdict.clear()
        self._show_state([], error, "")
        self._show_excerpt()

    def done(self, result: int) -> None:
        if self._task:
            self._task.stale = True
        self._parsed_files = []
        super().done(result)

    def _allow(self, to_import: bool, to_save: bool) -> None:
        self._accept.setEnabled(to_import)
        self._save.setEnabled(to_save)

    def _show_state(self, questions: Sequence[OptionError], refusal: QaError | None, notice: str) -> None:
        self._progress.stop()
        self._source.setVisible(len(self._excerpts) > 1)
        show_text(self._only_source, self._excerpts[0].parsed.measurements.source if len(self._excerpts) == 1 else "")
        show_text(self._refusal, f"⚠ {worded(refusal, control_name)}" if refusal else "")
        show_text(self._notice, notice)
        clear(self._questions)
        for question in reversed(questions):
            self._ask(question)

    def _ask(self, question: OptionError) -> None:
        option = question.options[0]
        answer = Choice("Which is it?", items_of(option, question.choices, "Choose…"))
        answer.setFixedWidth(self.settings.width())
        answer.setAccessibleDescription(question.text)
        answer.currentIndexChanged.connect(lambda: self.read(self._options.answered(option, answer.currentData())))
        self._questions.insertLayout(0, text_row(label(question.text, "notice", wrap=True), answer))
        if not self.cells.isAncestorOf(self.focusWidget() or self):  # the user may be about to mark more
            answer.setFocus()

    def _show_excerpt(self) -> None:
        excerpt = self._excerpts[self._source.currentIndex()] if self._excerpts else None
        raw = (
            self._cells.get(excerpt.parsed.measurements.source)
            if excerpt
            else next(reversed(self._cells.values()), None)
        )
        self.settings.show_options(self._options, excerpt, raw.sheets if raw else ())
        self.cells.setVisible(raw is not None)
        self.preview.setEnabled(excerpt is not None)  # it still shows the last reading that worked
        if raw:
            self.cells.show_cells(raw, self._options, excerpt.parsed.table if excerpt else None)
        self.problems.clear()
        if excerpt:
            self.preview.show_excerpt(excerpt)
            self._list(excerpt.parsed)
        rows = min(self.problems.topLevelItemCount(), self.height() // 220)
        self.problems.setVisible(rows > 0)
        header = 0 if self.problems.isHeaderHidden() else self.problems.header().sizeHint().height()
        self.problems.setFixedHeight(rows * self.problems.sizeHintForRow(0) + header + 6)

    def _list(self, parsed: ParsedFile) -> None:
        for problem in parsed.problems:
            item = QTreeWidgetItem(self.problems, [str(problem.row or ""), problem.column, problem.text, problem.what])
            item.setData(0, Qt.ItemDataRole.UserRole, problem)
            item.setToolTip(3, tooltip(str(problem)))
        for _, note in (*parsed.measurements.problems[len(parsed.problems) :], *parsed.measurements.notes):
            item = QTreeWidgetItem(self.problems, [f"Note: {note}"])
            item.setFirstColumnSpanned(True)
            item.setToolTip(0, tooltip(note))
        self.problems.setHeaderHidden(not parsed.problems)

    def _reveal(self, item: QTreeWidgetItem | None) -> None:
        if item and (problem := item.data(0, Qt.ItemDataRole.UserRole)) and problem.cell:
            self.preview.reveal(*problem.cell)

    def _role_chosen(self, header: str, role: str) -> None:
        self.read(ReadOptions(roles={header: Role(role)}).over(self._options))

    def _import(self) -> None:
        if self._parsed_files and self._take(self._parsed_files):
            self.accept()

    def _save_profile(self) -> None:
        if self._parsed_files and self._confirm:
            self._confirm(self._parsed_files)
            self.accept()


def _advice(outcome: Outcome) -> str:
    if outcome.questions:
        return "Answer the question above to go on."
    if outcome.refusal:
        return "" if outcome.is_read or not outcome.cells else "Mark the header and the names in the file's cells."
    problems = sum(len(each.problems) for each in outcome.parsed_files)
    notes = sum(len(each.measurements.notes) for each in outcome.parsed_files)
    listed = " and ".join(counted(count, noun) for count, noun in ((problems, "problem"), (notes, "note")) if count)
    return (f"Read the {listed}, and check" if listed else "No problems found. Check") + " each column's role."
