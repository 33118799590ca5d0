"""Fixtures for all tests."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from qa_anomaly import Project
from qa_anomaly.cli.app import run
from qa_anomaly.project.example import build_example

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
pytest_plugins = ["tests.driving", "tests.servers"]


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("QA_ANOMALY_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def reference():
    """The folder of outside data with right answers."""
    if not (folder := os.environ.get("QA_ANOMALY_REFERENCE_DATA")):
        pytest.skip("QA_ANOMALY_REFERENCE_DATA names no folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def built_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QA_ANOMALY_HOME", str(folder / "home"))
        return build_example(folder)[0]


@pytest.fixture
def example_path(built_example, tmp_path):
    """A copy of the engine example: 2,000 imported engines, a model in force and two inspections."""
    return Path(shutil.copy(built_example, tmp_path))


@pytest.fixture
def example(example_path):
    with Project.open(example_path) as project:
        yield project


@pytest.fixture
def project(tmp_path):
    """An empty project."""
    with Project.create(tmp_path / "part.qaproj") as project:
        yield project


@pytest.fixture
def usual_engine():
    names = ("Heat", "Vibration", "Oil pressure", "Fuel flow", "Power", "Exhaust CO", "Blow-by")
    return dict(zip(names, ("612.0", "2.30", "4.20", "18.40", "74.0", "0.40", "21.5"), strict=True))


@pytest.fixture
def command(capsys):
    """Runs the command line in this process, and returns exit code, output and error output."""

    def call(*arguments):
        code = run([str(each) for each in arguments])
        return code, *capsys.readouterr()

    return call
