"""Shows how Gaussian one characteristic is, before and after a transform that the user is trying out."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QWidget

from qa_anomaly.core.plan import Characteristic, Plan
from qa_anomaly.core.plans.edits import edited
from qa_anomaly.core.readings import same_uom
from qa_anomaly.core.workbench.shape_wording import Distribution, figures_text
from qa_anomaly.core.workbench.survey import ShapeStudy
from qa_anomaly.errors import InputError, QaError
from qa_anomaly.gui.pages.characteristics.controller import DistributionController
from qa_anomaly.gui.pages.characteristics.editing import PlanEditor
from qa_anomaly.gui.pages.characteristics.gallery import ThumbnailList
from qa_anomaly.gui.pages.characteristics.table import PlanTable
from qa_anomaly.gui.plots.histogram import HistogramPlot
from qa_anomaly.gui.plots.probability import ProbabilityPlot
from qa_anomaly.gui.theme import colours
from qa_anomaly.gui.widgets import (
    button,
    card,
    column,
    fit_to_names,
    label,
    line_edit,
    restyle,
    row,
    scrolled,
    show_text,
)
from qa_anomaly.stats.transforms import Transform, is_auto, parse_transform, split_transform, with_min_max

_KEY = "× known defect    ▲ outlier    19 in 20 Gaussian points lie between the dashed curves."


class ShapeTab(QWidget):
    def __init__(self, editor: PlanEditor, distributions: DistributionController, table: PlanTable) -> None:
        super().__init__()
        self._editor, self._distributions = editor, distributions
        self._loaded: tuple[str, str] | None = None  # the identity and stored transform that the controls show
        self._asked: object = None
        self._suggestion = ""
        self.names = ThumbnailList(distributions, table, "Characteristics")
        self.names.selectionModel().currentChanged.connect(self.refresh)
        self.transform = line_edit("Transform", placeholderText="none")
        self.transform.setToolTip("log, log(x + 2), log(9 - x), sqrt, or any power: x^0.3, x^(1/3), x^-1")
        self.transform.setFixedWidth(8 * self.fontMetrics().height())
        self.transform.textChanged.connect(self._preview)
        self.transform.returnPressed.connect(self._apply)
        self.min_max = QCheckBox("Min-ma&x within each unit")
        self.min_max.setToolTip("Then scales each unit's readings from its least (0) to its greatest (1).")
        self.min_max.toggled.connect(self._switch_min_max)
        self.alike = QCheckBox()
        self.alike.setToolTip("Every measured characteristic in the model that has the same unit of measure.")
        self.alike.toggled.connect(self._preview)
        self._suggest = button("", lambda: self.transform.setText(self._suggestion), "link")
        self._apply_button = button("&Apply", self._apply, "primary")
        self._message = label(role="muted", wrap=True)
        self.before, self.after = _DistributionCard(), _DistributionCard()
        caption = label("&Transform")
        caption.setBuddy(self.transform)
        presets = [self._preset(text) for text in ("none", "log", "sqrt")]
        choices = column(
            row(caption, self.transform, *presets, self._suggest, None), row(self.min_max, self.alike, None)
        )
        right = column(row(choices, self._apply_button), scrolled(column(self.before, self.after)), self._message)
        self.after.hide()
        self.setLayout(row(self.names, right, spacing=10))

    def refresh(self) -> None:
        self.names.show_rows()
        fit_to_names(self.names, [*self._editor.plan.names, "Gaussian after transform"])
        if (each := self._selected()) and self._loaded != (each.identity, each.transform):
            self._loaded = None  # no preview while the controls are being filled
            self.transform.setText(with_min_max(each.transform, False))
            self.min_max.setChecked(split_transform(each.transform)[1])
            self.alike.setChecked(False)
            self._suggest.hide()
            self._suggestion = ""
            self._loaded = each.identity, each.transform
        self._preview()

    def _preset(self, text: str) -> QWidget:
        return button(text, lambda: self.transform.setText("" if text == "none" else text), "link")

    def _selected(self) -> Characteristic | None:
        characteristics, place = self._editor.plan.characteristics, self.names.currentIndex().row()
        return characteristics[place] if 0 <= place < len(characteristics) else None

    def _with_same_uom(self, each: Characteristic) -> list[Characteristic]:
        others = (other for other in self._editor.plan.measured if other.is_modelled and other != each)
        return [each, *(other for other in others if same_uom(other.uom, each.uom))]

    def _previewed_plan(self, plan: Plan) -> Plan:
        each, text = self._selected(), self.transform.text()
        text = with_min_max(
            self._suggestion if is_auto(text) else text, self.min_max.isChecked() or split_transform(text)[1]
        )
        chosen = (self._with_same_uom(each) if self.alike.isChecked() else [each]) if each else []
        return plan.with_characteristics(edited(other, {"transform": text}) for other in chosen)

    def _switch_min_max(self, wanted: bool) -> None:
        """Min-max scales a group, so its first use also selects the characteristics with the same unit of measure."""
        if wanted and not any(split_transform(each.transform)[1] for each in self._editor.plan.characteristics):
            self.alike.setChecked(True)
        self._preview()

    def _preview(self) -> None:
        if not (each := self._selected()) or not self._loaded:
            return
        alike = len(self._with_same_uom(each))
        self.alike.setText(f"All {alike} in {each.uom}" if each.uom else f"All {alike} alike")
        self.alike.setVisible(alike > 1)
        try:
            plan = self._previewed_plan(self._editor.plan)
        except InputError as error:
            self._refuse(error)
            return
        restyle(self.transform, "problem", False)
        self._apply_button.setEnabled(plan.characteristics != self._editor.plan.characteristics)
        asked = each.name, plan.characteristics, self._distributions.stamp, colours()
        if asked != self._asked and self._distributions.stamp is not None:
            self._asked = asked
            self._distributions.ask(
                "shape", lambda analysis, _: analysis.study(each.name), self._draw, self._refuse, plan
            )

    def _apply(self) -> None:
        if self._apply_button.isEnabled():
            self._editor.edit(self._previewed_plan)

    def _refuse(self, error: QaError) -> None:
        self._asked = None
        self._apply_button.setEnabled(False)
        restyle(self.transform, "problem", True)
        self._say(str(error), "error")

    def _draw(self, study: ShapeStudy) -> None:
        if self._asked is None:  # the text has become invalid in the meantime
            return
        each, self._suggestion = study.characteristic, study.suggestion
        show_text(self._suggest, study.suggestion and f"Suggested: {study.suggestion}")
        self.before.draw("As measured" if study.after else each.name, each, study.before)
        self.after.setVisible(study.after is not None)
        if study.after:
            shaped = replace(each, name=f"{each.name} after {each.transform}", uom="")
            if split_transform(each.transform)[1]:  # each unit has its own scale, so a limit has no single position
                shaped = replace(shaped, lower=None, upper=None)
            self.after.draw(f"After {each.transform}", shaped, study.after, parse_transform(each.transform))
        if study.problem:
            self._say(study.problem, "error")
        else:
            self._say(
                "A transform takes effect with the next fit. Tolerances are checked on the readings as measured."
                if study.after
                else _KEY
            )
        self._preview()  # "auto" may have been typed before the suggestion was known

    def _say(self, text: str, role: str = "muted") -> None:
        self._message.setText(text)
        restyle(self._message, "role", role)


class _DistributionCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._histogram, self._probability = HistogramPlot(), ProbabilityPlot()
        self._histogram.setMinimumHeight(8 * self.fontMetrics().height())
        self._heading, self._statement = label(role="heading"), label(wrap=True)
        self._figures = label(role="muted", wrap=True)
        self._heading.setMinimumWidth(1)  # a long name must not widen the window
        top = row(self._heading, self._statement, spacing=12, grows=self._statement)
        self.setLayout(column(card(top, self._figures, row(self._histogram, self._probability))))

    def hasHeightForWidth(self) -> bool:
        """Return False, or the plots would keep their preferred height inside the scroll area."""
        return False

    def draw(
        self, heading: str, each: Characteristic, distribution: Distribution, transform: Transform | None = None
    ) -> None:
        self._heading.setText(heading)
        self._figures.setText(figures_text(distribution))
        self._statement.setText(distribution.statement)
        self._histogram.draw(each, distribution.histogram, distribution.defects, transform)
        self._probability.draw(each.title, distribution.points)
