import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import SkipTestWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import mlkit
from mlkit import folds, preprocessing, simulate
from mlkit.models.learners import LEARNERS
from mlkit.outcomes.calibration import Calibration

TRANSFORMERS = "PrevalenceFilter Closure LogRatio GenotypeScaler MeanFill Standardiser Indicators"
TRANSFORMERS += " AbundanceViews LibrarySize LogAndClip Ranks"
ESTIMATORS = [
    *(getattr(preprocessing, name)() for name in TRANSFORMERS.split()),
    mlkit.TunedLinear(Cs=4, cv=2, outcome="numeric"),
    mlkit.GaussianProcessMKL(cv=2, outcome="numeric"),
    mlkit.GaussianProcessMKL(cv=2),
    mlkit.KernelFisherDiscriminant(),
    mlkit.MKLClassifier(),
    mlkit.MKLClassifier("features"),
    mlkit.TunedLogistic(Cs=4, cv=2),
    mlkit.TunedSVM(Cs=[1], gammas=[0.5], cv=2),
    mlkit.TunedLearner(learner="tree", cv=2),
    mlkit.TunedMKL(Cs=[1], cv=2),
    mlkit.LateIntegration(cv=2),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_estimator_checks(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkipTestWarning)
        warnings.filterwarnings("ignore", "invalid value encountered in cast")  # scikit-learn's own
        results = check_estimator(estimator, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_optimal_on_awkward_tables(l1_ratio, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, [3, 80][seed % 2])) + rng.normal(size=(30, 1)) * (seed % 3)
    y = np.where(X[:, 0] + rng.normal(size=30) * (seed > 3) > 0.3, 1.0, -1.0)
    X[:, 1], X[:, 2], X[-1] = X[:, 0], 0, X[0]
    Cs = np.logspace(-2, 2, 9)
    for C, w, b in zip(Cs, *mlkit.logistic_path(X, y, Cs, l1_ratio), strict=True):
        residual = -C * y / (1 + np.exp(y * (X @ w + b)))
        slope = residual @ X + (1 - l1_ratio) * w
        assert abs(residual.sum()) < 1e-5
        assert_allclose(slope[w != 0], -l1_ratio * np.sign(w[w != 0]), atol=1e-4)
        assert np.all(np.abs(slope[w == 0]) <= l1_ratio + 1e-4)
    assert w.any()


@pytest.mark.parametrize("shape", [(420, 500), (600, 420)])
def test_a_large_ridge_path_agrees_with_scikit_learn(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) + rng.normal(size=(shape[0], 1))
    y = np.where(X[:, 0] + rng.normal(size=len(X)) > 0.5, 1.0, -1.0)
    coefficients, intercepts = mlkit.logistic_path(X, y, np.array([0.01, 0.1, 1.0]), l1_ratio=0)
    reference = LogisticRegression(solver="newton-cholesky", tol=1e-9).fit(X, y)
    assert_allclose(coefficients[-1], reference.coef_[0], atol=1e-5)
    assert_allclose(intercepts[-1], reference.intercept_[0], atol=1e-5)


def saga(l1_ratio):
    return LogisticRegression(
        l1_ratio=l1_ratio, solver="saga", tol=1e-6, max_iter=10**5, random_state=0
    )


REFERENCES = {
    "ridge": LogisticRegression(solver="newton-cholesky", tol=1e-9),
    "lasso": saga(1.0),
    "elastic_net": saga(0.5),
    "linear_svm": SVC(kernel="linear", tol=1e-6),
    "rbf_svm": SVC(tol=1e-6),
    "mlp": LEARNERS["mlp"].classifier(random_state=0, **LEARNERS["mlp"].fixed),
    "boosting": LEARNERS["boosting"].classifier(random_state=0, **LEARNERS["boosting"].fixed),
    "tree": LEARNERS["tree"].classifier(random_state=0, **LEARNERS["tree"].fixed),
}


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("name", REFERENCES)
def test_compare_matches_grid_search(name):
    study = simulate.linear(n=60, p=40 if name == "ridge" else 6, informative=3, seed=1).study
    result = mlkit.compare(study, [name], folds=2, repeats=1, inner_folds=3)
    (*_, train, test), outcome = result.by_fold(name)[0]
    X, y = study.X.iloc[train], study.y.iloc[train]
    settings = outcome.tuning.drop(columns="score").to_dict("records")
    grid = [{f"model__{key}": [value] for key, value in s.items()} for s in settings]
    pipeline = Pipeline([("scale", StandardScaler()), ("model", REFERENCES[name])])
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=folds.stratified(y, None, 3, 0))
    search.fit(X, y == "control")
    assert_allclose(outcome.tuning["score"], search.cv_results_["mean_test_score"], atol=1e-9)
    assert outcome.settings == settings[search.cv_results_["mean_test_score"].round(12).argmax()]

    best = pipeline.set_params(**{f"model__{k}": v for k, v in outcome.settings.items()}).fit(X, y)
    new = study.X.iloc[test]
    theirs = best.predict_proba(new)[:, 1] if name in LEARNERS else best.decision_function(new)
    ours = result.entries[name].estimator.fit(X, y)
    assert_allclose(ours.fit_.scores(ours.layout_.sources(new)).ravel(), theirs, atol=2e-3)
    reported = result.predictions.query("model == @name and fold == 0")["score"]
    assert np.corrcoef(reported, theirs)[0, 1] < -0.9999  # for "case", so the other way up


