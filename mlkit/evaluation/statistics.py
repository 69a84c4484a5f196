"""Intervals and tests for scores from folds whose training sets overlap."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from mlkit.outcomes import AUC, Outcome, Score

MOST_JACKKNIVES = 200


@dataclass(frozen=True)
class Uncertainty:
    """What the intervals need to know of a design.

    Attributes
    ----------
    folds : int
        Folds in one repeat.
    overlap : float
        Test samples over training samples.
    fewest, others : int
        Independent units, samples or groups, in the smallest class and in the rest.
    score : Score
        What is scored, which sets an interval's range and shape.
    """

    folds: int
    overlap: float
    fewest: int
    others: int
    score: Score = AUC

    @property
    def freedom(self) -> int:
        """Degrees of freedom. Repeats, and folds past five, add no samples, so they add none."""
        return min(self.folds, 5) - 1

    @property
    def quantile(self) -> float:
        return float(stats.t.ppf(0.975, self.freedom))

    def with_units_times(self, factor: float) -> "Uncertainty":
        """Return the same design with fewer independent units."""
        fewest, others = (math.ceil(count * min(factor, 1)) for count in (self.fewest, self.others))
        return replace(self, fewest=fewest, others=others)

    def error(self, values: np.ndarray) -> float:
        """Return Nadeau and Bengio's standard error of the mean over folds."""
        return float(np.sqrt((1 / len(values) + self.overlap) * values.var(ddof=1)))

    def interval(self, scores: ArrayLike) -> tuple[float, float]:
        """Return a 95% interval for the mean score, shaped to stay within the score's range."""
        values = np.asarray(scores, dtype=float)
        half_width = self.quantile * self.error(values)
        return self.score.interval(float(values.mean()), half_width, self.fewest, self.others)

    def paired(self, differences: ArrayLike) -> dict[str, float]:
        """Return the mean of per-fold differences, its 95% interval, and a two-sided p-value.

        The interval reaches at least as far as moving one unit halfway down the ranking would.
        """
        values = np.asarray(differences, dtype=float)
        mean = float(values.mean())
        half_width = max(self.quantile * self.error(values), 0.5 / self.fewest)
        p = 2 * stats.t.sf(abs(mean) / half_width * self.quantile, self.freedom)
        return {
            "difference": mean,
            "low": max(mean - half_width, self.score.lowest - 1),
            "high": min(mean + half_width, 1 - self.score.lowest),
            "p": float(p),
        }


def one_test_set(
    outcome: Outcome, prediction: np.ndarray, train: Outcome, groups: pd.Series | None
) -> tuple[float, float]:
    """Return a 95% interval for the score of one fitted model on one test set.

    The standard error is the jackknife's, leaving out one group at a time. Unlike a formula in the
    class sizes alone, it grows if the rarer class has the more variable scores.
    """
    units = np.arange(len(outcome)) if groups is None else pd.factorize(groups)[0]
    units = units % MOST_JACKKNIVES  # larger cohorts leave out several groups at a time
    kept = [np.flatnonzero(units != unit) for unit in np.unique(units)]
    subsets = ((outcome[rows], prediction[rows]) for rows in kept)
    parts = [left.score_of(predicted, train) for left, predicted in subsets if left.fewest(None)]
    (fewest, others), half_width = outcome.units(groups), 1.0
    if fewest > 1:
        half_width = stats.t.ppf(0.975, fewest - 1) * np.sqrt((len(parts) - 1) * np.var(parts))
    score = float(outcome.score_of(prediction, train))
    return outcome.score.interval(score, half_width, fewest, others)


def holm(p: ArrayLike) -> np.ndarray:
    """Adjust p-values so that the chance of any false claim among them stays at their level.

    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    values = np.asarray(p, dtype=float)
    order, adjusted = np.argsort(values), np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return adjusted.clip(max=1)


def projected_out(space: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return what is left of `columns` after regression on the orthonormal columns of `space`."""
    space = space.astype(columns.dtype)
    return columns - space @ (space.T @ columns)
