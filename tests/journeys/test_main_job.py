"""From a file or a drawing to a verdict at the Station and a PDF, in the real window and by the commands."""

import csv
import json
import subprocess
import sys

import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QApplication, QComboBox

from qa_anomaly.assets import DOCS
from qa_anomaly.project.example import HISTORY
from tests.gui.model_page import choose
from tests.operating import Operator


def export_report(driver, target):
    driver.chosen_files = [target]
    driver.go_to("Units")
    driver.click("Report…")
    driver.click("Export…")
    return text_of(target)


def text_of(pdf):
    return "\n".join(page.extract_text() for page in PdfReader(pdf).pages)


def to_the_station(driver, usual):
    driver.window.activateWindow()  # as a window manager would, after a dialog
    driver.qtbot.waitUntil(driver.window.isActiveWindow)
    driver.go_to("Station")
    return Operator(driver, usual)


def test_a_file_becomes_a_model_a_verdict_and_a_report_that_outlast_the_window(driver, tmp_path, usual_engine):
    driver.chosen_files = [HISTORY, tmp_path / "engines.qaproj"]
    driver.click("New from a file")
    driver.click("Import")
    assert driver.go_to("Units").table.model().rowCount() == 2000
    assert driver.go_to("Characteristics").table.index(0, 0).data() == "Heat"
    driver.click("Next: fit a model")
    driver.click("Fit")
    assert all(figure in driver.texts() for figure in ("Validation", "Test", "Precision", "Recall", "F1"))
    driver.click("Approve")
    assert "Model 1 in force" in driver.texts()
    operator = to_the_station(driver, usual_engine)
    operator.enter("E-1")
    assert operator.says == ("OK", "E-1")
    operator.enter("E-2", Heat="630.0")
    assert operator.says == ("INSPECT", "E-2")
    assert "Heat = 630.0 °C is high" in driver.texts()
    recorded = operator.project.inspections.latest(5)
    assert "E-2" in export_report(driver, tmp_path / "report.pdf")
    driver.stop()
    driver.start()
    driver.click("engines.qaproj")
    assert "Model 1 in force" in driver.texts()
    assert operator.project.inspections.latest(5) == recorded
    assert driver.go_to("Units").table.model().rowCount() == 2002


def test_a_drawing_is_enough_to_start_inspecting(driver, tmp_path):
    driver.chosen_files = [tmp_path / "pump.qaproj"]
    driver.click("New from a drawing")
    driver.type("Pump\nB\nBore\tmm\t10.1 +0.2/-0\n")
    driver.settle()
    operator = to_the_station(driver, {"Bore": "10.3"})
    operator.enter("P-1")
    assert operator.says == ("OK", "P-1")
    assert "tolerances only" in driver.texts()
    operator.enter("P-2", Bore="10.31")
    assert operator.says == ("INSPECT", "P-2")


@pytest.mark.parametrize("name", ["spc/boiler.csv", "course/wisconsin.csv"])
def test_the_window_and_the_commands_give_the_same_verdicts_on_real_data(driver, command, reference, tmp_path, name):
    with (reference / name).open() as file:
        units = [
            {key: text for key, text in row.items() if key not in ("unit", "class")} for row in csv.DictReader(file)
        ]
    labelled = "wisconsin" in name
    units = units[:10] if labelled else [*units[:9], {**units[0], "t2": "530"}]

    path = tmp_path / "commands.qaproj"
    assert (
        command("import", path, reference / name, *["--label-column", "class", "--defective-value", "4"] * labelled)[0]
        == 0
    )
    assert command("fit", path, "--approve")[0] == 0
    by_command = []
    for number, unit in enumerate(units):
        _, out, _ = command("inspect", path, "--serial", f"N-{number}", "--json", *map("=".join, unit.items()))
        by_command.append((json.loads(out)["verdict"], json.loads(out)["log_density"]))
    assert command("report", path, tmp_path / "commands.pdf")[0] == 0

    driver.chosen_files = [reference / name, tmp_path / "window.qaproj"]
    driver.click("New from a file")
    if labelled:
        boxes = QApplication.activeModalWidget().findChildren(QComboBox)
        choose(
            driver,
            next(box for box in boxes if "means defective" in box.accessibleDescription() and box.isVisible()),
            "4",
        )
    driver.click("Import")
    driver.go_to("Model")
    driver.click("Fit")
    driver.click("Approve")
    operator = to_the_station(driver, {})
    for number, unit in enumerate(units):
        operator.enter(f"N-{number}", **unit)
        if not operator.attempts(f"N-{number}"):  # asked whether it is the reading or the part
            operator.press("F6")
    by_window = [(each.verdict, each.log_density) for each in reversed(operator.project.inspections.latest(10))]

    assert by_window == by_command
    assert {verdict for verdict, _ in by_window} == {"OK", "INSPECT"}
    for report in (export_report(driver, tmp_path / "window.pdf"), text_of(tmp_path / "commands.pdf")):
        assert all(f"N-{number}" in report for number in range(10))


def test_the_demo_runs_without_a_display_and_again_in_the_same_folder(command, tmp_path):
    for name in ("engines", "engines-2"):
        code, out, _ = command("demo", tmp_path)
        assert (code, "E-102001: OK" in out, "E-102002: INSPECT" in out) == (0, True, True)
        assert "E-102002" in text_of(tmp_path / f"{name}.pdf")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read"),
        (bytes(range(256)) * 9, "nor a workbook"),
        (b"name,colour\na,red\nb,blue\n", "measurement"),
    ],
)
def test_a_bad_file_gets_one_line_and_changes_nothing(command, example_path, tmp_path, content, cause):
    if content:
        (tmp_path / "bad.csv").write_bytes(content)
    before = example_path.read_bytes()
    for target in (example_path, tmp_path / "new.qaproj"):
        code, _, error = command("import", target, tmp_path / "bad.csv")
        assert (code, error.count("\n"), cause in error) == (2, 1, True), error
    assert example_path.read_bytes() == before
    assert not (tmp_path / "new.qaproj").exists()


def test_too_few_units_and_a_file_that_is_no_project_are_named(command, tmp_path):
    (tmp_path / "few.csv").write_text("bore,depth\n1.1,2.3\n1.2,2.1\n")
    command("import", tmp_path / "few.qaproj", tmp_path / "few.csv")
    assert "at least" in command("fit", tmp_path / "few.qaproj")[2]
    assert "not a QA Anomaly project" in command("fit", tmp_path / "few.csv")[2]


def test_judging_a_unit_from_python_loads_neither_qt_nor_polars(example_path, usual_engine):
    program = f"""
import sys, qa_anomaly as qa
with qa.Project.open({str(example_path)!r}) as project:
    print(project.inspect("1", {usual_engine!r}).verdict, {{"PySide6", "polars", "scipy"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=DOCS.parent, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "OK set()"
