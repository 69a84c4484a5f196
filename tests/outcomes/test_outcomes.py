"""Numbers and survival times: how they are declared and scored, against other libraries."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import ElasticNet, Ridge
from sksurv import metrics as survival_metrics
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv

import mlkit
from mlkit import InputError, Study, simulate
from mlkit.outcomes import Numbers, Survival
from mlkit.outcomes.classes import average_precision
from mlkit.outcomes.losses import Cox, Squared
from mlkit.solvers.penalised_path import penalised_path

RNG = np.random.default_rng(0)
TIMES = RNG.exponential(20, 40).round(1) + 1


def study(target, table=None, event=None, **options):
    sheet = pd.DataFrame({"y": target} | ({} if event is None else {"died": event}))
    table = pd.DataFrame({"x": np.cos(np.arange(len(sheet)))} | (table or {}))
    return Study({"t": table}, sheet, "y", group=None, event=event and "died", **options)


def tied(seed, n=80, p=6):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, np.ceil(6 * rng.exponential(size=n) / np.exp(X[:, 0])), rng.random(n) < 0.7


@pytest.mark.parametrize(
    ("words", "positive"),
    [
        ([0, 1], None),
        ([False, True], None),
        (["FALSE", "true"], None),
        (["0:LIVING", "1:DECEASED"], None),
        (["Alive", "Dead"], None),
        ([1, 2], 2),
        (["well", "relapse"], "Relapse"),
    ],
)
def test_events_as_people_write_them(words, positive):
    made = study(TIMES, event=words * 20, positive=positive)
    assert (made.outcome.event == (made.y.index.astype(int) % 2 == 1)).all()
    assert made.replace(title="again").outcome.describe().endswith("20 events, 20 censored")


def test_negative_and_missing_times_are_listed():
    made = study([-3, np.nan, *TIMES[2:]], event=[1, 0, "NA", *[1, 0] * 18, 1])
    reasons = {"0": "y is negative", "1": "no value for y", "2": "no value for died"}
    assert made.excluded["reason"].to_dict() == reasons


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (np.arange(40) % 10, {}, "classes or a scale"),
        ([2, 4, 6, 12] * 10, {}, "classes or a scale"),
        (["<LOD", *TIMES[1:]], {}, "Sample 0 has '<LOD'"),
        (TIMES, {"outcome": "survival"}, "a column of events"),
        (TIMES, {"outcome": "numeric", "positive": 1}, "no `positive`"),
        (TIMES, {"event": [1, 2] * 20}, "Name the one that means"),
        (TIMES, {"event": [0] * 40}, "No sample had an event"),
        (TIMES, {"event": [0, 1] * 20, "horizon": 1825}, "longest follow-up"),
        (TIMES, {"table": {"logged": np.log(TIMES).round(2)}}, "'logged' .* is the target"),
        (TIMES, {"table": {"inverse": 1 / TIMES}, "event": [0, 1] * 20}, "'inverse' .* target"),
        (TIMES, {"table": {"status": [2.0, 5.0] * 20}, "event": [0, 1] * 20}, "target, died"),
    ],
)
def test_what_cannot_be_an_outcome_is_named(target, options, message):
    with pytest.raises(InputError, match=message):
        study(target, **options)


def test_a_few_numbers_are_what_they_are_declared_to_be():
    assert study(np.arange(40) % 4, outcome="classes").classes == [0, 1, 2, 3]
    assert study(np.arange(40) % 4, outcome="numeric").replace().outcome.kind == "numeric"


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("p", [6, 120])
def test_least_squares_paths_agree_with_scikit_learn(l1_ratio, p):
    X, y, _ = tied(0, p=p)
    Cs = np.array([0.003, 0.01, 0.03])
    for C, w, b in zip(Cs, *penalised_path(X, Squared(y), Cs, l1_ratio), strict=True):
        net = ElasticNet(1 / (C * len(y)), l1_ratio=l1_ratio, tol=1e-10, max_iter=10**5)
        reference = (net if l1_ratio else Ridge(1 / C)).fit(X, y)
        assert_allclose([*w, b], [*reference.coef_, reference.intercept_], atol=1e-5)
    assert w.any()


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("p", [6, 120])
def test_cox_paths_with_ties_agree_with_scikit_survival(l1_ratio, p):
    X, time, event = tied(1, p=p)
    y, Cs = Surv.from_arrays(event, time), np.array([0.03, 0.06, 0.12])
    found = penalised_path(X, Cox(time, event), Cs, l1_ratio)[0]
    if l1_ratio:
        net = CoxnetSurvivalAnalysis(alphas=1 / (Cs * len(X)), l1_ratio=l1_ratio, tol=1e-13)
        expected = net.fit(X, y).coef_.T
    else:
        expected = [CoxPHSurvivalAnalysis(alpha=1 / C).fit(X, y).coef_ for C in Cs]
    assert_allclose(found, expected, atol=1e-4)
    assert found[-1, 0] > 0.3


@pytest.mark.parametrize("seed", range(4))
def test_survival_measures_agree_with_scikit_survival(seed):
    (_, *train), (X, *test) = tied(seed, 200), tied(seed + 9, 60)
    test[0] = test[0].clip(max=np.quantile(train[0], 0.9))
    trained, tested = (Survival.of(np.column_stack(part)) for part in (train, test))
    tested.horizon, risk = 6, X[:, 0].round(1)
    probability = 1 / (1 + np.exp(-risk))
    found = tested.measures(np.column_stack([risk, probability]), trained)
    pair = Surv.from_arrays(*train[::-1]), Surv.from_arrays(*test[::-1])
    expected = {
        "score": survival_metrics.concordance_index_censored(test[1], test[0], risk)[0],
        "uno_c": survival_metrics.concordance_index_ipcw(*pair, risk, tau=6)[0],
        "brier": survival_metrics.brier_score(*pair, 1 - probability, 6)[1].item(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_measures_of_a_number_agree_with_scikit_learn():
    truth, predicted, train = np.random.default_rng(0).normal(3, 2, (3, 30))
    found = Numbers.of(truth).measures(predicted[:, None], Numbers.of(train))
    error, baseline = (
        metrics.mean_squared_error(truth, p) for p in (predicted, [train.mean()] * 30)
    )
    expected = [1 - error / baseline, error**0.5, metrics.mean_absolute_error(truth, predicted)]
    assert list(found.values()) == pytest.approx([*expected, np.corrcoef(truth, predicted)[0, 1]])


def test_an_interval_for_a_negative_r_squared_surrounds_it_closely():
    low, high = Numbers.score.interval(-0.2, 0.15, 60, 0)
    assert -0.4 < low < -0.3 and -0.1 < high < 0


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_balanced_and_keep_groups_whole(seed):
    _, time, event = tied(seed, 150)
    groups = np.arange(150) // 2
    for outcome, balanced in [
        (Numbers.of(time), time > np.median(time)),
        (Survival.of(np.c_[time, event]), event),
    ]:
        splits = outcome.splits(groups, 5, seed)
        assert np.ptp([balanced[test].mean() for _, test in splits]) < 0.3
        assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_ridge_predicts_the_number_as_scikit_learn_does():
    made = simulate.regression(60, 8).study
    X, y = made.X, 100 + 7 * made.y
    ours = mlkit.TunedLinear(Cs=[0.1], outcome="numeric").fit(X, y)
    reference = Ridge(10).fit(scaled := (X - X.mean()) / X.std(ddof=0), y)
    assert_allclose(ours.predict(X), reference.predict(scaled))
    assert_allclose(ours.coef_["outcome"], reference.coef_)


def test_risks_by_the_horizon_are_near_the_truth():
    made, truth = simulate.survival(600, 5, informative=2)
    model = mlkit.TunedLinear(outcome="survival").fit(made.X, made.outcome.y)
    expected = 1 - np.exp(-12 / 24 * np.exp(truth["log_hazard"]))
    assert np.abs(model.predict_risk(made.X, 12)[:, 1] - expected).mean() < 0.04


@pytest.mark.parametrize("seed", range(10))
def test_average_precision_agrees_with_scikit_learn_despite_ties(seed):
    rng = np.random.default_rng(seed)
    is_case, scores = rng.permutation(30) <= seed, rng.integers(1 + 3 * seed, size=30) / 7
    expected = metrics.average_precision_score(is_case, scores)
    assert average_precision(is_case, scores) == pytest.approx(expected)
