"""Sparse multiple kernel learning by guessing which samples lie on the margin.

Each step holds the other samples' multipliers at 0 or C, takes a Newton step in the free ones and
the weights, and corrects the guess wherever a sign came out wrong. That is several times cheaper
than an interior-point step, and can start from the solution for another C. But the guesses can go
round in circles, so the search answers only with a certified optimum.

Throughout, `dual` is alpha * y, and `scores` is each kernel times `dual`. The constants suit
kernels of variance one, and affect only the number of steps.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs
from scipy.optimize import nnls

from mlkit.models.certificate import MKLSolution, certified, least_hinge_bias
from mlkit.models.stacks import Dense

MOST_STEPS, GAP = 40, 1e-6


def solve(stack: Dense, y: np.ndarray, C: float, start: MKLSolution | None) -> MKLSolution | None:
    """Return a solution within a relative duality gap of `GAP`, or None if none was found."""
    try:
        return _search(stack, y, C, start)
    except (np.linalg.LinAlgError, RuntimeError):  # the second is nnls running out of steps
        return None


def _search(stack: Dense, y: np.ndarray, C: float, start: MKLSolution | None) -> MKLSolution | None:
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    if start is None:
        weights, dual = np.full(len(stack), 1 / len(stack)), np.zeros(len(y))
    else:
        weights, dual = start.weights, (start.alpha * y).clip(low, high)
    residuals = y - weights @ stack.times(dual)
    dual = (dual + 0.15 * (residuals - least_hinge_bias(residuals, y))).clip(low, high)
    inside, scores, doubt = (low < dual) & (dual < high), stack.times(dual), 0.003
    for steps in range(1, MOST_STEPS):
        if not inside.any():  # one must move, to balance the classes and to set the bias
            inside[np.abs(residuals - least_hinge_bias(residuals, y)).argmin()] = True
        free, held = inside.nonzero()[0], dual.clip(low, high)
        rows = stack.mixed_rows(weights, free)
        errors = (y - weights @ scores)[free] - rows @ (held - dual)
        # A constant only shifts the bias, and restores the rank that centring took.
        factor = _cholesky(rows.take(free, axis=1) + 1 / len(y), 0.3 * doubt + 1e-8)
        step, responses = _whitened(factor, errors, scores.take(free, axis=1), held.sum())
        terms = scores @ (held - dual / 2) + responses @ step
        better = _best_weights(weights, terms, responses @ responses.T, doubt + 1e-6)
        held[free] += dtrtrs(factor, step - (better - weights) @ responses)[0]
        weights, dual, scores = better, held, scores + stack.times(held - dual)

        if (low - dual).max() < 1e-12 * C > (dual - high).max():
            solution = certified(weights, (y * dual).clip(0, C), y * scores, y, C, steps)
            if solution.gap <= GAP:
                return solution
        residuals = y - weights @ scores
        pull = residuals - residuals[free].sum() / len(free)
        released = np.where(dual <= low, pull, -pull) > 0
        wrong = np.where(inside, (dual <= low) | (high <= dual), released)
        # The worse and the later the guess, the shorter the next step: this breaks most circles.
        inside, doubt = inside ^ wrong, 0.1 * steps * np.count_nonzero(wrong) / len(free)
    return None


def _whitened(
    factor: np.ndarray, errors: np.ndarray, scores: np.ndarray, imbalance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the step that removes `errors` and `imbalance`, and its response to each weight.

    Both are in the factor's coordinates, where fixing sum(dual) is a projection away from `ones`.
    """
    right = np.empty((2 + len(scores), len(errors)))
    right[0], right[1], right[2:] = 1, errors, scores
    solved = dtrtrs(factor, right.T, trans=1, overwrite_b=1)[0].T
    ones, rest = solved[0], solved[1:]
    shift = ones / (ones @ ones)
    rest -= (rest @ ones)[:, None] * shift
    return rest[0] - imbalance * shift, rest[1:]


def _best_weights(
    weights: np.ndarray, terms: np.ndarray, curvature: np.ndarray, ridge: float
) -> np.ndarray:
    """Return the weights + d on the simplex that minimise ``d' curvature d / 2 - terms'd``.

    With R'R the curvature, that is the point of the hull of R's columns nearest to a target, which
    non-negative least squares gives up to its scale.
    """
    size = np.abs(terms).max() + 1e-300
    factor = _cholesky(curvature / size, ridge)
    target = dtrtrs(factor, (terms - terms.max()) / size, trans=1)[0] + factor @ weights
    system, wanted = np.empty((len(weights) + 1, len(weights))), np.zeros(len(weights) + 1)
    system[0], system[1:], wanted[0] = 1, factor - target[:, None], 1
    shares = nnls(system, wanted)[0]
    return shares / shares.sum()


def _cholesky(matrix: np.ndarray, ridge: float) -> np.ndarray:
    matrix.flat[:: len(matrix) + 1] += ridge
    factor, failed = dpotrf(matrix.T, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError
    return factor
