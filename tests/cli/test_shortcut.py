import shlex
import sys
from configparser import RawConfigParser

import pytest

from qa_anomaly.cli import shortcut

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads a Linux desktop entry")


@pytest.fixture
def launched(command, tmp_path, monkeypatch):
    """The command line that a new shortcut starts."""
    monkeypatch.setattr(shortcut, "_program", lambda: "/opt/QA Anomaly/qa-anomaly-window")

    def make(*arguments):
        code, out, _ = command("shortcut", *arguments, "--folder", tmp_path / "Desktop")
        entry = RawConfigParser()
        entry.read(out.strip(), "utf-8")
        assert (code, entry["Desktop Entry"]["Terminal"]) == (0, "false")
        return shlex.split(entry["Desktop Entry"]["Exec"].replace("\\\\", "\\").replace("%%", "%"))

    return make


def test_a_shortcut_opens_its_project_in_station_mode_whatever_the_name(launched, example_path):
    path = example_path.rename(example_path.with_name('100% "Größe".qaproj'))
    assert launched(path, "--station") == ["/opt/QA Anomaly/qa-anomaly-window", str(path), "--station"]


def test_a_shortcut_keeps_no_password(launched):
    assert launched("postgresql://line1:secret@localhost/pump")[1] == "postgresql://line1@localhost/pump"


def test_a_shortcut_to_a_missing_project_is_refused(command, tmp_path):
    assert command("shortcut", tmp_path / "none.qaproj", "--folder", tmp_path)[0] == 2
