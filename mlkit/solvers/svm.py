"""Fit support vector machines on kernels, each with the solver that suits it."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from mlkit.errors import InputError
from mlkit.solvers import interior_point
from mlkit.solvers.gram_matrices import Dense, Factored, GramMatrices

Machine = tuple[np.ndarray, float]  # the dual coefficients, alpha * y, and the bias
WeightedSVM = tuple[np.ndarray, np.ndarray, float]  # the kernel weights, alpha * y and the bias
# SVC draws a seed that only its probabilities use. A new generator would be a quarter of a fit.
UNUSED_RNG = np.random.RandomState(0)


def libsvm(
    gram: np.ndarray, y: np.ndarray, C: float, tol: float, most_steps: int = -1
) -> tuple[np.ndarray, float, bool]:
    """Return `alpha * y` for every training sample, the bias, and whether libsvm finished."""
    svm = SVC(kernel="precomputed", C=C, tol=tol, max_iter=most_steps, random_state=UNUSED_RNG)
    return *_fitted(svm, gram, y > 0), svm.fit_status_ == 0


def _fitted(svm: SVC | SVR, gram: np.ndarray, y: np.ndarray) -> Machine:
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        svm.fit(gram, y)
    dual = np.zeros(len(y))
    dual[svm.support_] = svm.dual_coef_[0]
    return dual, svm.intercept_[0]


def solve_svm(gram: np.ndarray, y: np.ndarray, C: float, tol: float = 1e-3) -> Machine:
    """Return `alpha * y` for every training sample, and the bias."""
    return next(classifiers(gram, y, [C], tol))


def classifiers(
    gram: np.ndarray,
    y: np.ndarray,
    Cs: Iterable[float],
    tol: float,
    features: np.ndarray | None = None,
) -> Iterator[Machine]:
    """Fit an SVM for each of `Cs`, in rising order.

    libsvm is usually the quickest, but takes millions of steps where the classes overlap in few
    dimensions, and more as C rises. So it gets about what the interior-point method would cost,
    until it first runs out. That method wins outright on the linear kernel of a few `features`.
    """
    grams: GramMatrices = Dense(gram[None])
    suits_libsvm = True
    if features is not None and len(y) > max(interior_point.LARGE, 4 * features.shape[1]):
        grams, suits_libsvm = Factored(features.astype(float), starts=np.array([0])), False
    for C in Cs:
        if suits_libsvm:
            dual, bias, suits_libsvm = libsvm(gram, y, C, tol, 20 * len(y) + len(y) ** 2 // 60)
        if not suits_libsvm:
            try:
                solution = interior_point.solve(grams, y, C, tol=1e-8, enough=1e-6)
                dual, bias = solution.alpha * y, solution.bias
            except InputError:
                dual, bias, _ = libsvm(gram, y, C, tol)
        yield dual, bias


def regressors(gram: np.ndarray, y: np.ndarray, Cs: Iterable[float], **_: Any) -> Iterator[Machine]:
    """Fit a support vector regression, which forgives errors up to 0.1, for each of `Cs`."""
    for C in Cs:
        yield _fitted(SVR(kernel="precomputed", C=C, epsilon=0.1, tol=1e-4), gram, y)


def weighted_svms(
    grams: GramMatrices, y: np.ndarray, Cs: Sequence[float], weights: Sequence[np.ndarray]
) -> list[WeightedSVM]:
    """Fit an SVM for each C, on the sum of kernels that its `weights` give."""
    fitted = []
    for c, C in enumerate(Cs):
        if c == 0 or (weights[c] != weights[c - 1]).any():
            gram = grams.mix(weights[c])
        fitted.append((weights[c], *solve_svm(gram, y, C, tol=1e-6)))
    return fitted


def sparse_svms(grams: GramMatrices, y: np.ndarray, Cs: Sequence[float]) -> list[WeightedSVM]:
    """Solve the problem of `solve_mkl` for each of `Cs`, to a relative duality gap of 1e-9."""
    solutions = (interior_point.solve(grams, y, C, tol=1e-9, enough=1e-4) for C in Cs)
    return [(solution.weights, solution.alpha * y, solution.bias) for solution in solutions]
