"""Checks for the exercises on decision trees."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _gini(y: np.ndarray) -> float:
    return np.mean(y[:, None] != y)


def _doses(rng: np.random.Generator) -> tuple:
    """Simulate a step, with tied values of x and an outlier that tempts a tiny branch."""
    x = rng.integers(25, size=40) / 2
    y = 1.5 * (x > rng.uniform(2, 10)) + rng.normal(size=40)
    return x, y + 12 * rng.random() * (x == x.max()), int(rng.integers(4, 9))


def _best_cut(x: np.ndarray, y: np.ndarray, smallest: int, slip: str = "") -> tuple:
    values, cuts, ddof = np.unique(x), [], int(slip == "ddof")
    for low, high in zip(values[:-1], values[1:], strict=True):
        sides = y[x <= low], y[x > low]
        if min(map(len, sides)) >= {"any": 1, "strict": smallest + 1}.get(slip, smallest):
            sizes = None if slip == "unweighted" else [len(side) for side in sides]
            left = np.average([side.var(ddof=ddof) for side in sides], weights=sizes)
            cuts.append((y.var(ddof=ddof) - left, low if slip == "value" else (low + high) / 2))
    return max(cuts)[::-1]


def _overgrown(rng: np.random.Generator) -> tuple:
    """Simulate noisy XOR in half of the space, and grow a tree that has to look ahead for it."""
    X = rng.uniform(-1, 1, (120, 3))
    basal = (X[:, 0] > 0) & (X[:, 1] * X[:, 2] > 0)
    y = np.where(basal ^ (rng.random(120) < 0.1), "Basal", "LumA")

    def grow(X: np.ndarray, y: np.ndarray, depth: int) -> Any:
        if depth == 5 or _gini(y) == 0:
            return max(sorted(y), key=list(y).count)
        t = np.median(X[:, depth % 3])
        yes = X[:, depth % 3] <= t
        return depth % 3, t, grow(X[yes], y[yes], depth + 1), grow(X[~yes], y[~yes], depth + 1)

    return grow(X, y, 0), X, y, rng.uniform(0.004, 0.012), len(y)


def _prune(node: Any, X: np.ndarray, y: np.ndarray, lam: float, n: int, slip: str = "") -> tuple:
    impurity = _gini(y) * {"unweighted": 1}.get(slip, len(y) / n)
    closed = impurity + lam * (slip != "free"), 1
    if not isinstance(node, tuple):
        return closed
    yes = X[:, node[0]] <= node[1]
    if slip == "greedy" and impurity - sum(_gini(y[s]) * s.sum() / n for s in (yes, ~yes)) < lam:
        return closed
    a, b = (_prune(node[k], X[s], y[s], lam, n, slip) for k, s in [(2, yes), (3, ~yes)])
    kept = a[0] + b[0], a[1] + b[1]
    return kept if slip == "never" else min(closed, kept)


def _patients(rng: np.random.Generator) -> tuple:
    X = rng.normal(size=(150, 4))
    return X, 1 * (X[:, 0] + 1.5 * rng.normal(size=150) > 0.5), rng.permutation(150) % 5


def _honest_risk(X: np.ndarray, y: np.ndarray, fold: np.ndarray, slip: str = "") -> float:
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=0)
    flagged = np.zeros(len(y), dtype=bool)
    for k in np.unique(fold):
        train = (fold != k) | (slip == "seen")
        flagged[fold == k] = tree.fit(X[train], y[train]).predict(X[fold == k])
    if slip == "folds":
        return np.mean([y[flagged & (fold == k)].mean() for k in np.unique(fold[flagged])])
    wrong = {"accuracy": np.mean(flagged == y), "found": flagged[y == 1].mean()}
    return wrong.get(slip, y[flagged].mean())


def _own_hospitals(rng: np.random.Generator) -> tuple:
    """Simulate five hospitals, whose best division is not a threshold on their codes."""
    while True:
        hospital = rng.permutation(120) % 5
        mixes = rng.permutation([[0.6, 0.2, 0.2]] * 2 + [[0.15, 0.2, 0.65]] * 3)
        y = rng.multinomial(1, mixes[hospital]).argmax(axis=1)
        if np.ptp(_gains(hospital, y)) > 0.001:
            return hospital, np.array(["Basal", "Her2", "LumA"])[y]


def _gains(hospital: np.ndarray, y: np.ndarray, slip: str = "") -> tuple:
    def gain(answers: np.ndarray) -> float:
        parts = [y[answers == answer] for answer in np.unique(answers)]
        sizes = None if slip == "unweighted" else [len(part) for part in parts]
        return _gini(y) - np.average([_gini(part) for part in parts], weights=sizes)

    wrong: dict[str, Any] = {"single": np.eye(5), "five": [range(5)]}
    groups = wrong.get(slip, product([0, 1], repeat=5))
    numbered = max(gain(hospital <= t) for t in range(4))
    return numbered, max(gain(np.array(group)[hospital]) for group in groups)


EXERCISES = {
    "first_gain": Quick(
        0.5 - 16 / 20 * (1 - (6 / 16) ** 2 - (10 / 16) ** 2),
        {
            0.266: "The branches are of different sizes, and should count accordingly.",
            0.375: "That is the impurity that is left. The gain is how far it fell.",
            0.031: "Each branch counts only in proportion to its size.",
            0.236: "That is the gain in entropy. Use the Gini impurity.",
            0.2: "That is the fall in the error rate. Use the Gini impurity.",
        },
        tolerance=0.001,
    ),
    "best_cut": Function(
        _doses,
        _best_cut,
        {
            "Return the threshold first, and then its gain.": lambda *a: _best_cut(*a)[::-1],
            "One of your branches holds too few samples.": partial(_best_cut, slip="any"),
            "A branch of exactly `smallest` samples is allowed.": partial(_best_cut, slip="strict"),
            "Count each branch in proportion to its size.": partial(_best_cut, slip="unweighted"),
            "The gain is right. Put the threshold midway between two distinct values.": partial(
                _best_cut, slip="value"
            ),
            "Here a variance divides by the number of samples, not by one fewer.": partial(
                _best_cut, slip="ddof"
            ),
        },
        tries=12,
    ),
    "prune": ask(
        Function,
        _overgrown,
        _prune,
        unweighted="A leaf's impurity counts by the proportion of all n samples that it holds.",
        free="Every leaf adds λ to the cost.",
        greedy="You judged a question by its own gain, not by all that hangs from it.",
        never="That is the whole tree. Some branches cost more than a leaf would.",
    ),
    "honest_risk": ask(
        Function,
        _patients,
        _honest_risk,
        seen="The tree that flags a patient has already seen her outcome.",
        folds="Pool the flagged patients first: some folds have more of them than others.",
        accuracy="That is the accuracy. The risk is about the flagged patients alone.",
        found="That is the proportion of cases who are flagged. Turn it round.",
    ),
    "fit_and_report": tuning(
        "accuracy", DecisionTreeClassifier(random_state=0), max_depth=[1, 2, 3, 5]
    ),
    "my_gains": ask(
        Personal,
        _own_hospitals,
        _gains,
        1e-4,
        unweighted="Count each branch in proportion to its size.",
        single="A group may hold more than one hospital.",
        five="The question must have two answers, not five.",
    ),
}
