"""What Auto chooses and catches, and the small inputs that trip other products. All units are simulated."""

import numpy as np
import pytest

import qa_anomaly as qa
from qa_anomaly.errors import FitError
from qa_anomaly.stats.detectors.methods import METHODS
from qa_anomaly.stats.false_alarms import quantile_limit
from tests.benchmarks.reference_sets import labelled


@pytest.fixture
def random():
    return np.random.default_rng(0)


def two_cavities(random, count, width=4):
    return random.normal(size=(count, width)) + 12 * (np.arange(count) % 2)[:, None]


def test_cavities_get_neighbours_and_a_unit_between_them_is_caught(random):
    good = two_cavities(random, 1000)
    model = qa.fit(good)
    assert "nearest good units" in model.summary
    assert model.flags([[6, 6, 6, 6], [0, 0, 12, 12], [0, 0, 0, 0], [12] * 4]).tolist() == [True, True, False, False]
    assert model.scores(np.array([[6.0] * 4]))[1][0]
    assert not model.flags(model.typical)[0]


def test_a_curve_that_no_single_column_shows_gets_neighbours(random):
    x = random.normal(size=1500)
    y = np.sort(random.normal(size=1500))[np.argsort(np.argsort(x**2 + 0.1 * random.normal(size=1500)))]
    assert qa.fit(np.column_stack([x, y])).flags([[0, 1.5], [1.5, 1.1]]).tolist() == [True, False]


def test_skew_is_straightened_and_named(random):
    good = np.column_stack([random.normal(size=600), random.gamma(6, size=600)])
    assert qa.fit(good).summary.endswith("after unskewing x2.")


def test_the_typical_unit_is_central(random):
    good = random.normal(50, 2, size=(400, 12))
    np.testing.assert_allclose(qa.fit(good).typical, good.mean(axis=0))
    assert np.abs(qa.fit(good, method="neighbours").typical - 50).max() < 0.5


def test_one_tight_pair_among_many_loose_columns_is_kept(random):
    values = random.normal(size=(290, 60))
    values[:, 1] = 0.98 * values[:, 0] + 0.2 * values[:, 1]
    values[90:, 1] += 2.5
    assert qa.fit(values[:90]).flags(values[90:]).mean() > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_unit_scores_the_same_alone_and_in_a_batch(random, method):
    values = np.round(two_cavities(random, 700) + random.normal(size=(700, 1)))  # many ties in distance
    model, new = qa.fit(values[:600], method=method), values[600:] + random.integers(-2, 3, (100, 4))
    np.testing.assert_allclose([model.log_density(unit)[0] for unit in new], model.log_density(new), atol=1e-9)
    assert [model.flags(unit)[0] for unit in new] == model.flags(new).tolist()


@pytest.mark.parametrize("method", METHODS)
def test_100_good_units_give_about_the_chosen_rate(random, method):
    models = [qa.fit(random.normal(size=(100, 4)), method=method, false_alarm_rate=0.02) for _ in range(20)]
    assert 0.008 < np.mean([model.flags(random.normal(size=(500, 4))).mean() for model in models]) < 0.03


