"""Units as columns: loaded whole or added to, and filtered."""

from dataclasses import replace
from datetime import date, datetime
from unittest.mock import Mock

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from qa_anomaly import Characteristic, UnitFilter
from qa_anomaly.core.filters import day_end, day_start
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.populations import good_units
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.errors import InputError
from qa_anomaly.project import unit_joining, unit_loading


def assert_same(units, fresh):
    assert_frame_equal(units.facts, fresh.facts)
    assert_frame_equal(units.tags, fresh.tags)
    np.testing.assert_array_equal(units.values, fresh.values)
    np.testing.assert_array_equal(units.out_of_tolerance(), replace(fresh).out_of_tolerance())
    np.testing.assert_array_equal(
        units.one_row_per_serial(good_units(units)), replace(fresh).one_row_per_serial(good_units(fresh))
    )
    assert (units.seen, units.plan) == (fresh.seen, fresh.plan)


def edit(project, *characteristics):
    project.plans.save(project.plans.current().with_characteristics(characteristics))


def add_file(project, folder, text):
    (path := folder / f"{len(project.history.imports())}.csv").write_text(text)
    project.history.import_files(path)


def rearrange(project, change):
    plan = project.plans.current()
    project.plans.save(replace(plan, characteristics=change(plan.characteristics)))


@pytest.mark.parametrize("long_piece", [3, 100_000])
def test_adding_to_an_earlier_result_equals_loading_afresh(
    example, usual_engine, small_blocks, monkeypatch, tmp_path, long_piece
):
    monkeypatch.setattr(unit_joining, "_LONG", long_piece)
    steps = [
        lambda: example.inspect("A", usual_engine | {"Heat": "700"}, {"Gauge": "7"}),
        lambda: example.marks.add([1, 2, *unit_ids(Origin.INSPECTION, [1])], "excluded", "Trial run"),
        lambda: example.inspect("B", usual_engine, {"gauge": "8", "LOT": "L-1"}),
        lambda: example.holds.dispose(["A"], "defective", "scrap"),
        lambda: example.inspect("A", usual_engine),
        lambda: example.inspections.record([Entry("B", usual_engine, repeat="correction")]),
        lambda: example.marks.add([2], "included"),
        lambda: add_file(example, tmp_path, "Serial,Heat,Lot,Result\nH1,611,L-7,OK\nA,612,L-7,NOK\n"),
        lambda: add_file(example, tmp_path, "Serial,Power,Heat,Excluded\nH2,73,613,Trial\nH3,74,999,\n"),
        lambda: add_file(example, tmp_path, "Serial,Heat\nH4,614\nH5,615\n"),
        lambda: example.history.withdraw(example.history.imports()[2].id, reason="Wrong file"),
        lambda: edit(example, replace(example.plans.current()["Heat"], upper=615)),
        lambda: edit(example, Characteristic("Double", formula="2 * Heat")),
        lambda: example.inspections.record([Entry(f"N{number}", usual_engine) for number in range(1300)]),
        lambda: edit(example, Characteristic("Double", formula="3 * Heat")),
        lambda: rearrange(example, lambda all_of_them: all_of_them[::-1]),
        lambda: rearrange(example, lambda all_of_them: (all_of_them[-1], *all_of_them[2:-1], all_of_them[0])),
        lambda: rearrange(example, lambda others: (*others[:-1], Characteristic("Blow-by", "L/min"), others[-1])),
    ]
    units = example.units()
    for step in steps:
        step()
        earlier, kept = units, units.values.copy()
        units = example.units(earlier)
        assert_same(units, example.units())
        np.testing.assert_array_equal(earlier.values, kept)
    np.testing.assert_array_equal(units.values[:, -1], 3 * units.values[:, 0])
    assert np.isfinite(units.values[:, units.plan.column("Blow-by")]).mean() > 0.9
    assert units.facts["excluded"].head(3).to_list() == ["Trial run", None, None]
    assert units.tag("gauge").drop_nulls().to_list() == ["7", "8"]
    assert units.tag("Lot")[2007] == "L-1"


@pytest.mark.parametrize("inspected", [0, 5])
def test_a_further_import_reads_nothing_again(project, tmp_path, monkeypatch, inspected):
    edit(project, Characteristic("Heat", upper=650))
    project.inspections.record([Entry(f"N{number}", {"Heat": "610"}) for number in range(inspected)])
    units = project.units()
    for text in ("Serial,Heat\nA,611\nB,612\nC,613\n", "Serial,Heat,Lot\nD,614,7\nE,655,7\n"):
        add_file(project, tmp_path, text)
        with monkeypatch.context() as patch:
            read = Mock(wraps=unit_loading.read_chunks)
            patch.setattr(unit_loading, "read_chunks", read)
            units = project.units(units)
        assert read.call_count == 1
        assert_same(units, project.units())
    assert units.values[:, 0].tolist() == [611, 612, 613, 614, 655] + [610] * inspected


