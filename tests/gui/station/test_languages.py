"""The Station in other languages, and all that must stay in English."""

import ast
from string import Formatter

import polib
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QApplication

from qa_anomaly.core.language import set_translations
from qa_anomaly.gui.languages import LANGUAGES
from qa_anomaly.gui.preferences import preferences
from qa_anomaly.gui.tasks import Lane
from tests.translating import CATALOGUES, marked_calls, sentences


@pytest.fixture(autouse=True)
def english_afterwards():
    yield
    set_translations({})


def places(sentence):
    return sorted(part[1:] for part in Formatter().parse(sentence) if part[1] is not None)


def test_every_sentence_is_translated_with_its_places():
    """After a failure, run `python -m tests.translating` and fill in the empty entries."""
    assert {path.stem for path in CATALOGUES} == LANGUAGES.keys() - {"en"}
    wanted = {sentence: places(sentence) for sentence in sentences()}
    for path in CATALOGUES:
        assert {each.msgid: places(each.msgstr) for each in polib.pofile(str(path)).translated_entries()} == wanted


def test_every_sentence_is_given_the_values_that_it_names():
    for call in marked_calls():
        given, named = (
            {each.arg for each in call.keywords},
            {name for name, *_ in places(ast.literal_eval(call.args[0]))},
        )
        assert None in given or given == named, ast.unparse(call)


def test_a_change_of_language_keeps_the_unit_and_leaves_record_and_report_in_english(station, tmp_path):
    station.type("Lot:7\nSN001\n655\n")
    station.press("F3")
    QApplication.activeModalWidget().language.setCurrentText("Deutsch")
    assert "machine-made" in station.driver.texts()
    station.press("Return")
    station.type("OVER\n")
    assert "„OVER“ ist keine Zahl" in station.driver.texts()
    station.type("2.30\n4.20\n18.40\n74.0\n0.40\n21.5\n")
    assert station.says == ("PRÜFEN", "SN001")
    assert "über der oberen Grenze von 650" in station.notice.lines[0]
    station.press("Ctrl+P")
    assert "GESPERRT" in PdfReader(next(tmp_path.glob("home/hold tags/*.pdf"))).pages[0].extract_text()
    station.enter("SN001")
    station.press("F7")
    recorded = station.attempts("SN001")[1]
    assert (recorded.verdict, recorded.entry.repeat, recorded.entry.tags) == ("INSPECT", "rework", {"Lot": "7"})
    project = station.project
    station.driver.window.runner.run(
        Lane.QUICK, lambda _: project.reports.export(tmp_path / "report.csv"), name="report"
    )
    station.driver.settle()
    assert "above the upper limit" in (tmp_path / "report.csv").read_text("utf-8-sig")


def test_the_language_is_this_computers_and_commands_ignore_it(driver, example_path, command, usual_engine):
    preferences().setValue("language", "zh_CN")
    readings = [f"{name}={text}" for name, text in (usual_engine | {"Heat": "655"}).items()]
    assert "above the upper limit" in command("inspect", example_path, "--serial", "A", *readings)[1]
    driver.open(example_path)
    assert "序列号" in driver.texts()
