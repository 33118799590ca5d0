"""Misses, suggested formulas, blind spots and contours."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import ncx2

import qa_anomaly as qa
from qa_anomaly.core.learning.training import train
from qa_anomaly.core.workbench.advice import advise
from qa_anomaly.core.workbench.blind_spots import blind_spots
from qa_anomaly.core.workbench.contours import best_pair, density_slice
from qa_anomaly.core.workbench.mistakes import mistakes
from qa_anomaly.core.workbench.scatter import scatter_of
from qa_anomaly.core.workbench.suggestions import suggest
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.stats.detectors.methods import METHODS
from tests.simulated import servers, units_of

INDEPENDENT = qa.FitSettings("independent")


def suggestions_for(units):
    return suggest(Tuning(train(units, INDEPENDENT)), INDEPENDENT, units)


def with_ratio():
    values, defective = servers(width=2)
    ratio = qa.Characteristic("ratio", formula="load / traffic")
    characteristics = [qa.Characteristic("load"), qa.Characteristic("traffic"), ratio]
    units = units_of(np.column_stack([values, values[:, 0] / values[:, 1]]), defective, characteristics)
    return units, train(units, INDEPENDENT).model


def test_the_list_holds_exactly_the_misses_and_false_alarms_with_their_best_pair():
    units = units_of(*servers(width=6))
    draft = train(units, qa.FitSettings("independent", 0.05, epsilon_by="rate"))
    listed, counts = mistakes(Tuning(draft), draft.model, units), draft.record.validation
    assert counts.fn and counts.fp
    assert [each.kind for each in listed] == ["Missed defect"] * counts.fn + ["False alarm"] * counts.fp
    assert all(draft.model.flags(each.readings)[0] == (each.kind == "False alarm") for each in listed)
    assert {best_pair(draft.model, each.readings) for each in listed[: counts.fn]} == {(0, 1)}


@pytest.mark.parametrize(("width", "stuck"), [(3, 10), (3, 1), (60, 10)])
def test_the_ratio_that_separates_the_misses_is_suggested_first(width, stuck):
    best = suggestions_for(units_of(*servers(stuck=stuck, width=width)))[0]
    assert best.characteristic.name in ("load per traffic", "traffic per load")
    assert best.after.fn == 0
    assert best.after.f1 > best.before.f1


def test_misses_that_are_just_like_good_units_bring_hardly_any_suggestion():
    labels = np.arange(400) >= 388
    found = [suggestions_for(units_of(servers(400, 0, seed, width=5)[0], labels)) for seed in range(20)]
    assert sum(map(bool, found)) <= 1


def test_blind_spots_match_the_noncentral_chi_square():
    covariance = np.array([[4, 1.8, 0], [1.8, 1, 0], [0, 0, 9]])
    values = np.random.default_rng(0).multivariate_normal([10, 20, 30], covariance, 20_000)
    characteristics = [qa.Characteristic("a", lower=0, upper=20), qa.Characteristic("b", upper=21)]
    characteristics += [qa.Characteristic("c"), qa.Characteristic("d", upper=1, in_model=False)]
    units = units_of(np.column_stack([values, np.zeros(len(values))]), np.zeros(len(values), bool), characteristics)
    model = train(units, qa.FitSettings("multivariate")).model
    limit = 2 * (model.log_density([10, 20, 30])[0] - model.log_epsilon)
    distance = math.sqrt(brentq(lambda shift: ncx2.sf(limit, 3, shift) - 0.9, 1, 100))
    spots = blind_spots(model, units.plan)
    for spot, precision in zip(spots, np.diag(np.linalg.inv(covariance)), strict=False):
        assert (spot.down, spot.up) == pytest.approx([distance / math.sqrt(precision)] * 2, rel=0.08)
    assert [spot.cells()[-1] for spot in spots] == ["Model", "Tolerance", "Model only", "Tolerance only"]


def test_a_formula_follows_the_reading_that_is_shifted():
    units, model = with_ratio()
    load = blind_spots(model, units.plan)[0]
    assert load.shift < 1.5 * load.sigma  # by itself it would take about five


def test_a_formula_follows_the_pair_on_the_contours():
    units, model = with_ratio()
    edge = np.vstack(density_slice(model, (0, 1), plan=units.plan).boundary(model.log_epsilon))
    assert np.abs(edge[:, 0] / edge[:, 1] - 0.5).max() < 0.12


@pytest.mark.parametrize("method", METHODS)
def test_the_bold_line_parts_what_the_model_passes_from_what_it_flags(method):
    values = np.random.default_rng(0).multivariate_normal([0, 0, 0], [[1, 0.6, 0.3], [0.6, 1, 0], [0.3, 0, 1]], 500)
    model = qa.fit(values, method=method)
    view = density_slice(model, (0, 1), np.array([0, 0, 1.0]), np.array([[-9, -9, 0], [9, 9, 0]]))
    trials = np.column_stack([np.random.default_rng(1).uniform(-5, 5, (2000, 2)), np.ones(2000)])
    inside = np.sum([encloses(path, trials) for path in view.boundary(model.log_epsilon)], axis=0) % 2 == 1
    assert 0.1 < inside.mean() < 0.9
    misplaced, line = trials[inside == model.flags(trials), None, :2], np.vstack(view.boundary(model.log_epsilon))
    assert (np.abs(misplaced - line).max(axis=2).min(axis=1) < 0.75 * np.diff(view.x)[0]).all()  # within a grid cell


def encloses(path, points):
    """By counting the edges that a ray to the right crosses."""
    (x0, y0), (x1, y1), (x, y) = path[:-1].T, path[1:].T, points.T[:2, :, None]
    straddles = (y0 > y) != (y1 > y)
    return np.sum(straddles & (((x1 - x0) * (y - y0) > (x - x0) * (y1 - y0)) == (y1 > y0)), axis=1) % 2


def test_many_units_become_a_haze_and_a_box_still_takes_them_all():
    values, defective = servers(50_000, width=2)
    values[0] = 500, 0
    units = units_of(values, defective)
    cloud = scatter_of(units, [0, 1], density_slice(qa.fit(values[1:], method="multivariate"), (0, 1)))
    assert cloud.haze.max() == 1
    assert 0 in cloud.good and len(cloud.good) < 1000 and len(cloud.defects) == 10
    assert len(cloud.within(np.array([50, 999]), np.array([-99, -99]))) == np.sum(values[:, 0] <= 50)


def test_many_defects_of_one_kind_bring_the_note_on_supervised_learning():
    values, defective = servers(stuck=60, width=8)
    values[defective, 2] += 12
    alike = units_of(values, defective)
    scattered = replace(alike, values=values.copy())
    scattered.values[defective] = values[:60] + np.random.default_rng(0).normal(0, 3, (60, 8)) * values.std(axis=0)
    notes = [advise(train(each, INDEPENDENT), each).supervised for each in (alike, scattered)]
    assert "supervised classifier" in notes[0]
    assert not notes[1]


def test_an_ok_region_smaller_than_a_grid_cell_is_still_drawn():
    random = np.random.default_rng(0)
    pair = random.normal(size=(500, 2))
    model = qa.fit(np.hstack([pair, pair + random.normal(0, 0.008, pair.shape)]), method="multivariate")
    (edge,) = density_slice(model, (0, 1)).boundary(model.log_epsilon)
    assert encloses(edge, model.typical[None])
    assert np.ptp(edge, axis=0) == pytest.approx([2 * 4.1 * 0.008] * 2, rel=0.15)


@pytest.mark.parametrize("method", ["auto", "independent", "multivariate"])
def test_a_characteristic_that_never_varies_has_a_boundary_around_its_value(method):
    model = qa.fit(np.full(50, 7.3), method=method)
    edges = sorted(path[0, 0] for path in density_slice(model, (0, 0)).boundary(model.log_epsilon))
    assert len(edges) == 2 and 7.2 < edges[0] < 7.3 < edges[1] < 7.4


def test_the_plot_widens_until_the_boundary_is_on_it():
    model = qa.fit(np.random.default_rng(0).normal(size=(5, 3)), method="multivariate")
    assert density_slice(model, (0, 1)).boundary(model.log_epsilon)


def test_the_share_inside_a_level_is_that_of_the_units_above_it():
    model = qa.fit(np.random.default_rng(0).normal(size=(1000, 2)) * (1, 30), method="multivariate")
    level = np.quantile(model.log_density(model.sample), 0.2)
    assert density_slice(model, (1, 0)).share_inside(model.sample, level) == pytest.approx(0.8, abs=0.015)