def test_a_withdrawal_or_a_new_characteristic_reads_nothing_again(example, tmp_path, monkeypatch):
    for text in ("Serial,Heat,Cavity\nA,611,c1\nB,612,c2\n", "Serial,Heat\nC,613\nD,614\n", "Serial,Heat\nE,1\nF,2\n"):
        add_file(example, tmp_path, text)
    units, (_, first, _, last) = example.units(), example.history.imports()
    example.history.withdraw(first.id, last.id, reason="Wrong files")
    edit(example, Characteristic("Noise"))
    with monkeypatch.context() as patch:
        for reader in ("read_chunks", "_with_origin"):
            patch.delattr(unit_loading, reader)
        units = example.units(units)
    assert_same(units, example.units())
    assert units.names(np.arange(2000, 2003)) == ["C", "D", "E-102001"]


def test_a_name_that_is_taken_up_again_shows_what_was_stored_under_its_later_names_too(project):
    edit(project, Characteristic("Heat"), Characteristic("Power"))
    project.inspect("A", {"Heat": "1", "Power": "5"})
    edit(project, project.plans.current()["Heat"].renamed("Warmth"))
    project.inspect("B", {"Warmth": "2", "Power": "6"})
    units = project.units()
    rearrange(project, lambda both: both[1:])
    rearrange(project, lambda others: (Characteristic("Heat"), *others))
    np.testing.assert_array_equal(project.units(units).values, [[1, 5], [2, 6]])


def test_a_corrected_attempt_is_not_learnt_as_good_unless_the_engineer_says_so(example, usual_engine):
    mistyped = example.inspect("A", usual_engine | {"Heat": "613"})
    example.inspect("B", usual_engine)
    again = [Entry("a", usual_engine, repeat="correction"), Entry("B", usual_engine, repeat="re-measurement")]
    example.inspections.record(again)
    assert mistyped.verdict == "OK"
    assert good_units(example.units())[-4:].tolist() == [False, True, True, True]
    example.marks.add(unit_ids(Origin.INSPECTION, [mistyped.id]), "included")
    assert good_units(example.units())[-4:].all()


def test_a_new_inspection_copies_no_earlier_reading(example, usual_engine):
    first = example.units()
    example.inspect("A", usual_engine)
    second = example.units(first)
    assert len(second) == len(first) + 1
    assert np.shares_memory(first.values, second.values)


def test_a_tag_may_have_any_name(example, usual_engine):
    tags = {"*": "1", "^L.*$": "2", "serial": "3", "tag:Lot": "4"}
    example.inspect("A", usual_engine, tags)
    units = example.units(example.units())
    assert {name: units.tag(name)[-1] for name in tags} == tags
    assert UnitFilter(tags=tuple(tags.items())).matches(units).sum() == 1


def test_an_empty_project_has_no_units(project):
    units = project.units()
    assert (len(units), units.hold_count, UnitFilter(search="x", tags=(("Lot", "1"),)).matches(units).size) == (0, 0, 0)


def test_units_are_found_by_id(example):
    assert example.units().rows_of(np.array([1, 2000, *unit_ids(Origin.INSPECTION, [1, 2, 3]), 2001, 0])).tolist() == [
        0,
        1999,
        2000,
        2001,
        -1,
        -1,
        -1,
    ]


@pytest.mark.parametrize(
    ("where", "serials"),
    [
        (UnitFilter(search="sn.1"), ["SN.1", "sn.10"]),
        (UnitFilter(serial=" Sn.1"), ["SN.1"]),
        (UnitFilter(serial="MASS"), ["Maß"]),
        (UnitFilter(verdicts=("inspect",)), ["E-102002", "SN-1"]),
        (UnitFilter(held=True, search="SN"), ["SN-1"]),
        (UnitFilter(tags=(("GAUGE", "g7"),)), ["SN.1", "SN-1"]),
        (UnitFilter(tags=(("Gauge", "G7"), ("Gauge", "G8"), ("Cavity", "2"))), ["sn.10", "SN-1"]),
        (UnitFilter(tags=(("Nothing", "G7"),)), []),
        (UnitFilter(tags=(("Gauge", "G8"),), since=day_start(date.today()), before=day_end(date.today())), ["sn.10"]),
        (UnitFilter(search="SN", before=datetime(2020, 1, 1).astimezone()), []),
        (UnitFilter(label="excluded"), ["Maß"]),
    ],
)
def test_a_filter_picks_the_units_that_meet_all_of_it(example, usual_engine, where, serials):
    example.inspect("SN.1", usual_engine, {"Gauge": "G7", "Cavity": "1"})
    example.inspect("sn.10", usual_engine, {"gauge": "G8", "Cavity": "2"})
    example.inspect("SN-1", {}, {"Gauge": "g 7", "Cavity": "2"})
    example.marks.add(unit_ids(Origin.INSPECTION, [example.inspect("Maß", usual_engine).id]), "excluded", "Master part")
    units = example.units()
    assert units.facts["serial"].filter(where.matches(units)).to_list() == serials


def test_an_unknown_verdict_is_refused_rather_than_matching_nothing():
    with pytest.raises(InputError, match="OK, INSPECT, NOT JUDGED"):
        UnitFilter(verdicts=("NOK",))
