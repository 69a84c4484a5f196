"""Fit support vector machines on kernels, each with the solver that suits it."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, SVR

from mlkit.errors import InputError
from mlkit.solvers import interior_point
from mlkit.solvers.gram_matrices import Dense, GramMatrices

WeightedSVM = tuple[np.ndarray, np.ndarray, float]  # the kernel weights, alpha * y and the bias


def libsvm(
    gram: np.ndarray, y: np.ndarray, C: float, tol: float, most_steps: int = -1
) -> tuple[np.ndarray, float, bool]:
    """Return `alpha * y` for every training sample, the bias, and whether libsvm finished."""
    svm = SVC(kernel="precomputed", C=C, tol=tol, max_iter=most_steps, random_state=0)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        svm.fit(gram, y > 0)
    coefficients = np.zeros(len(y))
    coefficients[svm.support_] = svm.dual_coef_[0]
    return coefficients, svm.intercept_[0], svm.fit_status_ == 0


def solve_svm(
    gram: np.ndarray, y: np.ndarray, C: float, tol: float = 1e-3
) -> tuple[np.ndarray, float]:
    """Return `alpha * y` for every training sample, and the bias.

    libsvm is usually the quickest, but takes millions of steps where the classes overlap in few
    dimensions. So it gets a few times what the interior-point method would cost, and no more.
    """
    dual, bias, finished = libsvm(gram, y, C, tol, most_steps=20 * len(y) + len(y) ** 2 // 30)
    if finished:
        return dual, bias
    with suppress(InputError):
        solution = interior_point.solve(Dense(gram[None]), y, C, tol=1e-8, enough=1e-6)
        return solution.alpha * y, solution.bias
    return libsvm(gram, y, C, tol)[:2]


def solve_svr(gram: np.ndarray, y: np.ndarray, C: float, tol: float) -> tuple[np.ndarray, float]:
    """Return the dual coefficients and bias of a regression that forgives errors up to 0.1."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svr = SVR(kernel="precomputed", C=C, epsilon=0.1, tol=max(tol, 1e-4)).fit(gram, y)
    coefficients = np.zeros(len(y))
    coefficients[svr.support_] = svr.dual_coef_[0]
    return coefficients, svr.intercept_[0]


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
