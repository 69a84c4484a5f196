"""One repeat of `compare` against scikit-learn and scikit-survival, with the same folds and grids.

mlkit runs all five outer folds. A peer runs only the first, and its time is multiplied. Name parts
of labels to run only some cases.
"""

import sys
import warnings

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoCV, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from timing import report, timed

import mlkit
from mlkit.models.learners import LEARNERS

warnings.simplefilter("ignore", ConvergenceWarning)
warnings.filterwarnings("ignore", "all coefficients are zero")
STUDIES = {
    "classes": mlkit.simulate.linear(200, 2000, informative=20, auc=0.97, seed=11).study,
    "numeric": mlkit.simulate.regression(200, 2000, informative=10, r2=0.7, seed=11).study,
    "survival": mlkit.simulate.survival(200, 2000, informative=5, effect=1.5, seed=11).study,
}


def searched(model, translated=lambda setting, samples: setting):
    """Return what makes a `GridSearchCV` of `model`, given mlkit's grid and inner folds."""

    def peer(grid, inner):
        pipeline = make_pipeline(StandardScaler(), model)
        step, samples = pipeline.steps[-1][0], len(inner[0][0])
        settings = [{f"{step}__{k}": [v] for k, v in translated(s, samples).items()} for s in grid]
        scoring = "roc_auc" if is_classifier(model) else None
        return GridSearchCV(pipeline, settings, scoring=scoring, cv=inner)

    return peer


def penalties(grid, samples=1):
    return np.array([1 / (setting["C"] * samples) for setting in grid])


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def learner(name):
    return searched(LEARNERS[name].classifier(random_state=0, **LEARNERS[name].fixed))


def forest(grid, inner):
    return RandomForestClassifier(500, random_state=0)


# liblinear penalises the intercept, unless that is scaled out of the penalty's reach.
LASSO = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=100, tol=1e-5)
# saga is the only solver for the elastic net. It is stopped early, which flatters it.
ELASTIC_NET = LogisticRegression(l1_ratio=0.5, solver="saga", max_iter=100)
# So is Coxnet, which takes many minutes to converge from a cold start at the weakest penalties.
COXNET = CoxnetSurvivalAnalysis(l1_ratio=1, max_iter=1000)
CASES = [
    ("classes", "gp_mkl", "500-tree forest", forest),
    ("classes", "forest", "500-tree forest", forest),
    ("classes", "ridge", "GridSearchCV", searched(LogisticRegression(tol=1e-6, max_iter=10_000))),
    ("classes", "lasso", "GridSearchCV", searched(LASSO)),
    ("classes", "elastic_net", "GridSearchCV", searched(ELASTIC_NET)),
    ("classes", "linear_svm", "GridSearchCV", searched(SVC(kernel="linear"))),
    ("classes", "rbf_svm", "GridSearchCV", searched(SVC())),
    *(("classes", name, "GridSearchCV", learner(name)) for name in ["boosting", "tree", "mlp"]),
    ("numeric", "ridge", "GridSearchCV", searched(Ridge(), lambda s, n: {"alpha": 1 / s["C"]})),
    ("numeric", "ridge", "RidgeCV", lambda g, inner: scaled(RidgeCV(penalties(g), cv=inner))),
    ("numeric", "ridge", "RidgeCV, leaving one out", lambda g, _: scaled(RidgeCV(penalties(g)))),
    ("numeric", "lasso", "GridSearchCV", searched(Lasso(), lambda s, n: {"alpha": 1 / s["C"] / n})),
    (
        "numeric",
        "lasso",
        "LassoCV",
        lambda grid, inner: scaled(LassoCV(alphas=penalties(grid, len(inner[0][0])), cv=inner)),
    ),
    (
        "survival",
        "lasso",
        "Coxnet under GridSearchCV",
        searched(COXNET, lambda s, n: {"alphas": [1 / s["C"] / n]}),
    ),
]


def run(kind, name, peer_name, make_peer):
    study = STUDIES[kind]
    result, seconds = timed(lambda: mlkit.compare(study, [name], repeats=1), runs=3)
    (*_, train, test), found = result.by_fold(name)[0]
    X, outcome = study.X.to_numpy(), study.outcome[train]
    grid = [] if found.tuning is None else found.tuning.drop(columns="score").to_dict("records")
    y = Surv.from_arrays(outcome.event, outcome.time) if kind == "survival" else outcome.targets[0]
    peer = make_peer(grid, outcome.splits(None, 5, 0))
    _, peer_seconds = timed(lambda: peer.fit(X[train], y))
    if hasattr(peer, "predict_proba"):
        scores = peer.predict_proba(X[test])[:, 1]
    else:
        scores = getattr(peer, "decision_function", peer.predict)(X[test])
    theirs = study.outcome[test].tuning_score(scores[:, None], outcome)
    remark = f"First fold: {result.scores['score'].iloc[0]:.3f} against {theirs:.3f}."
    report(f"{kind}, {name}", seconds, 5 * peer_seconds, peer_name, remark)


for case in CASES:
    if all(word in " ".join(case[:3]) for word in sys.argv[1:]):
        run(*case)
