"""Checks for the exercises on neural networks and backpropagation."""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit, softmax
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _network(rng: np.random.Generator, sizes: list[int]) -> list:
    return [(0.7 * rng.normal(size=s), 0.3 * rng.normal(size=s[1])) for s in pairwise(sizes)]


def _any_depth(rng: np.random.Generator) -> tuple:
    return _network(rng, [3, *[5, 4, 6][: rng.integers(1, 4)], 1]), rng.normal(size=(7, 3))


def _sensitivity(net: list, X: np.ndarray, slip: str = "") -> np.ndarray:
    """Carry the gradients forwards, as (tumours, inputs, neurons): the solution goes backwards."""
    A, gradients = X, np.eye(X.shape[1]) * np.ones((len(X), 1, 1))
    for W, b in net[:-1]:
        A = np.tanh(A @ W + b)
        steepness = {"flat": A**0, "twice": 1 - np.tanh(A) ** 2}.get(slip, 1 - A**2)
        gradients = gradients @ W * steepness[:, None]
    W, b = net[-1]
    chance = expit(A @ W + b)
    scale = {"chance": chance * (1 - chance), "inputs": 1 - X**2}.get(slip, 1)
    return (gradients @ W)[:, :, 0] * scale


def _last_layer(rng: np.random.Generator) -> tuple:
    classes = int(rng.integers(3, 5))
    Y = np.eye(classes)[rng.permutation(np.arange(12) % classes)]
    return rng.uniform(-1, 1, (12, 5)), *_network(rng, [5, classes])[0], Y


def _softmax_gradients(
    A: np.ndarray, W: np.ndarray, b: np.ndarray, Y: np.ndarray, slip: str = ""
) -> tuple:
    F = A @ W + b
    wrong = {"sigmoid": expit(F), "columns": softmax(F, axis=0), "all": softmax(F)}
    signals = (wrong.get(slip, softmax(F, axis=1)) - Y) * (Y if slip == "true" else 1)
    signals /= {"sum": 1, "sign": -len(Y)}.get(slip, len(Y))
    return A.T @ signals, signals.sum(axis=0)


def _auc(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the AUC of each row of scores, among which there are no ties."""
    return (scores[:, y == 1, None] > scores[:, None, y == 0]).mean(axis=(1, 2))


def _candidates(rng: np.random.Generator) -> tuple:
    """Simulate held-out scores on which each half of the patients has its own clear winner."""
    while True:
        y = rng.permutation(np.arange(60) % 2)
        scores = rng.normal(size=(12, 60)) + 0.5 * y
        halves = np.array([_auc(scores[:, k::2], y[k::2]) for k in (0, 1)])
        if np.diff(np.sort(halves))[:, -1].min() > 0 and np.ptp(halves.argmax(axis=1)):
            return scores, y


def _honest_auc(scores: np.ndarray, y: np.ndarray, slip: str = "") -> float:
    even, odd = (_auc(scores[:, k::2], y[k::2]) for k in (0, 1))
    everyone = _auc(scores, y)
    wrong = {
        "unchanged": everyone.max(),
        "same half": (even.max() + odd.max()) / 2,
        "all choose": (even + odd)[everyone.argmax()] / 2,
        "all test": (everyone[even.argmax()] + everyone[odd.argmax()]) / 2,
        "one way": odd[even.argmax()],
        "other way": even[odd.argmax()],
    }
    return wrong.get(slip, (odd[even.argmax()] + even[odd.argmax()]) / 2)


def _own_network(rng: np.random.Generator) -> tuple:
    X = rng.normal(size=(40, 3))
    return _network(rng, [3, 6, 1]), X, 1.0 * (np.abs(X[:, 0] + X[:, 1]) < 1)


def _step(net: list, X: np.ndarray, y: np.ndarray, slip: str = "") -> tuple:
    (W, b), (v, c) = net
    costs, decay = [], 0 if slip == "no decay" else 0.1
    for _ in range(2):
        A = np.tanh(X @ W + b) if slip == "tanh" else np.maximum(0, X @ W + b)
        f, penalty = (A @ v + c)[:, 0], 0.05 * (np.sum(W**2) + np.sum(v**2))
        costs.append(np.mean(np.logaddexp(0, f) - y * f) + (slip != "bare") * penalty)
        out = (expit(f) - y)[:, None] / len(y)
        hidden = out @ v.T * (1 - A**2 if slip in ("tanh", "derivative") else A > 0)
        W, b = W - 0.5 * (X.T @ hidden + decay * W), b - 0.5 * hidden.sum(axis=0)
        v, c = v - 0.5 * (A.T @ out + decay * v), c - 0.5 * out.sum(axis=0)
    return tuple(costs)


EXERCISES = {
    "weight_gradient": Quick(
        5 * (1 - 0.5**2) * (2 * 0.7 - 1 * 0.2),
        {
            0.9: "That is the neuron's error signal. One more step gives the weight's gradient.",
            6: "The nudge has to pass through the neuron's activation function too.",
            1.5: "That uses the sigmoid's derivative, and this neuron is a tanh.",
            0.45: "A weight's gradient depends on its input, not on the neuron's output.",
            3.375: "Error signals pass backwards along the weights, which scale them.",
            -4.5: "That is the way downhill. The gradient points uphill.",
        },
    ),
    "sensitivity": Function(
        _any_depth,
        _sensitivity,
        {
            "A nudge passes through each activation function as well as the weights.": partial(
                _sensitivity, slip="flat"
            ),
            "Activations have been through the tanh already.": partial(_sensitivity, slip="twice"),
            "Those are the probability's derivatives. We want the score's.": partial(
                _sensitivity, slip="chance"
            ),
            "The inputs have no activation function.": partial(_sensitivity, slip="inputs"),
        },
        tolerance=0.01,  # finite differences are a fair answer too
    ),
    "softmax_gradients": ask(
        Function,
        _last_layer,
        _softmax_gradients,
        sigmoid="Separate sigmoids give probabilities that do not add up to one.",
        columns="Probabilities should add up to one over the classes, not the tumours.",
        all="Each tumour needs its own denominator.",
        true="The wrong classes count too: their scores are in the denominator.",
        sum="J is an average, and you have the gradients of the sum.",
        sign="Check the sign: raising the true class's score lowers the loss.",
    ),
    "honest_auc": Function(
        _candidates,
        _honest_auc,
        {
            "Nothing has changed: the same patients choose and test.": partial(
                _honest_auc, slip="unchanged"
            ),
            "Each half is judging the network that it chose itself.": partial(
                _honest_auc, slip="same half"
            ),
            "The judges helped to choose the network.": partial(_honest_auc, slip="all choose"),
            "The half that chose the network is among its judges.": partial(
                _honest_auc, slip="all test"
            ),
            "That is one way round. Now swap jobs.": partial(_honest_auc, slip="one way"),
            "That is one way round. Take the other too.": partial(_honest_auc, slip="other way"),
        },
    ),
    "fit_and_report": tuning(
        "roc_auc",
        StandardScaler(),
        MLPClassifier([4], "tanh", solver="lbfgs", max_iter=1000, random_state=0),
        alpha=[0.3, 3, 10],
    ),
    "my_step": Personal(
        _own_network,
        _step,
        {
            "That is for tanh, and your hidden neurons are ReLUs.": partial(_step, slip="tanh"),
            "The forward pass is right, but the backward still has tanh's derivative.": partial(
                _step, slip="derivative"
            ),
            "J includes the penalty.": partial(_step, slip="bare"),
            "The penalty has a gradient too.": partial(_step, slip="no decay"),
        },
        tolerance=0.001,
    ),
}
