"""Renders report content as PDF/A. The content reaches Typst as JSON, so users' text stays text."""

from pathlib import Path

import msgspec
import typst

from qa_anomaly.assets import RESOURCES
from qa_anomaly.reports.content import InspectionReport
from qa_anomaly.reports.saving import replacing


def write_pdf(report: InspectionReport, target: Path) -> None:
    inputs = {"report": msgspec.json.encode(report).decode()}
    pdf = typst.compile(str(RESOURCES / "reports" / "inspections.typ"), sys_inputs=inputs, pdf_standards="a-2b")
    with replacing(target) as path:
        path.write_bytes(pdf)
