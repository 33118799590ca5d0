"""A project of every format opens whole. Until a format is released, make_fixture.py may make it again."""

import json
import shutil

import pytest

from qa_anomaly import Project
from qa_anomaly.project.storage import schema
from qa_anomaly.project.storage.database import newest_id
from tests.formats.make_fixture import FOLDER, PASSPHRASE, USUAL, contents


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION + 1))
def test_a_project_of_each_format_opens_whole_and_works_on(version, new_location, tmp_path):
    with Project.open(shutil.copy(FOLDER / f"format-{version}.qaproj", tmp_path)) as stored:
        assert stored.copy_to(new_location).problems == ()
    with Project.open(new_location) as project:
        assert contents(project) == json.loads((FOLDER / f"format-{version}.json").read_text())
        assert project.inspect("new", USUAL).verdict == "OK"
        assert project.inspect("Ø-孔 1", USUAL).verdict == "INSPECT"
        assert project.access.is_protected()
        project.access.unlock(PASSPHRASE)
        project.approve(1)
        project.reports.export(tmp_path / "all.csv")


def test_the_newest_fixture_uses_every_table(tmp_path):
    path = shutil.copy(FOLDER / f"format-{schema.FORMAT_VERSION}.qaproj", tmp_path)
    with Project.open(path) as project, project.database.read() as connection:
        assert all(newest_id(connection, table) for table in schema.TABLES)
