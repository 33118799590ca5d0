"""Large files are stored in several transactions. Stations work on, and nothing is lost or doubled after a stop."""

from dataclasses import replace

import pytest

from qa_anomaly import Characteristic, Project
from qa_anomaly.errors import Cancelled, ConflictError, InputError, PassphraseError
from qa_anomaly.importers.options import Pasted
from tests.servers import run_sql

SERIALS = [f"A{n}" for n in range(30)]
FILE = Pasted("Serial,Bore\n" + "".join(f"{serial},1.{n:02}\n" for n, serial in enumerate(SERIALS)), "large.csv")
OTHER = Pasted("Serial,Bore\nZ1,1.5\n", "other.csv")
pytestmark = pytest.mark.usefixtures("small_batches")


@pytest.fixture
def planned(project):
    project.plans.put(Characteristic("Bore", lower="1.01"))
    return project


def half_way(action):
    """A progress that acts once, when some transactions are committed and some are yet to come."""
    pending = [action]
    return lambda share, doing: share > 0.5 and pending and pending.pop()()


def cancel():
    raise Cancelled


def inspected(project, progress=lambda share, doing: None):
    file, found = project.file_to_inspect(FILE), []
    file.record(found.extend, progress)
    return found, file.remarks


def add(project, progress):
    return project.history.add_parsed(project.history.read([FILE]), progress)


def test_a_station_records_while_a_file_is_inspected_and_its_hold_is_heeded(planned):
    with Project.open(planned.database.location) as station:
        found, _ = inspected(planned, half_way(lambda: station.inspect("A29", {})))
    assert [each.id for each in found] == [*range(1, 17), *range(18, 32)]
    assert [each.serial for each in found if each.verdict != "OK"] == ["A0", "A29"]
    assert planned.verify().ok


def test_a_file_that_was_cut_short_goes_on_from_there(planned):
    with pytest.raises(Cancelled) as stop:
        inspected(planned, half_way(cancel))
    assert stop.value.__notes__[0].startswith("16 of 30 units are recorded")
    found, remarks = inspected(planned)
    assert [(each.id, each.serial) for each in found] == list(enumerate(SERIALS, 1))
    assert found[0].verdict == "INSPECT" and "16 of the 30 units" in remarks[0]
    again, remarks = inspected(planned)
    assert again == found and "30 of the 30 units" in remarks[0]


def test_a_unit_that_was_held_after_the_cut_is_not_shown_as_ok_again(planned):
    twice = Pasted(FILE.text.replace("A9,1.09", "A3,0.5"))
    with pytest.raises(Cancelled):
        planned.file_to_inspect(twice).record(len, half_way(cancel))
    planned.inspect("a5", {})
    planned.holds.dispose(["A6"], "defective", "scrap")
    found = []
    planned.file_to_inspect(twice).record(found.extend)
    assert [each.serial for each in found if each.verdict != "OK"] == ["A0", "A5", "A6", "A3"]
    assert planned.state().inspection_count == 30 + 1 + 2


def test_no_verdict_from_before_a_change_of_the_plan_is_shown_again(planned):
    with pytest.raises(Cancelled):
        inspected(planned, half_way(cancel))
    planned.plans.put(replace(planned.plans.current()["Bore"], lower=2))
    assert {each.verdict for each in inspected(planned)[0]} == {"INSPECT"}


def test_a_late_unit_that_is_refused_is_found_before_any_is_recorded(planned):
    with pytest.raises(InputError, match="serial"):
        planned.file_to_inspect(Pasted(f"{FILE.text}A{'9' * 300},1.5\n"))


def test_an_import_shows_only_once_it_is_whole_and_a_station_records_meanwhile(planned):
    def look():
        with Project.open(planned.database.location) as station:
            station.inspect("S", {"Bore": "1.5"})
            assert run_sql(station.database.location, "SELECT count(*) FROM chunks")[0][0]
            assert (len(station.units()), station.history.imports(), station.verify().ok) == (1, [], True)

    add(planned, half_way(look))
    assert planned.units().facts["serial"].to_list() == [*SERIALS, "S"]


def test_an_import_that_was_cut_short_adds_nothing_and_can_be_made_again(project):
    with pytest.raises(Cancelled):
        add(project, half_way(cancel))
    assert (len(project.units()), project.history.imports(), project.plans.current().names) == (0, [], ())
    project.history.import_files(FILE, OTHER)
    assert project.units().facts["serial"].to_list() == [*SERIALS, "Z1"]
    found = project.verify()
    assert (found.problems, found.imported_units) == ((), 31)


def test_of_two_imports_at_once_one_that_has_begun_is_told_and_one_that_has_not_starts_again(planned):
    with pytest.raises(ConflictError, match="nothing was added"):
        add(planned, half_way(lambda: planned.history.import_files(OTHER)))
    small = planned.history.read([Pasted("Serial,Bore\nY1,1.5\n")])
    planned.history.add_parsed(small, half_way(lambda: planned.history.import_files(FILE)))
    assert planned.units().facts["serial"].to_list() == ["Z1", *SERIALS, "Y1"]
    assert planned.verify().ok


def test_the_passphrase_is_asked_for_before_anything_is_stored(project):
    project.access.set_passphrase("secret")
    project.access.lock()
    with pytest.raises(PassphraseError):
        project.history.import_files(FILE)
    assert run_sql(project.database.location, "SELECT count(*) FROM chunks") == [(0,)]
