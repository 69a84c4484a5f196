"""Checks for the exercises on a first model."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _two_tables(rng: np.random.Generator) -> tuple:
    centres, spreads = rng.uniform(1, 30, 3), rng.uniform(0.3, 5, 3)
    return rng.normal(centres, spreads, (12, 3)), rng.normal(centres + 1, spreads, (5, 3))


def _standardised(train: np.ndarray, new: np.ndarray, slip: str = "") -> np.ndarray:
    seen = {"own": new, "pooled": np.vstack([train, new])}.get(slip, train)
    axis = None if slip == "whole" else 0
    spread = seen.std(axis=axis, ddof=int(slip == "ddof"))
    return (new - seen.mean(axis=axis)) / (spread**2 if slip == "variance" else spread)


def _neighbourhood(rng: np.random.Generator) -> tuple:
    return rng.normal(size=(40, 4)), rng.normal(25, 4, 40), rng.normal(size=4), rng.integers(3, 9)


def _neighbour_mean(X: np.ndarray, y: np.ndarray, new: np.ndarray, k: int, slip: str = "") -> float:
    order = cdist([new], X, "cityblock" if slip == "absolute" else "euclidean")[0].argsort()
    chosen = y[order[-k:] if slip == "farthest" else order[:k]]
    return np.median(chosen) if slip == "median" else chosen.mean()


def _mice(rng: np.random.Generator, n: int = 40) -> tuple:
    y = rng.permutation(np.arange(n) % 2)
    return rng.normal(0.7 * y[:, None], 1, (n, 3)), y


def _left_out(X: np.ndarray, y: np.ndarray, k: int, slip: str = "") -> float:
    first = 0 if slip == "itself" else 1
    nearest = cdist(X, X).argsort(axis=1)[:, first : first + k]
    right = (y[nearest].mean(axis=1) > 0.5) == y
    return right.sum() if slip == "count" else right.mean()


def _colony(rng: np.random.Generator) -> tuple:
    """Simulate three features in very different units, with gaps."""
    X, y = _mice(rng, 300)
    X = X * [0.1, 1, 30] + [2, 8, 200]
    X[rng.random(300) < 0.15, 0] = np.nan
    return X[:200], y[:200], X[200:], y[200:]


def _accuracies(*split: np.ndarray, slip: str = "") -> tuple:
    X, y, X_test, y_test = split
    filler = 0 if slip == "zero" else np.nanmedian(X, axis=0)
    X, X_test = (np.where(np.isnan(table), filler, table) for table in (X, X_test))
    spread = 1 if slip == "unscaled" else X.std(axis=0)

    def accuracy(table: np.ndarray, labels: np.ndarray) -> float:
        nearest = cdist(table / spread, X / spread).argsort(axis=1)[:, :5]
        return np.mean((y[nearest].mean(axis=1) > 0.5) == labels)

    return accuracy(X, y), accuracy(X_test, y_test)


EXERCISES = {
    "fits": Quick(
        4 * 5 + 1,
        {
            20: "That counts the cross-validation. What does the search do once it has a winner?",
            4: "Each value is tried once in every round of cross-validation.",
            5: "Every value of k gets its own five rounds.",
            24: "Only the winning value is fitted to the whole training set.",
        },
    ),
    "standardised": ask(
        Function,
        _two_tables,
        _standardised,
        own="You used the new samples' own mean and SD. They must come from the training set.",
        pooled="The new samples have helped to set the mean and SD, which is leakage.",
        whole="Each column needs its own mean and SD: use axis=0.",
        ddof="Very close. Use the SD that divides by n, as NumPy's does.",
        variance="Divide by the standard deviation, and not by the variance.",
    ),
    "neighbour_mean": ask(
        Function,
        _neighbourhood,
        _neighbour_mean,
        farthest="Those are the farthest samples.",
        absolute="Euclidean distance squares the differences.",
        median="That is the neighbours' median. We want their mean.",
    ),
    "honest_accuracy": ask(
        Function,
        lambda rng: (*_mice(rng), int(rng.choice([1, 3, 5]))),
        _left_out,
        itself="Each mouse is still one of its own neighbours.",
        count="That is the number that are right. Accuracy is a proportion.",
    ),
    "fit_and_report": tuning(
        "accuracy",
        SimpleImputer(strategy="median"),
        StandardScaler(),
        KNeighborsClassifier(),
        gaps=True,
        n_neighbors=[1, 5, 15, 45],
    ),
    "my_accuracies": ask(
        Personal,
        _colony,
        _accuracies,
        tol=0.001,
        unscaled="The features have not been standardised.",
        zero="Fill the gaps with the training median, and not with zero.",
    ),
}
