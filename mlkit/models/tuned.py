"""Classifiers that choose their settings, and calibrate, in folds of their training samples."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from mlkit import folds
from mlkit.models.base import TableClassifier
from mlkit.models.sources import Source, rows
from mlkit.outcomes.calibration import Calibration
from mlkit.outcomes.metrics import auc

Setting = dict[str, Any]


class Machines(Protocol):
    """One model for each setting of a grid, fitted together so that they share work."""

    @property
    def centre(self) -> np.ndarray:
        """The mean training score, as (settings, classes)."""

    def scores(self, sources: list[Source]) -> np.ndarray:
        """Score new rows, as (settings, samples, classes)."""


class Features:
    """Every source, prepared for its kind and set side by side."""

    def __init__(self, sources: list[Source], scaled: bool = True) -> None:
        self.preparations = [source.preparation(scaled) for source in sources]

    def learn(self, sources: list[Source]) -> np.ndarray:
        pairs = list(zip(self.preparations, sources, strict=True))
        parts = [preparation.learn(source.values) for preparation, source in pairs]
        self.columns = [source.features for source in sources]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def apply(self, sources: list[Source]) -> np.ndarray:
        parts = [p.apply(s.values) for p, s in zip(self.preparations, sources, strict=True)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    @property
    def names(self) -> pd.Index:
        """The column of X behind each prepared feature."""
        first, *rest = (c[p.origin] for c, p in zip(self.columns, self.preparations, strict=True))
        return first.append(rest)

    @property
    def levels(self) -> np.ndarray:
        """The `levels` of each source's preparation, in the order of `names`."""
        return np.concatenate([preparation.levels for preparation in self.preparations])


class CalibratedClassifier(TableClassifier):
    """A classifier whose `_evidence` is log(probability / the class's training share).

    `predict` picks the class with the most evidence, so a rare class is called as readily as a
    common one: with two classes, the threshold on the probability is the training prevalence.
    """

    calibration_: Calibration

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return calibrated probabilities, with a column for each of `classes_`."""
        return softmax(self._evidence(self._new_sources(X)) + self.calibration_.log_prior, axis=1)

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        raise NotImplementedError

    def _scores(self, sources: list[Source]) -> np.ndarray:
        evidence = self._evidence(sources)
        return np.diff(evidence) if evidence.shape[1] == 2 else evidence


class TunedClassifier(CalibratedClassifier):
    """Choose the setting with the best mean AUC over inner folds; of equals, the first.

    Subclasses give `_grid`, simplest setting first, and `_machines`. After `fit`, `best_params_`
    holds the choice and `tuning_` every setting's inner `score`.
    """

    cv: int
    random_state: int

    def raw_scores(self, X: ArrayLike) -> np.ndarray:
        """Return the chosen model's own decision values, before calibration."""
        scores = self.machines_.scores(self._new_sources(X))[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _grid(self, sources: list[Source], codes: np.ndarray) -> list[Setting]:
        raise NotImplementedError

    def _machines(
        self,
        sources: list[Source],
        codes: np.ndarray,
        groups: np.ndarray | None,
        grid: list[Setting],
    ) -> Any:
        raise NotImplementedError

    def _final_machines(
        self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None
    ) -> Any:
        return self._machines(sources, codes, groups, [self.best_params_])

    def _fit(self, sources: list[Source], codes: np.ndarray, groups: np.ndarray | None) -> None:
        grid, scores = self._grid(sources, codes), []
        held_out = np.zeros((len(grid), len(codes), codes.max() + 1 if codes.max() > 1 else 1))
        splits = folds.inner(codes, groups, self.cv, self.random_state)
        tested = np.unique(np.concatenate([test for _, test in splits]))  # a splitter may skip some
        for train, test in splits:
            units = None if groups is None else groups[train]
            machines: Machines = self._machines(rows(sources, train), codes[train], units, grid)
            fresh = machines.scores(rows(sources, test))
            scores.append(auc(codes[test], fresh))
            held_out[:, test] = fresh - machines.centre[:, None]  # so that folds can be pooled
        means = np.mean(scores, axis=0)
        best = int(np.argmax(means.round(12)))
        self.tuning_ = pd.DataFrame(grid).assign(score=means)
        self.best_params_, self.best_score_ = grid[best], float(means[best])
        self.calibration_ = Calibration(held_out[[best]][:, tested], codes[tested])
        self.held_out_evidence_ = self.calibration_.evidence(held_out[[best]])
        self.machines_ = self._final_machines(sources, codes, groups)

    def _evidence(self, sources: list[Source]) -> np.ndarray:
        centred = self.machines_.scores(sources) - self.machines_.centre[:, None]
        return self.calibration_.evidence(centred)
