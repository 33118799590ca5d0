"""Holds and their dispositions, on a real project."""

import pytest

from qa_anomaly import Project
from qa_anomaly.core.populations import good_units, known_defects
from qa_anomaly.core.unit_ids import Origin, unit_ids
from qa_anomaly.errors import ConflictError, InputError, PassphraseError

HELD = "E-102002"  # the example's second inspection


@pytest.fixture
def measure(example, usual_engine):
    return lambda serial, **changed: example.inspect(serial, usual_engine | changed)


def kinds(inspection):
    return [(each.kind, each.cause) for each in inspection.reasons]


def waiting(project):
    """The held serials, on which the list, the columns and the count must agree."""
    serials, units = [each.serial for each in project.holds.waiting()], project.units()
    assert set(serials) == set(units.facts.filter("held")["serial"])
    assert units.hold_count == len(serials)
    return serials


def status(project, serial, *columns):
    return project.units().facts.filter(serial=serial).select(columns).rows()


def test_a_held_serial_that_passes_stays_held_until_a_disposition(example, measure):
    assert kinds(measure(HELD)) == [("open_hold", "")]
    (hold,) = example.holds.waiting()
    assert [each.verdict for each in hold.attempts] == ["INSPECT", "INSPECT"]
    assert hold.held_by == hold.attempts[0]
    example.holds.dispose([HELD.lower()], "measurement error", "release")
    assert waiting(example) == []
    assert measure(HELD).verdict == "OK"


def test_units_added_after_approval_change_no_limit_and_no_verdict(example, measure):
    before, earlier = example.state().in_force, example.inspections.latest(2)
    for number in range(10):
        measure(f"N{number}", Heat=f"{600 + 3 * number}")
    with Project.open(example.database.location) as reopened:
        assert reopened.state().in_force.model.log_epsilon == before.model.log_epsilon
        assert reopened.inspections.latest(12)[10:] == earlier


def test_a_scrapped_unit_never_passes_until_that_is_amended(example, measure):
    example.holds.dispose([HELD], "defective", "scrap")
    assert waiting(example) == []
    assert kinds(measure(HELD)) == [("open_hold", "scrapped")]
    assert example.holds.dispose([HELD], "good", "release", "Wrong unit scrapped", up_to=2, amend=True).still_held
    example.holds.dispose([HELD], "good", "release")
    assert measure(HELD).verdict == "OK"


def test_a_mistake_is_amended_by_a_later_entry_and_both_stay(example):
    example.holds.dispose([HELD], "good", "release")
    with pytest.raises(ConflictError, match=f"settled {HELD} .*good, release"):
        example.holds.dispose([HELD], "defective", "scrap")
    example.holds.dispose([HELD], "defective", "scrap", "Cracked liner", amend=True)
    (record,) = example.holds.records([HELD])
    assert [(each.decision, each not in record.in_force) for each in record.dispositions] == [
        ("release", True),
        ("scrap", False),
    ]
    assert status(example, HELD, "finding", "decision", "defective") == [("defective", "scrap", True)]
    assert [(each.subject, each.before, each.after) for each in example.audit.changes("disposition")] == [
        (HELD, "good, release", "defective, scrap: Cracked liner"),
        (HELD, "on hold", "good, release"),
    ]


def test_mending_an_old_disposition_leaves_the_later_one_in_force(example, measure):
    example.holds.dispose([HELD], "good", "rework")
    measure(HELD, Heat="700")
    example.holds.dispose([HELD], "measurement error", "release")
    example.holds.dispose_attempts([2], "defective", "rework", "", example.units().seen)
    assert status(example, HELD, "finding") == [("defective",), ("measurement error",)]
    assert measure(HELD).verdict == "OK"


def test_a_disposition_covers_only_the_attempts_that_were_seen(example, measure):
    seen = example.units().seen
    measure(HELD, Heat="700")
    assert example.holds.dispose_attempts([2], "good", "release", "", seen).still_held == (HELD,)
    assert status(example, HELD, "held", "finding") == [(False, "good"), (True, None)]
    assert waiting(example) == [HELD]
    assert measure(HELD).verdict == "INSPECT"


