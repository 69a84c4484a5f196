"""`compare` against converged `GridSearchCV` on a `Pipeline`, with the same folds and grids.

mlkit runs all five outer folds. The reference runs only the first, and its time is multiplied.
"""

import sys
import warnings

from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import report, timed

import mlkit
from mlkit import folds
from mlkit.models.learners import LEARNERS

warnings.simplefilter("ignore", ConvergenceWarning)
REFERENCES = {
    "ridge": LogisticRegression(tol=1e-6, max_iter=10_000),
    # liblinear penalises the intercept, unless that is scaled out of the penalty's reach.
    "lasso": LogisticRegression(
        l1_ratio=1, solver="liblinear", intercept_scaling=100, tol=1e-5, max_iter=1000
    ),
    # saga is the only solver for this. It is stopped early, which flatters it.
    "elastic_net": LogisticRegression(l1_ratio=0.5, solver="saga", max_iter=100),
    "linear_svm": SVC(kernel="linear"),
    "rbf_svm": SVC(),
} | {name: learner(**fixed) for name, (learner, fixed, *_) in LEARNERS.items()}

study = mlkit.simulate.linear(200, 2000, informative=20, auc=0.97, seed=11).study
X, y = study.X.to_numpy(), (study.y == "case").to_numpy()
for name in sys.argv[1:] or REFERENCES:
    result, seconds = timed(lambda name=name: mlkit.compare(study, [name], repeats=1), runs=2)
    (*_, train, test), outcome = result.by_fold(name)[0]
    grid = [
        {f"model__{k}": [v] for k, v in s.items()}
        for s in outcome.tuning.drop(columns="score").to_dict("records")
    ]
    inner = folds.stratified(y[train], None, 5, 0)
    pipeline = Pipeline([("scale", StandardScaler()), ("model", REFERENCES[name])])
    if "random_state" in REFERENCES[name].get_params():
        pipeline.set_params(model__random_state=0)
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=inner)
    if name == "forest":  # nothing to tune: the inner folds calibrate
        search = CalibratedClassifierCV(
            pipeline.set_params(model__n_estimators=500), cv=inner, ensemble=False
        )
    _, peer_seconds = timed(lambda s=search, rows=train: s.fit(X[rows], y[rows]))
    scores = (
        search.predict_proba(X[test])[:, 1]
        if name in LEARNERS
        else search.decision_function(X[test])
    )
    chosen = {
        k.removeprefix("model__"): v
        for k, v in getattr(search, "best_params_", outcome.settings).items()
    }
    ours, theirs = result.scores["score"].iloc[0], roc_auc_score(y[test], scores)
    remark = (
        f"First fold: AUC {ours:.3f} against {theirs:.3f}, "
        f"{'the same' if chosen == outcome.settings else 'another'} setting."
    )
    report(name, seconds, 5 * peer_seconds, "scikit-learn", remark)

airway = mlkit.datasets.load("airway")
print(f"compare(airway), default settings: {timed(lambda: mlkit.compare(airway))[1]:.0f} s")
