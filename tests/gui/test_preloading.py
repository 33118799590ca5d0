import subprocess
import sys

from qa_anomaly.assets import DOCS
from qa_anomaly.gui import preloading

IMPORTED_BY_WORKERS = (*preloading._WITHOUT_QT, "qa_anomaly.gui.dialogs.importing.outcome")


def test_what_other_threads_import_builds_no_qt_class():
    program = f"import sys, {', '.join(IMPORTED_BY_WORKERS)}; print('PySide6' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=DOCS.parent, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False"


def test_every_page_is_loaded_soon_after_the_start(driver, monkeypatch):
    loaded = []
    monkeypatch.setattr(preloading, "import_module", lambda name: loaded.append(__import__(name) and name))
    preloading.preload(driver.window.threads)
    driver.qtbot.waitUntil(lambda: loaded == [*preloading._WITHOUT_QT, *preloading._WITH_QT], timeout=30_000)
