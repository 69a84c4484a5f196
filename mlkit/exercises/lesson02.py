"""Checks for the exercises on the maximal margin."""

from functools import partial

import numpy as np
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _classes(rng: np.random.Generator, n: int = 24, p: int = 4) -> tuple:
    """Simulate two overlapping classes."""
    y = rng.permutation(np.resize([1, -1], n))
    return rng.normal(size=(n, p)) + 0.45 * y[:, None], y


def _gradients(
    X: np.ndarray, y: np.ndarray, w: np.ndarray, b: float, lam: float, slip: str = ""
) -> tuple:
    active = y * (X @ w + b) < {"mistakes": 0, "all": np.inf}.get(slip, 1)
    divisor = {"sum": 1, "active": active.sum(), "sign": -len(y)}.get(slip, len(y))
    signed = y * active / divisor
    return (slip != "penalty") * lam * w - signed @ X, (slip == "b") * lam * b - signed.sum()


def _solved(rng: np.random.Generator) -> tuple:
    """Return a solved dual in which at least one sample lies on the edge of the margin."""
    while True:
        (X, y), C = _classes(rng), rng.uniform(0.3, 2)
        svm, alpha = SVC(kernel="linear", C=C, tol=1e-9).fit(X, y), np.zeros(len(y))
        alpha[svm.support_] = np.abs(svm.dual_coef_[0])
        if np.any((alpha > 0) & (alpha < C)):
            return X @ X.T, y, alpha, C


def _intercept(K: np.ndarray, y: np.ndarray, alpha: np.ndarray, C: float, slip: str = "") -> float:
    used = ((alpha > 0) | (slip == "idle")) & ((alpha < C) | (slip == "capped"))
    return np.mean((y - K @ (alpha if slip == "unsigned" else alpha * y))[used])


def _left_out_error(X: np.ndarray, y: np.ndarray, C: float, slip: str = "") -> float:
    svm = SVC(kernel="linear", C=C)
    support, wrong = svm.fit(X, y).support_, 0
    pool = support if "pool" in slip else np.arange(len(y))
    for i in support:
        rest = pool if "seen" in slip else pool[pool != i]
        wrong += svm.fit(X[rest], y[rest]).predict(X[[i]])[0] != y[i]
    return wrong / (len(support) if "share" in slip else len(y))


def _own_tumours(rng: np.random.Generator) -> tuple:
    X, y = _classes(rng, 60, 5)
    return X * rng.uniform(0.3, 3, 5) + 6, y


def _margin(X: np.ndarray, y: np.ndarray, slip: str = "") -> tuple:
    Z = X if slip == "raw" else scale(X)
    C = {"C": 0.05, "n": 1 / 0.05}.get(slip, 1 / (len(y) * 0.05))
    svm = SVC(kernel="linear", C=C, tol=1e-6).fit(Z, y)
    shortfall = 1 - y * svm.decision_function(Z)
    slack = shortfall if slip == "negative" else np.maximum(0, shortfall)
    return (2 if slip == "width" else 1) / np.linalg.norm(svm.coef_), slack.sum()


EXERCISES = {
    "slack": Quick(
        1 + (3 * 2 + 4 * 0.9 - 10),
        {
            0: "She is on the correct side of the boundary, but is she outside the margin?",
            1.4: "Remember her label: slack depends on y f(x), and not on f(x) alone.",
            0.4: "That is her score's gap from the boundary. Slack is measured from the margin.",
            0.12: "That is a distance. Slack is measured in units of the score.",
        },
    ),
    "gradients": ask(
        Function,
        lambda rng: (*_classes(rng), rng.normal(size=4), rng.normal(), rng.uniform(0.1, 1)),
        _gradients,
        mistakes="A tumour inside the margin has a loss even on its correct side.",
        all="Outside the margin the hinge is flat.",
        sum="The loss is an average, and you have its sum.",
        active="Average over all n tumours, not just those that violate the margin.",
        sign="Check the sign: the hinge falls as y f(x) rises.",
        penalty="The penalty has a gradient too.",
        b="The intercept is not penalised.",
    ),
    "intercept": ask(
        Function,
        _solved,
        _intercept,
        1e-4,
        capped="A tumour whose multiplier equals C need not be on the edge of the margin.",
        idle="A tumour whose multiplier is zero need not be on the edge of the margin.",
        unsigned="The multipliers need their signs.",
    ),
    "honest_error": Function(
        lambda rng: (*_classes(rng, int(rng.integers(24, 32)), 6), rng.uniform(0.5, 2)),
        _left_out_error,
        {
            "Nothing has changed: the other tumours are still missing from the study.": partial(
                _left_out_error, slip="pool share"
            ),
            "The mistakes are right, but they are a proportion of how many tumours?": partial(
                _left_out_error, slip="share"
            ),
            "Once a support vector leaves, tumours that were not ones may be needed.": partial(
                _left_out_error, slip="pool"
            ),
            "That is the training error: each tumour was in the fit that judged it.": partial(
                _left_out_error, slip="seen"
            ),
            "That is the accuracy, and we want the error.": lambda *a: 1 - _left_out_error(*a),
        },
        tries=4,
    ),
    "fit_and_report": tuning("roc_auc", StandardScaler(), SVC(kernel="linear"), C=[0.01, 0.1, 1]),
    "my_margin": ask(
        Personal,
        _own_tumours,
        _margin,
        0.02,
        raw="The genes have not been standardised.",
        C="You gave λ to SVC as if it were C.",
        n="λ is for the average loss, so C depends on n too.",
        width="The margin is half the distance between the two edges.",
        negative="Slack is never negative.",
    ),
}
