"""scikit-learn's trees, ensembles and networks, on features prepared once for each fold."""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from mlkit.models.features import Features
from mlkit.models.forest import ForestFit
from mlkit.models.inner_folds import Training
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import Setting, TunedModel
from mlkit.names import look_up


class Learner(NamedTuple):
    """scikit-learn's classes, their fixed hyperparameters, and the tuned one, simplest first."""

    classifier: Any
    regressor: Any
    fixed: Setting
    tuned: str
    values: list


LEARNERS = {
    "tree": Learner(
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        {"min_samples_leaf": 3},
        "max_depth",
        [1, 2, 3, 5, 8],
    ),
    "forest": Learner(None, None, {}, "n_estimators", [500]),
    "boosting": Learner(
        GradientBoostingClassifier,
        GradientBoostingRegressor,
        {"learning_rate": 0.05, "max_features": "sqrt"},
        "n_estimators",
        [25, 50, 100, 200],
    ),
    "mlp": Learner(
        MLPClassifier,
        MLPRegressor,
        {"hidden_layer_sizes": (32,), "learning_rate_init": 0.003, "max_iter": 100},
        "alpha",
        [10.0, 1.0, 0.1],
    ),
}


class LearnerFit:
    """One learner for each setting. Boosting is fitted once, and read at each of its stages."""

    def __init__(self, training: Training, name: str, grid: list[Setting], seed: int) -> None:
        sources, outcome = training.sources, training.outcome
        classifier, regressor, fixed, *_ = LEARNERS[name]
        self.classifies = outcome.estimator_type == "classifier"
        learner = classifier if self.classifies else regressor
        y = outcome.codes if self.classifies else outcome.targets[0]
        self.stages = [s["n_estimators"] - 1 for s in grid] if name == "boosting" else None
        self.features = Features(sources, scaled=name == "mlp")
        X = self.features.learn(sources)
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # the network's budget is fixed
            self.fitted = [
                learner(random_state=seed, **fixed, **setting).fit(X, y)
                for setting in (grid[-1:] if self.stages else grid)
            ]
        self.centre = np.zeros((len(grid), 1))

    def scores(self, sources: list[Source]) -> np.ndarray:
        X = self.features.apply(sources)
        method = "predict_proba" if self.classifies else "predict"
        if self.stages:
            found = np.array(list(getattr(self.fitted[0], f"staged_{method}")(X)))[self.stages]
        else:
            found = np.array([getattr(learner, method)(X) for learner in self.fitted])
        found = found.reshape(len(found), len(X), -1)
        return found[..., 1:] if found.shape[2] == 2 else found


@dataclass(eq=False, repr=False)
class TunedLearner(TunedModel):
    """A tree, forest, boosted ensemble or network, tuned and calibrated in inner folds.

    Parameters
    ----------
    blocks, kinds
        As for `MKLClassifier`. Trees see proportions and allele counts, unscaled.
    learner : {"forest", "tree", "boosting", "mlp"}
        The forest has 500 trees and no tuning, and is calibrated out of bag. The tree tunes its
        depth, boosting its rounds, and the network (32 hidden units) its weight decay.
    outcome : {"classes", "numeric", "survival"}
        For survival, the learner is fitted to martingale residuals.
    cv, random_state : int
        The inner folds, and the seed for them and for the learner.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.linear(p=20).study
    >>> list(TunedLearner(learner="tree").fit(study.X, study.y).best_params_)
    ['max_depth']
    """

    blocks: Blocks = None
    kinds: Kinds = None
    learner: str = "forest"
    cv: int = 5
    random_state: int = 0
    outcome: str = "classes"

    def _grid(self, training: Training) -> list[Setting]:
        self.learner_ = look_up(self.learner, LEARNERS, "learner")
        *_, tuned, values = LEARNERS[self.learner_]
        return [{tuned: value} for value in values]

    def _fit_grid(self, training: Training, grid: list[Setting]) -> LearnerFit:
        return LearnerFit(training, self.learner_, grid, self.random_state)

    def _fit(self, training: Training) -> None:
        self.best_params_, *_ = self._grid(training)
        if self.learner_ != "forest":
            return super()._fit(training)
        outcome, trees = training.outcome, self.best_params_["n_estimators"]
        self.fit_ = ForestFit(training, trees, self.random_state)
        self.best_score_ = float(outcome.tuning_score(self.fit_.out_of_bag, outcome))
        self.tuning_ = pd.DataFrame([self.best_params_]).assign(score=self.best_score_)
        self._calibrate(self.fit_.out_of_bag[None], outcome)
