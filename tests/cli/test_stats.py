import json

import numpy as np
import pytest

from qa_anomaly.core.inspection import Entry


def stats(command, path, *options):
    code, out, _ = command("stats", path, "--json", *options)
    assert code == 0
    return json.loads(out)


def test_a_tight_tolerance_does_not_cut_the_history_off(command, reference, tmp_path):
    phase_one = (reference / "spc" / "pistonrings.csv").read_text().splitlines()[:126]
    (tmp_path / "rings.csv").write_text("\n".join(f"{line.split(',')[0]},{line.split(',')[3]}" for line in phase_one))
    command("import", tmp_path / "rings.qaproj", tmp_path / "rings.csv")
    command("plan", tmp_path / "rings.qaproj", "diameter", "--lower", "73.99", "--upper", "74.01")
    (found,) = stats(command, tmp_path / "rings.qaproj")["characteristics"]
    rings = json.loads((reference / "spc" / "expected.json").read_text())["datasets"]["pistonrings"]
    right = rings["capability"]["individuals_tight"]
    assert [found[index.lower()] for index in ("Cp", "Cpk", "Pp", "Ppk")] == pytest.approx(
        [right[index]["value"] for index in ("Cp", "Cpk", "Pp", "Ppk")], rel=1e-6
    )
    assert found["ucl"] == pytest.approx(rings["columns"]["diameter"]["i_chart"]["ucl"], rel=1e-9)


def test_a_typo_outside_the_tolerance_does_not_set_the_limits(command, tmp_path):
    readings = np.random.default_rng(0).normal(25.4, 0.01, 100).round(3)
    (tmp_path / "pins.csv").write_text("\n".join(["length", *map(str, readings), "254"]))
    command("import", tmp_path / "pins.qaproj", tmp_path / "pins.csv")
    command("plan", tmp_path / "pins.qaproj", "length", "--upper", "25.5")
    (found,) = stats(command, tmp_path / "pins.qaproj")["characteristics"]
    assert found["ucl"] == pytest.approx(readings.mean() + 3 * np.abs(np.diff(readings)).mean() / 1.128)
    assert (found["count"], found["cp"]) == (101, None)


def test_limits_stay_frozen_after_approval_and_a_drift_is_named(command, example, example_path, usual_engine):
    before = stats(command, example_path)
    entries = [Entry(f"D-{number}", {**usual_engine, "Vibration": "2.55"}) for number in range(30)]
    example.inspections.record(entries)
    after = stats(command, example_path)
    limits = [[(each["lcl"], each["ucl"]) for each in found["characteristics"]] for found in (before, after)]
    assert limits[0] == limits[1]
    assert (before["drift"], [each["characteristic"] for each in after["drift"]]) == ([], ["Vibration"])
    assert [each.characteristics for each in example.changes.all()] == [("Vibration",)]
    assert "Vibration is up by 0.25 mm/s" in command("stats", example_path)[1]


def test_capability_can_be_asked_of_one_lot_or_of_all_units(command, example_path):
    assert stats(command, example_path, "--lot", "l-2603")["characteristics"][0]["count"] == 100
    assert stats(command, example_path, "--all")["characteristics"][0]["count"] == 2002
