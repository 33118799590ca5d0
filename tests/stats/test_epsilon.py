import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from qa_anomaly import QaError, tune_epsilon
from qa_anomaly.stats.counts import Counts, chance_of, exact_interval

labelled = st.lists(st.tuples(st.integers(-8, 8), st.booleans()), min_size=1, max_size=30).filter(
    lambda units: any(defective for _, defective in units)
)


@given(labelled)
def test_the_search_finds_what_trying_every_cut_finds(units):
    scores, defective = (np.array(each) for each in zip(*units, strict=True))
    flags = [scores < cut for cut in np.arange(-8.5, 9)]
    f1 = [2 * np.sum(each & defective) / (each.sum() + defective.sum()) for each in flags]
    errors = [np.sum(each != defective) for each in flags]
    lowest_best, highest_fewest = flags[np.argmax(f1)], flags[::-1][np.argmin(errors[::-1])]
    best, fewest = tune_epsilon(scores, defective), tune_epsilon(scores, defective, "errors")
    assert (best.f1, fewest.fp + fewest.fn) == (pytest.approx(max(f1)), min(errors))
    assert ((scores < best.log_epsilon) == lowest_best).all()
    assert ((scores < fewest.log_epsilon) == highest_fewest).all()


def test_the_cut_lies_midway_between_its_neighbours():
    assert tune_epsilon([-9, -5, -1, 0], [1, 1, 0, 0]).log_epsilon == -3


def test_tied_candidates_go_low_for_f1_and_high_for_errors():
    units = (np.log([0.001, 0.5]), [True, False])
    assert tune_epsilon(*units, "f1", [0.1, 0.01, 0.3]).epsilon == 0.01
    assert tune_epsilon(*units, "errors", [0.1, 0.01, 0.3]).epsilon == 0.3


def test_a_unit_without_a_score_counts_as_flagged():
    cut = tune_epsilon([np.nan, -np.inf, -1, 0], [1, 0, 0, 0])
    assert (cut.tp, cut.fp, np.isfinite(cut.log_epsilon)) == (1, 1, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], [0, 0]), "at least one defective"),
        (([1, 2], [1]), "one label a unit"),
        (([1, 2], [2, 4]), "True or 1"),
        (([1, 2], [1, 0], "recall"), "Unknown objective"),
        (([1, 2], [1, 0], "f1", [-3]), "not their logs"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(QaError, match=cause):
        tune_epsilon(*arguments)


@pytest.mark.parametrize(("hits", "trials"), [(3, 3), (0, 400), (7, 11)])
def test_intervals_are_clopper_and_pearsons(hits, trials):
    assert exact_interval(hits, trials) == pytest.approx(binomtest(hits, trials).proportion_ci())


@given(st.tuples(*[st.integers(0, 60)] * 4))
def test_the_chance_of_a_catch_is_fishers(cells):
    expected = fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    assert chance_of(Counts(*cells)) == pytest.approx(expected)


@pytest.mark.parametrize("scores", [[1, np.nextafter(1, 2)], [-1.5e308, -1e308]])
def test_a_cut_parts_any_two_scores(scores):
    assert scores[0] < tune_epsilon(scores, [1, 0]).log_epsilon <= scores[1]
