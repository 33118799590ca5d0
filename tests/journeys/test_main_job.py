"""From a file of measurements to a verdict at the Station and a PDF, in the real window."""

from pypdf import PdfReader

from qa_anomaly.project.example import HISTORY


def test_a_file_becomes_a_model_a_verdict_and_a_report_that_outlast_the_window(driver, tmp_path, usual_engine):
    driver.chosen_files = [HISTORY, tmp_path / "engines.qaproj", tmp_path / "report.pdf"]
    driver.click("New from a file")
    assert driver.go_to("Units").table.model().rowCount() == 2000
    driver.go_to("Characteristics")
    driver.go_to("Model")
    driver.click("Fit")
    assert "Defects caught" in driver.texts()
    driver.click("Approve")
    assert "Model 1 in force" in driver.texts()
    driver.go_to("Station")
    driver.type("\n".join(["E-1", *{**usual_engine, "Heat": "630"}.values(), ""]))
    driver.settle()
    assert "INSPECT" in driver.texts()
    driver.window.commands["report"].trigger()
    driver.settle()
    assert "E-1" in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    driver.stop()
    driver.start()
    driver.click("engines.qaproj")
    assert "Model 1 in force" in driver.texts()
    assert driver.go_to("Units").table.model().rowCount() == 2001
