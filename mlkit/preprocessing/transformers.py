"""Transformers for abundances, genotypes and clinical variables. Each learns in `fit` only."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlkit.errors import InputError
from mlkit.preprocessing.arrays import (
    column_means,
    filled,
    proportions,
    pseudocount,
    refuse_negative,
)


class Transformer(TransformerMixin, BaseEstimator):
    """Validation and feature names. `origin_` holds the input column behind each output column."""

    _counts = False
    origin_: np.ndarray

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from the training samples."""
        values = self._validated(X, reset=True)
        self.learn(values)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Apply what was learned. Each row's result depends on that row alone."""
        check_is_fitted(self)
        return self.apply(self._validated(X, reset=False))

    def learn(self, values: np.ndarray) -> None:
        """Do `fit`'s work on a float array that is already validated."""
        self.origin_ = np.arange(values.shape[1])

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Do `transform`'s work on a float array that is already validated."""
        return values[:, self.origin_]

    def learn_and_apply(self, values: np.ndarray) -> np.ndarray:
        """Do both to the training rows."""
        self.learn(values)
        return self.apply(values)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the columns that `transform` gives."""
        check_is_fitted(self)
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        known = getattr(self, "feature_names_in_", numbered)
        return np.asarray(known if input_features is None else input_features, object)[self.origin_]

    def _validated(self, X: ArrayLike, reset: bool) -> np.ndarray:
        values = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
        if self._counts:
            refuse_negative(values)
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.positive_only = self._counts
        return tags


class PrevalenceFilter(Transformer):
    """Keep the taxa seen in at least `min_prevalence` of the training samples.

    If no taxon is that common, the commonest are kept.

    >>> PrevalenceFilter(0.6).fit_transform([[5, 0], [2, 1]]).tolist()
    [[5.0], [2.0]]
    """

    _counts = True

    def __init__(self, min_prevalence: float = 0.1) -> None:
        self.min_prevalence = min_prevalence

    def learn(self, values: np.ndarray) -> None:
        if not 0 <= self.min_prevalence <= 1:
            raise InputError(f"min_prevalence is a share from 0 to 1, not {self.min_prevalence}.")
        self.prevalence_ = (values > 0).mean(axis=0)
        threshold = min(self.min_prevalence, self.prevalence_.max())
        self.origin_ = np.flatnonzero(self.prevalence_ >= threshold)


def _closed(values: np.ndarray) -> np.ndarray:
    closed = proportions(values)
    if np.isnan(closed.min(initial=0)):
        closed[np.isnan(closed) & ~np.isnan(closed).all(axis=1, keepdims=True)] = 0.0
    return closed


class Closure(Transformer):
    """Turn counts into proportions. A gap is a taxon that was not seen.

    A sample with no value at all gets the mean proportions.

    >>> Closure().fit_transform([[1, 3]]).tolist()
    [[0.25, 0.75]]
    """

    _counts = True

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        closed = _closed(values)
        self.mean_ = column_means(closed)
        self.pseudocount_ = pseudocount(closed)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return filled(_closed(values), self.mean_)


class LogRatio(Closure):
    """Centred log-ratios: the logarithm of each proportion, minus the sample's mean logarithm.

    Half the smallest non-zero training proportion (`pseudocount_`) is added first, so counts,
    proportions and percentages give the same result.

    >>> LogRatio().fit_transform([[10, 10], [10, 40]]).round(2).tolist()
    [[0.0, 0.0], [-0.55, 0.55]]
    """

    def apply(self, values: np.ndarray) -> np.ndarray:
        logs = np.log(super().apply(values) + self.pseudocount_)
        return logs - logs.mean(axis=1, keepdims=True)


class AbundanceViews(Closure):
    """Describe each taxon seen in two or more training samples by presence, logarithm and root.

    >>> AbundanceViews().fit_transform([[1, 3, 0], [2, 2, 0], [0, 4, 1]]).shape
    (3, 6)
    """

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        counts = (values > 0).sum(axis=0)
        self.seen_ = np.flatnonzero(counts >= min(2, counts.max()))
        self.origin_ = np.tile(self.seen_, 3)

    def apply(self, values: np.ndarray) -> np.ndarray:
        kept = super().apply(values)[:, self.seen_]
        return np.hstack([kept > 0, np.log1p(kept / self.pseudocount_), np.sqrt(kept)])


class LibrarySize(Transformer):
    """Take log(1 + count), as it would be in a library of the training median size.

    The size leaves out the twentieth of the features that had most reads in training, since a few
    abundant genes would otherwise set it.

    >>> LibrarySize().fit_transform([[10, 30], [20, 60]]).round(2).tolist()
    [[2.77, 3.83], [2.77, 3.83]]
    """

    _counts = True

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        order = column_means(proportions(values)).argsort(kind="stable")
        self.typical_ = order[: len(order) - len(order) // 20]
        sizes = np.nansum(values[:, self.typical_], axis=1)
        self.size_ = np.median(sizes[sizes > 0]) if sizes.any() else 1.0

    def apply(self, values: np.ndarray) -> np.ndarray:
        sizes = np.nansum(values[:, self.typical_], axis=1, keepdims=True)
        return np.log1p(values * (self.size_ / np.where(sizes > 0, sizes, self.size_)))


class LogAndClip(Transformer):
    """Take the logarithm of each skewed feature, and then draw in wild values.

    A feature is skewed if it is never negative, and its 90th percentile is over twice as far from
    its median as its 10th is. Half its smallest positive value is added first. A value is wild if
    it lies beyond those percentiles by 1.5 times the distance between them, which in a normal
    distribution is five standard deviations from the mean.

    >>> LogAndClip().fit_transform([[1.0], [10.0], [100.0]]).round(1).ravel().tolist()
    [0.4, 2.4, 4.6]
    """

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        ordered = np.sort(np.ascontiguousarray(values.T))  # gaps go last
        known = np.full(len(ordered), len(values))
        if np.isnan(ordered[:, -1]).any():
            known -= np.isnan(ordered).sum(axis=1)
        places = (np.outer(known - 1, [0.1, 0.5, 0.9]) + 0.5).astype(int)
        low, median, high = np.take_along_axis(ordered, places, axis=1).T
        is_skewed = (high - median > 2.001 * (median - low)) | (high == low)
        self.logged_ = np.flatnonzero(is_skewed & (ordered[:, 0] >= 0) & (ordered > 0).any(axis=1))
        logged = ordered[self.logged_]
        self.offset_ = np.where(logged > 0, logged, np.inf).min(axis=1, initial=np.inf) / 2
        low, high = self._logged(np.array([low, high]))
        margin = np.where(high > low, 1.5 * (high - low), np.inf)
        self.low_, self.high_ = np.nan_to_num([low - margin, high + margin], nan=0.0)

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = self._logged(values)
        return np.minimum(np.maximum(values, self.low_, out=values), self.high_, out=values)

    def _logged(self, values: np.ndarray) -> np.ndarray:
        values = values.copy()
        values[:, self.logged_] = np.log(np.maximum(values[:, self.logged_], 0) + self.offset_)
        return values


class Ranks(Transformer):
    """Replace each value by the proportion of training values below it, counting ties as half.

    >>> Ranks().fit([[1.0], [5.0], [900.0], [901.0]]).transform([[5.0], [2000.0]]).tolist()
    [[0.375], [1.0]]
    """

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        # With each value goes the next number up, so that one search counts those at or below a
        # new value, plus those below it. Gaps are sorted last.
        columns = np.ascontiguousarray(values.T)
        self.edges_ = np.sort(np.hstack([columns, np.nextafter(columns, np.inf)]))
        self.known_ = np.maximum((~np.isnan(values)).sum(axis=0), 1)

    def learn_and_apply(self, values: np.ndarray) -> np.ndarray:
        self.learn(values)
        if not (self.edges_[:, 1:] > self.edges_[:, :-1]).all():
            return self.apply(values)
        ranks = np.empty(values.T.shape)  # with no tie or gap, a value's place is its rank
        places = (np.arange(len(values)) + 0.5) / len(values)
        np.put_along_axis(ranks, np.ascontiguousarray(values.T).argsort(), places, axis=1)
        return ranks.T

    def apply(self, values: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(values.T)
        twice = np.empty(columns.shape)
        for edges, column, out in zip(self.edges_, columns, twice, strict=True):
            out[:] = edges.searchsorted(column, "right")
        return np.where(np.isnan(values), np.nan, twice.T / (2 * self.known_))


class GenotypeScaler(Transformer):
    """Scale allele counts g to (g - 2f) / sqrt(2f(1 - f)), for training allele frequency f.

    SNPs whose minor allele is rarer than `min_maf` are dropped (if all are, the commonest stay),
    and missing calls become 0, the mean.

    >>> GenotypeScaler().fit_transform([[0, 0], [2, 0], [np.nan, 0]]).round(2).tolist()
    [[-1.41], [1.41], [0.0]]
    """

    _counts = True

    def __init__(self, min_maf: float = 0.01) -> None:
        self.min_maf = min_maf

    def learn(self, values: np.ndarray) -> None:
        frequency = column_means(values) / 2
        minor = np.minimum(frequency, 1 - frequency)
        self.origin_ = np.flatnonzero(minor >= min(self.min_maf, minor.max()))
        self.frequency_ = frequency[self.origin_]

    def apply(self, values: np.ndarray) -> np.ndarray:
        variance = 2 * self.frequency_ * (1 - self.frequency_)
        scaled = values[:, self.origin_]
        scaled -= (2 * self.frequency_).astype(scaled.dtype)
        scaled /= np.sqrt(np.where(variance > 0, variance, np.inf)).astype(scaled.dtype)
        return filled(scaled, np.zeros(1))


class MeanFill(Transformer):
    """Replace missing values by the training mean.

    >>> MeanFill().fit_transform([[1.0], [np.nan], [3.0]]).ravel().tolist()
    [1.0, 2.0, 3.0]
    """

    def learn(self, values: np.ndarray) -> None:
        super().learn(values)
        self.mean_ = column_means(values)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return filled(values, self.mean_)


class Standardiser(MeanFill):
    """Fill with the training mean, then scale to mean 0 and variance 1. Constants become 0.

    >>> Standardiser().fit_transform([[1.0, 7.0], [3.0, 7.0]]).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def learn(self, values: np.ndarray) -> None:
        self.learn_and_apply(values)

    def learn_and_apply(self, values: np.ndarray) -> np.ndarray:
        super().learn(values)
        centred = filled(values, self.mean_) - self.mean_
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
        self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, np.inf)
        return np.divide(centred, self.scale_, out=centred)

    def apply(self, values: np.ndarray) -> np.ndarray:
        centred = filled(values, self.mean_) - self.mean_
        centred /= self.scale_
        return centred


class Indicators(Transformer):
    """Give each training level of the `categorical` columns, coded as numbers, a 0/1 column.

    >>> Indicators([False, True]).fit_transform([[61, 0], [47, 2]]).tolist()
    [[61.0, 1.0, 0.0], [47.0, 0.0, 1.0]]
    """

    def __init__(self, categorical: ArrayLike = False) -> None:
        self.categorical = categorical

    def learn(self, values: np.ndarray) -> None:
        flags = np.broadcast_to(self.categorical, values.shape[1])
        seen = [np.unique(column[~np.isnan(column)]) for column in values.T]
        levels = [s if flag and len(s) else [np.nan] for s, flag in zip(seen, flags, strict=True)]
        self.origin_ = np.repeat(np.arange(len(levels)), [len(level) for level in levels])
        self.level_ = np.concatenate(levels)

    def apply(self, values: np.ndarray) -> np.ndarray:
        copies = values[:, self.origin_]
        return np.where(np.isnan(self.level_) | np.isnan(copies), copies, copies == self.level_)
