"""Sparse multiple kernel learning by a primal-dual interior-point method."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.linalg.blas import dsyrk

from mlkit.errors import InputError
from mlkit.solvers.duality_gap import MKLSolution, certified
from mlkit.solvers.gram_matrices import Factored, GramMatrices

MOST_STEPS = 100
PATIENCE = 2  # steps that fail to narrow a small gap, after which rounding is taken to be the cause
LARGE = 300  # samples past which a factorisation costs far more than a solve with it
Solver = Callable[[np.ndarray], np.ndarray]


class Point(NamedTuple):
    """A point, or a step from one.

    `slack` is [alpha, C - alpha, t - each kernel's term], and `price` holds those constraints'
    multipliers, the last M of which are the kernel weights. Both stay positive.
    """

    slack: np.ndarray
    price: np.ndarray
    t: float
    bias: float

    def moved(self, step: "Point", length: float) -> "Point":
        return Point(
            self.slack + length * step.slack,
            self.price + length * step.price,
            self.t + length * step.t,
            self.bias + length * step.bias,
        )

    def room(self, step: "Point") -> float:
        """Return the step length at which a slack or a price first reaches zero."""
        shrinkage = max((-step.slack / self.slack).max(), (-step.price / self.price).max())
        return 1 / max(shrinkage, 1e-12)


def solve(
    grams: GramMatrices, y: np.ndarray, C: float, tol: float, enough: float = 0
) -> MKLSolution:
    """Take Mehrotra's predictor-corrector steps until the certified gap is within `tol`.

    If rounding stops them short of that, the best solution within a gap of `enough` will do.
    """
    n, passable = len(y), None
    point, gradients = _start(grams, y, C)
    for steps in range(MOST_STEPS):
        solution = certified(point.price[2 * n :], point.slack[:n], gradients, y, C, steps)
        if solution.gap <= tol:
            return solution
        if solution.gap <= (passable.gap if passable else enough):
            passable = solution
        elif passable and steps >= passable.steps + PATIENCE:
            break
        try:
            rough = n > LARGE and steps < 8 and solution.gap > 1e-3
            newton = _newton_system(grams, y, point, gradients, rough)
        except np.linalg.LinAlgError:
            break
        products = point.slack * point.price
        guess = newton(-products)
        ahead = point.moved(guess, min(1.0, point.room(guess)))
        target = products.mean() * (ahead.slack @ ahead.price / products.sum()) ** 3
        wanted = target - products - guess.slack * guess.price
        step = _centred(point, newton, wanted, target) if n > LARGE else newton(wanted)
        point = point.moved(step, min(1.0, 0.99 * point.room(step)))
        gradients = y * grams.times(y * point.slack[:n])
    if passable:
        return passable
    raise InputError(
        f"MKL stopped at a duality gap of {solution.gap:.1e}, short of tol={tol:g}. Check that "
        "each kernel is positive semi-definite (mlkit.kernels.check) and scaled "
        "(mlkit.kernels.normalise), or lower C."
    )


def _start(grams: GramMatrices, y: np.ndarray, C: float) -> tuple[Point, np.ndarray]:
    """Start with equal weights, and with alpha balanced between classes and well inside the box."""
    n, M = len(y), len(grams)
    direction = np.where(y > 0, (y < 0).mean(), (y > 0).mean())
    gradients = y * grams.times(y * direction)
    curvature = max((gradients @ direction).mean(), 1e-300)
    length = min(C / 2, direction.sum() / curvature)
    alpha, gradients = length * direction, length * gradients
    terms = gradients @ alpha / 2
    t = terms.max() + 0.1 * alpha.sum()
    slack = np.concatenate([alpha, C - alpha, t - terms])
    price = np.concatenate([np.ones(n), alpha / (C - alpha), np.full(M, 1 / M)])
    return Point(slack, price, t, 0.0), gradients


def _centred(
    point: Point, newton: Callable[[np.ndarray], Point], wanted: np.ndarray, target: float
) -> Point:
    """Lengthen a step with Gondzio's correctors, which pull outlying products towards `target`."""
    step = newton(wanted)
    for _ in range(5):
        room = point.room(step)
        beyond = point.moved(step, min(1.0, room + 0.3))
        products = beyond.slack * beyond.price
        wanted = wanted + (products.clip(target / 10, target * 10) - products).clip(-10 * target)
        if room >= 1 or point.room(longer := newton(wanted)) <= room:
            break
        step = longer
    return step


def _cholesky(matrix: np.ndarray, rough: bool) -> Solver:
    """Factorise a matrix's upper triangle, in single precision if `rough` and if that succeeds."""
    factor = matrix.astype(np.float32) if rough else matrix
    factor, failed = get_lapack_funcs("potrf", [factor])(factor, overwrite_a=1, clean=0)
    if failed and rough:
        return _cholesky(matrix, rough=False)
    if failed:
        raise np.linalg.LinAlgError
    triangle = get_blas_funcs("trsv", [factor])
    return lambda right: triangle(factor, triangle(factor, right, trans=1)).astype(float)


def _dense_solver(
    grams: GramMatrices, weights: np.ndarray, spread: np.ndarray, diagonal: np.ndarray, rough: bool
) -> Solver:
    """Solve with the weighted sum of the kernels, plus ``spread' spread``, plus a diagonal."""
    matrix = dsyrk(1.0, spread.T, 1.0, grams.lower_mix(weights).T, overwrite_c=1)
    np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-13) + diagonal)
    return _cholesky(matrix, rough)


