"""scikit-learn's trees, ensembles and networks, on features prepared once for each fold."""

import warnings
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from mlkit.models.sources import Blocks, Kinds, Source
from mlkit.models.tuned import Features, Setting, TunedClassifier
from mlkit.study import cleaning

# Each learner's class, its fixed settings, and the one that is tuned, simplest value first.
LEARNERS: dict[str, tuple[type, Setting, str, list]] = {
    "tree": (DecisionTreeClassifier, {"min_samples_leaf": 3}, "max_depth", [1, 2, 3, 5, 8]),
    "forest": (RandomForestClassifier, {}, "n_estimators", [500]),
    "boosting": (
        GradientBoostingClassifier,
        {"learning_rate": 0.05, "max_features": "sqrt"},
        "n_estimators",
        [25, 50, 100, 200],
    ),
    "mlp": (
        MLPClassifier,
        {"hidden_layer_sizes": (32,), "learning_rate_init": 0.003, "max_iter": 100},
        "alpha",
        [10.0, 1.0, 0.1],
    ),
}


class LearnerMachines:
    """One learner for each setting. Boosting is fitted once, and read at each of its stages."""

    def __init__(
        self, sources: list[Source], codes: np.ndarray, name: str, grid: list[Setting], seed: int
    ) -> None:
        learner, fixed, *_ = LEARNERS[name]
        self.stages = [s["n_estimators"] - 1 for s in grid] if name == "boosting" else None
        self.features = Features(sources, scaled=name == "mlp")
        X = self.features.learn(sources)
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # the network's budget is fixed
            self.fitted = [
                learner(random_state=seed, **fixed, **setting).fit(X, codes)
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


class TunedLearner(TunedClassifier):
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

    def _grid(self, sources: list[Source], codes: np.ndarray) -> list[Setting]:
        self.learner_ = cleaning.find(self.learner, LEARNERS, "learner")
        *_, tuned, values = LEARNERS[self.learner_]
        return [{tuned: value} for value in values]

    def _machines(
        self,
        sources: list[Source],
        codes: np.ndarray,
        groups: np.ndarray | None,
        grid: list[Setting],
    ) -> LearnerMachines:
        grid = [{"n_estimators": 50}] if self.learner_ == "forest" else grid
        return LearnerMachines(sources, codes, self.learner_, grid, self.random_state)

    def _final_machines(
        self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None
    ) -> Any:
        return LearnerMachines(
            sources, codes, self.learner_, [self.best_params_], self.random_state
        )
