"""Reports on a project, and the style that they are printed in."""

from pathlib import Path

from qa_anomaly.core.filters import UnitFilter
from qa_anomaly.core.language import counted
from qa_anomaly.core.progress import Progress, part_of, quietly
from qa_anomaly.core.units import Units
from qa_anomaly.project import model_evidence, report_evidence
from qa_anomaly.project.context import now
from qa_anomaly.project.records import ProjectRecords
from qa_anomaly.project.storage.settings import read_setting, write_setting
from qa_anomaly.reports.document import time_text
from qa_anomaly.reports.lot_report import lot_report
from qa_anomaly.reports.model_record import model_record
from qa_anomaly.reports.pdf import check_logo
from qa_anomaly.reports.report import Report, kind_of
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.reports.unit_list import UnitList
from qa_anomaly.reports.unit_record import unit_record


class Reports:
    def __init__(self, project: ProjectRecords) -> None:
        self._project = project

    def export(
        self, path: str | Path, where: UnitFilter | None = None, progress: Progress = quietly, history: bool = False
    ) -> Report:
        """Build a report and save it as PDF, XLSX or CSV, according to the file's extension."""
        share = 0.8 if kind_of(path) == ".pdf" else 0.15
        report = self.on_units(where, part_of(progress, 0, share), history)
        report.save(path, part_of(progress, share, 1))
        return report

    def on_units(
        self,
        where: UnitFilter | None = None,
        progress: Progress = quietly,
        history: bool = False,
        units: Units | None = None,
    ) -> Report:
        """Build a unit record if the filter names one inspected serial, and otherwise a lot report.

        `history` adds imported units to the list. `units`, an earlier `project.units()`, saves reading them again.
        """
        where = where or UnitFilter()
        evidence = report_evidence.of_units(self._project, where, history, units, part_of(progress, 0, 0.7))
        if where.serial and not history and len(evidence.inspected):
            document = unit_record(evidence, self._issued())
        else:
            document = lot_report(evidence, self._issued(), part_of(progress, 0.7, 1))
        inspected = len(evidence.inspected)
        counts = ((inspected, "inspection"), (len(evidence.facts) - inspected, "imported unit"))
        contents = " and ".join(counted(*each) for each in counts if each[0])
        return Report(document, UnitList(evidence, history), self.style(), contents)

    def on_model(self, version: int | None = None, progress: Progress = quietly) -> Report:
        """Build the record of a model version, by default the newest."""
        evidence = model_evidence.of_model(self._project, version, progress)
        contents = f"the record of model {evidence.stored.version}"
        return Report(model_record(evidence, self._issued()), None, self.style(), contents)

    def style(self) -> ReportStyle:
        with self._project.database.read() as connection:
            return read_setting(connection, "report style", ReportStyle) or ReportStyle()

    def set_style(self, style: ReportStyle) -> None:
        """Store the style in the project, so that every station's reports look alike."""
        if (before := self.style()) == style:
            return
        if style.logo and style.logo != before.logo:
            check_logo(style)
        with self._project.database.write() as connection:
            write_setting(connection, "report style", style)
            self._project.audit.record(connection, "setting", "Report style", before.text, style.text)

    def _issued(self) -> str:
        return f"Issued {time_text(now())} by {self._project.operator} with QA Anomaly"