def _low_rank_solver(factor: np.ndarray, diagonal: np.ndarray) -> Solver:
    """Solve with ``D + U U'`` by Woodbury's identity, which factorises only ``I + U' D^-1 U``."""
    divided = factor / diagonal[:, None]
    small = _cholesky(np.eye(factor.shape[1]) + factor.T @ divided, rough=False)
    return lambda right: right / diagonal - divided @ small(right @ divided)


def _newton_system(
    grams: GramMatrices, y: np.ndarray, point: Point, gradients: np.ndarray, rough: bool
) -> Callable[[np.ndarray], Point]:
    """Factorise the linearised optimality conditions, and return a function that solves them.

    Eliminating every unknown but alpha leaves one n x n positive definite matrix, however many
    kernels there are. The function takes the wanted change in each slack * price. A `rough` step
    is good enough early on, since the next one starts from exact residuals.
    """
    n = len(y)
    parts = [slice(n), slice(n, 2 * n), slice(2 * n, None)]
    alpha, _, spare = (point.slack[part] for part in parts)
    lower, upper, weights = (point.price[part] for part in parts)
    stiffness = point.price / point.slack
    at_zero, at_C, at_t = (stiffness[part] for part in parts)
    stationarity = weights @ gradients - 1 + point.bias * y - lower + upper
    infeasibility = gradients @ alpha / 2 + spare - point.t
    mean_gradient = at_t @ gradients / at_t.sum()
    deviations = gradients - mean_gradient

    # The matrix is built for y * alpha, which saves multiplying the kernels by the labels.
    spread = np.sqrt(at_t)[:, None] * deviations * y
    if isinstance(grams, Factored) and len(grams) == 1:  # for which `spread` is zero
        solved = _low_rank_solver(grams.features * np.sqrt(weights), at_zero + at_C)
    else:
        solved = _dense_solver(grams, weights, spread, at_zero + at_C, rough)
    bias_response = y * solved(np.ones(len(y)))

    def newton(wanted: np.ndarray) -> Point:
        push = wanted / point.slack
        from_zero, from_C, from_t = (push[part] for part in parts)
        pull = from_t + at_t * infeasibility
        shortfall = 1 - weights.sum()
        right = from_zero - from_C - stationarity - pull @ deviations - shortfall * mean_gradient
        d_alpha = y * solved(y * right)
        d_bias = y @ (alpha + d_alpha) / (y @ bias_response)
        d_alpha -= d_bias * bias_response
        d_t = mean_gradient @ d_alpha + (pull.sum() - shortfall) / at_t.sum()
        d_slack = np.concatenate([d_alpha, -d_alpha, d_t - gradients @ d_alpha - infeasibility])
        return Point(d_slack, push - stiffness * d_slack, d_t, d_bias)

    return newton
