"""Checks for the exercises on random forests."""

from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _ledger(rng: np.random.Generator) -> tuple:
    """Simulate a tree's nodes, by dealing each class's samples between two branches."""
    counts, left, right = [rng.integers(200, 400, 2)], np.full(15, -1), np.full(15, -1)
    for _ in range(7):
        node = rng.choice([k for k, c in enumerate(counts) if left[k] < 0 and c.min() > 1])
        left[node], right[node] = len(counts), len(counts) + 1
        sent = np.ceil(counts[node] * rng.uniform(0.1, 0.5, 2))
        counts += [sent, counts[node] - sent]
    size = np.sum(counts, axis=1)
    impurity = 1 - np.sum(np.square(counts), axis=1) / size**2
    return np.where(left < 0, -2, rng.integers(5, size=15)), left, right, size, impurity, 6


def _credit(
    feature: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    size: np.ndarray,
    impurity: np.ndarray,
    p: int,
    slip: str = "",
) -> np.ndarray:
    mass, credit = size * impurity, np.zeros(p)
    for k in np.flatnonzero(feature >= 0):
        fall = (mass[k] - mass[left[k]] - mass[right[k]]) / (size[k] if slip == "equal" else 1)
        credit[feature[k]] = fall + (slip != "last") * credit[feature[k]]
    return credit / {"raw": 1, "root": size[0]}.get(slip, credit.sum())


def _curve(rng: np.random.Generator) -> tuple:
    X = rng.integers(20, size=(40, 3)) / 4
    y = 5 + np.sin(X[:, 0]) + X[:, 1] + rng.normal(size=40)
    return X, y, int(rng.integers(4, 8)), rng.uniform(0.2, 0.7)


def _boost(X: np.ndarray, y: np.ndarray, B: int, eta: float, slip: str = "") -> np.ndarray:
    f = np.full(len(y), 0.0 if slip == "zero" else y.mean())
    for _ in range(B):
        tree = DecisionTreeRegressor(max_depth=None if slip == "deep" else 1, random_state=0)
        target = y - {"labels": 0, "stale": y.mean()}.get(slip, f)
        f += (1 if slip == "whole" else eta) * tree.fit(X, target).predict(X)
    return f


def _copied(rng: np.random.Generator) -> tuple:
    """Simulate 60 trees' predictions and bootstrap counts, for 8 people of whom 3 were copied."""
    while True:
        person = rng.permutation(np.r_[np.arange(8), rng.choice(8, 3, replace=False)])
        counts = rng.multinomial(11, np.full(11, 1 / 11), size=60)
        if np.all(np.any(counts @ np.eye(8)[person] == 0, axis=0)):
            return rng.integers(2, size=(60, 8))[:, person], counts, person


def _strangers(
    votes: np.ndarray, counts: np.ndarray, person: np.ndarray, slip: str = ""
) -> np.ndarray:
    related = person[:, None] == person
    wrong = {"rows": counts == 0, "any": (counts == 0) @ related, "met": counts @ related > 0}
    voters = wrong.get(slip, counts @ related == 0)
    return (votes * voters).sum(axis=0) / (len(votes) if slip == "all" else voters.sum(axis=0))


def _own_stumps(rng: np.random.Generator) -> tuple:
    y = rng.permutation(np.resize([1, -1], 80))
    return np.where(rng.random((3, 80)) < rng.uniform(0.15, 0.3, (3, 1)), -y, y), y


def _alphas(votes: np.ndarray, y: np.ndarray, slip: str = "") -> tuple:
    """Work from the loss itself, where the solution updates each sample's weight."""
    f, alphas = np.zeros(len(y)), []
    for called in votes:
        loss = np.exp({"fixed": 0, "sign": 1}.get(slip, -1) * y * f)
        error = loss[called != y].sum() / (len(y) if slip == "total" else loss.sum())
        alphas.append(np.log((1 - error) / error) / (1 if slip == "half" else 2))
        f += alphas[-1] * called
    return tuple(alphas)


EXERCISES = {
    "enough": Quick(
        90,
        {
            100: "Nearly. Only the part of σ² that the trees do not share is averaged away.",
            9: "That makes the excess a tenth of σ². It should be a tenth of the floor.",
            10: "With ten trees the variance is still nearly twice the floor.",
            91: "Exactly 10% above the floor is good enough.",
        },
    ),
    "credit": ask(
        Function,
        _ledger,
        _credit,
        equal="A split that few samples reach should count for less.",
        last="A feature can be asked about more than once. Add up its credits.",
        raw="Scale the credits to sum to one.",
        root="The proportions are right. Make them sum to one.",
    ),
    "boost": ask(
        Function,
        _curve,
        _boost,
        zero="Start from the mean of y.",
        deep="Those trees are fully grown. A stump asks one question.",
        labels="Each stump should learn what is still unexplained, and not y itself.",
        stale="The residuals change after every stump.",
        whole="Add only a fraction, eta, of each stump's prediction.",
    ),
    "out_of_bag": ask(
        Function,
        _copied,
        _strangers,
        rows="That is the usual out-of-bag score. A tree may have seen another copy.",
        any="Missing one of a person's copies does not mean that a tree never met her.",
        met="Those are the trees that have met her.",
        all="The voters are right, but it is a proportion of how many trees?",
    ),
    "fit_and_report": tuning(
        "roc_auc", RandomForestClassifier(20, random_state=0), max_features=[0.1, 0.5]
    ),
    "my_weights": Personal(
        _own_stumps,
        _alphas,
        {
            "The sample weights change after each stump.": partial(_alphas, slip="fixed"),
            "It is the patients whom a stump gets wrong who should gain weight.": partial(
                _alphas, slip="sign"
            ),
            "After each stump, the sample weights must again sum to one.": partial(
                _alphas, slip="total"
            ),
            "The lesson's formula for a stump's weight has a half in it.": partial(
                _alphas, slip="half"
            ),
            "Those are twice the lesson's weights.": lambda *a: 2 * np.array(_alphas(*a)),
        },
        tolerance=0.001,
    ),
}
