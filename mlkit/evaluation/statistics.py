"""Intervals and tests for scores from folds whose training sets overlap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from mlkit import folds
from mlkit.outcomes.metrics import auc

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
    """

    folds: int
    overlap: float
    fewest: int
    others: int

    @property
    def freedom(self) -> int:
        """Degrees of freedom. Repeats, and folds past five, add no samples, so they add none."""
        return min(self.folds, 5) - 1

    @property
    def quantile(self) -> float:
        return float(stats.t.ppf(0.975, self.freedom))

    def error(self, values: np.ndarray) -> float:
        """Return Nadeau and Bengio's standard error of the mean over folds."""
        return float(np.sqrt((1 / len(values) + self.overlap) * values.var(ddof=1)))

    def interval(self, scores: ArrayLike) -> tuple[float, float]:
        """Return a 95% interval for the mean AUC, bent like Wilson's to stay within 0 and 1.

        It is never narrower than one test set of the study's size would give (Hanley and
        McNeil's variance), which matters when every fold scores the same.
        """
        values = np.asarray(scores, dtype=float)
        half_width = self.quantile * self.error(values)
        return _bent(float(values.mean()), half_width, self.fewest, self.others)

    def paired(self, differences: ArrayLike) -> dict[str, float]:
        """Return the mean of per-fold differences, its 95% interval, and a two-sided p-value.

        The interval reaches at least as far as moving one unit halfway down the ranking would.
        """
        values = np.asarray(differences, dtype=float)
        mean = float(values.mean())
        reach = max(self.quantile * self.error(values), 0.5 / self.fewest)
        p = 2 * stats.t.sf(abs(mean) / reach * self.quantile, self.freedom)
        return {
            "difference": mean,
            "low": max(mean - reach, -1.0),
            "high": min(mean + reach, 1.0),
            "p": float(p),
        }


def one_test_set(
    codes: np.ndarray, scores: np.ndarray, groups: pd.Series | None
) -> tuple[float, float]:
    """Return a 95% interval for one fitted model's AUC on one test set.

    The standard error is the jackknife's, leaving out one group at a time. Unlike a formula in the
    class sizes alone, it grows if the rarer class has the more variable scores.
    """
    units = np.arange(len(codes)) if groups is None else pd.factorize(groups)[0]
    units = units % MOST_JACKKNIVES  # larger cohorts leave out several groups at a time
    kept = [units != unit for unit in np.unique(units)]
    whole = float(auc(codes, scores))
    parts = [auc(codes[k], scores[k]) for k in kept if set(codes[k]) == set(codes)]
    sizes = folds.class_sizes(codes, groups)
    half_width = 1.0
    if sizes.min() > 1:
        error = np.sqrt((len(parts) - 1) * np.var(parts))
        half_width = stats.t.ppf(0.975, sizes.min() - 1) * error
    return _bent(whole, half_width, int(sizes.min()), int(sizes.sum() - sizes.min()))


def _bent(score: float, half_width: float, fewest: int, others: int) -> tuple[float, float]:
    """Return Wilson's interval for a proportion that is as uncertain as this AUC.

    It is no narrower than Hanley and McNeil's variance allows, with the smaller class taken as the
    more variable one, which is the cautious reading of their formula.
    """
    variance, high = score * (1 - score), max(score, 1 - score)
    shared_pairs = (others - 1) * high / (1 + high) + (fewest - 1) * (1 - high) / (2 - high)
    least = stats.norm.ppf(0.975) ** 2 * (1 + shared_pairs) / (fewest * others)
    k = max(half_width**2 / max(variance, 1e-12), least)  # Wilson's z² / n
    spread = np.sqrt(k * variance + k**2 / 4)
    lower, upper = (score + k / 2 + np.array([-spread, spread])) / (1 + k)
    return float(np.clip(lower, 0, score)), float(np.clip(upper, score, 1))


def holm(p: ArrayLike) -> np.ndarray:
    """Adjust p-values so that the chance of any false claim among them stays at their level.

    >>> holm([0.01, 0.04, 0.03]).round(2).tolist()
    [0.03, 0.06, 0.06]
    """
    values = np.asarray(p, dtype=float)
    order, adjusted = np.argsort(values), np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return adjusted.clip(max=1)
