"""The solvers behind `mkl` and the SVMs, against independent optimisers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

import mlkit
from mlkit import kernels
from mlkit.solvers import svm
from mlkit.solvers.gram_matrices import Dense

CS = [0.1, 1.0, 10.0]


def problem(seed, n=60, sources=4, share=0.3):
    """Return kernels of full and of low rank, the first two of which carry a signal."""
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) < n * share, 1.0, -1.0)
    tables = rng.normal(size=(sources, n, 12))
    tables[:2, :, :3] += 0.5 * y[:, None]
    functions = [kernels.wide_rbf, kernels.linear, kernels.rbf]
    return Dense(
        np.array([kernels.normalise(functions[m % 3](t)) for m, t in enumerate(tables)])
    ), y


def true_gap(grams, y, C, weights, dual, bias):
    terms = grams.array @ dual @ dual / 2
    hinge = np.maximum(0, 1 - y * (weights @ (grams.array @ dual) + bias))
    return 1 - (y @ dual - terms.max()) / (weights @ terms + C * hinge.sum())


@pytest.mark.parametrize("share", [0.5, 0.3])  # equal classes and a low C leave the bias a range
@pytest.mark.parametrize("seed", range(5))
def test_each_machine_is_the_svm_of_its_weights(seed, share):
    grams, y = problem(seed, share=share)
    Cs = [0.001, *CS]
    for C, (weights, dual, bias) in zip(Cs, svm.sparse_svms(grams, y, Cs), strict=True):
        gram = np.tensordot(weights, grams.array, 1)
        reference = SVC(kernel="precomputed", C=C, tol=1e-8).fit(gram, y)
        assert_allclose(gram @ dual + bias, reference.decision_function(gram), atol=5e-4)


@pytest.mark.parametrize("seed", range(10))
def test_each_answer_is_a_true_optimum(seed):
    grams, y = problem(seed, n=12 + 9 * seed, sources=2 + seed % 5)
    for C, machine in zip(CS, svm.sparse_svms(grams, y, CS), strict=True):
        assert true_gap(grams, y, C, *machine) < 2e-6


def test_a_source_given_twice_shares_its_weight_equally():
    grams, y = problem(2)
    once, twice = (
        svm.sparse_svms(Dense(grams.array[chosen]), y, [1.0])[0][0]
        for chosen in ([0, 1, 2], [0, 1, 2, 1])
    )
    assert once[1] > 0.1
    assert_allclose(twice[[1, 3]], once[1] / 2, atol=1e-4)


def test_constant_sources_give_a_constant_score():
    X, y = np.ones((30, 2)), np.arange(30) < 10
    model = mlkit.MKLClassifier({"a": [0], "b": [1]}).fit(X, y)
    assert_allclose(model.decision_function(X), -1, atol=1e-6)  # the least hinge loss
    assert_allclose(model.weights_, 0.5, atol=1e-6)


@pytest.mark.parametrize("count", [0, 3, 9, 14, 15, 60])
def test_shortcuts_for_few_rows_equal_the_full_products(count):
    grams, _ = problem(4)
    rng = np.random.default_rng(count)
    rows, vector = np.sort(rng.permutation(60)[:count]), np.zeros(60)
    vector[rows] = rng.normal(size=count)
    assert_allclose(grams.times(vector), grams.array @ vector, atol=1e-12)


def overlapping(n, seed, shift):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.3
    return rng.normal(size=(n, 3)) + shift * y[:, None], y


def test_an_svm_that_libsvm_cannot_finish_agrees_with_cvxpy():
    cp = pytest.importorskip("cvxpy")
    X, cases = overlapping(100, 0, shift=0.7)
    y, C = 2.0 * cases - 1, 1000
    assert not svm.libsvm(X @ X.T, y, C, 1e-5, most_steps=10_000)[2]
    w, b = cp.Variable(3), cp.Variable()
    hinge = cp.sum(cp.pos(1 - cp.multiply(y, X @ w + b)))
    cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * hinge)).solve(cp.CLARABEL)
    dual, bias = svm.solve_svm(X @ X.T, y, C, 1e-5)
    assert_allclose([*dual @ X, bias], [*w.value, b.value], atol=1e-4)


def test_a_higher_c_is_still_fitted_when_libsvm_gives_way(monkeypatch):
    X, y = overlapping(80, 1, shift=1.0)
    expected = mlkit.TunedSVM(Cs=CS, gammas=[1.0]).fit(X, y).tuning_
    monkeypatch.setattr(svm, "libsvm", lambda *args, **kwargs: (None, None, False))
    assert expected["score"].nunique() == 3
    assert_allclose(mlkit.TunedSVM(Cs=CS, gammas=[1.0]).fit(X, y).tuning_, expected)


@pytest.mark.parametrize(
    "model",
    [
        mlkit.TunedMKL(kinds="clinical"),
        mlkit.TunedMKL({"a": [0, 1], "b": [2]}, kernels="linear"),
        mlkit.LateIntegration({"a": [0, 1], "b": [2]}, "clinical"),
        mlkit.TunedSVM(kernel="linear"),
    ],
)
def test_an_svm_that_finds_no_boundary_claims_no_confidence(model):
    """With a rare class and a faint signal in few dimensions, the optimum is often a constant."""
    for seed in range(20):
        X, y = overlapping(600, seed, shift=0.4)
        X = (X > 0) * 1.0
        chances = model.fit(X[:100], y[:100]).predict_proba(X[100:])[np.arange(500), 1 * y[100:]]
        assert -np.log(chances).mean() < 0.8  # the class shares alone give 0.61
