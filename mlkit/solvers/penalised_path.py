"""Penalised logistic, least-squares and Cox regression along a path of penalties.

Each fit starts from the one before, and takes Newton steps on the coefficients that are not zero.
Only a working set of features is considered, and all are checked at the end, as in Friedman,
Hastie and Tibshirani's glmnet.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dposv, dpstrf
from scipy.sparse.linalg import LinearOperator, cg

from mlkit.errors import InputError
from mlkit.outcomes.losses import Logistic, Loss, Squared

MOST_STEPS = 500
MOST_FACTORED = 400  # past this many ridge coefficients, the Hessian costs too much to form
Path = tuple[np.ndarray, np.ndarray]  # coefficients, as (Cs, features), and intercepts


def logistic_path(
    X: np.ndarray, y: np.ndarray, Cs: np.ndarray, l1_ratio: float, tol: float = 1e-6
) -> Path:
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
    X = X.astype(np.result_type(X, np.float32), copy=False)
    return penalised_path(X, Logistic(np.where(y > 0, 1.0, -1.0)), Cs, l1_ratio, tol)


def penalised_path(
    X: np.ndarray, loss: Loss, Cs: np.ndarray, l1_ratio: float, tol: float = 1e-6
) -> Path:
    """Minimise ``loss(X w + b) + (l1_ratio |w|_1 + (1 - l1_ratio) |w|² / 2) / C`` for each C."""
    if l1_ratio == 0 and X.shape[1] > len(X):
        duals, intercepts = dual_ridge_path(X @ X.T, loss, Cs, tol)
        return duals.astype(X.dtype) @ X, intercepts
    if l1_ratio == 0 and isinstance(loss, Squared):
        return _least_squares_ridge(X, loss.y, Cs)
    path = np.zeros((len(Cs), X.shape[1] + 1))  # the intercept comes first
    w = path[0].copy()
    w[0] = loss.start
    if l1_ratio:
        gradients = _gradient_sizes(X, loss, np.full(len(X), loss.start))
    else:  # ridge uses every feature
        columns = _columns(X)
    for k, C in enumerate(Cs):
        if k > 1:  # carry on in the direction of the last move, stopping at zero
            ahead = 2 * w - path[k - 2]
            w = np.where(ahead * w > 0, ahead, 0.0)
        l1, l2 = l1_ratio / C, (1 - l1_ratio) / C
        if l1_ratio:
            w, gradients = _on_working_sets(X, loss, w, gradients, l1, l2, tol / C)
        else:
            w = _minimise(columns, loss, w, l1, l2, tol / C)
        path[k] = w
    return path[:, 1:], path[:, 0]


def _on_working_sets(
    X: np.ndarray,
    loss: Loss,
    w: np.ndarray,
    gradients: np.ndarray,
    l1: float,
    l2: float,
    tol: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the features in use and the steepest others, until no gradient beats the penalty."""
    working, w = w[1:] != 0, w.copy()
    while True:
        size = min(100 + 2 * working.sum(), len(gradients))
        working[np.argpartition(np.where(working, -np.inf, -gradients), size - 1)[:size]] = True
        columns, places = _columns(X[:, working]), np.append(True, working)
        w[places] = _minimise(columns, loss, w[places], l1, l2, tol)
        gradients = _gradient_sizes(X, loss, w[places] @ columns)
        if not (gradients[~working] > l1 + tol).any():
            return w, gradients


def _columns(X: np.ndarray) -> np.ndarray:
    """Return a row of ones for the intercept, and a row for each feature."""
    columns = np.ones((X.shape[1] + 1, len(X)))
    columns[1:] = X.T
    return columns


def _gradient_sizes(X: np.ndarray, loss: Loss, f: np.ndarray) -> np.ndarray:
    """Return the size of the loss's gradient along each feature, without copying X."""
    return np.abs(loss.residuals(f).astype(X.dtype) @ X)


