"""Checks for the exercises on regularisation paths."""

from functools import partial

import numpy as np
from sklearn.linear_model import Lasso, Ridge, lasso_path
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler, scale

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _table(rng: np.random.Generator, n: int = 30, p: int = 6) -> tuple:
    """Simulate correlated features in assorted units, and an outcome that depends on four."""
    Z = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    y = 5 + Z[:, :4] @ rng.normal(size=4) + rng.normal(size=n)
    return Z * rng.uniform(0.2, 9, p) + rng.normal(0, 4, p), y


def _covariances(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return X.T @ (y - y.mean()) / len(y)


def _sweep_inputs(rng: np.random.Generator) -> tuple:
    X, y = _table(rng)
    return scale(X), y - y.mean(), rng.normal(0, 0.5, 6), *rng.uniform(0.2, 0.8, 2)


def _sweep(
    X: np.ndarray, y: np.ndarray, start: np.ndarray, lam: float, r: float, slip: str = ""
) -> np.ndarray:
    w = start.copy()
    cut = lam if slip == "cut" else lam * r
    shrink = 1 if slip == "shrink" else 1 + lam * (1 - r)
    for j in range(len(w)):
        z = w[j] + X[:, j] @ (y - X @ (start if slip == "stale" else w)) / len(y)
        w[j] = np.sign(z) * max(abs(z) - cut * (shrink if slip == "order" else 1), 0) / shrink
    return w


def _screened_error(X: np.ndarray, y: np.ndarray, k: int, leaks: tuple = ()) -> float:
    errors = []
    for rest, held in KFold(5).split(X):
        seen = slice(None) if "choice" in leaks else rest
        best = np.argsort(np.abs(_covariances(scale(X[seen]), y[seen])))[-k:]
        Z = StandardScaler().fit(X if "scale" in leaks else X[rest]).transform(X)[:, best]
        new = scale(Z[held]) if "own scale" in leaks else Z[held]
        errors.append(np.mean((y[held] - Ridge(alpha=10).fit(Z[rest], y[rest]).predict(new)) ** 2))
    return float(np.mean(errors))


def _one_se(X: np.ndarray, y: np.ndarray, slip: str = "") -> tuple:
    lambdas, errors = np.geomspace(2, 0.02, 21), []
    for rest, held in KFold(5).split(X):
        Z = StandardScaler().fit(X if slip == "scale" else X[rest]).transform(X)
        W = lasso_path(Z[rest] - Z[rest].mean(axis=0), y[rest], alphas=lambdas, tol=1e-8)[1]
        predicted = (Z[held] - Z[rest].mean(axis=0)) @ W + y[rest].mean()
        errors.append(np.mean((y[held, None] - predicted) ** 2, axis=0))
    mean, sd = np.mean(errors, axis=0), np.std(errors, axis=0, ddof=1)
    allowance = sd[mean.argmin()] * {"lowest": 0, "sd": 1}.get(slip, 1 / np.sqrt(5))
    chosen = np.flatnonzero(mean <= mean.min() + allowance)[-1 if slip == "weakest" else 0]
    return lambdas[chosen], mean[chosen]


EXERCISES = {
    "penalty_C": Quick(
        1 / (250 * 0.02),
        {
            50: "scikit-learn adds the losses up where we average them, so n must come into it.",
            5: "That would be Ridge's alpha. C multiplies the loss, so it runs the other way.",
            0.02: "That is λ itself. C multiplies the loss, and not the penalty.",
            12500: "More patients make the summed loss larger. Should C rise or fall to match?",
        },
    ),
    "lambda_max": Function(
        _table,
        lambda X, y: np.abs(_covariances(scale(X), y)).max(),
        {
            "A weight can leave zero downwards too.": lambda X, y: _covariances(scale(X), y).max(),
            "The columns have not been standardised.": lambda X, y: np.abs(
                _covariances(X, y)
            ).max(),
            "Our loss is an average: you have left out n.": (
                lambda X, y: np.abs(_covariances(scale(X), y)).max() * len(y)
            ),
            "Very close. Standardise with the SD that divides by n, as NumPy's does.": (
                lambda X, y: np.abs(_covariances(X / X.std(axis=0, ddof=1), y)).max()
            ),
        },
    ),
    "sweep": ask(
        Function,
        _sweep_inputs,
        _sweep,
        cut="Only a proportion of λ belongs to the threshold.",
        shrink="The ridge part of the penalty is missing.",
        stale="The residuals are stale: each weight changes them.",
        order="You divided before thresholding.",
    ),
    "honest_error": Function(
        lambda rng: (*_table(rng, 40, 60), int(rng.integers(3, 8))),
        _screened_error,
        {
            "Nothing has changed: the held-out patients still help to prepare the table.": partial(
                _screened_error, leaks=("choice", "scale")
            ),
            "You chose the features before splitting.": partial(_screened_error, leaks=("choice",)),
            "The large leak is mended, but you scaled before splitting.": partial(
                _screened_error, leaks=("scale",)
            ),
            "You scaled the held-out patients by their own mean and SD.": partial(
                _screened_error, leaks=("own scale",)
            ),
        },
        tries=3,
    ),
    "fit_and_report": tuning(
        "neg_mean_squared_error", StandardScaler(), Lasso(), alpha=[0.01, 0.1, 0.3, 1]
    ),
    "my_choice": Personal(
        partial(_table, n=60, p=20),
        _one_se,
        {
            "That is the lowest error. Now apply the one-SE rule.": partial(_one_se, slip="lowest"),
            "You allowed one standard deviation, not one SE.": partial(_one_se, slip="sd"),
            "Give λ first, and then the error.": lambda *a: _one_se(*a)[::-1],
            "You took the weakest penalty within one SE.": partial(_one_se, slip="weakest"),
            "You scaled before splitting.": partial(_one_se, slip="scale"),
        },
        tolerance=0.002,
    ),
}
