"""What every classifier of feature tables shares: reading X and y, and naming the answer."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlkit.errors import InputError, some
from mlkit.folds import GroupedFolds
from mlkit.models.sources import Blocks, Kinds, Layout, Source


def one_versus_rest(codes: np.ndarray) -> np.ndarray:
    """Return a row of -1 and 1 for each class; with two classes, only the second's."""
    signs = np.where(codes == np.arange(codes.max() + 1)[:, None], 1.0, -1.0)
    return signs[1:] if len(signs) == 2 else signs


def winners(scores: np.ndarray) -> np.ndarray:
    """Return the class code that each decision value, or row of them, favours."""
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)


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


class PairedByID(ClassifierMixin):
    """A classifier that scores each row against its own label, as it was fitted."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy."""
        return super().score(X, in_order_of(X, y), in_order_of(X, sample_weight, "sample_weight"))


class TableClassifier(PairedByID, BaseEstimator):
    """A classifier that sees X as named sources. Subclasses give `_fit` and `_scores`."""

    blocks: Blocks
    kinds: Kinds

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Any:
        """Fit to the training samples. No split that the model makes divides one of `groups`."""
        table = self._table(X, reset=True)
        if y is None:
            raise InputError("This model requires y to be passed, but the target y is None.")
        y, groups = in_order_of(X, y), in_order_of(X, groups, "groups")
        if groups is None and isinstance(cv := getattr(self, "cv", None), GroupedFolds):
            groups = cv.groups_of(X, y)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels, groups)
        if pd.isna(labels).any():
            raise InputError("Input y contains NaN. Leave out the samples that have no label.")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {self.classes_[0]}. Two or more are needed.")
        self.layout_ = Layout(table, self.blocks, self.kinds)
        units = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        self._fit(self.layout_.sources(table, new=False), codes, units)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score each class, as (samples, classes); with two classes, only the second."""
        scores = self._scores(self._new_sources(X))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class with the highest score."""
        codes = winners(self.decision_function(X))
        return self.classes_[codes]

    def _fit(self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None) -> None:
        raise NotImplementedError

    def _scores(self, sources: list[Source]) -> np.ndarray:
        """Return one column for each row of `one_versus_rest`."""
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
