"""Checks for the exercises on data integration."""

from dataclasses import replace

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mlkit.exercises.kinds import Function, Personal, Quick, ask
from mlkit.exercises.tuning import tuning


def _gappy(rng: np.random.Generator) -> tuple:
    X, rows = rng.normal(5, 2, (14, rng.integers(3, 7))), rng.permutation(14)
    X[rows[[0, 1, -1]]] = np.nan
    return X, np.sort(rows[:9])


def _gap_kernel(X: np.ndarray, train: np.ndarray, slip: str = "") -> np.ndarray:
    fill = {"zero": 0, "mean": np.nanmean(X[train], axis=0)}.get(slip, np.nan)
    X = np.where(np.isnan(X), fill, X)
    known = X if slip == "leak" else X[train]
    spread = np.nanstd(known, axis=0, ddof=int(slip == "ddof"))
    Z = np.nan_to_num((X - (np.mean if slip == "gaps" else np.nanmean)(known, axis=0)) / spread)
    return Z @ Z[train].T / (1 if slip == "width" else X.shape[1])


def _network(rng: np.random.Generator) -> tuple:
    prior, A = rng.dirichlet([2, 2]), rng.dirichlet([2, 2, 2], 2)
    return prior, A, *rng.dirichlet([2, 2, 2], (2, 2, 3)), *rng.integers(3, size=2).tolist()


def _risk(
    prior: np.ndarray, A: np.ndarray, B: np.ndarray, C: np.ndarray, a: int, c: int, slip: str = ""
) -> float:
    unseen = {"even": 1 / 3, "guess": np.eye(3)[B[:, a].argmax(axis=1)]}.get(slip, B[:, a])
    paths = unseen * (C[:, c] if slip == "turned" else C[:, :, c])
    bridge = 1 if slip == "cut" else paths[:, : 2 if slip == "two" else 3].sum(axis=1)
    joint = (1 if slip == "prior" else prior) * A[:, a] * bridge
    return joint[int(slip != "control")] / (1 if slip == "joint" else joint.sum())


def _biopsies(rng: np.random.Generator) -> tuple:
    y = rng.permutation(np.arange(240) % 2)
    clinic, biopsy = (rng.normal(0.5 * y[:, None], 1, (240, 2)) + mean for mean in (0, 8))
    biopsy[rng.random(240) > np.where(y, 0.9, 0.4)] = np.nan
    return clinic, biopsy, y, np.arange(240) < 120


def _gain(
    clinic: np.ndarray, biopsy: np.ndarray, y: np.ndarray, training: np.ndarray, slip: str = ""
) -> float:
    def auc(X: np.ndarray, fitted: np.ndarray, tested: np.ndarray) -> float:
        a = fitted & training
        b = ~a if slip == "rest" else tested & ~training
        return roc_auc_score(y[b], X[b] @ LogisticRegression(tol=1e-8).fit(X[a], y[a]).coef_[0])

    has, everyone = ~np.isnan(biopsy[:, 0]), np.ones(len(y), bool)
    fitted = everyone if slip in ("same", "train") else has
    tested = everyone if slip in ("same", "test") else has
    others = {"baseline": (everyone, everyone), "unequal": (everyone, has)}
    alone = auc(clinic, *others.get(slip, (fitted, tested)))
    return auc(np.hstack([clinic, np.nan_to_num(biopsy)]), fitted, tested) - alone


def _own_sources(rng: np.random.Generator) -> tuple:
    y = rng.permutation(np.resize([1, -1], 90))
    sources = [(10, 0.3), (30, 0.15), (300, 0)]
    tables = [rng.normal(shift * y[:, None], 1, (90, p)) for p, shift in sources]
    return np.array([X @ X.T / X.shape[1] for X in tables]), y


def _trust(kernels: np.ndarray, y: np.ndarray, slip: str = "") -> np.ndarray:
    svm = SVC(kernel="precomputed", C=1, tol=1e-6)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    method = "predict" if slip == "votes" else "decision_function"
    scores = [
        svm.fit(K, y).decision_function(K)
        if slip == "seen"
        else cross_val_predict(svm, K, y, cv=3 if slip == "folds" else folds, method=method)
        for K in kernels
    ]
    return LogisticRegression(tol=1e-8).fit(np.transpose(scores), y).coef_[0]


EXERCISES = {
    "twice": Quick(
        0.2 * 0.6**2 / (0.2 * 0.6**2 + 0.8 * 0.2**2),
        {
            0.43: "That is the true chance. But naive Bayes does not know that one is a copy.",
            0.9: "Remember that most patients are controls before any test is done.",
            0.072: "That is P(case, both positive). Compare it with the same for a control.",
            2.25: "Those are the odds. Turn them into a probability.",
        },
        tolerance=0.006,
    ),
    "gap_kernel": ask(
        Function,
        _gappy,
        _gap_kernel,
        zero="A raw value of zero is not the average patient. Standardise before you fill.",
        mean="Filling the gaps first has shrunk the standard deviations.",
        gaps="Your kernel is all zeros. One gap makes an ordinary mean nan for its whole column.",
        leak="The means and standard deviations must come from training patients alone.",
        ddof="Use NumPy's usual standard deviation, which divides by n, as the lesson does.",
        width="A source's weight should not grow with its width.",
    ),
    "risk": ask(
        Function,
        _network,
        _risk,
        even="The missing variable's levels are not equally likely, given a and the class.",
        guess="Do not settle on the likeliest level: every level is possible.",
        two="There are two classes, but the missing variable has three levels.",
        turned="In each table, the parent's level comes before the variable's own.",
        cut="The last variable was measured, and is still evidence.",
        prior="The classes are not equally common.",
        control="That is the chance of being a control. Cases are class 1.",
        joint="That is a joint probability. The two classes' chances must sum to one.",
    ),
    "honest_gain": ask(
        Function,
        _biopsies,
        _gain,
        same="Nothing has changed: the gaps still give the outcome away.",
        train="The test is fair now, but the model still learns from the gaps in training.",
        test="Patients with gaps are still among those who are tested.",
        rest="You test on everyone who was not fitted, which takes in all those with gaps.",
        unequal="The clinic's model is fitted to more patients than its rival.",
        baseline="The two models must be fitted and tested on the same patients.",
        tol=1e-4,
    ),
    "fit_and_report": tuning(
        "roc_auc",
        SimpleImputer(),
        StandardScaler(),
        LogisticRegression(),
        gaps=True,
        C=[0.01, 0.1, 1],
    ),
    "my_trust": replace(
        ask(
            Personal,
            _own_sources,
            _trust,
            seen="The base learners have scored their own training patients.",
            votes="The meta-learner needs scores, and you have given it predicted classes.",
            folds="Use the shuffled folds in `inner`.",
            tol=0.02,
        ),
        view=np.squeeze,  # scikit-learn gives the weights as a table of one row
    ),
}
