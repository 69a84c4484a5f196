"""Checks for the exercises on numbers and survival."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning
from mlkit.outcomes.survival import concordance, kaplan_meier


def _relatives(rng: np.random.Generator) -> tuple:
    return rbf_kernel(rng.normal(size=(20, 3))), rng.normal(size=20), rng.uniform(0.2, 0.4)


def _likelihood(K: np.ndarray, y: np.ndarray, h2: float, slip: str = "") -> float:
    signal, noise = {"swapped": (1 - h2, h2), "noise": (h2, 1.0)}.get(slip, (h2, 1 - h2))
    covariance = signal * K + noise * np.eye(len(y))
    terms = {
        "misfit": y @ np.linalg.solve(covariance, y),
        "determinant": np.linalg.slogdet(covariance)[1],
        "constant": len(y) * np.log(2 * np.pi),
    }
    return -sum(value for name, value in terms.items() if name != slip) / 2


def _followed(rng: np.random.Generator) -> tuple:
    """Simulate times with no ties, whether each is an event, and scores that predict them."""
    score = rng.normal(size=80)
    death, leaves = rng.exponential(4 * np.exp(-score)), rng.exponential(7, 80)
    return np.minimum(death, leaves), death <= leaves, score


def _partial(time: np.ndarray, event: np.ndarray, f: np.ndarray, slip: str = "") -> float:
    at_risk = time >= time[:, None]
    at_risk = {"everyone": at_risk | True, "uncensored": at_risk & event}.get(slip, at_risk)
    counted = np.ones_like(event) if slip == "censored" else event
    total = np.sum(f[counted] - np.log(at_risk[counted] @ np.exp(f)))
    return -total / len(f) if slip == "loss" else total


def _risk(time: np.ndarray, event: np.ndarray, horizon: float, slip: str = "") -> float:
    early = event & (time <= horizon)
    survival = float(kaplan_meier(time, event, horizon))
    known = early | (time > horizon)
    wrong = {"survival": survival, "alive": early.mean(), "dropped": early[known].mean()}
    return wrong.get(slip, 1 - survival)


def _c_indices(time: np.ndarray, event: np.ndarray, score: np.ndarray, slip: str = "") -> tuple:
    event = np.ones_like(event) if slip == "censored" else event
    score = -score if slip == "reversed" else score
    return tuple(float(concordance(time, event, s)) for s in (score, np.sign(score)))


EXERCISES = {
    "surviving": Quick(
        4 / 5 * 2 / 3,
        {
            0.6: "The patient who left at year 2 is not in the risk set at year 3.",
            0.4: "The patient who left at year 2 did not die.",
            0.5: "The patient who left at year 2 was in the risk set at year 1.",
            7 / 15: "That is the probability of dying by then.",
        },
        tolerance=0.001,
    ),
    "heritability_likelihood": ask(
        Function,
        _relatives,
        _likelihood,
        swapped="The heritability multiplies the kernel, and the rest is noise.",
        noise="The variances must add up to one, so the noise has 1 - h2.",
        determinant="The determinant's term is missing.",
        constant="The constant term, with 2π in it, is missing.",
    ),
    "log_partial_likelihood": ask(
        Function,
        _followed,
        _partial,
        everyone="A risk set holds only those who are still being followed at that time.",
        uncensored="Censored patients belong in the risk sets until they leave.",
        censored="Only an event adds a term to the sum.",
        loss="That is the lesson's loss. Return the log likelihood itself.",
    ),
    "honest_risk": ask(
        Function,
        lambda rng: (*_followed(rng)[:2], rng.uniform(4, 6)),
        _risk,
        survival="That is the probability of no event. The risk is the rest.",
        alive="Those censored early are still counted as free of the event.",
        dropped="Dropping those censored early overstates the risk. Use them until they leave.",
    ),
    "fit_and_report": tuning("r2", StandardScaler(), KernelRidge(kernel="rbf"), alpha=[0.1, 1, 10]),
    "my_c": ask(
        Personal,
        _followed,
        _c_indices,
        tol=0.001,
        censored="A pair is comparable only if its earlier time is an event.",
        reversed="A higher score means a higher hazard, and so an earlier event.",
    ),
}
