"""A time to an event, which may be censored, scored by Harrell's C.

A prediction has two columns: the log hazard ratio, and the probability of the event by the horizon.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlkit import folds
from mlkit.errors import InputError
from mlkit.outcomes.base import Outcome, Score
from mlkit.outcomes.calibration import HazardCalibration
from mlkit.outcomes.classes import auc_interval, without_rounding_error
from mlkit.outcomes.losses import Cox, Loss

C_INDEX = Score("C-index", 0.5, 0.0, auc_interval)


def concordance(
    time: np.ndarray, event: np.ndarray, risk: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the proportion of comparable pairs in which the earlier event has the higher risk.

    `risk` is (..., samples), and a pair has the weight of its earlier event. A sample censored at
    the time of an event outlived it. With no pair to compare, the answer is one half.

    >>> concordance(np.array([1, 2, 3]), np.array([True, True, False]), np.array([5, 1, 2])).item()
    0.6666666666666666
    """
    risk = without_rounding_error(risk[..., None])[..., 0]
    agreement, pairs = np.zeros(risk.shape[:-1]), 0.0
    for i in np.flatnonzero(event):
        outlived = (time > time[i]) | ((time == time[i]) & ~event)
        weight = 1.0 if weights is None else weights[i]
        agreement += weight * np.sign(risk[..., [i]] - risk[..., outlived]).sum(axis=-1)
        pairs += weight * outlived.sum()
    return np.asarray((pairs + agreement) / (2 * pairs) if pairs else agreement + 0.5)


def kaplan_meier(
    time: np.ndarray, event: np.ndarray, at: ArrayLike, of_censoring: bool = False
) -> np.ndarray:
    """Return the probability of being free of the event, or of censoring, just after each time.

    >>> kaplan_meier(np.array([1, 2, 3, 4]), np.array([True, False, True, True]), [1, 3]).tolist()
    [0.75, 0.375]
    """
    times, place = np.unique(time, return_inverse=True)
    leaving, events = np.bincount(place), np.bincount(place, event)
    at_risk = leaving[::-1].cumsum()[::-1]
    if of_censoring:  # events come first in a tie, so they were never at risk of being censored
        events, at_risk = leaving - events, at_risk - events
    curve = np.cumprod(np.r_[1.0, 1 - events / np.maximum(at_risk, 1)])
    return curve[np.searchsorted(times, at, side="right")]


