"""Checks for the exercises on logistic regression."""

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _risks(rng: np.random.Generator, n: int = 80) -> tuple:
    y = rng.permutation(np.arange(n) < 0.3 * n).astype(int)
    return y, expit(rng.normal(1.5 * y - 1.5, 1))


def _test_results(rng: np.random.Generator) -> tuple:
    """Simulate risks to one decimal, so that some equal the threshold."""
    y, p = _risks(rng)
    return y, p.round(1), float(rng.choice([0.2, 0.3, 0.4]))


def _predictive_values(y: np.ndarray, p: np.ndarray, threshold: float, slip: str = "") -> tuple:
    positive = {"strict": p > threshold, "half": p >= 0.5}.get(slip, p >= threshold)
    if slip == "rates":
        return positive[y == 1].mean(), 1 - positive[y == 0].mean()
    return y[positive].mean(), 1 - y[~positive].mean()


def _start(rng: np.random.Generator) -> tuple:
    X, y = rng.normal(size=(25, 3)), rng.integers(2, size=25)
    return X, y, rng.normal(), rng.normal(size=3), rng.uniform(0.3, 0.8)


def _step(
    X: np.ndarray, y: np.ndarray, b: float, w: np.ndarray, rate: float, slip: str = ""
) -> tuple:
    log_odds = b + X @ w
    errors = (log_odds if slip == "line" else expit(log_odds)) - y
    rate = {"uphill": -rate, "sum": rate * len(y), "whole": 1}.get(slip, rate)
    return b - rate * errors.mean(), w - rate * errors @ X / len(y)


def _two_clinics(rng: np.random.Generator) -> tuple:
    return rng.uniform(0.2, 0.95, 6), rng.uniform(0.3, 0.45), rng.uniform(0.05, 0.2)


def _clinic_risk(p: np.ndarray, study: float, clinic: float, slip: str = "") -> np.ndarray:
    shift = logit(clinic) - logit(0.5 if slip == "half" else study)
    wrong = {"unchanged": p, "scaled": p * clinic / study, "odds": np.exp(logit(p) + shift)}
    return wrong.get(slip, expit(logit(p) + (-shift if slip == "inverse" else shift)))


def _rule_out(y: np.ndarray, p: np.ndarray, slip: str = "") -> tuple:
    cases = np.sort(p[y == 1])
    threshold = cases[{"all": 0, "strict": 2}.get(slip, len(cases) // 10)]
    return threshold, np.mean(p[y == 0] < threshold)


EXERCISES = {
    "predicted_risk": Quick(
        expit(-1),
        {
            -1: "That is the log-odds. Turn it into a probability.",
            0.368: "Those are the odds. Turn them into a probability.",
            0.731: "That is the chance of being free of it. Look at the sign in the exponent.",
        },
        tolerance=0.005,
    ),
    "predictive_values": ask(
        Function,
        _test_results,
        _predictive_values,
        rates="Those are the sensitivity and specificity. Start from the test's result.",
        strict="A risk that equals the threshold counts as positive.",
        half="The threshold is not always 0.5.",
    ),
    "descent_step": ask(
        Function,
        _start,
        _step,
        line="Turn the log-odds into probabilities before you find the errors.",
        uphill="That step goes uphill. Move against the gradient.",
        sum="The loss is a mean over the samples, and so is its gradient.",
        whole="The step has not been multiplied by the learning rate.",
    ),
    "clinic_risk": ask(
        Function,
        _two_clinics,
        _clinic_risk,
        unchanged="Nothing has changed: those are still the risks in the study.",
        scaled="It is the odds that are multiplied, and not the probabilities.",
        odds="Those are odds. Turn them back into probabilities.",
        inverse="The factor is upside down: a rarer disease should lower the risks.",
        half="The study's prevalence is not always one half.",
    ),
    "fit_and_report": tuning("roc_auc", StandardScaler(), LogisticRegression(), C=[0.01, 0.1, 1]),
    "my_test": ask(
        Personal,
        lambda rng: _risks(rng, 100),
        _rule_out,
        tol=0.001,
        all="That catches every case. A higher threshold still catches 90%.",
        strict="A sensitivity of exactly 90% is enough, so go one case higher.",
    ),
}
