"""A model's training samples, and the splits that it makes of them to tune and calibrate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlkit.errors import InputError
from mlkit.folds import Split
from mlkit.outcomes import Outcome


@dataclass(frozen=True)
class Training:
    """What a model is fitted to. `training[rows]` is the same for some of the samples.

    `sources` lists each `Source` or, in their place, one `SharedGrams`.
    """

    sources: list
    outcome: Any
    groups: np.ndarray | None

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, rows: np.ndarray) -> "Training":
        sources = [source.rows(rows) for source in self.sources]
        return Training(sources, self.outcome[rows], part_of(self.groups, rows))


def inner_splits(outcome: Outcome, groups: ArrayLike | None, cv: Any, seed: int) -> list[Split]:
    """Split training samples into as many of `cv` folds as they allow.

    `cv` may instead be a scikit-learn splitter, which is used as it is.
    """
    count = cv.n_splits if isinstance(cv, GroupedFolds) else cv  # whose groups are known by now
    if not hasattr(count, "split"):
        return outcome.splits(groups, max(2, min(count, outcome.fewest(groups))), seed)
    splits = list(cv.split(np.zeros(len(outcome)), outcome.y, groups))
    units = np.arange(len(outcome)) if groups is None else np.asarray(groups)
    for train, test in splits:
        if not outcome[train].fewest(None) or not outcome[test].fewest(None):
            raise InputError(
                f"{cv} makes a fold that lacks a class, so it has no score to tune by. Give a "
                "number of folds as `cv`, or a stratified splitter."
            )
        if np.isin(units[test], units[train]).any():
            raise InputError(f"{cv} divides a group. Give a number of folds as `cv`.")
    return splits


def out_of_fold(
    scores_of: Callable[[np.ndarray, np.ndarray], np.ndarray], splits: list[Split], samples: int
) -> np.ndarray:
    """Gather `scores_of(train, test)`, shaped (models, test rows, targets), over all samples.

    A sample that no split tests is left as NaN.
    """
    parts = [scores_of(train, test) for train, test in splits]
    held_out = np.full((len(parts[0]), samples, parts[0].shape[2]), np.nan)
    for (_, test), part in zip(splits, parts, strict=True):
        held_out[:, test] = part
    return held_out


def part_of(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    """Return the groups of some rows, if there are groups."""
    return None if groups is None else np.asarray(groups)[rows]


class GroupedFolds:
    """A splitter that looks up each row's group itself, however deep in an estimator it sits."""

    def __init__(self, kind: type[Outcome], groups: pd.Series, n_splits: int, seed: int) -> None:
        self.kind, self.groups, self.n_splits, self.seed = kind, groups, n_splits, seed

    def groups_of(self, X: Any, y: Any) -> pd.Series:
        """Return the groups of some rows, by their sample IDs."""
        indexes = [part.index for part in (y, X) if isinstance(part, pd.Series | pd.DataFrame)]
        for ids in indexes:
            if ids.isin(self.groups.index).all():
                return self.groups.loc[ids]
        if len(y) == len(self.groups):
            return self.groups
        raise InputError(
            "Your estimator splits rows that have lost their sample IDs, so groups cannot "
            'be kept whole. Call set_output(transform="pandas") on its pipeline.'
        )

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        return iter(self.kind.of(y).splits(self.groups_of(X, y), self.n_splits, self.seed))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits
