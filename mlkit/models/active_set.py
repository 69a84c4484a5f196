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
        with np.errstate(all="raise", under="ignore"):
            return _search(stack, y, C, start)
    except (FloatingPointError, ValueError, RuntimeError):  # a factorisation or nnls broke down
        return None


def _search(stack: Dense, y: np.ndarray, C: float, start: MKLSolution | None) -> MKLSolution | None:
    low, high = np.minimum(0, C * y), np.maximum(0, C * y)
    weights = start.weights if start else np.full(len(stack), 1 / len(stack))
    dual = _first_guess(stack.mix(weights), y, low, high, start)
    inside, scores, doubt = (low < dual) & (dual < high), stack.times(dual), 0.003
    residuals, held, excess = y - weights @ scores, dual.copy(), np.zeros(len(y))
    for steps in range(1, MOST_STEPS):
        if not len(free := inside.nonzero()[0]):  # one must move, to balance the classes
            free = np.abs(residuals - least_hinge_bias(residuals, y)).argmin(keepdims=True)
            inside[free] = True
        rows = stack.mixed_rows(weights, free)
        matrix = rows.take(free, axis=1)
        matrix += 1 / len(y)  # which only shifts the bias, and restores the rank lost to centring
        factor = _cholesky(matrix, 0.3 * doubt + 1e-8)
        errors = residuals[free] + rows @ excess
        step, responses = _whitened(factor, errors, scores.take(free, axis=1), held.sum())
        terms = scores @ (held - dual / 2) + responses @ step
        better = _best_weights(weights, terms, responses @ responses.T, doubt + 1e-6)
        held[free] += dtrtrs(factor, step - (better - weights) @ responses, lower=1, trans=1)[0]
        weights, dual, scores = better, held, scores + stack.times(held - dual)

        residuals, held = y - weights @ scores, dual.clip(low, high)
        overshot = np.abs(excess := dual - held) > 1e-12 * C
        if not overshot.any():
            solution = certified(weights, y * held, y * scores, y, C, steps)
            if solution.gap <= GAP:  # where the best model is a constant, any weights would do
                return solution if y @ held > (1 + 100 * GAP) * solution.objective else None
        pull = residuals - residuals[free].sum() / len(free)
        wrong = np.where(inside, overshot, (pull > 0) == (held == low))
        # The worse and the later the guess, the shorter the next step: this breaks most circles.
        inside, doubt = inside ^ wrong, 0.1 * steps * np.count_nonzero(wrong) / len(free)
    return None


def _first_guess(
    gram: np.ndarray, y: np.ndarray, low: np.ndarray, high: np.ndarray, start: MKLSolution | None
) -> np.ndarray:
    """Take projected gradient steps of Barzilai and Borwein's length, with the weights fixed."""
    dual = (start.alpha * y).clip(low, high) if start else np.zeros(len(y))
    residuals, length = y - gram @ dual, 0.15
    residuals -= least_hinge_bias(residuals, y)
    for _ in range(8):
        moved = (dual + length * residuals).clip(low, high)
        move, dual = moved - dual, moved
        change = gram @ move + 4 * move.sum() / len(y)
        residuals -= change + 4 * dual.sum() / len(y)  # the bias follows the classes' imbalance
        length = (move @ move + 1e-12) / (move @ change + 1e-12)
    return dual


def _whitened(
    factor: np.ndarray, errors: np.ndarray, scores: np.ndarray, imbalance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the step that removes `errors` and `imbalance`, and its response to each weight.

    Both are in the factor's coordinates, where fixing sum(dual) is a projection away from `ones`.
    """
    right = np.empty((2 + len(scores), len(errors)))
    right[0], right[1], right[2:] = 1, errors, scores
    solved = dtrtrs(factor, right.T, lower=1, overwrite_b=1)[0].T
    ones, rest = solved[0], solved[1:]
    shift = ones / (ones @ ones)
    rest -= (rest @ ones)[:, None] * shift
    return rest[0] - imbalance * shift, rest[1:]


def _best_weights(
    weights: np.ndarray, terms: np.ndarray, curvature: np.ndarray, ridge: float
) -> np.ndarray:
    """Return the weights + d on the simplex that minimise ``d' curvature d / 2 - terms'd``.

    With LL' the curvature, that is the point of the hull of L's rows nearest to a target, which
    non-negative least squares gives up to its scale.
    """
    size = np.abs(terms).max()
    factor = _cholesky(curvature / size, ridge)
    target = dtrtrs(factor, (terms - terms.max()) / size, lower=1)[0] + weights @ factor
    system, wanted = np.empty((len(weights) + 1, len(weights))), np.zeros(len(weights) + 1)
    system[0], system[1:], wanted[0] = 1, (factor - target).T, 1
    shares = nnls(system, wanted)[0]
    return shares / shares.sum()


def _cholesky(matrix: np.ndarray, ridge: float) -> np.ndarray:
    matrix.flat[:: len(matrix) + 1] += ridge
    factor, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError
    return factor
