"""Checks for the exercises on boosting and explanation."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _patients(rng: np.random.Generator) -> tuple:
    """Simulate one feature, since a tie between two features' splits would be settled at random."""
    X = rng.normal(size=(150, 1))
    y = (X[:, 0] + rng.normal(size=150) > 0.7).astype(int)
    return X, y, int(rng.integers(4, 9)), rng.uniform(0.3, 0.8)


def _log_odds(X: np.ndarray, y: np.ndarray, rounds: int, eta: float, slip: str = "") -> np.ndarray:
    f = np.full(len(y), {"zero": 0.0, "mean": y.mean()}.get(slip, logit(y.mean())))
    for _ in range(rounds):
        stump = DecisionTreeRegressor(max_depth=1).fit(X, y - (f if slip == "raw" else expit(f)))
        f += (1 if slip == "whole" else eta) * stump.predict(X)
    return expit(f) if slip == "probability" else f


def _interacting(rng: np.random.Generator) -> tuple:
    a, b, c = rng.uniform(0.5, 2, 3)

    def f(X: np.ndarray) -> np.ndarray:
        return a * X[:, 0] + b * X[:, 1] ** 2 + c * X[:, 0] * X[:, 1]

    return f, rng.normal(1, 1, 2), rng.normal(size=(15, 2))


def _shapley(f: Callable, x: np.ndarray, background: np.ndarray, slip: str = "") -> tuple:
    if slip == "average":
        background = background.mean(axis=0, keepdims=True)
    known = [[0, 0], [1, 0], [0, 1], [1, 1]]
    neither, first, second, both = (f(np.where(k, x, background)).mean() for k in known)
    early, late = np.array([first, second]) - neither, both - np.array([second, first])
    wrong = {"early": early, "late": late, "order": (early[0], late[1])}
    return tuple(wrong.get(slip, (early + late) / 2))


def _weak_signal(rng: np.random.Generator) -> tuple:
    X = rng.normal(size=(120, 3))
    y = X @ [1, 0.6, 0.4] + rng.normal(size=120)
    return X[:70], y[:70], X[70:], y[70:], int(rng.integers(3))


def _importance(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray, j: int, slip: str = ""
) -> float:
    model = GradientBoostingRegressor(n_estimators=40, max_depth=6, random_state=0)
    model.fit(*((X_test, y_test) if slip == "refitted" else (X, y)))
    if slip == "training":
        X_test, y_test = X, y
    shuffled = X_test.copy()
    shuffled[:, j] = X_test[::-1, j]
    after = model.score(shuffled, y_test)
    return after if slip == "after" else model.score(X_test, y_test) - after


def _dependence(X: np.ndarray, slip: str = "") -> tuple:
    rows = {"average": X.mean(axis=0, keepdims=True), "first": X[:1]}.get(slip, X)
    return tuple(np.mean(value * rows[:, 1] ** 2 + rows[:, 2]) for value in (1, 2))


EXERCISES = {
    "second_round": Quick(
        1.5 + 2.5 * 0.9**2,
        {
            3.75: "That is the prediction after one round.",
            3.5: "The second stump is fitted to new residuals, which are smaller than the first.",
            1.5: "Only a tenth of each stump is added.",
            3.43: "A stump predicts the mean residual of its leaf, and not the mouse's own.",
        },
        tolerance=0.001,
    ),
    "boosted_log_odds": ask(
        Function,
        _patients,
        _log_odds,
        zero="Start from the log-odds of the prevalence, and not from zero.",
        mean="The start is a log-odds, and you have a probability.",
        raw="The negative gradient is the label minus the probability, not minus the log-odds.",
        whole="Each stump should be multiplied by the learning rate.",
        probability="Those are probabilities. Return the log-odds.",
    ),
    "shapley_pair": ask(
        Function,
        _interacting,
        _shapley,
        early="That reveals each feature first. Average with revealing it second.",
        late="That reveals each feature second. Average with revealing it first.",
        order="That is one order of revealing them. Average over both.",
        average="Average the predictions over the background, and not its features.",
    ),
    "honest_importance": ask(
        Function,
        _weak_signal,
        _importance,
        training="The fall is still measured on the training set.",
        refitted="The model has been fitted to the test set, and so has seen it.",
        after="That is the score after shuffling. We want how far it fell.",
    ),
    "fit_and_report": tuning(
        "r2", GradientBoostingRegressor(max_depth=2, random_state=0), n_estimators=[5, 20, 80]
    ),
    "my_dependence": ask(
        Personal,
        lambda rng: (rng.normal(1, 1, (50, 3)),),
        _dependence,
        tol=0.001,
        average="That is the prediction for an average mouse. Average the predictions instead.",
        first="That is one mouse's ICE curve. Average over all of them.",
    ),
}
