"""Splits that keep classes in proportion and never divide a group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from mlkit.errors import InputError

Split = tuple[np.ndarray, np.ndarray]


def class_sizes(y: ArrayLike, groups: ArrayLike | None) -> pd.Series:
    """Count the independent units, samples or groups, in each class."""
    labels = np.asarray(y)
    units = np.arange(len(labels)) if groups is None else np.asarray(groups)
    return pd.Series({c: len(set(units[labels == c])) for c in np.unique(labels).tolist()})


def stratified(
    y: ArrayLike, groups: ArrayLike | None = None, folds: int = 5, seed: int = 0
) -> list[Split]:
    """Return (train, test) positions for shuffled folds, with every class in every fold.

    >>> [len(test) for train, test in stratified(list("aabbaabb"), list("ppqqrrss"), folds=2)]
    [4, 4]
    """
    labels, sizes = np.asarray(y), class_sizes(y, groups)
    if sizes.min() < folds:
        unit = "samples" if groups is None else "groups"
        advice = f"Use folds={sizes.min()}" if sizes.min() > 2 else "Find at least three"
        raise InputError(
            f"Class {sizes.idxmin()} has {sizes.min()} {unit}, too few for {folds} folds. "
            f"{advice}, or leave that class out."
        )
    if groups is None:
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))
    for attempt in range(20):  # whole groups are placed greedily, which can leave a fold short
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed + attempt * 7919)
        splits = list(splitter.split(labels, labels, np.asarray(groups)))
        if all(len(set(labels[test])) == len(sizes) for _, test in splits):
            return splits
    raise InputError(f"The groups do not allow every class in each of {folds} folds. Use fewer.")


def inner(y: ArrayLike, groups: ArrayLike | None, folds: int, seed: int) -> list[Split]:
    """Split training samples again, into as many of `folds` as the smallest class allows.

    `folds` may instead be a scikit-learn splitter, which is used as it is.
    """
    if isinstance(folds, GroupedFolds):  # its groups have been looked up already
        folds = folds.n_splits
    if hasattr(folds, "split"):
        labels = np.asarray(y)
        splits = list(folds.split(labels, y, groups))
        if any(set(labels[part]) != set(labels) for split in splits for part in split):
            raise InputError(
                f"{folds} makes a fold that lacks a class, so it has no AUC to tune by. Give a "
                "number of folds as `cv`, or a stratified splitter."
            )
        if groups is not None and any(
            np.isin(np.asarray(groups)[test], np.asarray(groups)[train]).any()
            for train, test in splits
        ):
            raise InputError(f"{folds} divides a group. Give a number of folds as `cv`.")
        return splits
    return stratified(y, groups, max(2, min(folds, class_sizes(y, groups).min())), seed)


class GroupedFolds:
    """A splitter that looks up each row's group itself, however deep in an estimator it sits."""

    def __init__(self, groups: pd.Series, n_splits: int, seed: int) -> None:
        self.groups, self.n_splits, self.seed = groups, n_splits, seed

    def groups_of(self, X: Any, y: Any) -> pd.Series:
        """Return the groups of some rows, by their sample IDs."""
        for part in (y, X):
            if (
                isinstance(part, pd.Series | pd.DataFrame)
                and part.index.isin(self.groups.index).all()
            ):
                return self.groups.loc[part.index]
        if len(y) == len(self.groups):
            return self.groups
        raise InputError(
            "Your estimator splits rows that have lost their sample IDs, so groups cannot "
            'be kept whole. Call set_output(transform="pandas") on its pipeline.'
        )

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        return iter(stratified(y, self.groups_of(X, y), self.n_splits, self.seed))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits
