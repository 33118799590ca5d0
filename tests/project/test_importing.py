"""Files into a project: matching, conflicts, all or nothing, remembered choices and withdrawal."""

from hashlib import sha256

import numpy as np
import pytest

from qa_anomaly import Characteristic
from qa_anomaly.errors import Cancelled, InputError, PassphraseError
from qa_anomaly.importers.options import Ambiguous, Pasted, ReadOptions
from qa_anomaly.project.storage.settings import write_setting

MARCH = Pasted("Serial,Lot,Bore [mm],Oil pressure\nUSL,,10.1,\nA1,L1,10.02,4.1\nA2,L1,9.98,\n", "march.csv")
APRIL = Pasted("OILPRESSURE;LOT;bore (MM);serial\n4,3;L2;10,01;B1\n", "april.csv")


def test_columns_match_by_name_and_a_file_counts_once(project):
    project.history.import_files(MARCH)
    added = project.history.import_files(APRIL, Pasted(MARCH.text, "copy.csv"))
    assert [(each.units, each.known, each.new_characteristics) for each in added] == [(1, False, ()), (0, True, ())]
    units = project.units()
    assert (units.plan.names, units.plan["Bore"].tolerance_text) == (("Bore", "Oil pressure"), "≤ 10.1")
    np.testing.assert_array_equal(units.values, [[10.02, 4.1], [9.98, np.nan], [10.01, 4.3]])
    assert units.tags.to_dict(as_series=False) == {"Lot": ["L1", "L1", "L2"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bore [in]\n0.39\n", "Bore is in mm in the plan but in in"),
        ("No,Bore\nUSL,10.2\n1,10.0\n", "≤ 10.1 in the plan but ≤ 10.2"),
    ],
)
def test_a_conflict_is_raised_and_none_of_the_files_is_added(project, text, cause):
    project.history.import_files(MARCH)
    before = project.state()
    with pytest.raises(InputError, match=cause):
        project.history.import_files(APRIL, Pasted(text))
    assert (project.state(), len(project.units())) == (before, 2)


def test_a_files_tolerances_can_be_left_out_and_a_list_of_limits_fills_the_plan(project):
    project.history.import_files(MARCH, options=ReadOptions(skip_tolerances=True))
    assert not project.plans.current()["Bore"].has_tolerance
    project.history.import_files(Pasted("Characteristic,LSL,USL,Unit\nBore,9.8,10.2,mm\nOil pressure,4,,bar\n"))
    assert [(each.tolerance_text, each.uom) for each in project.units().plan.measured] == [
        ("9.8 … 10.2", "mm"),
        ("≥ 4", "bar"),
    ]


def test_a_cancelled_import_leaves_nothing(project):
    def cancel_at_the_end(share, doing):
        if share == 1:
            raise Cancelled

    before = project.state()
    with pytest.raises(Cancelled):
        project.history.import_files(MARCH, APRIL, progress=cancel_at_the_end)
    assert (project.state(), project.history.imports()) == (before, [])


def test_choices_are_remembered_for_the_next_file_of_that_shape(project):
    options = ReadOptions(defective_value="4", ignore_columns=("Noise",), missing=("-200",))
    project.history.import_files(Pasted("Bore,Noise,class\n1.5,0.1,2\n1.6,0.2,4\n"), options=options)
    later = Pasted("CLASS,Bore,Noise\n4,1.7,0.3\n2,-200,0.4\n3,1.5,0.1\n3,1.5,0.1\n")
    entries = project.history.entries_from(later)
    assert [(each.readings, each.failed_at_source) for each in entries[:3]] == [
        ({"Bore": "1.7"}, True),
        ({"Bore": ""}, False),
        ({"Bore": "1.5"}, True),  # a label that was never seen is doubtful, however common
    ]
    with pytest.raises(Ambiguous):
        project.history.import_files(later, options=ReadOptions(forget=True))


def test_the_choices_that_format_1_stored_still_apply(project):
    file = Pasted("Bore,Noise\n1.5,0.1\n")
    shape = sha256(b"bore\nnoise").hexdigest()[:16]
    stored = {"serial_column": None, "roles": {"Noise": "ignore"}, "missing": [], "appended": "", "forget": False}
    with project.database.write() as connection:
        write_setting(connection, "import choices", {shape: stored})
    assert project.history.import_files(file)[0].new_characteristics == ("Bore",)
    (profile,) = project.history.profiles.all()
    assert (profile.signature.header, profile.chosen.roles) == (("Bore", "Noise"), {"Noise": "ignore"})


def test_a_short_file_is_read_as_the_long_one_of_its_shape_was(project):
    project.history.import_files(Pasted("Cycle,Alarm,Bore\n" + "".join(f"{n + 50},{n % 2},1.{n}\n" for n in range(30))))
    assert project.history.entries_from(Pasted("Cycle,Alarm,Bore\n81,0,1.5\n"))[0].readings == {"Bore": "1.5"}


def test_a_withdrawn_import_leaves_the_history_and_can_be_made_again(project):
    project.history.import_files(MARCH, APRIL)
    assert project.history.withdraw(1, reason="Wrong gauge") == 2
    assert project.units().facts["serial"].to_list() == ["B1"]
    assert [each.withdrawn for each in project.history.imports()] == ["Wrong gauge", None]
    with pytest.raises(InputError, match="no import 1"):
        project.history.withdraw(2, 1, reason="Twice")
    project.history.import_files(MARCH)
    assert project.units().facts["serial"].to_list() == ["B1", "A1", "A2"]


def test_withdrawing_and_changing_the_choices_need_the_passphrase(project):
    project.history.import_files(MARCH)
    project.access.set_passphrase("torque")
    project.access.lock()
    with pytest.raises(PassphraseError):
        project.history.withdraw(1, reason="No")
    with pytest.raises(PassphraseError):
        project.history.import_files(APRIL, options=ReadOptions(missing=("0",)))
    assert project.history.import_files(APRIL)[0].units == 1


def test_the_plan_names_measurements_that_do_not_look_like_any_and_derives_its_own(project):
    project.plans.put(Characteristic("Shift"), Characteristic("Bore"), Characteristic("Twice", formula="2 * Bore"))
    (entry,) = project.history.entries_from(Pasted("Serial,Shift,Bore,Twice\nA1,1,OVER,3\n"))
    assert entry.readings == {"Shift": "1", "Bore": "OVER"}


def test_a_log_that_has_grown_adds_only_its_new_units(project, tmp_path):
    log, rows = tmp_path / "log.csv", ["Serial,Bore", *(f"S{number},1.{number}" for number in range(6))]
    log.write_text("Serial,Bore\nYesterday,1.5\n")
    project.history.import_files(log)
    for end, added in ((3, 2), (5, 2), (7, 2)):
        log.write_text("\n".join(rows[:end]))
        assert project.history.import_files(log)[0].units == added
    log.write_text("\n".join(rows) + "\n\n")
    assert project.history.import_files(log)[0].known
    assert project.units().facts["serial"].to_list()[1:] == [f"S{number}" for number in range(6)]
    log.write_text("\n".join(rows).replace("1.1", "1.9"))
    (changed,) = project.history.import_files(log)
    assert (changed.units, "withdraw the earlier import" in changed.notes[-2]) == (1, True)
