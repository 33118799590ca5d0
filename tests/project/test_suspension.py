"""A model gives no OK once data that it was fitted on has been withdrawn."""

import warnings
from contextlib import closing

import pytest

from qa_anomaly import Project
from qa_anomaly.core.wording import verdict_lines
from qa_anomaly.errors import InputError
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.file_database import FileDatabase
from qa_anomaly.project.storage.rows import append
from tests.formats.make_fixture import USUAL
from tests.formats.test_formats import stored_project
from tests.project.test_unit_loading import add_file


def test_withdrawing_the_baseline_suspends_the_model_until_another_is_approved(example, usual_engine, tmp_path):
    example.reports.export(history := tmp_path / "history.csv", history=True)
    draft, _ = example.fit()
    with pytest.warns(UserWarning, match="suspends model 1, which was fitted on engines.csv"):
        example.history.withdraw(1, reason="Wrong gauge")
    inspection = example.inspect("A", usual_engine)
    assert (inspection.verdict, example.state().suspended_by) == ("NOT JUDGED", ("engines.csv",))
    assert "withdrawn" in verdict_lines(inspection)[0]
    assert example.inspect("B", usual_engine | {"Heat": "700"}).verdict == "INSPECT"
    for version in (1, draft):
        with pytest.raises(InputError, match="withdrawn since"):
            example.approve(version)
    example.history.import_files(history)
    example.approve(example.fit()[0])
    assert example.inspect("A", usual_engine).verdict == "OK"
    assert example.verify().problems == ()


def test_the_warning_comes_first_and_only_where_the_model_used_the_import(example, usual_engine, tmp_path, command):
    add_file(example, tmp_path, "Serial,Heat\nH1,611\nH2,612\n")
    with warnings.catch_warnings(action="error"):
        example.history.withdraw(2, reason="Another part")
        with pytest.raises(UserWarning):
            example.history.withdraw(1, reason="Wrong gauge")
    assert example.inspect("A", usual_engine).verdict == "OK"
    code, _, error = command("withdraw", example.database.location, 1, "--reason", "Wrong gauge")
    assert code == 0 and error.startswith("Warning: This suspends model 1")
    assert "is suspended because it was fitted on engines.csv" in command("plan", example.database.location)[1]


def test_an_upgrade_suspends_a_model_whose_baseline_was_withdrawn_earlier(tmp_path):
    path = stored_project(1, tmp_path / "old.qaproj", tmp_path)
    stamp = {"author": "Engineer", "time": "2026-01-01T00:00:00+00:00"}
    with closing(FileDatabase.open(path)) as database, database.write() as connection:
        append(connection, schema.metadata_of(1).tables["withdrawals"], import_id=1, reason="Wrong gauge", **stamp)
    with Project.open(path) as project:
        assert project.inspect("new", USUAL).verdict == "NOT JUDGED"
        assert project.verify().problems == ()
