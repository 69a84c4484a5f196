from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC

import mlkit
from mlkit import InputError, MKLClassifier, kernels, simulate
from mlkit.preprocessing import LogAndClip
from mlkit.solvers import interior_point, kernel_weights
from mlkit.solvers.gram_matrices import Dense


def problem(seed, n=40, sources=4):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) < n * rng.uniform(0.15, 0.5), 1.0, -1.0)
    tables = rng.normal(size=(sources, n, 3))
    tables[:2] += 0.4 * y[:, None]
    tables -= tables.mean(axis=1, keepdims=True)
    return tables, tables @ tables.transpose(0, 2, 1), y


@pytest.fixture(scope="module")
def study():
    return simulate.multiomics(n=80, widths=(20, 20, 20), informative=8).study


@pytest.mark.parametrize(("seed", "C"), [(0, 0.05), (1, 1.0), (2, 30.0)])
def test_solve_mkl_agrees_with_cvxpy(seed, C):
    cp = pytest.importorskip("cvxpy")
    tables, grams, y = problem(seed)
    alpha, t = cp.Variable(len(y)), cp.Variable()
    limits = [cp.sum_squares((table.T * y) @ alpha) / 2 <= t for table in tables]
    box = [alpha >= 0, alpha <= C, y @ alpha == 0]
    optimum = cp.Problem(cp.Maximize(cp.sum(alpha) - t), limits + box).solve(cp.CLARABEL)
    solution = mlkit.solve_mkl(grams, y, C, tol=1e-7)
    assert solution.objective == pytest.approx(optimum, rel=1e-6)
    assert_allclose(solution.weights, np.ravel([limit.dual_value for limit in limits]), atol=2e-3)
    assert (solution.weights > 0).sum() > 1


@pytest.mark.parametrize("seed", [*range(60), *range(300, 307)])  # the last are solved as large
def test_the_gap_is_true_on_awkward_problems(seed):
    _, grams, y = problem(seed, n=10 + seed, sources=1 + seed % 7)
    twice = np.r_[np.arange(len(y)), 0, 1]
    grams, y = np.concatenate([grams, grams[:1], 0 * grams[:1]])[:, twice][:, :, twice], y[twice]
    C = 10.0 ** (seed % 7 - 3)
    solution = mlkit.solve_mkl(grams, y, C)
    assert solution.gap <= 1e-3 and solution.weights.min() >= 0
    assert solution.weights.sum() == pytest.approx(1)
    gram = np.tensordot(solution.weights, grams, 1)
    svm = SVC(kernel="precomputed", C=C, tol=1e-5).fit(gram, y)
    dual = svm.dual_coef_[0]
    objective = np.abs(dual).sum() - dual @ gram[np.ix_(svm.support_, svm.support_)] @ dual / 2
    assert objective == pytest.approx(solution.objective, rel=1.2e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_useless_kernel_gives_the_objective_of_no_model(seed):
    x, y = np.random.default_rng(seed).normal(size=200), np.where(np.arange(200) < 20, 1, -1)
    solution = mlkit.solve_mkl([np.outer(x, x)], y, C=100, tol=1e-8)
    assert solution.objective == pytest.approx(100 * 2 * 20)  # each rare sample has slack 2


def test_easymkl_agrees_with_its_quadratic_programme():
    cp = pytest.importorskip("cvxpy")
    tables, grams, y = problem(3)
    g = cp.Variable(len(y), nonneg=True)
    distance = cp.sum_squares((np.hstack(tables).T * y) @ g)
    hulls = [cp.sum(g[y > 0]) == 1, cp.sum(g[y < 0]) == 1]
    cp.Problem(cp.Minimize(0.9 * distance + 0.1 * cp.sum_squares(g)), hulls).solve(cp.CLARABEL)
    shares = grams @ (g.value * y) @ (g.value * y)
    assert_allclose(kernel_weights.easy_weights(Dense(grams), y), shares / shares.sum(), atol=1e-3)


def test_no_weights_align_better():
    _, grams, y = problem(4)

    def alignment(weights):
        gram = np.tensordot(weights, grams, 1)
        return y @ gram @ y / np.linalg.norm(gram)

    rivals = np.random.default_rng(0).dirichlet(np.full(4, 0.5), 500)
    assert alignment(kernel_weights.alignment_weights(Dense(grams), y)) >= max(
        map(alignment, rivals)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g, y: (g, y > 0), "-1 and 1"),
        (lambda g, y: (g[0], y), "shape"),
        (lambda g, y: (g * np.nan, y), "missing"),
        (lambda g, y: (np.triu(g), y), "symmetric"),
    ],
)
def test_solve_mkl_refuses_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        mlkit.solve_mkl(*change(*problem(0)[1:]))


