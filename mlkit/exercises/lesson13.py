"""Checks for the exercises on confounding."""

import numpy as np
from scipy.special import expit
from scipy.stats import false_discovery_control
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _hospitals(rng: np.random.Generator) -> tuple:
    """Simulate three hospitals that differ in size, prevalence, offset and the marker's worth."""
    hospital = np.repeat([0, 1, 2], [40, 70, 150])
    y = rng.binomial(1, np.array([0.5, 0.3, 0.85])[hospital])
    return y, rng.normal(hospital * (1 + y)), hospital


def _stratified(y: np.ndarray, score: np.ndarray, stratum: np.ndarray, slip: str = "") -> float:
    if slip == "pooled":
        return roc_auc_score(y, score)
    strata = [stratum == value for value in np.unique(stratum)]
    pairs = [y[rows].sum() * (1 - y[rows]).sum() for rows in strata]
    weights = {"equal": np.ones(len(strata)), "sizes": np.sum(strata, axis=1)}.get(slip, pairs)
    return np.average([roc_auc_score(y[rows], score[rows]) for rows in strata], weights=weights)


def _p_values(rng: np.random.Generator) -> tuple:
    """Make the two smallest p-values fail their own thresholds, and later ones pass."""
    small = rng.uniform(0.0055, 0.006, int(rng.integers(4, 8)))
    p = np.r_[small, rng.uniform(0.04, 0.049, 3), rng.uniform(0.2, 1, 20 - len(small) - 3)]
    return rng.permutation(p), 0.05


def _discoveries(p: np.ndarray, rate: float, slip: str = "") -> int:
    passes = np.sort(p) <= rate * np.arange(1, len(p) + 1) / len(p)
    wrong = {"raw": p <= rate, "each": passes, "stopped": np.cumprod(passes)}
    return int(np.sum(wrong.get(slip, false_discovery_control(p) <= rate)))


def _aged(rng: np.random.Generator) -> tuple:
    z = rng.normal(size=100)
    y = rng.binomial(1, expit(2 * z))
    return rng.normal(z + y), y, z


def _partial(x: np.ndarray, y: np.ndarray, z: np.ndarray, slip: str = "") -> float:
    x_left, y_left = (v - np.polyval(np.polyfit(z, v, 1), z) for v in (x, y))
    wrong = {"raw": (x, y), "feature": (x_left, y), "outcome": (x, y_left)}
    return np.corrcoef(*wrong.get(slip, (x_left, y_left)))[0, 1]


def _cohort(rng: np.random.Generator) -> tuple:
    z = rng.normal(size=150)
    e = expit(1.5 * z)
    y = rng.binomial(1, e)
    return y, rng.normal(z + 0.5 * y), e


def _weighted(y: np.ndarray, score: np.ndarray, e: np.ndarray, slip: str = "") -> tuple:
    weights = {"risk": e, "backwards": 1 - np.abs(y - e)}.get(slip, np.abs(y - e))
    return roc_auc_score(y, score), roc_auc_score(y, score, sample_weight=weights)


EXERCISES = {
    "batch_auc": Quick(
        0.8,
        {
            0.64: "A case and a control from the same batch tie, and a tie counts as a half.",
            0.96: "A tie counts as a half, and you have counted it as a win.",
            0.5: "That is the AUC within a batch. Most pairs come from different batches.",
        },
        tolerance=0.001,
    ),
    "stratified_auc": ask(
        Function,
        _hospitals,
        _stratified,
        pooled="That is the pooled AUC, which also compares patients of different strata.",
        equal="The strata have equal weights. Weight each by its number of pairs.",
        sizes="The weights are the numbers of samples. A pair is one case and one control.",
    ),
    "discoveries": ask(
        Function,
        _p_values,
        _discoveries,
        raw="That counts the p-values below the rate, with no allowance for the number of tests.",
        each="Accept every p-value up to the last that passes, even those that fail on the way.",
        stopped="Do not stop at the first failure, or hold every p-value to the first threshold.",
    ),
    "partial_correlation": ask(
        Function,
        _aged,
        _partial,
        raw="That is the plain correlation, with age still in both.",
        feature="Age has been taken out of the feature. Take it out of the outcome too.",
        outcome="Age has been taken out of the outcome. Take it out of the feature too.",
    ),
    "fit_and_report": tuning("roc_auc", StandardScaler(), LogisticRegression(), C=[0.001, 0.1, 10]),
    "my_aucs": ask(
        Personal,
        _cohort,
        _weighted,
        tol=0.001,
        risk="Only a control has the weight e. A case has 1 - e.",
        backwards="Those weights favour the unsurprising samples. Use the size of the residual.",
    ),
}
