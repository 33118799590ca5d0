import subprocess
import sys
import threading
from importlib import import_module

from qa_anomaly.assets import DOCS
from qa_anomaly.gui import preloading


def test_what_other_threads_import_builds_no_qt_class():
    program = f"import sys, {', '.join(preloading._WITHOUT_QT)}; print('PySide6' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], cwd=DOCS.parent, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "False"


def test_every_page_is_loaded_soon_after_the_start_on_the_window_s_thread(driver, monkeypatch):
    loaded = {}

    def load(name):
        loaded[name] = threading.current_thread()
        return import_module(name)

    monkeypatch.setattr(preloading, "import_module", load)
    preloading.preload(driver.window.runner, lambda: loaded.update(done=threading.current_thread()))
    driver.qtbot.waitUntil(lambda: "done" in loaded, timeout=60_000)
    elsewhere = [name for name, thread in loaded.items() if thread is not threading.main_thread()]
    assert set(preloading._WITH_QT) <= set(loaded)
    assert elsewhere == list(preloading._WITHOUT_QT)
