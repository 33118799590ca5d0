import pytest

from tests.operating import Operator


@pytest.fixture
def station(driver, example_path, usual_engine):
    """An operator at the Station of the engine example."""
    driver.open(example_path)
    return Operator(driver, usual_engine)


@pytest.fixture(autouse=True)
def no_printers(monkeypatch):
    monkeypatch.setattr("qa_anomaly.gui.pages.station.hold_tag.printer_names", list)
