"""Here `project` and `example` come on each engine in turn. A test that needs a file takes `example_path`."""

import pytest

from qa_anomaly import Project


@pytest.fixture
def project(new_location):
    with Project.create(new_location) as project:
        yield project


@pytest.fixture
def example(example_location):
    with Project.open(example_location) as project:
        yield project


@pytest.fixture
def small_blocks(monkeypatch):
    """A chunk for every eight inspections."""
    for module in ("storage.set_aside", "storage.inspection_blocks", "inspections", "verification"):
        monkeypatch.setattr(f"qa_anomaly.project.{module}.BLOCK", 8)


@pytest.fixture
def small_batches(monkeypatch):
    """A transaction for every eight inspections, and for each chunk of eight imported readings."""
    for module in ("inspections", "inspected_files"):
        monkeypatch.setattr(f"qa_anomaly.project.{module}.batch_size", lambda _: 8)
    monkeypatch.setattr("qa_anomaly.project.storage.chunks._CELLS", 8)
    monkeypatch.setattr("qa_anomaly.project.storage.import_writing._MOST_BYTES", 1)
