"""What every kind of outcome must provide.

A model's output goes through three forms. Its *scores* are raw, with a column for each of the
outcome's `targets`. A calibration turns them into *evidence*, the departure from what would be
predicted with no features. A *prediction* is what users are given, and what is measured.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlkit.errors import InputError
from mlkit.folds import Split
from mlkit.outcomes.losses import Loss
from mlkit.outcomes.null_model import NullModel


class Score(NamedTuple):
    """The headline measure of an outcome. Higher is better, and 1 is perfect."""

    name: str
    chance: float
    lowest: float
    # From the score, its half-width, and the two counts of `Outcome.units`, to a 95% interval.
    interval: Callable[[float, float, int, int], tuple[float, float]]


class Outcome(ABC):
    """The values to predict, for some samples. `outcome[rows]` is the same for those rows."""

    kind: ClassVar[str]
    score: ClassVar[Score]
    estimator_type: ClassVar[str | None]  # in scikit-learn's terms
    y: Any  # as an estimator's `fit` takes it

    @classmethod
    @abstractmethod
    def of(cls, y: Any) -> Self:
        """Check what was given to an estimator's `fit`."""

    @staticmethod
    def as_y(y: Any) -> Any:
        """Return values in the form that `y` has."""
        return pd.Series(np.ravel(y))

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray) -> Self:
        part = copy(self)
        part.y = self.y.iloc[rows]
        return part

    # Describing

    @abstractmethod
    def describe(self) -> str:
        """Summarise the values in a few words."""

    def facts(self) -> dict[str, Any]:
        """Return what an appendix records of this outcome, beyond its kind."""
        return {}

    @abstractmethod
    def cohorts(self) -> pd.Series:
        """Return each sample's column in a table of the cohort, as a category."""

    def strata_shown(self) -> pd.Series:
        """Return the categories by which figures tell the samples apart."""
        return self.cohorts()

    def truth(self) -> dict[str, Any]:
        """Return the columns that stand beside predictions."""
        return {"truth": self.y.array}

    # Splitting

    @abstractmethod
    def splits(self, groups: ArrayLike | None, count: int, seed: int) -> list[Split]:
        """Return balanced folds of whole groups, each of which can be scored."""

    @abstractmethod
    def sizes(self, groups: ArrayLike | None) -> dict[str, int]:
        """Count the independent units of each sort that every fold needs, such as each class."""

    def fewest(self, groups: ArrayLike | None) -> int:
        """Return the least of the `sizes`, which is the most folds that there can be."""
        return min(self.sizes(groups).values())

    def units(self, groups: ArrayLike | None) -> tuple[int, int]:
        """Count the independent units of the scarcest sort, and all the others."""
        fewest, *others = sorted(self.sizes(groups).values())
        return fewest, sum(others)

    def distinct_units(self, groups: ArrayLike | None) -> int:
        """Count the samples, taking those of one group with one outcome as a single one."""
        if groups is None:
            return len(self)
        return len(set(zip(np.asarray(groups), self.keys(), strict=True)))

    def keys(self) -> np.ndarray:
        """Return a number for each sample, which is equal where the outcome is."""
        return pd.util.hash_pandas_object(self.y, index=False).to_numpy()

    # Fitting

    @property
    @abstractmethod
    def targets(self) -> np.ndarray:
        """What a model of numbers is fitted to, as (targets, samples)."""

    @property
    def target_names(self) -> Any:
        """What each of the `targets` stands for."""
        return ["outcome"]

    @property
    def unit(self) -> float:
        """One unit of a target, in the outcome's own units."""
        return 1.0

    @abstractmethod
    def losses(self) -> list[Loss]:
        """Return the negative log-likelihood of a linear model, for each target."""

    @abstractmethod
    def tuning_score(self, scores: np.ndarray, train: Self) -> np.ndarray:
        """Score raw scores, shaped (..., samples, targets), from models fitted to `train`."""

    @abstractmethod
    def calibration(self, scores: np.ndarray) -> Any:
        """Learn to turn held-out scores, shaped (models, samples, targets), into evidence."""

    def predicted(self, decisions: np.ndarray) -> np.ndarray:
        """Return what an estimator's `predict` gives, from its decision values."""
        return decisions

    @abstractmethod
    def estimator_score(self, predicted: np.ndarray, weights: Any) -> float:
        """Return what an estimator's `score` gives."""

    # Judging

    @abstractmethod
    def predicted_by(self, model: Any, X: pd.DataFrame) -> np.ndarray:
        """Return a fitted estimator's prediction, with a row for each sample."""

    @abstractmethod
    def score_of(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        """Score predictions, shaped (..., samples, columns), from models fitted to `train`."""

    @abstractmethod
    def measures(self, prediction: np.ndarray, train: Self) -> dict[str, float]:
        """Return the `score`, and the other measures of one prediction."""

    @abstractmethod
    def table(self, prediction: np.ndarray) -> pd.DataFrame:
        """Tabulate a prediction for new samples, from a model fitted to these."""

    def of_cohort(self, other: Self) -> Self:
        """Return another cohort's outcome in this one's terms, or refuse it."""
        if other.kind != self.kind:
            raise InputError(
                f"The new cohort's outcome is {other.kind}, and the model's is {self.kind}."
            )
        return other

    # Adjusting for nuisance variables

    def null_model(self, basis: np.ndarray) -> NullModel:
        """Model the outcome from rows of nuisance variables."""
        return NullModel(self.losses(), basis)

    def noise(
        self, residuals: np.ndarray, units: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw residuals under the null model, as (targets, count, samples).

        This is the wild bootstrap: all of a group's residuals keep their sign, or all change it.
        It keeps each one's variance, and whatever ties a group together, as a paired design does.
        """
        signs = rng.choice([-1.0, 1.0], (count, units.max() + 1))[:, units]
        return residuals[:, None] * signs

    def comparable(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        """Put one fold's prediction on a scale that other folds share, a column for each target."""
        spread = prediction.std(axis=0)
        return (prediction - prediction.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)

    @abstractmethod
    def adjusted_score(self, scores: np.ndarray, residuals: np.ndarray) -> float:
        """Score what the nuisance variables leave of a prediction, given their residuals."""