@pytest.mark.parametrize(("count", "bound"), [(40, 0.015), (1000, 0.0054)])
@pytest.mark.parametrize("method", ["auto", "multivariate"])
def test_skewed_units_keep_the_promise(random, method, count, bound):
    models = [qa.fit(random.lognormal(0, 0.7, (count, 5)), method=method) for _ in range(4 + 800 // count)]
    assert np.mean([model.flags(random.lognormal(0, 0.7, (2000, 5))).mean() for model in models]) < bound


def test_a_short_history_says_how_many_more_units_the_promise_needs(random):
    assert "about 271 more" in " ".join(qa.fit(random.lognormal(size=(100, 3))).notes)
    assert not qa.fit(random.lognormal(size=(400, 3))).notes
    assert not qa.fit(random.normal(size=(100, 3))).notes


@pytest.mark.parametrize("method", METHODS)
def test_six_and_a_half_sigma_in_one_of_25_is_caught_whatever_was_labelled(random, method):
    good, new = random.normal(size=(200, 25)), random.normal(size=(25, 25))
    np.fill_diagonal(new, 6.5)
    assert qa.fit(good[:100], labelled(good[100:], good[:3] + 50), method).flags(new).all()


@pytest.mark.parametrize("sigma", [0.01, 0])
def test_a_typo_in_the_baseline_does_not_blind_its_characteristic(random, sigma):
    good = random.normal([25.4, 10], [sigma, 1], size=(100, 2))
    good[17, 0] = 254
    model = qa.fit(good)
    assert "set 1 outlier aside" in model.summary
    assert model.flags([[25.4 + (8 * sigma or 0.3), 10], [25.4, 10]]).tolist() == [True, False]


@pytest.mark.parametrize("shift", [[6, 0, 0, 0, 0, 0], [3, -3, 3, 0, 0, 3], [40, 0, 0, 0, 0, 0]])
def test_unlabelled_defects_do_not_hide_the_next_one(random, shift):
    history = random.normal(size=(2000, 6))
    history[100:115] += shift
    model = qa.fit(history)
    assert any(f"set {count} outliers aside" in model.summary for count in (14, 15, 16))
    assert model.flags(random.normal(size=(300, 6)) + shift).mean() > 0.93


def test_nothing_is_set_aside_from_a_clean_or_a_long_tailed_history(random):
    histories = [draw(size=(5000, 20)) for draw in (random.normal, random.normal, random.exponential)]
    assert not any("aside" in qa.fit(history).summary for history in histories)


@pytest.mark.parametrize("method", METHODS)
def test_tiny_and_huge_spreads_side_by_side(random, method):
    model = qa.fit(random.normal([5, 5], [1e-6, 1e3], size=(200, 2)), method=method)
    assert model.flags([[5 + 1e-4, 5], [5, 1e5], [5, 5]]).tolist() == [True, True, False]


@pytest.mark.parametrize("sigma", [500, 0.001])
@pytest.mark.parametrize("method", METHODS)
def test_120_characteristics_have_finite_log_densities(random, method, sigma):
    values = random.normal(0, sigma, size=(200, 120))
    model = qa.fit(values[:150], method=method)
    assert np.isfinite([*model.log_density(values), model.log_epsilon]).all()


@pytest.mark.parametrize("method", ["auto", "multivariate", "neighbours"])
def test_a_unit_off_an_exact_relation_is_flagged(random, method):
    model = qa.fit(np.repeat(random.normal(size=(200, 1)), 2, axis=1), method=method)
    assert model.flags([[2, -2], [0.5, 0.5]]).tolist() == [True, False]
    assert any("singular" in note for note in model.notes) == (method == "multivariate")


@pytest.mark.parametrize("count", [100, 2000])
def test_a_coarse_gauge_passes_one_step_and_flags_two(random, count):
    good = np.column_stack([10 + 0.05 * np.round(random.normal(size=(count, 3)) / 5), random.normal(size=count)])
    units = [[10.05, 10, 10, 0], [10, 9.95, 10, 0], [10.1, 10, 10, 0], [10, 10, 9.9, 0]]
    assert qa.fit(good).flags(units).tolist() == [False, False, True, True]


def test_a_constant_passes_its_last_digit_and_says_that_it_guessed(random):
    model = qa.fit(np.column_stack([np.full(200, 25.4), np.full(200, 5.0), random.normal(size=200)]))
    assert model.flags([[25.5, 5, 0], [25.7, 5, 0], [25.4, 6, 0]]).tolist() == [False, True, True]
    assert "x1 (0.1), x2 (0.01)" in model.notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_a_unit_that_cannot_be_scored_is_flagged(random, method):
    model = qa.fit(two_cavities(random, 100, 2), method=method)
    units = [[np.nan, 0], [np.inf, 0], [0, -np.inf], [1e308, -1e308]]
    assert model.flags(units).all()
    assert (model.log_density(units)[:3] == -np.inf).all()


def test_known_defects_sharpen_auto_and_other_kinds_are_still_caught(random):
    def shifted(count, shift):
        return two_cavities(random, count, 8) + shift

    known, other = np.array([1.5, -1.5] * 4), np.eye(8)[0] * 7
    good, validation = shifted(1000, 0), labelled(shifted(300, 0), shifted(10, known))
    taught, plain = (qa.fit(good, validation, learn_from_defects=learn) for learn in (True, False))
    assert "learnt from 10 known defects" in taught.summary
    assert (taught.log_density(good) <= plain.log_density(good) + 1e-9).all()

    def caught(model, shift):
        return np.mean(model.log_density(shifted(500, shift)) < model.log_epsilon_at(0.0027))

    assert caught(taught, known) > caught(plain, known) + 0.25
    assert caught(taught, other) > 0.9


def test_a_wide_baseline_with_hardly_a_complete_unit_is_fitted_and_keeps_its_rate(random):
    values = random.normal(size=(3000, 1)) + 0.3 * random.normal(size=(3000, 100))
    gappy = np.where(random.random((1500, 100)) < 0.05, np.nan, values[:1500])
    model = qa.fit(gappy)
    assert f"({np.isnan(gappy).sum():,} in" in model.notes[-1]
    assert model.flags(values[1500:]).mean() < 0.01
    assert model.flags(values[1500:] + 4 * np.eye(100)[3]).mean() > 0.99


def test_a_few_units_with_gaps_are_left_out(random):
    good = random.normal(size=(200, 3))
    model = qa.fit(np.vstack([good, [[np.nan, 0, 0], [1, np.inf, 0]]]), method="multivariate")
    assert model.log_epsilon == qa.fit(good, method="multivariate").log_epsilon
    assert model.notes[-1].endswith("2 of the units.")


@pytest.mark.parametrize(
    ("good", "cause"),
    [
        (np.ones((4, 2)), "at least 5"),
        (np.zeros((0, 2)), "at least 5"),
        ([[1, np.nan]] * 20, "Most readings of x2"),
        ([[1, 2], [2, 1e200]] * 10, "x2 has readings too large"),
    ],
)
def test_a_baseline_that_cannot_be_fitted_names_the_cause(good, cause):
    with pytest.raises(FitError, match=cause):
        qa.fit(good)


@pytest.mark.parametrize("count", [5, 9, 13, 40])
@pytest.mark.parametrize("method", METHODS)
def test_the_smallest_and_dullest_baselines_still_give_a_safe_model(random, method, count):
    dull = np.ones((count, 3)), random.normal(size=(count, 1)), random.integers(2, size=(count, 30)).astype(float)
    for good in dull:
        model = qa.fit(good, labelled(good, good[:3] + 9), method)
        assert model.flags(good[:1] + 1e4)[0]
        assert np.isfinite(model.log_density(model.typical)[0])


def test_two_mild_defects_among_cavities_do_not_hide_the_next_one(random):
    history, new = two_cavities(random, 500, 6), two_cavities(random, 200, 6)
    history[:2, 0] += [7.5, -7.5]  # each toward the other cavity's readings
    new[:, 0] += np.tile([7.5, -7.5], 100)
    model = qa.fit(history)
    assert "set 2 outliers aside" in model.summary
    assert model.flags(new).mean() > 0.95


def test_a_masked_reading_is_a_missing_one_and_a_complex_one_is_refused(random):
    model = qa.fit(random.normal(size=(50, 2)))
    assert model.flags(np.ma.masked_array([[0, 0], [0, 0]], [[True, False], [False, False]])).tolist() == [True, False]
    with pytest.raises(qa.QaError, match="complex"):
        model.flags(np.array([9j, 0]))


def test_a_dozen_skewed_units_still_catch_a_gross_reading(random):
    model = qa.fit(random.gamma(4, size=(12, 30)))
    assert model.flags(4 + 120 * np.eye(30)).all()  # 60 sigmas


@pytest.mark.parametrize("rate", [0.1, 0.01, 0.0027, 0.0005])
def test_a_tail_is_cut_short_where_the_scores_end(rate):
    limit = quantile_limit(-np.linspace(0, 1, 500), log_peak=0, width=1, heavy=False)
    assert -limit.log_epsilon(rate) < (1 if rate > 1 / 500 else 1.04)
    assert limit.rate(limit.log_epsilon(rate)) == pytest.approx(rate)


def test_an_unseen_mix_of_a_coarse_gauges_usual_readings_passes():
    good = np.repeat([[100, 100], [100, 105], [105, 100]], [30, 5, 5], axis=0)
    model = qa.fit(np.random.default_rng(0).permutation(good), method="neighbours")
    assert model.flags([[105, 105], [100, 115]]).tolist() == [False, True]


def test_a_unit_that_is_extreme_throughout_is_set_aside_from_a_short_history(random):
    good = random.normal(size=(19, 27))
    good[0, :20] -= 17
    assert qa.fit(good).flags(good[:1])[0]
