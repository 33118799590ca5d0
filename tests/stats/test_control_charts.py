"""Control charts and capability against R's qcc."""

import json
import math

import numpy as np
import polars as pl
import pytest

from qa_anomaly.stats.capability import Capability, capability
from qa_anomaly.stats.control_charts import RULES, ControlLimits, breaks_rule, control_limits, ewma, moving_ranges
from qa_anomaly.stats.hotelling import fit_t_squared


@pytest.fixture
def dataset(reference):
    def load(name):
        expected = json.loads((reference / "spc" / "expected.json").read_text())["datasets"][name]
        table = pl.read_csv(reference / "spc" / expected["file"], infer_schema_length=None)
        return table, expected.get("phase1_rows"), expected

    return load


def readings(table, *names):
    return table.select(names).to_numpy().astype(float).squeeze()


def points(flags):
    return (np.flatnonzero(flags) + 1).tolist()


def rule_points(values, limits):
    return {f"rule{rule}": points(breaks_rule(rule, values, limits)) for rule in RULES}


@pytest.mark.parametrize(
    "name", ["pistonrings", "viscosity", "antifreeze", "nist_individuals", "boiler", "dowel", "mech"]
)
def test_limits_and_flagged_points_match_qcc(dataset, name):
    table, phase_one, expected = dataset(name)
    for column, right in expected["columns"].items():
        values = readings(table, column)
        limits = control_limits(values[:phase_one])
        chart = right["i_chart"]
        assert [limits.mean, limits.sd, limits.sigma_within, limits.lcl, limits.ucl, limits.range_ucl] == pytest.approx(
            [right["mean"], right["sd"], chart["sigma_within"], chart["lcl"], chart["ucl"], right["mr_chart"]["ucl"]],
            rel=1e-9,
        )
        assert points(moving_ranges(values) > limits.range_ucl) == right["mr_chart"]["beyond"]
        assert rule_points(values, limits) == right["run_rules"]["nelson_qcc3"]
        if "ewma" in right:
            smoothed, reach = ewma(values, limits)
            assert smoothed == pytest.approx(right["ewma"]["z"], rel=1e-9)
            assert limits.mean + reach == pytest.approx(right["ewma"]["ucl"], rel=1e-9)
            assert points(abs(smoothed - limits.mean) > reach) == right["ewma"]["beyond"]


def test_all_eight_rules_fire_where_qcc_says(dataset):
    table, _, expected = dataset("nelson_probe")
    assert rule_points(readings(table, "z"), ControlLimits(0, 0, 1, 1)) == expected["run_rules"]["nelson_qcc3"]


def test_ewma_matches_the_nist_example(dataset):
    table, _, expected = dataset("nist_ewma")
    right = expected["ewma"]
    smoothed, reach = ewma(readings(table, table.columns[-1]), ControlLimits(0, 50, 0, right["sigma"]), 0.3)
    assert smoothed == pytest.approx(right["z"], rel=1e-9)
    assert 50 - reach == pytest.approx(right["lcl"], rel=1e-9)


@pytest.mark.parametrize("name", ["strd_numacc4", "strd_mavro"])
def test_a_tiny_spread_on_a_large_mean_keeps_its_digits(dataset, name):
    table, _, expected = dataset(name)
    assert control_limits(readings(table, table.columns[-1])).sd == pytest.approx(expected["certified"]["sd"], rel=1e-7)


@pytest.mark.parametrize("name", ["boiler", "dowel", "mech", "hbk", "philips"])
def test_t_squared_and_its_phase_two_limits_match_qcc(dataset, name):
    table, phase_one, expected = dataset(name)
    right = expected["t2"]
    values = readings(table, *right["columns"])
    chart = fit_t_squared(values[:phase_one])
    assert chart(values) == pytest.approx(right["phase1_t2"] + right.get("phase2_t2", []), rel=1e-7)
    for limit in right["limits"]:
        assert chart.limit(limit["alpha"]) == pytest.approx(limit["phase2_ucl_F"], rel=1e-7)
        beyond = [unit for unit in points(chart(values) > chart.limit(limit["alpha"])) if unit > phase_one]
        assert beyond == limit.get("phase2_beyond", [])


@pytest.mark.parametrize("name", ["pistonrings", "viscosity", "antifreeze"])
def test_capability_matches_qcc(dataset, name):
    table, phase_one, expected = dataset(name)
    limits = control_limits(readings(table, *expected["columns"])[:phase_one])
    for case, right in expected["capability"].items():
        if case == "subgroups_of_5":  # the product charts single units
            continue
        found = capability(limits, right["lsl"] or -math.inf, right["usl"] or math.inf)
        indices = [right[index]["value"] for index in ("Cp", "Cpk", "Pp", "Ppk")]
        assert [found.cp, found.cpk, found.pp, found.ppk] == pytest.approx(indices)
        for interval, index in ((found.pp_interval or (None, None), "Pp"), (found.ppk_interval, "Ppk")):
            assert interval == pytest.approx((right[index]["lower"], right[index]["upper"]))
        for ppm, key in ((found.ppm, "expected_ppm_overall"), (found.ppm_within, "expected_ppm_within")):
            assert ppm == pytest.approx(sum(filter(None, right[key].values())), rel=1e-6)


def test_a_constant_has_no_spread_and_no_capability():
    limits = control_limits(np.full(30, 0.1))
    assert (limits.sd, limits.lcl, limits.ucl) == (0, 0.1, 0.1)
    assert capability(limits, 0, 1) == Capability()
