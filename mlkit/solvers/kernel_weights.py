"""Four ways to weigh a set of kernels, as functions of arrays."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from mlkit.errors import InputError
from mlkit.solvers import interior_point
from mlkit.solvers.duality_gap import MKLSolution
from mlkit.solvers.gram_matrices import Dense, GramMatrices
from mlkit.solvers.svm import solve_svm


def solve_mkl(grams: ArrayLike, y: ArrayLike, C: float = 1.0, tol: float = 1e-3) -> MKLSolution:
    """Find the weighted sum of kernels whose SVM has the lowest objective.

    Maximises ``sum(alpha) - t`` subject to ``(alpha y)' K_m (alpha y) / 2 <= t`` for each kernel,
    ``0 <= alpha <= C`` and ``y' alpha = 0``. The kernel weights are the multipliers of the first
    constraints: they are non-negative, sum to one, and are exactly zero for unused kernels.

    Parameters
    ----------
    grams : array of shape (M, n, n)
        Symmetric, positive semi-definite kernels, used as given; see `mlkit.kernels.normalise`.
    y : array of shape (n,)
        Labels, -1 or 1.
    C : float
        The price of a margin violation.
    tol : float
        The relative duality gap at which to stop.

    Returns
    -------
    MKLSolution
        With `weights`, `alpha`, `bias`, `objective`, `gap` and `steps`.

    Examples
    --------
    >>> y, noise = np.array([-1, -1, 1, 1]), np.array([1, -1, 1, -1])
    >>> solve_mkl([np.outer(y, y), np.outer(noise, noise)], y).weights.tolist()
    [1.0, 0.0]
    """
    kernels, signs = np.ascontiguousarray(grams, dtype=float), np.asarray(y)
    if signs.ndim != 1 or set(signs.tolist()) != {-1, 1}:
        raise InputError("y must hold both -1 and 1, and nothing else.")
    if kernels.shape[1:] != (len(signs), len(signs)) or not len(kernels):
        raise InputError(
            f"grams must have shape (M, {len(signs)}, {len(signs)}), not {kernels.shape}."
        )
    if not (0 < C < np.inf and tol > 0):
        raise InputError(f"C and tol must be positive numbers, not {C} and {tol}.")
    matrices, probe = Dense(kernels), np.cos(np.arange(len(signs)))
    whole = kernels @ probe
    if not np.isfinite(whole).all():
        raise InputError("The kernels hold missing or infinite values.")
    lopsided = (
        np.abs(whole - matrices.times(probe)).max(axis=1) > 1e-5 * np.abs(whole).max(axis=1) + 1e-12
    )
    if lopsided.any():
        raise InputError(f"Kernel {lopsided.argmax()} is not symmetric.")
    return interior_point.solve(matrices, signs.astype(float), C, tol)


def easy_weights(grams: GramMatrices, y: np.ndarray, smoothing: float = 0.1) -> np.ndarray:
    """Return EasyMKL's weights: each kernel's share of the squared distance between the classes.

    The distance is between the points of the classes' convex hulls, with coefficients g, that
    minimise ``(1 - smoothing) (g y)' K (g y) + smoothing g'g`` for the summed kernel K. That is a
    hard-margin SVM on K plus a ridge.
    """
    gram = grams.mix(np.ones(len(grams)))
    ridge = smoothing / (1 - smoothing)
    np.fill_diagonal(gram, gram.diagonal() + ridge)
    coefficients, _ = solve_svm(gram, y, C=len(y) / ridge, tol=1e-5)  # a C that never binds
    return _shares(grams.times(coefficients) @ coefficients)


def alignment_weights(grams: GramMatrices, y: np.ndarray) -> np.ndarray:
    """Return the non-negative weights whose sum of centred kernels is best aligned with y y'."""
    centred = y - y.mean()
    agreement = grams.times(centred) @ centred
    eigenvalues, eigenvectors = np.linalg.eigh(grams.products())
    kept = eigenvalues > 1e-12 * eigenvalues[-1]
    if not kept.any():
        return mean_weights(grams)
    root, basis = np.sqrt(eigenvalues[kept]), eigenvectors[:, kept].T
    return _shares(nnls(root[:, None] * basis, basis @ agreement / root)[0])


def mean_weights(grams: GramMatrices) -> np.ndarray:
    """Return equal weights."""
    return np.full(len(grams), 1 / len(grams))


def _shares(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(0) if scores.max() > 0 else np.ones(len(scores))
    return scores / scores.sum()
