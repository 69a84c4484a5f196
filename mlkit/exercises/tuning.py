"""The check of every set's plain question: fit, tune and report with scikit-learn."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, ask

TOLD = {
    "training": "That is the score on the training set. Report the test set's.",
    "validation": "That is the cross-validated score, which chose the model. Use the test set.",
    "peeked": "The test set has chosen the hyperparameter. Choose within the training set.",
    "unscaled": "The features have not been standardised.",
    "default": "The search used its default score. Tell it which one to use, with `scoring`.",
    "classes": "The AUC needs scores or probabilities, and you gave it predicted classes.",
}


def tuning(scoring: str, *steps: BaseEstimator, gaps: bool = False, **grid: list) -> Function:
    """Check `fit_and_report(X_train, y_train, X_test, y_test)` on simulated tables.

    It must tune the one hyperparameter in `grid` for a pipeline of `steps`, on three folds, and
    return the chosen value and the test score. With `gaps`, the tables have missing values.
    """
    inputs = partial(_split, classes=is_classifier(steps[-1]), gaps=gaps)
    check = ask(Function, inputs, partial(_report, scoring, steps, grid), 0.001, **TOLD)
    check.tries = 3
    return check


def _split(rng: np.random.Generator, classes: bool, gaps: bool) -> tuple:
    """Simulate twelve positive features in assorted units, for 90 training and 60 test samples."""
    Z = rng.normal(size=(150, 12)) + 0.5 * rng.normal(size=(150, 1))
    outcome = Z[:, :4] @ [1, -1, 0.7, 0.5] + 0.5 * Z[:, 0] * Z[:, 1] + rng.normal(size=150)
    X = np.exp(0.4 * Z) * rng.permutation(np.geomspace(0.2, 20, 12))
    if gaps:
        X[rng.random(150) < 0.2, 6:] = np.nan
    y = (outcome > 0.5).astype(int) if classes else outcome
    return X[:90], y[:90], X[90:], y[90:]


def _report(scoring: str, steps: tuple, grid: dict, *split: np.ndarray, slip: str = "") -> tuple:
    X, y, X_test, y_test = split
    ((name, values),) = grid.items()
    kept = [s for s in steps if slip != "unscaled" or not isinstance(s, StandardScaler)]
    model = clone(make_pipeline(*kept))
    (key,) = (key for key in model.get_params() if key.endswith(f"__{name}"))
    scorer = get_scorer(scoring)
    if slip == "peeked":
        scores = [scorer(model.set_params(**{key: v}).fit(X, y), X_test, y_test) for v in values]
        chosen, score = values[np.argmax(scores)], max(scores)
    else:
        search = GridSearchCV(model, {key: values}, scoring=None if slip == "default" else scoring)
        search.set_params(cv=3).fit(X, y)
        chosen = search.best_params_[key]
        if slip == "validation":
            score = search.best_score_
        elif slip == "classes" and scoring == "roc_auc":
            score = roc_auc_score(y_test, search.predict(X_test))
        else:
            score = search.score(X, y) if slip == "training" else search.score(X_test, y_test)
    return chosen, -score if scoring.startswith("neg_") else score