def test_predictions_equal_an_svm_built_by_hand(study):
    train, new, y = study.X.iloc[:60], study.X.iloc[60:], study.y.iloc[:60]
    model = MKLClassifier(study.blocks, kernels="linear").fit(train, y)
    combined = 0
    for name, columns in study.blocks.items():
        steps = make_pipeline(LogAndClip(), StandardScaler())
        scaled = steps.fit(train[columns]).transform(study.X[columns])
        gram = scaled @ scaled[:60].T
        gram = KernelCenterer().fit(gram[:60]).transform(gram)
        combined += model.weights_[name] * gram / gram[:60].diagonal().mean()
    reference = SVC(kernel="precomputed", tol=1e-7).fit(combined[:60], y)
    assert_allclose(
        model.decision_function(new), reference.decision_function(combined[60:]), atol=1e-3
    )


@pytest.mark.parametrize("method", ["sparse", "easy", "alignment", "mean"])
def test_one_kernel_per_feature_equals_one_source_per_feature(study, method):
    X = study.tables["expression"].assign(grade=np.resize(list("abc"), 80))
    fast = MKLClassifier("features", method=method).fit(X, study.y)
    slow = MKLClassifier({c: [c] for c in X}, kernels="linear", method=method).fit(X, study.y)
    pd.testing.assert_series_equal(fast.weights_, slow.weights_, atol=1e-5, check_index_type=False)
    assert_allclose(fast.decision_function(X), slow.decision_function(X), atol=1e-3)
    assert method != "sparse" or (fast.weights_ == 0).any()


def test_kernels_are_named_and_set_per_source(study):
    def cosine(X, Z):
        return X @ Z.T / np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(Z, axis=1))

    choice = {"snp": ["ibs", cosine], "expression": [partial(kernels.rbf, gamma=g) for g in (1, 2)]}
    model = MKLClassifier(study.blocks, study.kinds, choice).fit(study.X, study.y)
    names = ["expression:rbf", "expression:rbf (2)", "methylation", "snp:ibs", "snp:cosine"]
    assert list(model.weights_.index) == names


def test_a_distance_is_refused_with_its_eigenvalue(study):
    with pytest.raises(InputError, match=r"euclidean_distances.*smallest eigenvalue is -\d"):
        MKLClassifier(kernels=euclidean_distances).fit(study.X, study.y)


def test_a_stack_past_the_limit_is_refused_before_it_is_built():
    X = np.zeros((20_000, 1))
    for model in (MKLClassifier(), mlkit.TunedMKL(), mlkit.TunedSVM()):
        with pytest.raises(InputError, match="limit is 2 GB.*lasso or forest"):
            model.fit(X, np.arange(len(X)) % 2)


def test_three_classes_in_a_pipeline_and_a_search():
    breast = mlkit.datasets.load("breast")
    steps = [("scale", StandardScaler()), ("mkl", MKLClassifier(breast.blocks))]
    pipeline = Pipeline(steps).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"mkl__method": ["sparse", "easy"]}, cv=3)
    assert search.fit(breast.X, breast.y).best_score_ > 0.9
    assert_allclose(search.best_estimator_["mkl"].class_weights_.sum(), [1, 1, 1])


@pytest.mark.parametrize("C", [0.1, 10])
def test_an_abundance_table_of_noise_is_not_favoured(C):
    twins = mlkit.datasets.load("twins")
    for seed in range(3):
        noise = simulate.abundances(len(twins.y), 400, 0, seed=seed).study.X.set_axis(twins.y.index)
        both = twins.replace(
            tables=twins.tables | {"noise": noise}, kinds=twins.kinds | {"noise": "abundance"}
        )
        model = MKLClassifier(both.blocks, both.kinds, C=C).fit(both.X, both.y, both.groups)
        assert model.weights_["noise"] < 0.3


def test_a_kernel_built_with_labels_does_not_win_on_noise():
    shares = []
    for seed in range(8):
        study = simulate.abundances(80, informative=0, seed=seed).study
        model = MKLClassifier(study.blocks, study.kinds, ["microbiome", "aitchison"])
        shares.append(model.fit(study.X, study.y).weights_["otu:microbiome"])
    assert np.mean(shares) < 0.7


def test_the_solver_stops_when_rounding_halts_its_progress(monkeypatch):
    rng, steps, newton = np.random.default_rng(0), [], interior_point._newton_system
    grams = np.array([kernels.normalise(kernels.rbf(X)) for X in rng.normal(size=(3, 120, 50))])
    monkeypatch.setattr(interior_point, "_newton_system", lambda *a: steps.append(1) or newton(*a))
    y = rng.choice([-1.0, 1.0], 120)
    solution = interior_point.solve(Dense(grams), y, 10.0, tol=-1, enough=1e-4)
    assert solution.gap < 1e-6 and len(steps) < 20
