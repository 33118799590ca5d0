import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import qa_anomaly as qa
from qa_anomaly import FitSettings, QaError
from qa_anomaly.core.learning import splitting
from qa_anomaly.core.learning.training import train
from qa_anomaly.core.populations import known_defects
from qa_anomaly.core.workbench.advice import advise, cautions
from qa_anomaly.core.workbench.comparison import compare_methods
from qa_anomaly.core.workbench.figures import density_text, share_text
from qa_anomaly.core.workbench.tuning import Tuning
from qa_anomaly.stats.detectors.methods import METHODS
from tests.simulated import servers, units_of

RULES = [{}, {"epsilon_by": "f1"}, {"epsilon_by": "errors"}, {"epsilon_by": "rate"}, {"workload": 0.05}]


def shifted(sigmas, defects=40, good=2000, seed=1):
    values = np.random.default_rng(seed).normal(size=(good + defects, 3))
    values[good:, 0] += sigmas
    return units_of(values, np.arange(good + defects) >= good)


def rows_in(draft, role):
    return draft.scores.filter(role=role)["id"].to_numpy() - 1


@pytest.mark.parametrize("method", METHODS)
def test_counts_at_any_epsilon_are_those_of_the_model_itself(method):
    units = shifted(4, good=400)
    draft = train(units, FitSettings(method, learn_from_defects=False))
    rows = rows_in(draft, "validation")
    for rate in (0.001, 0.05, 0.4):
        model = draft.model.with_epsilon(draft.model.log_epsilon_at(rate), "")
        flagged, defective = model.flags(units.values[rows]), known_defects(units)[rows]
        counts = Tuning(draft).counts(model.log_epsilon)
        assert (counts.tp, counts.fp) == (np.sum(flagged & defective), np.sum(flagged & ~defective))


@pytest.mark.parametrize("rule", RULES)
def test_the_test_units_steer_no_rule(rule):
    units, settings = shifted(3), FitSettings("multivariate", **rule)
    draft = train(units, settings)
    values = units.values.copy()
    values[rows_in(draft, "test")] *= 3
    other = train(replace(units, values=values), settings)
    assert other.record.test != draft.record.test
    assert other.model.log_epsilon == draft.model.log_epsilon


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_gives_the_same_epsilon_after_any_other(rule):
    units, settings = shifted(3), FitSettings("multivariate", **rule)
    by_hand = train(units, settings.with_rule(log_epsilon=-30))
    assert Tuning(by_hand).model_by(settings).log_epsilon == pytest.approx(train(units, settings).model.log_epsilon)


def test_gross_defects_cannot_loosen_the_default_but_can_loosen_the_best_f1():
    units = shifted(60, defects=3)
    default, best = (train(units, FitSettings("multivariate", epsilon_by=by)) for by in ("default", "f1"))
    assert default.model.false_alarm_rate == pytest.approx(0.0027)
    assert cautions(default.model, default.record.settings, units.plan) == []
    assert best.record.validation.f1 == 1
    assert best.model.log_epsilon < default.model.log_epsilon


@pytest.mark.parametrize("defects", [10, 200, 1000])
def test_defects_that_look_like_good_units_leave_epsilon_at_the_false_alarm_limit(defects):
    units = shifted(0, defects)
    default, best = (train(units, FitSettings(epsilon_by=by)) for by in ("default", "f1"))
    assert best.model.false_alarm_rate > 0.02
    assert default.model.false_alarm_rate == pytest.approx(0.0027)
    assert "no better than chance" in cautions(default.model, default.record.settings, units.plan)[0]


def test_subtle_defects_tighten_epsilon_even_with_no_good_unit_beside_them():
    random = np.random.default_rng(0)
    good, defects = random.normal(size=(500, 2)), random.normal(size=(6, 2)) / 10 + [3, 0]
    assert qa.fit(good, (defects, [True] * 6)).flags(defects).all()


def test_a_defect_too_far_out_to_score_does_not_move_epsilon():
    good = np.random.default_rng(0).normal(size=(100, 2))
    model = qa.fit(good, ([*good[:20], [1e200, 0]], [False] * 20 + [True]))
    assert model.false_alarm_rate == pytest.approx(0.0027)


def test_a_loose_epsilon_and_a_costly_one_come_with_a_caution():
    units = shifted(1.5)
    for settings, caution in ((FitSettings("multivariate"), "not 2.7"), (FitSettings(log_epsilon=-90), "looser")):
        assert caution in cautions(train(units, settings).model, settings, units.plan)[0]


def test_a_workload_holds_for_new_production_with_its_defects():
    model = train(shifted(5, good=8000), FitSettings("multivariate", workload=5 / 400)).model
    production = shifted(5, defects=1000, good=200_000, seed=2)
    assert 400 * model.flags(production.values).mean() == pytest.approx(5, abs=0.7)


def test_a_workload_that_the_gross_defects_exceed_is_refused():
    with pytest.raises(QaError, match="No epsilon keeps to that workload"):
        train(shifted(60), FitSettings("multivariate", workload=1 / 400))


def test_rules_that_need_defects_say_so():
    with pytest.raises(QaError, match="needs units labelled defective"):
        train(shifted(0, defects=0), FitSettings(epsilon_by="f1"))


@pytest.mark.parametrize(
    "settings", [{"workload": 1}, {"epsilon_by": "luck"}, {"log_epsilon": math.nan}, {"epsilon": 0.1, "workload": 0.1}]
)
def test_settings_that_make_no_sense_are_refused(settings):
    with pytest.raises(QaError):
        FitSettings(**settings)


def test_average_precision_matches_scikit_learn():
    tuning = Tuning(train(shifted(2), FitSettings("independent")))
    assert tuning.average_precision() == pytest.approx(average_precision_score(tuning.defective, -tuning.scores))


def test_every_method_is_compared_on_the_same_validation_units():
    values, defective = servers(500)
    values[7, 2] = 300  # an outlier, which only Auto sets aside
    units = units_of(values, defective)
    contenders = {each.method: each for each in compare_methods(units, FitSettings(epsilon_by="rate"))}
    assert list(contenders) == list(METHODS)
    assert len({tuple(sorted(rows_in(train(units, FitSettings(each)), "validation"))) for each in METHODS}) == 1
    assert (contenders["independent"].validation.tp, contenders["multivariate"].validation.tp) == (0, 5)


def test_figures_claim_no_more_than_was_seen():
    assert share_text(3, 3) == "3 of 3 (29% to 100%)"
    densities = [density_text(each) for each in (math.log(0.02), math.log(8.990853e-05), -2000, math.log(9.999e-5))]
    assert densities == ["0.02", "8.99×10⁻⁵", "2.58×10⁻⁸⁶⁹", "10⁻⁴"]


def test_defects_left_out_of_a_long_historys_split_still_count_as_known(monkeypatch):
    monkeypatch.setattr(splitting, "MOST_SCORED", 500)
    units = shifted(5, defects=1000, good=9000)
    draft = train(units, FitSettings("multivariate"))
    assert draft.record.validation.defects < 500
    assert Tuning(draft).defect_share == 0.1
    assert not advise(draft, units).refit