def test_calibration_recovers_true_probabilities():
    rng = np.random.default_rng(0)
    odds = rng.normal(-1, 2, 20_000)
    codes = (rng.logistic(size=len(odds)) < odds).astype(int)
    scores = (odds / 7 + 3)[None, :, None]
    calibration = Calibration(scores, codes)
    found = np.exp(calibration.evidence(scores) + calibration.log_prior)[:, 1]
    assert_allclose(found, 1 / (1 + np.exp(-odds)), atol=0.02)


@pytest.mark.parametrize("kind", ["genotype", "continuous"])
def test_the_lasso_shares_a_coefficient_equally_among_copies(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.binomial(2, 0.4, (120, 30)).astype("f4")).add_prefix("snp")
    y = rng.logistic(size=120) < 2 * (X["snp0"] - 0.8)
    copied = X.assign(same=X["snp0"], flipped=2 - X["snp0"])
    once, thrice = (
        mlkit.TunedLogistic(kinds=kind, l1_ratio=1, Cs=[0.3]).fit(table, y) for table in (X, copied)
    )
    third = once.coef_.loc["snp0"].item() / 3
    shared = thrice.coef_.loc[["snp0", "same", "flipped"]].to_numpy().ravel()
    assert third > 0.2 and np.ptp(np.abs(shared)) == 0
    np.testing.assert_allclose(shared, [third, third, -third], atol=1e-4)
    np.testing.assert_allclose(thrice.predict_proba(copied), once.predict_proba(X), atol=1e-4)


def test_the_path_takes_zeros_and_ones_and_refuses_what_it_cannot_fit():
    X, y = np.array([[-1.0, 1], [-2, -1], [1, 1], [2, -1]]), np.array([0, 0, 1, 1])
    found, expected = (mlkit.logistic_path(X, labels, [1.0], 1)[0] for labels in (y, 2 * y - 1))
    assert found.any() and (found == expected).all()
    for arguments in [(X, y + 1, [1], 1), (X * np.nan, y, [1], 1), (X, y, [0], 1), (X, y, [1], 2)]:
        with pytest.raises(mlkit.InputError):
            mlkit.logistic_path(*arguments)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (mlkit.TunedLogistic(cv=LeaveOneOut()), "lacks a class"),
        (mlkit.LateIntegration(kernels={"al": "rbf"}), "Did you mean all"),
        (mlkit.LateIntegration(source="al"), "Did you mean all"),
        (mlkit.LateIntegration(source="all"), 'rule="best"'),
    ],
)
def test_settings_that_cannot_work_are_refused(model, message):
    study = simulate.linear(n=30, p=5).study
    with pytest.raises(mlkit.InputError, match=message):
        model.fit(study.X, study.y)


@pytest.mark.parametrize("model", ESTIMATORS[-9:], ids=str)
def test_rows_and_labels_are_paired_by_id(model):
    study = simulate.linear(n=40, p=5, auc=0.99).study
    X, shuffled = study.X, study.y.sample(frac=1, random_state=0)
    expected = clone(model).fit(X, study.y).decision_function(X)
    assert_allclose(clone(model).fit(X, shuffled).decision_function(X), expected)
    assert clone(model).fit(X, study.y).score(X, shuffled) > 0.75
    with pytest.raises(mlkit.InputError, match="pair them by ID"):
        clone(model).fit(X.iloc[1:], study.y.iloc[:-1])
