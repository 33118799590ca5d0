"""Regenerates docs/images by working the example in a real window: `xvfb-run -a python -m tools.screenshots`."""

import gc
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from qa_anomaly.assets import DOCS
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.gui import theme
from qa_anomaly.gui.dialogs import files
from qa_anomaly.project.example import HISTORY
from tests.driving import Driver

ENGINES = {
    "E-102001": "613.1 2.28 4.19 18.44 74.3 0.41 21.3",
    "E-102002": "606.8 2.19 4.26 18.21 73.2 0.36 20.9",
    "E-102003": "617.5 2.47 4.11 18.60 74.6 0.45 22.8",
    "E-102004": "626.4 2.31 4.08 17.92 72.4 0.39 21.9",
}


def photograph(folder: Path, images: Path) -> None:
    driver = Driver(QtBot(None))
    files._chosen = lambda _: [driver.chosen_files.pop(0)]

    def save(name: str) -> None:
        driver.qtbot.wait(400)
        driver.settle()
        (QApplication.activeModalWidget() or driver.window).grab().save(str(images / f"{name}.png"))

    driver.chosen_files = [HISTORY, folder / "engines.qaproj"]
    driver.click("New from a file")
    save("import")
    driver.click("Import")
    driver.window.session.project.operator = "Day shift"
    driver.window.activateWindow()
    driver.go_to("Characteristics")
    save("characteristics")
    driver.go_to("Model")
    driver.click("Fit")
    driver.window.status.clearMessage()
    save("model")
    driver.click("Approve")
    driver.go_to("Station")
    for serial, readings in ENGINES.items():
        driver.type("\n".join([serial, *readings.split(), ""]))
        driver.settle()
    driver.window.status.clearMessage()
    save("station")
    driver.window.session.page_wanted.emit("Units", unit_ids(Origin.INSPECTION, len(ENGINES)))
    save("units")
    driver.click("Report…")
    save("report")
    driver.stop()


if __name__ == "__main__":
    qt_api.set_qt_api("pyside6")
    gc.disable()
    theme.follow_system(QApplication([]))
    with TemporaryDirectory() as scratch:
        os.environ["QA_ANOMALY_HOME"] = scratch
        target = Path(sys.argv[1]) if sys.argv[1:] else DOCS / "images"
        target.mkdir(exist_ok=True)
        photograph(Path(scratch), target)
