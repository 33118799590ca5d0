"""The shell around the pages remembers recent projects and its size, and suggests the next step."""

from PySide6.QtCore import QSize

from qa_anomaly.core.plan import Characteristic


def test_a_recent_project_opens_from_the_file_menu(driver, example_path, project):
    driver.open(example_path)
    driver.open(project.database.location)
    menu = driver.window.commands["recent"].menu()
    menu.aboutToShow.emit()
    assert [each.text() for each in menu.actions()] == [project.database.location, str(example_path)]
    menu.actions()[1].trigger()
    driver.settle()
    assert driver.window.windowTitle() == "engines – QA Anomaly"


def test_the_window_comes_back_at_its_size(driver):
    driver.window.resize(700, 500)
    driver.stop()
    driver.start(size=None)
    assert driver.window.size() == QSize(700, 500)


def test_the_status_bar_leads_a_new_project_from_step_to_step(driver, tmp_path):
    (tmp_path / "bores.csv").write_text(
        "Serial,Bore\n" + "".join(f"S{n},{10 + n * 37 % 101 / 1000}\n" for n in range(99))
    )
    driver.chosen_files = [tmp_path / "bores.csv", tmp_path / "bores.qaproj"]
    driver.click("New from a file")
    driver.click("Import")
    driver.click("Next: set the tolerances")
    assert driver.window.workspace.title == "Characteristics"
    driver.click("Next: fit a model")
    driver.click("Fit")
    driver.click("Approve")
    driver.click("Next: inspect a unit")
    assert (driver.window.workspace.title, driver.window.status.next_step.isVisible()) == ("Station", False)


def test_a_project_from_a_drawing_is_led_to_the_station(driver, project):
    driver.open(project.database.location)
    driver.window.session.store(lambda project: project.plans.put(Characteristic("Bore", upper=10)))
    driver.settle()
    driver.click("Next: inspect a unit")
    assert driver.window.workspace.title == "Station"