def dual_ridge_path(gram: np.ndarray, loss: Loss, Cs: np.ndarray, tol: float = 1e-6) -> Path:
    """Return ridge's w as a combination of the rows of X, and the intercepts, given X X'.

    It is solved in an orthonormal basis for those rows.
    """
    factor, pivots, rank, _ = dpstrf(gram, lower=1)
    rows, lower = pivots - 1, np.tril(factor)[:, :rank]
    reduced, intercepts = penalised_path(lower[rows.argsort()], loss, Cs, 0.0, tol)
    duals = np.zeros((len(Cs), len(gram)))
    if rank:
        duals[:, rows[:rank]] = solve_triangular(lower[:rank].T, reduced.T).T
    return duals, intercepts


def _least_squares_ridge(X: np.ndarray, y: np.ndarray, Cs: np.ndarray) -> Path:
    """Solve ``(X'X + I / C) w = X'y`` for every C, from one eigendecomposition."""
    means = X.mean(axis=0, dtype=float)
    centred = X - means
    eigenvalues, basis = np.linalg.eigh(centred.T @ centred)
    coefficients = (y @ centred @ basis / (eigenvalues.clip(0) + 1 / Cs[:, None])) @ basis.T
    return coefficients, y.mean() - coefficients @ means


def _minimise(
    columns: np.ndarray, loss: Loss, w: np.ndarray, lasso: float, square: float, tol: float
) -> np.ndarray:
    """Take Newton steps, damped until they lower the objective, while any slope exceeds `tol`."""
    l1, l2 = np.outer([lasso, square], np.arange(len(w)) > 0)
    l2[0] = not loss.has_intercept  # which holds it at zero

    def objective(f: np.ndarray, w: np.ndarray) -> float:
        return loss.value(f) + l1 @ np.abs(w) + l2 @ w**2 / 2

    f, damping = w @ columns, 0.0
    value = objective(f, w)
    for _ in range(MOST_STEPS):
        gradient = l2 * w - columns @ loss.residuals(f)
        signs = np.where(w != 0, np.sign(w), -np.sign(gradient))
        slope = gradient + l1 * signs
        free = (w != 0) | (l1 == 0)
        urgency = np.where(free, 0.0, np.abs(gradient) - l1)
        if max(urgency.max(), np.abs(slope[free]).max()) <= tol:
            return w
        active = _with_most_urgent(free, urgency)
        chosen = columns if free.all() else columns[active]
        curved = loss.curvature(f)(chosen)
        diagonal = np.vecdot(curved, chosen)
        hessian = curved @ chosen.T if lasso or len(w) <= MOST_FACTORED else None
        while True:
            ridge = l2[active] + (damping + 1e-12) * (diagonal + l2[active]).mean()
            if hessian is None:
                trial = w - _conjugate_gradients(curved, chosen, diagonal, ridge, slope)
            else:
                np.fill_diagonal(hessian, diagonal + ridge)
                trial, sides = np.zeros_like(w), (signs * l1)[active]
                trial[active] = _newton_point(hessian, slope[active], w[active], sides)
            trial_f = trial[active] @ chosen
            if (trial_value := objective(trial_f, trial)) <= value + 1e-13 * (abs(value) + len(f)):
                break
            damping = max(10 * damping, 1e-4)
        w, f, value, damping = trial, trial_f, trial_value, damping / 10
    raise InputError("The penalised fit did not converge. Scale the features, or lower C.")


def _with_most_urgent(free: np.ndarray, urgency: np.ndarray) -> np.ndarray:
    """Return the features in use, and a few of those that most want to join them."""
    waiting = np.flatnonzero(urgency > 0)
    admitted = waiting[np.argsort(-urgency[waiting])[: 10 + free.sum() // 4]]
    return np.concatenate([np.flatnonzero(free), admitted])


def _conjugate_gradients(
    curved: np.ndarray,
    columns: np.ndarray,
    diagonal: np.ndarray,
    ridge: np.ndarray,
    slope: np.ndarray,
) -> np.ndarray:
    """Solve for a Newton step roughly, from products with the Hessian, scaled by its diagonal."""
    shape, left, right = (len(slope),) * 2, curved.astype(np.float32), columns.astype(np.float32)
    hessian = LinearOperator(
        shape, lambda v: left @ (v.astype(np.float32) @ right) + ridge * v, dtype=float
    )
    scaling = LinearOperator(shape, lambda v: v / (diagonal + ridge), dtype=float)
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
