"""Splits that keep classes in proportion and never divide a group."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from mlkit.errors import InputError

Split = tuple[np.ndarray, np.ndarray]


def class_sizes(y: ArrayLike, groups: ArrayLike | None) -> dict:
    """Count the independent units, samples or groups, in each class."""
    labels = np.asarray(y)
    units = np.arange(len(labels)) if groups is None else np.asarray(groups)
    return {c: len(set(units[labels == c])) for c in np.unique(labels).tolist()}


def stratified(
    y: ArrayLike, groups: ArrayLike | None = None, folds: int = 5, seed: int = 0
) -> list[Split]:
    """Return (train, test) positions for shuffled folds, with every class in every fold.

    >>> [len(test) for train, test in stratified(list("aabbaabb"), list("ppqqrrss"), folds=2)]
    [4, 4]
    """
    labels, sizes = np.asarray(y), class_sizes(y, groups)
    rarest = min(sizes, key=sizes.__getitem__)
    if (fewest := sizes[rarest]) < folds:
        unit = "samples" if groups is None else "groups"
        advice = f"Use folds={fewest}" if fewest > 2 else "Find at least three"
        raise InputError(
            f"Class {rarest} has {fewest} {unit}, too few for {folds} folds. "
            f"{advice}, or leave that class out."
        )
    codes = np.unique(labels, return_inverse=True)[1]  # numbers are quicker to check than text
    return balanced(codes, groups, folds, seed, lambda test: len(set(codes[test])) == len(sizes))


def balanced(
    strata: np.ndarray,
    groups: ArrayLike | None,
    folds: int,
    seed: int,
    can_be_scored: Callable[[np.ndarray], object],
) -> list[Split]:
    """Return shuffled folds of whole groups, with the strata in like proportions in each."""
    from sklearn.model_selection import StratifiedKFold  # slow to import

    if groups is None:
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(strata, strata))
    codes = [tuple(np.unique(part, return_inverse=True)[1].tolist()) for part in (strata, groups)]
    for attempt in range(20):  # whole groups are placed greedily, which can leave a fold short
        dealt = _dealt(*codes, folds, seed + attempt * 7919)
        splits = [(train.copy(), test.copy()) for train, test in dealt]
        if all(can_be_scored(test) for _, test in splits):
            return splits
    raise InputError(f"The groups do not allow every class in each of {folds} folds. Use fewer.")


@lru_cache(maxsize=8)
def _dealt(strata: tuple[int, ...], groups: tuple[int, ...], folds: int, seed: int) -> list[Split]:
    """Place whole groups. That is slow, and every model of an outer fold asks for the same."""
    from sklearn.model_selection import StratifiedGroupKFold

    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    return list(splitter.split(np.array(strata), np.array(strata), np.array(groups)))
