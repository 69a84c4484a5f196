"""A user's own scikit-learn estimator, held to the same rules as the built-in ones."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_classifier

from mlkit.errors import InputError
from mlkit.models.inner_folds import GroupedFolds, inner_splits, out_of_fold
from mlkit.outcomes import KINDS, Classes
from mlkit.outcomes.calibration import Calibration, per_class


class Adapter(BaseEstimator):
    """Fit a seeded copy of `estimator`, with each `cv` in it made to respect groups.

    Its probabilities are taken as they are. Failing those, scores are calibrated in inner folds.
    """

    def __init__(self, estimator: Any, outcome: str, cv: int = 5, random_state: int = 0) -> None:
        self.estimator = estimator
        self.outcome = outcome
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None = None) -> Self:
        self.model_ = self._fitted(X, y, groups)
        self.best_params_ = getattr(self.model_, "best_params_", {})
        self.calibration_ = None
        if is_classifier(self.model_):
            self.classes_ = np.unique(y)
            if not hasattr(self.model_, "predict_proba"):
                self.calibration_ = self._calibration(X, y, groups)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict(X)

    def predict_risk(self, X: pd.DataFrame, time: float) -> np.ndarray:
        return self.model_.predict_risk(X, time)

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        if self.calibration_ is None:
            return self.model_.predict_proba(X)
        return self.calibration_.probabilities(self.calibration_.evidence(_scores(self.model_, X)))

    def _calibration(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None) -> Calibration:
        def scores_of(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            units = None if groups is None else groups.iloc[train]
            return _scores(self._fitted(X.iloc[train], y.iloc[train], units), X.iloc[test])

        classes = Classes.of(y)
        splits = inner_splits(classes, groups, self.cv, self.random_state)
        held_out = out_of_fold(scores_of, splits, len(y))
        return Calibration(held_out, classes.codes, noise=1e-12)  # its scores may be on any scale

    def _fitted(self, X: pd.DataFrame, y: pd.Series, groups: pd.Series | None) -> Any:
        model = clone(self.estimator)
        for part in _estimators_in(model):
            if getattr(part, "random_state", 0) is None:
                part.set_params(random_state=self.random_state)
            if groups is not None:
                self._keep_groups_whole(part, y, groups)
        return model.fit(X, y)

    def _keep_groups_whole(self, model: Any, y: pd.Series, groups: pd.Series) -> None:
        settings = model.get_params(deep=False)
        if "cv" in settings:
            kind, given = KINDS[self.outcome], settings["cv"]
            wanted = given if isinstance(given, int) else getattr(given, "n_splits", self.cv)
            count = max(2, min(wanted, kind.of(y).fewest(groups)))
            model.set_params(cv=GroupedFolds(kind, groups, count, self.random_state))
        if settings.get("early_stopping") == "auto":  # which would split a large training set
            model.set_params(early_stopping=False)
        for name, value in [*settings.items(), *_searched(model)]:
            owner, _, setting = name.rpartition("__")
            part = (
                model
                if name in settings
                else model.estimator.get_params().get(owner, model.estimator)
            )
            if _makes_own_split(part, setting, value):
                raise InputError(
                    f"{name}={value} makes a split of its own, which would divide {groups.name} "
                    "groups. Turn it off."
                )


def _estimators_in(model: Any) -> Iterator[Any]:
    """Yield an estimator and all that it holds, in its parameters or in the grid of a search."""
    yield model
    for value in [*model.get_params(deep=False).values(), *(v for _, v in _searched(model))]:
        steps = value if isinstance(value, list | tuple) else [value]
        for step in steps:
            for part in step if isinstance(step, tuple) else [step]:
                if isinstance(part, BaseEstimator):
                    yield from _estimators_in(part)


def _searched(model: Any) -> list[tuple[str, Any]]:
    """List each parameter and value that a search, such as `GridSearchCV`, would try."""
    grids = getattr(model, "param_grid", None) or getattr(model, "param_distributions", [])
    return [
        (name, value)
        for grid in ([grids] if isinstance(grids, dict) else grids)
        for name, values in grid.items()
        for value in (values if np.iterable(values) else [values])
    ]


def _makes_own_split(model: Any, setting: str, value: Any) -> bool:
    if setting == "n_iter_no_change":  # which in gradient boosting is what turns early stopping on
        return value is not None and not hasattr(model, "early_stopping")
    return setting in ("early_stopping", "probability") and value is True


def _scores(model: Any, X: pd.DataFrame) -> np.ndarray:
    if not hasattr(model, "decision_function"):
        raise InputError(f"{type(model).__name__} gives neither probabilities nor decision values.")
    return per_class(model.decision_function(X).reshape(1, len(X), -1))
