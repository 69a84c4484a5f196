"""Models that choose their hyperparameters, and calibrate, in folds of their training samples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from mlkit.models.base import TableModel, is_a_classifier
from mlkit.models.inner_folds import Training, inner_splits, out_of_fold
from mlkit.models.shared_grams import SharedGrams, worth_sharing
from mlkit.models.sources import Source
from mlkit.outcomes import Outcome

Setting = dict[str, Any]  # one value for each hyperparameter
RACE = 50  # a fold with this many units of the scarcest class can tell good settings from bad


class CalibratedModel(TableModel):
    """A model that gives calibrated `_evidence`: for classes, log(probability / prevalence).

    `predict` picks the class with the most evidence, so a rare class is called as readily as a
    common one: with two classes, the threshold on the probability is the training prevalence.
    """

    calibration_: Any

    @available_if(is_a_classifier)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        evidence = self._evidence(self._new_sources(X))
        return self.calibration_.probabilities(evidence)

    def predict_risk(self, X: ArrayLike, time: float) -> np.ndarray:
        """For survival: return the log hazard ratio, and the probability of the event by `time`."""
        evidence = self._evidence(self._new_sources(X))
        return np.hstack([evidence, self.calibration_.event_probability(evidence, time)])

    def _calibrate(self, held_out: np.ndarray, outcome: Outcome) -> None:
        """Learn from one model's held-out scores, which are NaN where a sample has none."""
        tested = np.flatnonzero(~np.isnan(held_out[0, :, 0]))
        self.calibration_ = outcome[tested].calibration(held_out[:, tested])
        self.held_out_evidence_ = self.calibration_.evidence(np.nan_to_num(held_out))

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, sources: list[Source]) -> np.ndarray:
        evidence = self._evidence(sources)
        return np.diff(evidence) if evidence.shape[1] == 2 else evidence


class Chance(CalibratedModel):
    """The baseline that ignores the features."""

    def __init__(self, outcome: str = "classes") -> None:
        self.outcome = outcome

    def _fit(self, training: Training) -> None:
        nothing = np.zeros((1, *training.outcome.targets.T.shape))
        self.calibration_, self.best_params_ = training.outcome.calibration(nothing), Setting()
        self.width_ = self.calibration_.evidence(nothing).shape[1]

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        return np.zeros((len(sources[0].values), self.width_))


class TunedModel(CalibratedModel):
    """Choose the setting with the best mean score over inner folds; of equals, the first.

    Subclasses give `_grid`, simplest setting first, and `_fit_grid`. After `fit`, `best_params_`
    holds the choice and `tuning_` every setting's inner `score`.
    """

    cv: int
    random_state: int
    finalists: int | None = None  # how many settings go on from a first fold that is large enough

    def _grid(self, training: Training) -> list[Setting]:
        raise NotImplementedError

    def _shared(self, sources: list[Source]) -> SharedGrams | None:
        """Return what `_fit_grid` can take in place of a large training set's sources, if any."""
        return None

    def _fit_grid(self, training: Training, grid: list[Setting]) -> Any:
        """Fit one model for each setting, together so that they share work.

        The result's `scores(sources)` scores new rows, as (settings, samples, targets), and its
        `centre` is the mean training score, as (settings, targets).
        """
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        if worth_sharing(training.sources) and (shared := self._shared(training.sources)):
            training = replace(training, sources=[shared])
        outcome, grid, fold_scores = training.outcome, self._grid(training), []
        running = np.arange(len(grid))  # the settings that are still being tried

        def scores_of(train: np.ndarray, test: np.ndarray) -> np.ndarray:
            nonlocal running
            fit, held = self._fit_grid(training[train], [grid[k] for k in running]), training[test]
            scores = fit.scores(held.sources)
            fold_scores.append(np.full(len(grid), np.nan))
            fold_scores[-1][running] = held.outcome.tuning_score(scores, outcome[train])
            pooled = np.full((len(grid), *scores.shape[1:]), np.nan)
            pooled[running] = scores - fit.centre[:, None]  # so that folds can be pooled
            if len(fold_scores) == 1 and held.outcome.units(held.groups)[0] >= RACE:
                ranking = np.argsort(-fold_scores[0].round(12), kind="stable")
                running = np.sort(ranking[: self.finalists])
            return pooled

        splits = inner_splits(outcome, training.groups, self.cv, self.random_state)
        held_out = out_of_fold(scores_of, splits, len(outcome))
        means = np.mean(fold_scores, axis=0)
        best = int(np.nanargmax(means.round(12)))
        self.tuning_ = pd.DataFrame(grid).assign(score=means)
        self.best_params_, self.best_score_ = grid[best], float(means[best])
        self._calibrate(held_out[[best]], outcome)
        self.fit_ = self._fit_grid(training, [self.best_params_])

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        return self.calibration_.evidence(self.fit_.scores(sources) - self.fit_.centre[:, None])
