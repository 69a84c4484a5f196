"""Checks for the exercises on kernels."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from mlkit import kernels
from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _features(X: np.ndarray, gamma: float, slip: str = "") -> np.ndarray:
    s, t = X.T * (gamma if slip == "root" else np.sqrt(gamma))
    two = {"two": 1, "whole": 2}.get(slip, np.sqrt(2))
    columns = [np.ones(len(X)), two * s, two * t, s**2, two * s * t, t**2]
    return np.column_stack(columns[{"constant": 1, "linear": 3}.get(slip, 0) :])


def _dot_products(features: np.ndarray) -> np.ndarray:
    """Return the kernel matrix of the nine samples, or zeros if they do not have a row each."""
    features = np.asarray(features, dtype=float)
    return features @ features.T if features.shape[:-1] == (9,) else np.zeros((9, 9))


def _batches(rng: np.random.Generator) -> tuple:
    """Simulate training samples in unequal classes, and a new batch made up of cases."""
    y, units = rng.permutation(np.resize([1, -1, -1], 21)), rng.uniform(0.5, 4, 3)
    return (rng.normal(size=(21, 3)) + y[:, None]) * units, y, rng.normal(1, 1, (5, 3)) * units


def _grams(rng: np.random.Generator) -> tuple:
    X, y, X_new = _batches(rng)
    return (X_new @ X.T / 20 + 1) ** 2, (X @ X.T / 20 + 1) ** 2, y


def _nearer(K_new: np.ndarray, K: np.ndarray, y: np.ndarray, slip: str = "") -> np.ndarray:
    def distance(members: np.ndarray) -> np.ndarray:
        within = K[np.ix_(members, members)]
        length = {"length": 0, "diagonal": within.diagonal().mean()}.get(slip, within.mean())
        return length - (1 if slip == "two" else 2) * K_new[:, members].mean(axis=1)

    return distance(y < 0) - distance(y > 0)


def _scores(X: np.ndarray, y: np.ndarray, X_new: np.ndarray, slip: str = "") -> np.ndarray:
    seen = np.vstack([X, X_new]) if slip == "pooled" else X
    mean, sd = seen.mean(axis=0), 1 if slip == "raw" else seen.std(axis=0, ddof=slip == "ddof")
    Z_new = {"own": scale(X_new), "unscaled": X_new}.get(slip, (X_new - mean) / sd)
    return SVC(gamma=1 / X.shape[1]).fit((X - mean) / sd, y).decision_function(Z_new)


def _swabs(rng: np.random.Generator) -> tuple:
    proportions = rng.dirichlet(np.full(8, 0.6), size=40)
    return (rng.multinomial(rng.integers(200, 3000, 40), proportions),)


def _spectrum(counts: np.ndarray, slip: str = "") -> tuple:
    table = counts if slip == "counts" else counts / counts.sum(axis=1, keepdims=True)
    D = cdist(table, table, "braycurtis")
    values = np.linalg.eigvalsh(1 - D if slip == "uncentred" else kernels.centre(1 - D))
    variance = values[-1] / {"n": 1, "ddof": len(D) - 1}.get(slip, len(D))
    return np.linalg.eigvalsh(np.exp(-((1 - D if slip == "alike" else D) ** 2)))[0], variance


EXERCISES = {
    "new_gamma": Quick(
        0.5 / 10**2,
        {
            0.05: "The kernel uses the squared distance. By how much has that grown?",
            0.5: "The distances have changed, so the same γ gives a different kernel.",
            5: "The distances have grown. Should γ rise or fall to make up for it?",
            50: "The factor is right, but should γ rise or fall when distances grow?",
        },
    ),
    "features": Function(
        lambda rng: (rng.normal(size=(9, 2)), rng.uniform(0.2, 3)),
        _features,
        {
            "Return a table with a row for each sample.": lambda *a: _features(*a).T,
            "Terms that appear twice need a factor.": partial(_features, slip="two"),
            "The two samples must share each factor of 2.": partial(_features, slip="whole"),
            "Both samples bring their factor of γ to the dot product, so it counts twice.": partial(
                _features, slip="root"
            ),
            "Every dot product is 1 too small.": partial(_features, slip="constant"),
            "Those are just the squares and the product. What does the added 1 bring?": partial(
                _features, slip="linear"
            ),
        },
        view=_dot_products,
    ),
    "nearer_mean": Function(
        _grams,
        _nearer,
        {
            "The sign is reversed: nearer to the cases is positive.": lambda *a: -_nearer(*a),
            "The two means have different lengths, which do not cancel.": partial(
                _nearer, slip="length"
            ),
            "A mean's squared length involves every pair in its class.": partial(
                _nearer, slip="diagonal"
            ),
            "Return the scores, not just their signs.": lambda *a: np.sign(_nearer(*a)),
            "The cross term of a square appears twice.": partial(_nearer, slip="two"),
        },
    ),
    "honest_scores": ask(
        Function,
        _batches,
        _scores,
        0.005,
        own="The new batch is still scaled by its own mean and SD.",
        pooled="You scaled both batches together, so new patients shape the model.",
        raw="The RBF kernel still needs standardised genes.",
        unscaled="The new batch needs scaling too.",
        ddof="Very close. Keep StandardScaler's SD, dividing by n.",
    ),
    "fit_and_report": tuning("roc_auc", StandardScaler(), SVC(), gamma=[0.01, 0.1, 1, 10]),
    "my_spectrum": ask(
        Personal,
        _swabs,
        _spectrum,
        0.0002,
        counts="Turn the counts into proportions first.",
        uncentred="Kernel PCA needs a centred kernel.",
        n="The second is an eigenvalue, not yet a variance.",
        ddof="Here the variance divides by n, not by one fewer.",
        alike="D is a dissimilarity, and you used the similarity.",
    ),
}