def test_picking_one_attempt_settles_the_others_that_were_in_view(example, measure):
    measure(HELD)
    assert example.holds.dispose_attempts([2], "good", "release", "", example.units().seen).still_held == ()
    assert waiting(example) == []


def test_the_second_of_two_engineers_is_told_and_changes_nothing(example, measure):
    other_hold = measure("B", Heat="700")
    seen = example.units().seen
    with Project.open(example.database.location) as other:
        other.operator = "Engineer 2"
        other.holds.dispose([HELD], "defective", "scrap")
    with pytest.raises(ConflictError, match=f"Engineer 2 settled {HELD} .*defective, scrap"):
        example.holds.dispose_attempts([other_hold.id, 2], "good", "release", "", seen)
    assert waiting(example) == ["B"]
    assert len(example.holds.dispositions()) == 1


def test_a_defect_found_later_in_an_ok_unit_becomes_a_label(example):
    example.marks.add(unit_ids(Origin.INSPECTION, [1]), "good")
    example.holds.dispose(["E-102001"], "defective", "rework", "Returned")
    units = example.units()
    assert status(example, "E-102001", "verdict", "defective") == [("OK", True)]
    assert (known_defects(units)[-2], good_units(units)[-2]) == (True, False)
    assert example.audit.changes(limit=1)[0].before == "not on hold"
    example.marks.add(unit_ids(Origin.INSPECTION, [1]), "unlabelled")
    assert status(example, "E-102001", "defective") == [(None,)]


@pytest.mark.parametrize(
    ("finding", "good", "defects"),
    [
        ("good", [False, False, True], [False, False, False]),
        ("defective", [False, False, False], [False, True, False]),
        ("measurement error", [False, False, False], [False, False, False]),
    ],
)
def test_a_unit_with_several_attempts_gives_one_label(example, measure, finding, good, defects):
    for heat in ("612", "6120", "613"):
        measure("A", Heat=heat)
    example.holds.dispose(["A"], finding, "rework")
    units = example.units()
    assert (good_units(units)[-3:].tolist(), known_defects(units)[-3:].tolist()) == (good, defects)


@pytest.mark.parametrize(
    ("serials", "finding", "decision", "message"),
    [
        ([HELD, "nobody"], "good", "release", "'nobody' has been inspected"),
        ([HELD], "fine", "release", "'fine' is no finding"),
        ([HELD], "good", "ship", "'ship' is no decision"),
        ([HELD], "defective", "release", "concession"),
        ([], "good", "release", "1 to 20,000"),
    ],
)
def test_a_refused_disposition_records_nothing(example, serials, finding, decision, message):
    with pytest.raises(InputError, match=message):
        example.holds.dispose(serials, finding, decision)
    assert waiting(example) == [HELD]


def test_releasing_needs_the_passphrase(example):
    example.access.set_passphrase("open sesame")
    example.access.lock()
    with pytest.raises(PassphraseError):
        example.holds.dispose([HELD], "good", "release")
    with pytest.raises(PassphraseError):
        example.holds.dispose_attempts([2], "good", "release", "", example.units().seen)


def test_the_audit_log_is_searched_as_plain_text(example):
    example.operator = "Öztürk"
    example.holds.dispose([HELD], "good", "release", "100% checked")
    assert [len(example.audit.changes(text)) for text in ("öztürk", "0% CHECK", "1%d", "e_1")] == [1, 1, 0, 0]


def test_amending_an_earlier_release_lifts_no_defect_label_on_a_later_attempt(example, measure):
    example.holds.dispose([HELD], "good", "release")
    later = measure(HELD)
    example.marks.add(unit_ids(Origin.INSPECTION, [later.id]), "defective")
    example.holds.dispose([HELD], "good", "release", "A note that was forgotten", up_to=2, amend=True)
    assert list(example.holds.statuses([HELD]).values()) == ["defective"]
    example.holds.dispose([HELD], "good", "release")
    assert list(example.holds.statuses([HELD]).values()) == ["released"]
