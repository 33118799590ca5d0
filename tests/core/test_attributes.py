"""Pass/fail characteristics, natural boundaries and bonus tolerance, from the plan to the verdict."""

import json

import numpy as np
import pytest

from qa_anomaly import Characteristic, Project
from qa_anomaly.core.inspection import Entry
from qa_anomaly.core.plans.edits import edited
from qa_anomaly.core.trends.study import capability_study
from qa_anomaly.errors import InputError


@pytest.fixture
def planned(project):
    project.plans.put(Characteristic("Bore", lower="9.9", upper="10.1"), Characteristic("Crack", attribute=True))
    return project


@pytest.mark.parametrize(
    ("text", "kinds"),
    [("OK", []), (" i.O.", []), ("NOK", ["failed_check"]), ("D17", ["failed_check"]), ("0", ["failed_check"])],
)
def test_an_attribute_passes_only_on_a_word_for_ok(planned, text, kinds):
    inspection = planned.inspect("A", {"Bore": "10", "Crack": text})
    assert ([each.kind for each in inspection.reasons], inspection.verdict == "OK") == (kinds, not kinds)
    assert planned.verify().ok


def test_an_attribute_that_is_left_out_holds_the_unit(planned):
    assert [each.kind for each in planned.inspect("A", {"Bore": "10"}).reasons] == ["incomplete"]


def test_an_attribute_stays_outside_the_model_and_capability(planned):
    bores = np.random.default_rng(0).normal(10, 0.01, 80)
    planned.inspections.record([Entry(f"S{n}", {"Bore": f"{x:.4f}", "Crack": "OK"}) for n, x in enumerate(bores)])
    version, _ = planned.fit()
    planned.approve(version)
    assert [each.name for each in planned.state().model.inputs] == ["Bore"]
    assert [planned.inspect(text, {"Bore": "10", "Crack": text}).verdict for text in ("OK", "NOK")] == ["OK", "INSPECT"]
    units = planned.units()
    assert capability_study(units.plan["Crack"], units.values[:, 1]).capability.cpk is None


def test_no_index_is_taken_against_a_natural_boundary():
    readings = np.abs(np.random.default_rng(0).normal(0.012, 0.004, 200))
    flatness = edited(Characteristic("Flatness"), {"tolerance": "max 0.15", "boundary": "lower"})
    found = capability_study(flatness, readings).capability
    assert (found.pp, found.ppk) == (None, pytest.approx((0.15 - readings.mean()) / 3 / readings.std(ddof=1)))
    assert not edited(flatness, {"lower": ""}).natural_lower
    with pytest.raises(InputError, match="needs a limit on that side"):
        edited(Characteristic("Purity"), {"natural_upper": True})


def test_a_bonus_widens_the_upper_limit_of_its_unit_alone_and_is_kept(project):
    project.plans.put(Characteristic("Position", upper="0.2"))
    entries = [Entry(f"P{bonus}", {"Position": "0.3"}, bonus={"Position": bonus}) for bonus in ("0.1", "0.09")]
    assert [each.verdict for each in project.inspections.record(entries)] == ["OK", "INSPECT"]
    assert project.verify().ok


def test_the_commands_set_both(command, tmp_path):
    path = tmp_path / "part.qaproj"
    command("plan", path, "Runout", "--tolerance", "max 0.02", "--natural-lower")
    command("plan", path, "Thread", "--attribute")
    code, out, _ = command("inspect", path, "--serial", "A", "Runout=-0.050", "Thread=NOK", "--json")
    assert (code, [each["kind"] for each in json.loads(out)["reasons"]]) == (1, ["out_of_tolerance", "failed_check"])
    assert "Thread failed its check: NOK." in command("inspect", path, "--serial", "B", "Runout=0", "Thread=NOK")[1]
    with Project.open(path) as project:
        assert project.plans.current()["Runout"].natural_lower
