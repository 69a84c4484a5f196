"""What every model of feature tables shares: reading X and y, and naming the answer."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import ClassifierTags, RegressorTags, Tags, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from mlkit.errors import InputError, some
from mlkit.models.inner_folds import GroupedFolds, Training
from mlkit.models.sources import Blocks, Kinds, Layout, Source
from mlkit.names import look_up
from mlkit.outcomes import KINDS, Outcome


def in_order_of(X: Any, values: Any, name: str = "y") -> Any:
    """Put labels or groups in the order of X's rows, where both are indexed by sample ID."""
    if not isinstance(X, pd.DataFrame) or not isinstance(values, pd.Series | pd.DataFrame):
        return values
    shared = X.index.isin(values.index)
    if X.index.equals(values.index) or not shared.any():
        return values
    is_renumbered = [i.equals(pd.RangeIndex(len(i))) for i in (X.index, values.index)]
    if any(is_renumbered) and not shared.all():
        return values
    if shared.all() and values.index.is_unique and not any(is_renumbered):
        return values.loc[X.index]
    raise InputError(
        f"X has the rows {some(X.index, 3)}, and {name} has {some(values.index, 3)}. To pair them "
        f"by ID, give {name}.loc[X.index]; to pair them by position, {name}.to_numpy()."
    )


def is_a_classifier(model: "OutcomeModel") -> bool:
    """Tell whether a model is set to predict classes."""
    return is_classifier(model)


class OutcomeModel(BaseEstimator):
    """An estimator for one kind of `outcome`, from which it takes its type and its predictions."""

    outcome = "classes"
    outcome_: Outcome

    @property
    def kind(self) -> type[Outcome]:
        return KINDS[look_up(self.outcome, KINDS, "kind of outcome")]

    @property
    def classes_(self) -> np.ndarray:
        return self.outcome_.classes  # type: ignore[attr-defined]

    @available_if(is_a_classifier)
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score each class, as (samples, classes); with two classes, only the second."""
        return self._decisions(X)

    def _decisions(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score, the number, or the log hazard ratio."""
        decisions = self._decisions(X)
        return self.outcome_.predicted(decisions)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, R² or Harrell's C."""
        truth = copy(self.outcome_)
        truth.y = self.kind.as_y(in_order_of(X, y))
        return truth.estimator_score(
            self.predict(X), in_order_of(X, sample_weight, "sample_weight")
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = self.kind.estimator_type, True
        tags.classifier_tags = ClassifierTags() if tags.estimator_type == "classifier" else None
        tags.regressor_tags = RegressorTags() if tags.estimator_type == "regressor" else None
        return tags


class TableModel(OutcomeModel):
    """A model that sees X as named sources. Subclasses give `_fit` and `_scores`."""

    blocks: Blocks = None
    kinds: Kinds = None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Any:
        """Fit to the training samples. No split that the model makes divides one of `groups`."""
        table = self._table(X, reset=True)
        if y is None:
            raise InputError("This model requires y to be passed, but the target y is None.")
        y, groups = in_order_of(X, y), in_order_of(X, groups, "groups")
        if groups is None and isinstance(cv := getattr(self, "cv", None), GroupedFolds):
            groups = cv.groups_of(X, y)
        self.outcome_ = self.kind.of(y)
        check_consistent_length(table, self.outcome_.y, groups)
        self.layout_ = Layout(table, self.blocks, self.kinds)
        units = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        sources = self.layout_.sources(table, new=False)
        del X, table  # a fold's copy of a genome takes much memory
        self._fit(Training(sources, self.outcome_, units))
        return self

    def _decisions(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(self._new_sources(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def kernels_held(self, tables: int) -> int:
        """Return the least number of Gram matrices that a fit to so many tables holds at once."""
        return 0

    def _fit(self, training: Training) -> None:
        raise NotImplementedError

    def _scores(self, sources: list[Source]) -> np.ndarray:
        """Return one column for each of the outcome's targets."""
        raise NotImplementedError

    def _new_sources(self, X: ArrayLike) -> list[Source]:
        check_is_fitted(self)
        return self.layout_.sources(self._table(X, reset=False))

    def _table(self, X: ArrayLike, reset: bool) -> pd.DataFrame:
        """Keep named columns, to be matched by name. Anything else is matched by position."""
        named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"
        if isinstance(X, pd.DataFrame) and named and reset:
            self.n_features_in_, self.feature_names_in_ = X.shape[1], X.columns.to_numpy(object)
        if isinstance(X, pd.DataFrame) and named and hasattr(self, "feature_names_in_"):
            return X
        values = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None), copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
