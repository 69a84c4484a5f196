"""scikit-learn's trees, ensembles and networks, on features prepared once for each fold."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from mlkit.models.features import Features
from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import Setting, TunedModel
from mlkit.names import look_up
from mlkit.outcomes import Outcome


class Learner(NamedTuple):
    """A scikit-learn class, its fixed hyperparameters, and the tuned one, simplest value first."""

    classifier: type
    fixed: Setting
    tuned: str
    values: list


LEARNERS = {
    "tree": Learner(DecisionTreeClassifier, {"min_samples_leaf": 3}, "max_depth", [1, 2, 3, 5, 8]),
    "forest": Learner(RandomForestClassifier, {}, "n_estimators", [500]),
    "boosting": Learner(
        GradientBoostingClassifier,
        {"learning_rate": 0.05, "max_features": "sqrt"},
        "n_estimators",
        [25, 50, 100, 200],
    ),
    "mlp": Learner(
        MLPClassifier,
        {"hidden_layer_sizes": (32,), "learning_rate_init": 0.003, "max_iter": 100},
        "alpha",
        [10.0, 1.0, 0.1],
    ),
}


class LearnerFit:
    """One learner for each setting. Boosting is fitted once, and read at each of its stages."""

    def __init__(
        self, sources: list[Source], outcome: Any, name: str, grid: list[Setting], seed: int
    ) -> None:
        learner, fixed, *_ = LEARNERS[name]
        self.stages = [s["n_estimators"] - 1 for s in grid] if name == "boosting" else None
        self.features = Features(sources, scaled=name == "mlp")
        X = self.features.learn(sources)
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # the network's budget is fixed
            self.fitted = [
                learner(random_state=seed, **fixed, **setting).fit(X, outcome.codes)
                for setting in (grid[-1:] if self.stages else grid)
            ]
        self.centre = np.zeros((len(grid), 1))

    def scores(self, sources: list[Source]) -> np.ndarray:
        X = self.features.apply(sources)
        if self.stages:
            shares = np.array(list(self.fitted[0].staged_predict_proba(X)))[self.stages]
        else:
            shares = np.array([learner.predict_proba(X) for learner in self.fitted])
        return shares[..., 1:] if shares.shape[2] == 2 else shares


class TunedLearner(TunedModel):
    """A tree, forest, boosted ensemble or network, tuned and calibrated in inner folds.

    Parameters
    ----------
    blocks, kinds
        As for `MKLClassifier`. Trees see proportions and allele counts, unscaled.
    learner : {"forest", "tree", "boosting", "mlp"}
        The forest has 500 trees and no tuning. Its inner folds serve only for calibration, and
        grow 50 trees each. The tree tunes its depth, boosting its rounds, and the network (32
        hidden units) its weight decay.
    cv, random_state : int
        The inner folds, and the seed for them and for the learner.

    Examples
    --------
    >>> import mlkit
    >>> study = mlkit.simulate.linear(p=20).study
    >>> list(TunedLearner(learner="tree").fit(study.X, study.y).best_params_)
    ['max_depth']
    """

    def __init__(
        self,
        blocks: Blocks = None,
        kinds: Kinds = None,
        learner: str = "forest",
        cv: int = 5,
        random_state: int = 0,
    ) -> None:
        self.blocks = blocks
        self.kinds = kinds
        self.learner = learner
        self.cv = cv
        self.random_state = random_state

    def _grid(self, sources: list[Source], outcome: Outcome) -> list[Setting]:
        self.learner_ = look_up(self.learner, LEARNERS, "learner")
        *_, tuned, values = LEARNERS[self.learner_]
        return [{tuned: value} for value in values]

    def _fit_grid(
        self,
        sources: list[Source],
        outcome: Outcome,
        groups: np.ndarray | None,
        grid: list[Setting],
    ) -> LearnerFit:
        grid = [{"n_estimators": 50}] if self.learner_ == "forest" else grid
        return LearnerFit(sources, outcome, self.learner_, grid, self.random_state)

    def _fit_best(self, sources: list[Source], outcome: Outcome, groups: np.ndarray | None) -> Any:
        return LearnerFit(sources, outcome, self.learner_, [self.best_params_], self.random_state)
