"""`gp_mkl` against scikit-learn's and scikit-survival's models on real numbers and survival times.

Give folders that each hold a `study.toml` with a numeric target, to add them to the bundled sets.
Every model gets the same folds.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

import mlkit

load = mlkit.datasets.load
warnings.simplefilter("ignore")  # Coxnet warns of each penalty that keeps no feature


def numbers(study):
    """The forest tries a third of the features at a split, or 200 in a wider table."""
    tried = min(max(study.X.shape[1] // 3, 1), 200)
    forest = RandomForestRegressor(200, max_features=tried, min_samples_leaf=3)
    models = {"gp_mkl": "gp_mkl", "forest": "forest", "scikit-learn's forest": forest}
    return mlkit.compare(study, models, repeats=1, integration=False).summary["score"][[*models]]


def survival(study):
    result = mlkit.compare(study, ["gp_mkl", "forest", "ridge"], integration=False)
    X = pd.get_dummies(study.X).to_numpy(float)
    y = Surv.from_arrays(study.outcome.event, study.outcome.time)
    coxnet = make_pipeline(SimpleImputer(), StandardScaler(), CoxnetSurvivalAnalysis())
    grid = {"coxnetsurvivalanalysis__alphas": [[alpha] for alpha in np.geomspace(0.6, 0.02, 8)]}
    forest = RandomSurvivalForest(300, random_state=0, low_memory=True)
    scores = dict(result.summary["score"][result.models])
    for name, peer in {"Coxnet": GridSearchCV(coxnet, grid), "survival forest": forest}.items():
        folds = [(fold.train, fold.test) for fold in result.splits]
        scores[name] = np.mean([peer.fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds])
    return pd.Series(scores)


studies = {"prostate": load("prostate").with_target("lpsa")}
mice, traits = load("mice"), ["hdl", "bmi", "glucose"]
studies |= {f"mice, {trait}": mice.with_target(trait) for trait in traits}
studies |= {Path(f).name: mlkit.read_study(Path(f, "study.toml")) for f in sys.argv[1:]}
table = pd.DataFrame({name: numbers(study) for name, study in studies.items()}).T
print("R²", pd.concat([table, table.mean().to_frame("mean").T]).round(3), sep="\n", flush=True)

# Heterozygosity on the X chromosome reveals sex, which explains much of these traits.
within = mice.metadata[traits] - mice.metadata.groupby("sex")[traits].transform("mean")
table = pd.DataFrame({trait: numbers(mice.with_target(within[trait])) for trait in traits}).T
print("R² within each sex", table.round(3), sep="\n", flush=True)

studies = {"prognosis": load("prognosis").with_target("days", event="event")}
studies["adrenal"] = load("adrenal")
print("C-index", pd.DataFrame({n: survival(s) for n, s in studies.items()}).T.round(3), sep="\n")