class Survival(Outcome):
    """A `time` and an `event` for each sample, and the `horizon` at which risks are stated."""

    kind, score, estimator_type = "survival", C_INDEX, None

    def __init__(self, y: pd.DataFrame, horizon: float | None = None) -> None:
        self.y = y
        self.horizon = float(f"{y['time'].median():.2g}") if horizon is None else float(horizon)

    @classmethod
    def of(cls, y: Any) -> Self:
        outcome = cls(cls.as_y(y))
        if not (outcome.time >= 0).all() or not outcome.event.any():
            raise InputError("Every time must be a number from zero up, and some must be events.")
        return outcome

    @staticmethod
    def as_y(y: Any) -> pd.DataFrame:
        table = pd.DataFrame(y).reset_index(drop=True)
        flags = [name for name in table if table[name].isin([0, 1]).all()]
        if table.shape[1] != 2 or not flags:
            raise InputError("y must have two columns: the times, and whether each was an event.")
        time = table.drop(columns=flags[-1]).iloc[:, 0]
        return pd.DataFrame({"time": time.astype(float), "event": table[flags[-1]].astype(bool)})

    @property
    def time(self) -> np.ndarray:
        return self.y["time"].to_numpy()

    @property
    def event(self) -> np.ndarray:
        return self.y["event"].to_numpy()

    def describe(self) -> str:
        return f"a time to an event: {self.event.sum():,} events, {(~self.event).sum():,} censored"

    def facts(self) -> dict[str, Any]:
        """The median follow-up is by the reverse Kaplan-Meier method, and None if not reached."""
        times = np.unique(self.time)
        lost = times[kaplan_meier(self.time, self.event, times, of_censoring=True) <= 0.5]
        return {
            "events": int(self.event.sum()),
            "horizon": self.horizon,
            "follow_up": float(lost[0]) if len(lost) else None,
            "longest": float(times[-1]),
        }

    def cohorts(self) -> pd.Series:
        named = pd.Categorical.from_codes(self.event * 1, ["Censored", "Event"])
        return pd.Series(named, self.y.index).cat.remove_unused_categories()

    def splits(self, groups: ArrayLike | None, count: int, seed: int) -> list[folds.Split]:
        if (most := self.fewest(groups)) < count:
            unit = "samples" if groups is None else "groups"
            advice = f"Use folds={most}." if most > 2 else "At least three are needed."
            raise InputError(f"{most} {unit} have an event, too few for {count} folds. {advice}")
        strata = self.event | ((~self.event).sum() < count)
        return folds.balanced(strata, groups, count, seed, lambda test: self.event[test].any())

    def sizes(self, groups: ArrayLike | None) -> dict[str, int]:
        return {"The event": self.units(groups)[0]}

    def units(self, groups: ArrayLike | None) -> tuple[int, int]:
        """Count the units with an event, and all units, since any can be compared with one."""
        units = np.arange(len(self)) if groups is None else np.asarray(groups)
        return len(set(units[self.event])), len(set(units))

    @property
    def targets(self) -> np.ndarray:
        """The martingale residuals of a model with no features, scaled to variance one."""
        residuals = self.losses()[0].residuals(np.zeros(len(self)))
        return residuals[None] / (residuals.std() or 1.0)

    def losses(self) -> list[Loss]:
        return [Cox(self.time, self.event)]

    def tuning_score(self, scores: np.ndarray, train: Self) -> np.ndarray:
        return concordance(self.time, self.event, scores[..., 0])

    def calibration(self, scores: np.ndarray) -> HazardCalibration:
        return HazardCalibration(scores, Cox(self.time, self.event))

    def estimator_score(self, predicted: np.ndarray, weights: Any) -> float:
        return float(concordance(self.time, self.event, predicted, weights))

    def predicted_by(self, model: Any, X: pd.DataFrame) -> np.ndarray:
        return model.predict_risk(X, self.horizon)

    def score_of(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return self.tuning_score(prediction, train)

    def measures(self, prediction: np.ndarray, train: Self) -> dict[str, float]:
        """Uno's C and the Brier score weigh samples by the inverse chance of being uncensored.

        `observed` and `expected` are the proportions with the event by the horizon.
        """
        time, event, horizon, (risk, probability) = (
            self.time,
            self.event,
            self.horizon,
            prediction.T,
        )
        known_at = np.minimum(time, horizon)
        uncensored = kaplan_meier(train.time, train.event, known_at, of_censoring=True)
        weights = np.divide(1, uncensored, out=np.zeros(len(self)), where=uncensored > 0)
        had_event, is_known = event & (time <= horizon), event | (time > horizon)
        return {
            "score": float(concordance(time, event, risk)),
            "uno_c": float(concordance(time, event, risk, weights**2 * (time < horizon))),
            "brier": float(np.mean(is_known * weights * (had_event - probability) ** 2)),
            "observed": float(1 - kaplan_meier(time, event, horizon)),
            "expected": float(probability.mean()),
        }

    def truth(self) -> dict[str, Any]:
        return {"truth": self.time, "event": self.event * 1}

    def table(self, prediction: np.ndarray) -> pd.DataFrame:
        """Give the log hazard ratio, and the `probability` of the event by the horizon."""
        return pd.DataFrame(prediction, columns=["predicted", "probability"])

    def comparable(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return super().comparable(prediction[:, :1], train)

    def adjusted_score(self, scores: np.ndarray, residuals: np.ndarray) -> float:
        return float(concordance(self.time, self.event, scores[:, 0]))

    def of_cohort(self, other: Self) -> Self:
        other = super().of_cohort(other)
        if not 1 / 6 < other.time.max() / self.time.max() < 6:
            raise InputError(
                f"The new cohort's times reach {other.time.max():g}, and the model's reached "
                f"{self.time.max():g}. Give both in the same unit of time."
            )
        return type(self)(other.y, self.horizon)
