"""From a project's units to a draft, and from a stored model back to the same verdicts."""

import json
import tracemalloc
from base64 import b64decode, b64encode
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from qa_anomaly import Characteristic, FitSettings, Model, UnitFilter
from qa_anomaly.core.learning.splitting import split_units
from qa_anomaly.core.learning.training import train
from qa_anomaly.errors import FitError, StorageError
from qa_anomaly.project.storage import documents
from qa_anomaly.stats.detectors.methods import METHODS
from tests.simulated import servers, units_of


def two_lines(good=300, stuck=10):
    values, defective = servers(good, stuck)
    values[::2, 2] += 40
    return values, defective


def test_outliers_are_listed_with_their_reading_and_can_be_put_back():
    values, defective = servers(200, 0)
    values[41, 2] = 300
    units = units_of(values, defective)
    draft = train(units, FitSettings())
    assert [(each.unit_id, each.why) for each in draft.record.set_aside] == [
        (42, "memory = 300 is far from all other units.")
    ]
    assert draft.record.baseline_count == 199
    kept = train(units, FitSettings(put_back=(42,)))
    assert (kept.record.set_aside, kept.record.baseline_count) == ((), 200)
    assert draft.model.flags([50, 100, 46])[0]
    assert not kept.model.flags([50, 100, 46])[0]
    assert not train(units, FitSettings("multivariate")).record.set_aside


def test_a_fit_makes_no_copy_of_a_long_baseline_even_to_set_an_outlier_aside():
    values = np.random.default_rng(0).normal(50, 1, (200_000, 40))
    values[41, 2] = 300
    units = units_of(values, np.zeros(len(values), bool), [Characteristic(f"x{i}") for i in range(40)])
    tracemalloc.start()
    try:
        draft = train(units, FitSettings())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [each.unit_id for each in draft.record.set_aside] == [42]
    assert peak < 0.8 * values.nbytes


def test_learning_from_defects_is_cross_fitted_and_can_be_switched_off():
    units = units_of(*two_lines())
    draft = train(units, FitSettings())
    assert "learnt from 5 known defects" in draft.model.summary
    taught = draft.scores.filter(role="validation", defective=True)
    assert taught["log_density"].mean() != pytest.approx(draft.model.log_density(units.values[taught["id"] - 1]).mean())
    assert "defects" not in train(units, FitSettings(learn_from_defects=False)).model.summary


def test_test_units_have_no_say_in_the_model():
    values, defective = two_lines()
    draft = train(units_of(values, defective), FitSettings())
    moved = values.copy()
    moved[draft.scores.filter(role="test")["id"] - 1] += 7
    other = train(units_of(moved, defective), FitSettings()).model
    assert other.log_epsilon == draft.model.log_epsilon
    np.testing.assert_array_equal(other.log_density(values), draft.model.log_density(values))


def test_500_characteristics_with_gaps_in_nearly_every_unit_are_fitted():
    values, defective = servers(400, 8, width=500)
    values[np.random.default_rng(0).random(values.shape) < 0.01] = np.nan
    draft = train(units_of(values, defective), FitSettings())
    assert draft.record.baseline_count == 400
    assert any("were estimated from each unit's other readings" in note for note in draft.model.notes)
    new, _ = servers(3000, 0, seed=1, width=500)
    assert draft.model.flags(new).mean() < 0.01
    assert draft.model.flags(values[np.isnan(values).any(axis=1)]).all()


def test_a_reading_outside_its_transform_leaves_the_unit_out():
    values, defective = servers(100, 0)
    values[3, 2] = -1
    plan = [Characteristic("load"), Characteristic("traffic"), Characteristic("memory", transform="log")]
    draft = train(units_of(values, defective, plan), FitSettings())
    assert draft.record.baseline_count == 99
    assert any(note.endswith("1 of the units.") for note in draft.model.notes)


def test_a_given_resolution_is_a_constants_step():
    values = np.column_stack([servers(100, 0)[0][:, 0], np.full(100, 25.4)])
    plan = [Characteristic("load"), Characteristic("bore", resolution="0.002")]
    model = train(units_of(values, np.zeros(100, bool), plan), FitSettings()).model
    assert model.flags([[50, 25.402], [50, 25.404]]).tolist() == [False, True]


def test_a_history_that_is_all_out_of_tolerance_names_the_tolerance():
    plan = [Characteristic("load"), Characteristic("traffic"), Characteristic("memory", upper=1)]
    units = units_of(*servers(50, 0), plan)
    units = replace(units, facts=units.facts.with_columns(defective=pl.lit(None, pl.Boolean)))
    with pytest.raises(FitError, match=r"50 of 50 miss a tolerance, most often that of memory \(50\)"):
        train(units, FitSettings())


def test_a_filter_that_matches_nothing_is_named():
    with pytest.raises(FitError, match="baseline filter"):
        train(units_of(*servers(50, 0)), FitSettings(baseline=UnitFilter(serial="nobody")))


@pytest.mark.parametrize(("count", "sizes"), [(1000, (588, 206, 206)), (500_000, (410_000, 42_041, 42_041))])
def test_the_split_keeps_the_share_of_defects_alike(count, sizes):
    defects = np.arange(count) % 50 == 0
    split = split_units(~defects, defects, 5, seed=0)
    assert tuple(map(len, (split.baseline, split.validation, split.test))) == sizes
    assert defects[split.validation].mean() == pytest.approx(10 / 206, rel=0.01)
    assert not defects[split.baseline].any()


def arrays_in(stored):
    if isinstance(stored, dict) and "float64" in stored:
        yield stored
    elif isinstance(stored, dict):
        for each in stored.values():
            yield from arrays_in(each)


@pytest.fixture(scope="module", params=[*METHODS, "unskewed"])
def model(request):
    values, defective = two_lines()
    if request.param == "unskewed":
        return train(units_of(np.exp(values[:, :1] / 30), defective), FitSettings()).model
    return train(units_of(values, defective), FitSettings(request.param)).model


def test_a_stored_model_scores_alike(model):
    loaded, units = documents.load(Model, documents.dump(model)), model.sample * 1.05
    np.testing.assert_array_equal(loaded.log_density(units), model.log_density(units))
    np.testing.assert_array_equal(loaded.flags(units), model.flags(units))


@pytest.mark.parametrize("damage", ["nan", "inf", "extra axis", "empty"])
def test_a_model_with_any_damaged_array_does_not_load(model, damage):
    stored = json.loads(documents.dump(model))
    for array in arrays_in(stored):
        sound = dict(array)
        if damage == "extra axis":
            array["shape"] = [1, 1, *array["shape"]]
        elif damage == "empty":
            array |= {"shape": [0], "float64": ""}
        else:
            array["float64"] = b64encode(np.float64(damage).tobytes() + b64decode(array["float64"])[8:]).decode()
        with pytest.raises(StorageError, match="damaged"):
            documents.load(Model, json.dumps(stored))
        array |= sound


def test_parts_that_do_not_fit_each_other_are_refused(model):
    for change in ({"inputs": model.inputs * 2}, {"log_epsilon": -np.inf}, {"sample_serials": ("one",)}):
        with pytest.raises(FitError, match="unusable"):
            replace(model, **change)
