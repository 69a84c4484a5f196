"""A number, scored by R² against the training mean. A prediction is the number itself."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlkit import folds
from mlkit.errors import InputError
from mlkit.outcomes.base import Outcome, Score
from mlkit.outcomes.calibration import Stacking
from mlkit.outcomes.losses import Loss, Squared

FEWEST_IN_A_FOLD = 3


def r_squared(truth: np.ndarray, predicted: np.ndarray, baseline: float = 0.0) -> np.ndarray:
    """Return the proportion of the baseline's squared error that predictions remove.

    >>> r_squared(np.array([1.0, 3.0]), np.array([1.5, 2.5]), baseline=2.0).item()
    0.75
    """
    errors = np.sum((truth - predicted) ** 2, axis=-1)
    return 1 - (errors + 1e-300) / (np.sum((truth - baseline) ** 2) + 1e-300)


def r_squared_interval(score: float, half_width: float, units: int, _: int) -> tuple[float, float]:
    """Return an interval that is symmetric in log(1 - R²), since R² has a ceiling and no floor.

    It is no narrower than one test set would give: with normal errors, the standard error of
    log(1 - R²) is 2 sqrt(R² / n).
    """
    unexplained = max(1 - score, 1e-12)
    least = 1.96 * 2 * np.sqrt((max(score, 0) + 1 / units) / units)
    factor = np.exp(min(max(half_width / unexplained, least), 20))
    return float(1 - unexplained * factor), float(1 - unexplained / factor)


R_SQUARED = Score("R²", 0.0, -np.inf, r_squared_interval)


class Numbers(Outcome):
    """Measurements. Models are fitted to them in standard deviations from the training mean."""

    kind, score, estimator_type = "numeric", R_SQUARED, "regressor"

    def __init__(self, y: pd.Series) -> None:
        self.y = y

    @classmethod
    def of(cls, y: Any) -> Self:
        from sklearn.utils import check_array, column_or_1d

        return cls(pd.Series(check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=float)))

    @property
    def values(self) -> np.ndarray:
        return self.y.to_numpy(float)

    def describe(self) -> str:
        return f"a number from {self.y.min():.3g} to {self.y.max():.3g}"

    def cohorts(self) -> pd.Series:
        return pd.Series(pd.Categorical(["All"] * len(self)), self.y.index)

    def strata_shown(self) -> pd.Series:
        thirds = (self.y.rank(pct=True) * 3 - 1e-9).astype(int)
        named = pd.Categorical.from_codes(thirds, ["lowest third", "middle third", "upper third"])
        return pd.Series(named.remove_unused_categories(), self.y.index)

    def splits(self, groups: ArrayLike | None, count: int, seed: int) -> list[folds.Split]:
        if (most := self.fewest(groups)) < count:
            advice = f"Use folds={most}." if most > 2 else "Find more."
            raise InputError(
                f"{len(self)} samples are too few for {count} folds, each of which needs "
                f"{FEWEST_IN_A_FOLD} samples and a group of its own. {advice}"
            )
        quantiles = min(len(self) // count, 5)
        strata = self.values.argsort(kind="stable").argsort() * quantiles // len(self)
        return folds.balanced(strata, groups, count, seed, lambda test: len(test) > 1)

    def sizes(self, groups: ArrayLike | None) -> dict[str, int]:
        return {"The study": min(self.units(groups)[0], len(self) // FEWEST_IN_A_FOLD)}

    def units(self, groups: ArrayLike | None) -> tuple[int, int]:
        return len(self) if groups is None else len(set(np.asarray(groups))), 0

    @property
    def targets(self) -> np.ndarray:
        return self._standardised(self.values)[None]

    @property
    def unit(self) -> float:
        return float(self.values.std()) or 1.0

    def losses(self) -> list[Loss]:
        return [Squared(self.targets[0])]

    def tuning_score(self, scores: np.ndarray, train: Self) -> np.ndarray:
        return r_squared(train._standardised(self.values), scores[..., 0])

    def calibration(self, scores: np.ndarray) -> Stacking:
        return Stacking(scores, self.targets[0])

    def predicted(self, decisions: np.ndarray) -> np.ndarray:
        return self.values.mean() + self.unit * decisions

    def estimator_score(self, predicted: np.ndarray, weights: Any) -> float:
        from sklearn.metrics import r2_score

        return r2_score(self.values, predicted, sample_weight=weights)

    def predicted_by(self, model: Any, X: pd.DataFrame) -> np.ndarray:
        return np.reshape(model.predict(X), (len(X), 1)).astype(float)

    def score_of(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return r_squared(self.values, prediction[..., 0], train.values.mean())

    def measures(self, prediction: np.ndarray, train: Self) -> dict[str, float]:
        """The correlation is taken as zero where the predictions or the truth are constant."""
        truth, predicted = self.values, prediction[:, 0]
        varies = min(np.ptp(truth), np.ptp(predicted)) > 1e-9 * train.values.std()
        return {
            "score": float(self.score_of(prediction, train)),
            "rmse": float(np.sqrt(np.mean((truth - predicted) ** 2))),
            "mae": float(np.abs(truth - predicted).mean()),
            "correlation": float(np.corrcoef(truth, predicted)[0, 1]) if varies else 0.0,
        }

    def table(self, prediction: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"predicted": prediction[:, 0]})

    def comparable(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return train._standardised(prediction)

    def adjusted_score(self, scores: np.ndarray, residuals: np.ndarray) -> float:
        """Return the proportion explained of the variance that the nuisance variables leave."""
        return float(r_squared(residuals[0], scores[:, 0]))

    def of_cohort(self, other: Self) -> Self:
        other = super().of_cohort(other)
        low, high, median = self.y.min(), self.y.max(), other.y.median()
        ratio = other.values.std() / self.values.std()
        if not (1.5 * low - high / 2 <= median <= 1.5 * high - low / 2 and 1 / 8 < ratio < 8):
            raise InputError(
                f"The new cohort's outcome is {other.describe()}, and the model's was "
                f"{self.describe()}. Give both in the same units."
            )
        return other

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        return (values - self.values.mean()) / self.unit
