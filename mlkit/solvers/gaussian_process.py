"""Kernel weights by marginal likelihood, and prediction by kernel ridge regression.

The standardised target y is taken as Gaussian, with covariance C = sum_m v_m K_m + v_0 I.
Geneticists know this as a variance-component model. See chapter 5 of
Rasmussen and Williams, Gaussian Processes for Machine Learning (2006).
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from mlkit.solvers.gram_matrices import Dense

# Bounds on the logarithms of variances, for kernels and targets of variance one. The noise keeps
# 2% of the variance, since a fit with none would pass through every training sample.
KERNEL_BOUNDS, NOISE_BOUNDS = (-9.0, 4.0), (-4.0, 1.0)
FEW_KERNELS, STANDS_ALONE = 5, 3.0


def log_likelihood(grams: Dense, y: np.ndarray, variances: np.ndarray) -> tuple[float, np.ndarray]:
    """Return ``-y' C^-1 y / 2 - log|C| / 2 - n log(2 pi) / 2``, and its gradient in log variances.

    `variances` has one for each kernel, then the noise's. `y` has a row for each target, and the
    result is their mean, since the classes set against each other tell much the same story.
    """
    n = y.shape[1]
    covariance = grams.mix(variances[:-1])
    covariance.flat[:: n + 1] += variances[-1]
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    alpha = cho_solve((factor, True), y.T, check_finite=False)
    fit = np.sum(y.T * alpha) / len(y)
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    value = -(fit + log_determinant + n * np.log(2 * np.pi)) / 2

    # The gradient along a kernel K is (alpha' K alpha - trace(C^-1 K)) / 2. LAPACK gives one
    # triangle of the inverse, so the trace counts that twice, with the diagonal halved.
    triangle = dpotri(factor, lower=1, overwrite_c=1)[0].T
    triangle.flat[:: n + 1] /= 2
    traces = 2 * np.append(grams.array.reshape(len(grams), -1) @ triangle.ravel(), triangle.trace())
    fits = [np.append(grams.times(column) @ column, column @ column) for column in alpha.T]
    return float(value), variances * (np.mean(fits, axis=0) - traces) / 2


def likeliest_variances(grams: Dense, y: np.ndarray) -> np.ndarray:
    """Return each kernel's variance, and then the noise's.

    Among many kernels, some useless ones would earn weight by chance. So past `FEW_KERNELS`, those
    that show no signal by themselves are averaged, and share one variance equally.
    """
    if len(grams) <= FEW_KERNELS:
        return _maximised(grams, y)
    evidence = np.array([_score_statistic(gram, y) for gram in grams.array])
    alone = evidence >= min(STANDS_ALONE, evidence.max())
    mixtures = np.eye(len(grams))[alone]
    if not alone.all():
        mixtures = np.vstack([mixtures, ~alone / (~alone).sum()])
    variances = _maximised(Dense(np.array([grams.mix(row) for row in mixtures])), y)
    return np.append(variances[:-1] @ mixtures, variances[-1])


def _score_statistic(gram: np.ndarray, y: np.ndarray) -> float:
    """Return y'Ky over pairs of different samples, in standard deviations of what chance gives."""
    pairs = gram - np.diag(gram.diagonal())
    return float(np.sum(y @ pairs * y) / len(y) / (np.sqrt(2 * np.sum(pairs**2)) + 1e-12))


def _maximised(grams: Dense, y: np.ndarray) -> np.ndarray:
    """Maximise the log likelihood plus a weak prior, which keeps small studies steady.

    The prior is the sum of the logarithms of the kernels' weights, v_m / sum(v). With more than
    three kernels it is scaled to the strength of three, so that it stays weak.
    """
    count = len(grams)
    strength = min(1, 3 / count)

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        variances = np.exp(logs)
        value, gradient = log_likelihood(grams, y, variances)
        weights = variances[:-1] / variances[:-1].sum()
        value += strength * np.log(weights).sum()
        gradient[:-1] += strength * (1 - count * weights)
        return -value, -gradient

    start = np.log([*[0.5 / count] * count, 0.5])
    bounds = [KERNEL_BOUNDS] * count + [NOISE_BOUNDS]
    return np.exp(minimize(objective, start, jac=True, bounds=bounds, tol=1e-10).x)


def kernel_ridge(gram: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    """Return ``(K + ridge I)^-1 y`` for each row of `y`: the dual coefficients."""
    matrix = gram.copy()
    matrix.flat[:: len(gram) + 1] += ridge
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, y.T, check_finite=False).T
