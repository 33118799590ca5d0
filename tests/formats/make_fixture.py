"""Writes the fixture of the current format, and a list of what it holds: python -m tests.formats.make_fixture

All its data is simulated. Once a format is released, its fixture is never made again.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np

from qa_anomaly import FitSettings, Project, UnitFilter
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.populations import good_units
from qa_anomaly.project.storage.schema import BLOCK, FORMAT_VERSION
from qa_anomaly.reports.style import ReportStyle
from qa_anomaly.stats.detectors.methods import METHODS

FOLDER = Path(__file__).parent
PASSPHRASE = "fixture"
USUAL = {"Bore": "25.002", "Depth": "12.01", "Runout": "0.011"}


def history(path, count, seed):
    """Bore and depth go together, runout is skewed, and every 25th unit is a defect."""
    chance = np.random.default_rng(seed)
    lines = ["Serial,Time,Lot,Bore (mm),Length (mm),Runout (mm),Result"]
    for n, (shared, own, skew) in enumerate(chance.normal(size=(count, 3))):
        bad = n % 25 == 24
        bore, depth = 25 + 0.01 * shared, 12 + 0.04 * shared + 0.01 * own + 0.15 * bad
        cells = f"{bore:.4f},{depth:.3f},{0.01 * np.exp(0.5 * skew):.4f},{'NOK' if bad else 'OK'}"
        lines.append(f"H{seed}-{n},2026-03-02 {n // 60:02}:{n % 60:02},L{n // 100},{cells}")
    path.write_text("\n".join(lines) + "\n")
    return path


def fill(project, scratch):
    """Uses every table, and every kind of document that is stored."""
    project.operator, project.context.station = "Engineer", "Station 1"
    project.history.import_files(history(scratch / "march.csv", 400, 1), history(scratch / "wrong part.csv", 30, 2))
    project.history.withdraw(2, reason="Another part")
    project.planning.set_part("Bush (simulated)", "B")
    project.planning.rename("Length", "Depth")
    project.planning.edit("Bore", nominal="25", lower="24.95", upper="25.05", resolution="0.0001")
    project.inspections.record([Entry(f"B{n}", USUAL, key=str(n)) for n in range(BLOCK)])
    project.inspect("before any model", USUAL)
    project.marks.add([3], "excluded", "Set-up part")
    project.marks.add([4], "good")
    project.fit(FitSettings(baseline=UnitFilter(tags=(("Lot", "L1"),))))
    project.planning.edit("Runout", transform="log")
    project.planning.edit("Slenderness", formula="Depth / Bore")
    for method in METHODS:
        project.approve(project.fit(FitSettings(method))[0], f"Trying {method}")
        project.inspect(f"{method} usual", USUAL, {"Lot": "L9"})
        project.inspect(f"{method} odd", {**USUAL, "Depth": "12,12"})
    project.inspect("Ø-孔 1", {**USUAL, "Bore": "25.06 mm", "Runout": ""})
    project.inspections.record([Entry("from a file", {**USUAL, "Bore": "OVER"}, source="cmm.csv")])
    project.inspect("auto odd", USUAL)
    project.holds.dispose(["auto odd"], "measurement error", "release", "Chip under the gauge")
    project.inspections.record([Entry("auto odd", USUAL, repeat="re-measurement", first_typed={"Bore": "250.02"})])
    project.holds.dispose(["Ø-孔 1"], "defective", "scrap")
    project.holds.place(["B7"], "Gauge 2 was out of calibration")
    project.workbench.mark(["B8"], "defective")
    project.changes.note("A new drill")
    project.history.import_files(history(scratch / "april.csv", 200, 3))
    project.approve(project.fit(FitSettings(group_by=("Lot",)))[0], "By lot")
    project.inspections.record([Entry(f"S{n}", {**USUAL, "Depth": "12.15"}, {"Lot": "L1"}) for n in range(8)])
    project.changes.accept(next(each.id for each in project.changes.all() if each.state == "open"))
    project.inspect("with no lot", USUAL)
    project.reports.set_style(ReportStyle("Example Works", paper="Letter"))
    project.access.set_passphrase(PASSPHRASE)


def contents(project):
    """What a user would miss, read through the use cases. Numbers are rounded, as processors differ."""
    state, units = project.state(), project.units()
    models = [project.models.draft(version) for version in range(1, state.newest_model + 1)]
    return {
        "part": [state.plan.part, state.plan.revision],
        "plan": [[c.title, c.tolerance_text, c.transform, c.formula] for c in state.plan.characteristics],
        "imports": [[each.source, each.units] for each in project.history.imports()],
        "units": [len(units), int(good_units(units).sum()), f"{np.nansum(units.values):.9g}"],
        "models": [[m.model.method, f"{m.model.log_epsilon:.6g}", len(m.scores)] for m in models],
        "approvals": [[each.model_version, each.reason] for each in project.models.approvals()],
        "capability": len(project.trends.capability()),
        "inspections": [
            [each.serial, dict(each.readings), each.verdict, [r.kind for r in each.reasons], each.time.isoformat()]
            for each in project.inspections.latest(20)
        ],
        "dispositions": [[each.serial, each.text] for each in project.holds.dispositions()],
        "process changes": [[each.state, list(each.characteristics)] for each in project.changes.all()],
        "cleared": [each.serial for each, _ in project.lessons.cleared()],
        "held": len(project.holds.waiting()),
        "changes": state.change_count,
        "company": project.reports.style().company,
    }


def main():
    path = FOLDER / f"format-{FORMAT_VERSION}.qaproj"
    path.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QA_ANOMALY_HOME"] = scratch
        with Project.create(path) as project:
            fill(project, Path(scratch))
            listed = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in contents(project).items())
    path.with_suffix(".json").write_text(f"{{\n{listed}\n}}\n")


if __name__ == "__main__":
    main()
