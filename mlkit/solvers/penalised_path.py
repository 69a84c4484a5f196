"""Penalised logistic regression along a path of penalties, by Newton steps on an active set."""

import numpy as np
from scipy.linalg.lapack import dposv, dpstrf
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from mlkit.errors import InputError

MOST_STEPS = 500
MOST_FACTORED = 400  # past this many ridge coefficients, the Hessian costs too much to form


def logistic_path(
    X: np.ndarray, y: np.ndarray, Cs: np.ndarray, l1_ratio: float, tol: float = 1e-6
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients (Cs, features) and intercepts, each fit starting from the one before.

    Minimises ``sum(log(1 + exp(-y f))) + (l1_ratio |w|_1 + (1 - l1_ratio) |w|² / 2) / C`` for y
    in {-1, 1}: scikit-learn's objective, with a free intercept. Give `Cs` in rising order.
    Labels 0 and 1 are taken as -1 and 1.

    >>> X, y = np.array([[-1.0, 1], [-2, -1], [1, 1], [2, -1]]), np.array([-1, -1, 1, 1])
    >>> logistic_path(X, y, np.array([0.1, 1.0]), l1_ratio=1)[0].round(2).tolist()
    [[0.0, 0.0], [1.01, 0.0]]
    """
    X, y, Cs = np.asarray(X), np.asarray(y), np.atleast_1d(Cs)
    if y.ndim != 1 or set(y.tolist()) not in ({-1, 1}, {0, 1}):
        raise InputError("y must hold both -1 and 1, or both 0 and 1, and nothing else.")
    if X.ndim != 2 or len(X) != len(y) or X.dtype.kind not in "fiub" or not np.isfinite(X.sum()):
        raise InputError(f"X must be {len(y)} rows of numbers, with none missing or infinite.")
    if not (0 <= l1_ratio <= 1 and np.all((Cs > 0) & np.isfinite(Cs))):
        raise InputError("l1_ratio must lie from 0 to 1, and Cs must be positive.")
    X, y = X.astype(np.result_type(X, np.float32), copy=False), np.where(y > 0, 1.0, -1.0)
    if l1_ratio == 0 and X.shape[1] > len(X):
        return _ridge_in_row_space(X, y, Cs, tol)
    path = np.zeros((len(Cs), X.shape[1] + 1))  # the intercept comes first
    w = path[0].copy()
    w[0] = np.log((y > 0).sum() / (y < 0).sum())
    if l1_ratio:
        pull = _pull(X, y, y * w[0])
    else:  # ridge uses every feature
        columns = _columns(X, y)
    for k, C in enumerate(Cs):
        if k > 1:  # carry on in the direction of the last move, stopping at zero
            ahead = 2 * w - path[k - 2]
            w = np.where(ahead * w > 0, ahead, 0.0)
        l1, l2 = l1_ratio / C, (1 - l1_ratio) / C
        if l1_ratio:
            w, pull = _on_working_sets(X, y, w, pull, l1, l2, tol / C)
        else:
            w = _minimise(columns, w, l1, l2, tol / C)
        path[k] = w
    return path[:, 1:], path[:, 0]


def _on_working_sets(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, pull: np.ndarray, l1: float, l2: float, tol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the features in use and those pulled hardest, until no other's pull beats the penalty."""
    working, w = w[1:] != 0, w.copy()
    while True:
        size = min(100 + 2 * working.sum(), len(pull))
        working[np.argpartition(np.where(working, -np.inf, -pull), size - 1)[:size]] = True
        columns, places = _columns(X.compress(working, axis=1), y), np.append(True, working)
        w[places] = _minimise(columns, w[places], l1, l2, tol)
        pull = _pull(X, y, w[places] @ columns)
        if not (pull[~working] > l1 + tol).any():
            return w, pull


def _columns(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a row for the intercept and one for each feature, each times y."""
    columns = np.ones((X.shape[1] + 1, len(X)))
    columns[1:] = X.T
    return np.multiply(columns, y, out=columns)


def _pull(X: np.ndarray, y: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Return the size of the loss's slope along each feature, without copying X."""
    return np.abs((y * expit(-margins)).astype(np.result_type(X, np.float32)) @ X)


def _ridge_in_row_space(
    X: np.ndarray, y: np.ndarray, Cs: np.ndarray, tol: float
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge's w is a combination of the n rows, so solve in an orthonormal basis for those."""
    factor, pivots, rank, _ = dpstrf(X @ X.T, lower=1)
    rows, lower = pivots - 1, np.tril(factor)[:, :rank]
    reduced, intercepts = logistic_path(lower, y[rows], Cs, 0.0, tol)
    return np.linalg.solve(lower[:rank].T, reduced.T).T @ X[rows[:rank]], intercepts


def _minimise(
    columns: np.ndarray, w: np.ndarray, lasso: float, square: float, tol: float
) -> np.ndarray:
    """Take Newton steps, damped until they lower the objective, while any slope exceeds `tol`."""
    l1, l2 = np.outer([lasso, square], np.arange(len(w)) > 0)

    def objective(margins: np.ndarray, w: np.ndarray) -> float:
        return np.logaddexp(0, -margins).sum() + l1 @ np.abs(w) + l2 @ w**2 / 2

    margins, damping = w @ columns, 0.0
    value = objective(margins, w)
    for _ in range(MOST_STEPS):
        errors = expit(-margins)
        gradient = l2 * w - columns @ errors
        signs = np.where(w != 0, np.sign(w), -np.sign(gradient))
        slope = gradient + l1 * signs
        free = (w != 0) | (l1 == 0)
        urgency = np.where(free, 0.0, np.abs(gradient) - l1)
        if max(urgency.max(), np.abs(slope[free]).max()) <= tol:
            return w
        active = _with_most_urgent(free, urgency)
        chosen = columns if free.all() else columns[active]
        weighted = chosen * np.sqrt(errors * (1 - errors))
        curvature = np.vecdot(weighted, weighted)
        hessian = weighted @ weighted.T if lasso or len(w) <= MOST_FACTORED else None
        while True:
            ridge = l2[active] + (damping + 1e-12) * (curvature + l2[active]).mean()
            if hessian is None:
                trial = w - _conjugate_gradients(weighted, curvature, ridge, slope)
            else:
                np.fill_diagonal(hessian, curvature + ridge)
                trial, sides = np.zeros_like(w), (signs * l1)[active]
                trial[active] = _newton_point(hessian, slope[active], w[active], sides)
            trial_margins = trial[active] @ chosen
            if (trial_value := objective(trial_margins, trial)) <= value * (1 + 1e-13):
                break
            damping = max(10 * damping, 1e-4)
        w, margins, value, damping = trial, trial_margins, trial_value, damping / 10
    raise RuntimeError("The logistic path did not converge. Are the features scaled?")


def _with_most_urgent(free: np.ndarray, urgency: np.ndarray) -> np.ndarray:
    """Return the features in use, and a few of those that most want to join them."""
    waiting = np.flatnonzero(urgency > 0)
    admitted = waiting[np.argsort(-urgency[waiting])[: 10 + free.sum() // 4]]
    return np.concatenate([np.flatnonzero(free), admitted])


def _conjugate_gradients(
    weighted: np.ndarray, curvature: np.ndarray, ridge: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """Solve for a Newton step roughly, from products with the Hessian, scaled by its diagonal."""
    shape, rough = (len(slope), len(slope)), weighted.astype(np.float32)
    hessian = LinearOperator(
        shape, lambda v: rough @ (v.astype(np.float32) @ rough) + ridge * v, dtype=float
    )
    scaling = LinearOperator(shape, lambda v: v / (curvature + ridge), dtype=float)
    return cg(hessian, slope, rtol=1e-3, M=scaling)[0]


def _newton_point(
    hessian: np.ndarray, slope: np.ndarray, w: np.ndarray, sides: np.ndarray
) -> np.ndarray:
    """Minimise the quadratic model, holding at zero each coefficient that would change side."""
    target, kept = hessian @ w - slope, np.arange(len(w))
    while True:
        solution = dposv(hessian.T, target, lower=1)[1]
        stays = solution * sides[kept] >= 0
        if stays.all():
            point = np.zeros_like(w)
            point[kept] = solution
            return point
        hessian, target, kept = hessian[stays][:, stays], target[stays], kept[stays]
