import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlkit import folds
from mlkit.evaluation.design import Design
from mlkit.evaluation.statistics import Uncertainty, one_test_set
from mlkit.outcomes import Classes

FIVE = Uncertainty(folds=5, overlap=0.25, fewest=50, others=50)


def test_a_paired_difference_by_hand():
    # The variance is 0.00025, so the error is sqrt((1/5 + 1/4) * 0.00025) = 0.010607; t(4) = 2.776.
    found = FIVE.paired([0.01, 0.02, 0.03, 0.04, 0.05])
    assert (found["low"], found["high"]) == pytest.approx(
        (0.03 - 0.02945, 0.03 + 0.02945), abs=1e-5
    )
    assert found["p"] == pytest.approx(2 * stats.t.sf(0.03 / 0.010607, 4), rel=1e-3)


def test_more_folds_of_the_same_samples_add_no_degrees_of_freedom():
    quantiles = [Uncertainty(count, 0.1, 50, 50).quantile for count in (3, 5, 10, 20)]
    assert quantiles == pytest.approx([4.303, 2.776, 2.776, 2.776], abs=1e-3)  # from a t table


@pytest.mark.parametrize("seed", range(30))
def test_intervals_stay_in_range_and_have_width(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal([0, 0.5, 1][seed % 3], [0, 0.01, 0.4][seed // 10], 15).clip(0, 1)
    low, high = FIVE.interval(scores)
    assert 0 <= low <= scores.mean() <= high <= 1 and high - low > 0.02
    same = FIVE.paired(np.zeros(15))
    assert same["low"] < 0 < same["high"] and same["p"] == 1


@pytest.mark.parametrize("seed", range(10))
def test_folds_partition_groups_and_hold_every_class(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(18), rng.integers(1, 9, 18))
    y = groups % 3
    splits = folds.stratified(y, groups, 5, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for train, test in splits:
        assert set(y[test]) == {0, 1, 2} and not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_permutations_follow_the_design(paired, seed):
    groups = pd.Series(np.arange(80) // 2)
    batches = groups // 20
    y = pd.Series(np.where(np.arange(80) % 2 if paired else groups % (2 + 3 * batches), "a", "b"))
    shuffled = Design(groups, batches, 5, 1, 0).permuted(Classes.of(y), np.random.default_rng(seed))
    shuffled = shuffled.y.set_axis(y.index)
    assert (shuffled != y).any()
    assert set(shuffled.groupby(groups).nunique()) == {2 if paired else 1}
    assert pd.crosstab(shuffled, batches).equals(pd.crosstab(y, batches))


def test_the_least_interval_is_hanley_and_mcneils():
    """At an end of Wilson's interval, the score lies 1.96 of that end's standard errors away."""
    area, cases, controls = 0.8, 10, 200
    q1, q2 = area / (2 - area), 2 * area**2 / (1 + area)
    variance = area * (1 - area) + (cases - 1) * (q1 - area**2) + (controls - 1) * (q2 - area**2)
    relative = variance / (cases * controls) / (area * (1 - area))
    for end in Uncertainty(5, 0.25, cases, controls).interval([area] * 5):
        assert abs(end - area) == pytest.approx(1.96 * np.sqrt(relative * end * (1 - end)), 1e-3)


@pytest.mark.parametrize("spread", [1, 3])
def test_one_test_set_covers_with_few_and_variable_cases(spread):
    rng, codes, truth = np.random.default_rng(0), np.repeat([1, 0], [10, 60]), 0.75
    shift = stats.norm.ppf(truth) * np.hypot(1, spread)
    draws = rng.normal(shift * codes, np.where(codes, spread, 1), (150, 70))
    classes = Classes.of(codes)
    low, high = np.transpose([one_test_set(classes, d[:, None], classes, None) for d in draws])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.93 and np.mean(high - low) < 0.5
