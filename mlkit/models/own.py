"""A user's own scikit-learn estimator, held to the same rules as the built-in ones."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from mlkit import folds
from mlkit.errors import InputError
from mlkit.models.base import TableClassifier
from mlkit.models.calibration import Calibration, per_class


class GroupedFolds:
    """A splitter that looks up each row's group itself, however deep in an estimator it sits."""

    def __init__(self, groups: pd.Series, n_splits: int, seed: int) -> None:
        self.groups, self.n_splits, self.seed = groups, n_splits, seed

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[folds.Split]:
        ids = next(
            (part.index for part in (y, X) if isinstance(part, pd.Series | pd.DataFrame)), None
        )
        if ids is not None and ids.isin(self.groups.index).all():
            units = self.groups.loc[ids]
        elif len(y) == len(self.groups):
            units = self.groups
        else:
            raise InputError(
                "Your estimator splits rows that have lost their sample IDs, so groups cannot "
                'be kept whole. Call set_output(transform="pandas") on its pipeline.'
            )
        return iter(folds.stratified(y, units, self.n_splits, self.seed))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits


class OwnModel(ClassifierMixin, BaseEstimator):
    """Fit a seeded copy of `estimator`, with each `cv` in it made to respect groups.

    Its probabilities are taken as they are. Failing those, scores are calibrated in inner folds.
    """

    def __init__(self, estimator: Any, cv: int = 5, random_state: int = 0) -> None:
        self.estimator = estimator
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None = None) -> Self:
        self.model_ = self._fitted(X, y, groups)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.best_params_ = getattr(self.model_, "best_params_", {})
        self.calibration_ = None
        if not hasattr(self.model_, "predict_proba"):
            held_out = np.zeros((1, len(y), len(self.classes_)))
            for train, test in folds.inner(y, groups, self.cv, self.random_state):
                units = None if groups is None else groups.iloc[train]
                model = self._fitted(X.iloc[train], y.iloc[train], units)
                held_out[0, test] = _scores(model, X.iloc[test])
            self.calibration_ = Calibration(held_out, codes, noise=1e-12)  # on any scale
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        if self.calibration_ is None:
            return self.model_.predict_proba(X)
        evidence = self.calibration_.evidence(_scores(self.model_, X)[None])
        return np.exp(evidence + self.calibration_.log_prior)

    def _fitted(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None) -> Any:
        model = clone(self.estimator)
        for path, value in model.get_params().items():
            name = path.rpartition("__")[2]
            if name == "random_state" and value is None:
                model.set_params(**{path: self.random_state})
            elif groups is not None and name == "cv":
                wanted = value if isinstance(value, int) else getattr(value, "n_splits", self.cv)
                count = min(wanted, folds.class_sizes(y, groups).min())
                model.set_params(**{path: GroupedFolds(groups, max(2, count), self.random_state)})
            elif groups is not None and name in ("early_stopping", "probability") and value is True:
                raise InputError(
                    f"{path}=True makes a split of its own that would divide {groups.name} groups. "
                    "Turn it off."
                )
        if isinstance(model, TableClassifier):
            return model.fit(X, y, groups)
        return model.fit(X, y)


def _scores(model: Any, X: pd.DataFrame) -> np.ndarray:
    if not hasattr(model, "decision_function"):
        raise InputError(f"{type(model).__name__} gives neither probabilities nor decision values.")
    return per_class(model.decision_function(X).reshape(len(X), -1))
