"""Two or more classes, scored by AUC. A prediction is the log-probability of each class."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from mlkit import folds
from mlkit.errors import InputError, some
from mlkit.names import fold_case
from mlkit.outcomes.base import Outcome, Score
from mlkit.outcomes.calibration import Calibration
from mlkit.outcomes.losses import Logistic, Loss


def auc(codes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the mean one-versus-rest AUC of scores shaped (..., samples, classes).

    With two classes, one column for the second is enough.

    >>> auc(np.array([0, 0, 1, 1]), np.array([[0.1], [0.6], [0.4], [0.9]])).item()
    0.75
    """
    from scipy.stats import rankdata  # slow to import, and reading a study needs none of it

    members = codes[:, None] == np.arange(codes.max() + 1)
    if members.shape[1] == 2:
        members, scores = members[:, 1:], scores[..., -1:]
    cases = members.sum(axis=0)
    ranks = rankdata(without_rounding_error(scores), axis=-2)
    wins = (ranks * members).sum(axis=-2) - cases * (cases + 1) / 2
    return (wins / (cases * (len(codes) - cases))).mean(axis=-1)


def average_precision(is_case: np.ndarray, scores: np.ndarray) -> float:
    """Return the mean, over the cases, of the precision with the threshold at that case's score.

    >>> average_precision(np.array([True, False, True]), np.array([0.1, 0.6, 0.6]))
    0.5833333333333333
    """
    descending = -scores.round(12)
    thresholds = descending[is_case]
    called = np.searchsorted(np.sort(descending), thresholds, side="right")
    right = np.searchsorted(np.sort(thresholds), thresholds, side="right")
    return float(np.mean(right / called))


def without_rounding_error(scores: np.ndarray) -> np.ndarray:
    """Let scores that differ only by floating-point error tie, on every machine."""
    return np.round(scores / (np.abs(scores).max(axis=-2, keepdims=True) + 1e-300), 10)


def auc_interval(score: float, half_width: float, fewest: int, others: int) -> tuple[float, float]:
    """Return Wilson's interval for a proportion that is as uncertain as this AUC.

    It is no narrower than Hanley and McNeil's variance allows, with the smaller class taken as the
    more variable one, which is the cautious reading of their formula.
    """
    variance, high = score * (1 - score), max(score, 1 - score)
    shared_pairs = (others - 1) * high / (1 + high) + (fewest - 1) * (1 - high) / (2 - high)
    least = ndtri(0.975) ** 2 * (1 + shared_pairs) / (fewest * others)
    k = max(half_width**2 / max(variance, 1e-12), least)  # Wilson's z² / n
    spread = np.sqrt(k * variance + k**2 / 4)
    lower, upper = (score + k / 2 + np.array([-spread, spread])) / (1 + k)
    return float(np.clip(lower, 0, score)), float(np.clip(upper, score, 1))


AUC = Score("AUC", 0.5, 0.0, auc_interval)


def ranking(prediction: np.ndarray) -> np.ndarray:
    """Return the scores that AUC ranks: log-odds with two classes, since probabilities saturate."""
    return np.diff(prediction) if prediction.shape[-1] == 2 else prediction


class Classes(Outcome):
    """Labels, and the `classes` in order, of which the second of two is the positive one."""

    kind, score, estimator_type = "classes", AUC, "classifier"

    def __init__(self, y: pd.Series, classes: Any) -> None:
        self.y, self.classes = y, np.asarray(classes)
        is_class = y.to_numpy(object)[:, None] == self.classes.astype(object)
        self.codes = is_class.argmax(axis=1)  # each sample's place in `classes`

    def __getitem__(self, rows: np.ndarray) -> Self:
        part = super().__getitem__(rows)
        part.codes = self.codes[rows]
        return part

    @classmethod
    def of(cls, y: Any) -> Self:
        from sklearn.utils import column_or_1d
        from sklearn.utils.multiclass import check_classification_targets

        labels = column_or_1d(y, warn=True)
        if pd.isna(labels).any():
            raise InputError("Input y contains NaN. Leave out the samples that have no label.")
        check_classification_targets(labels)
        if len(classes := np.unique(labels)) < 2:
            raise InputError(f"y has only one class, {some(classes)}. Two or more are needed.")
        return cls(pd.Series(labels), classes)

    @property
    def prevalence(self) -> np.ndarray:
        """Each class's proportion of the samples."""
        return np.bincount(self.codes, minlength=len(self.classes)) / len(self)

    def describe(self) -> str:
        counts = np.bincount(self.codes)
        parts = [f"{label} {count:,}" for label, count in zip(self.classes, counts, strict=True)]
        return some(parts, 12) + " (positive)" * (len(parts) == 2)

    def cohorts(self) -> pd.Series:
        return pd.Series(
            pd.Categorical.from_codes(self.codes, [*map(str, self.classes)]), self.y.index
        )

    def splits(self, groups: ArrayLike | None, count: int, seed: int) -> list[folds.Split]:
        return folds.stratified(self.y, groups, count, seed)

    def sizes(self, groups: ArrayLike | None) -> dict[str, int]:
        sizes = folds.class_sizes(self.codes, groups)
        return {f"Class {c}": sizes.get(code, 0) for code, c in enumerate(self.classes.tolist())}

    @property
    def targets(self) -> np.ndarray:
        """A row of -1 and 1 for each class against the rest; with two, only the second's."""
        signs = np.where(self.codes == np.arange(len(self.classes))[:, None], 1.0, -1.0)
        return signs[1:] if len(signs) == 2 else signs

    @property
    def target_names(self) -> np.ndarray:
        return self.classes[1:] if len(self.classes) == 2 else self.classes

    def losses(self) -> list[Loss]:
        return [Logistic(signs) for signs in self.targets]

    def tuning_score(self, scores: np.ndarray, train: Self) -> np.ndarray:
        return auc(self.codes, scores)

    def calibration(self, scores: np.ndarray) -> Calibration:
        return Calibration(scores, self.codes)

    def predicted(self, decisions: np.ndarray) -> np.ndarray:
        return self.classes[
            (decisions > 0) * 1 if decisions.ndim == 1 else decisions.argmax(axis=1)
        ]

    def estimator_score(self, predicted: np.ndarray, weights: Any) -> float:
        return float(np.average(predicted == self.y.to_numpy(), weights=weights))

    def predicted_by(self, model: Any, X: pd.DataFrame) -> np.ndarray:
        columns = pd.Index(model.classes_).get_indexer(self.classes)
        return np.log(model.predict_proba(X)[:, columns].clip(1e-300))

    def score_of(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return auc(self.codes, ranking(prediction))

    def measures(self, prediction: np.ndarray, train: Self) -> dict[str, float]:
        """Each measure is for the positive class, or is the mean over classes.

        The Brier score is the squared error of the positive class's probability or, with more
        classes, the sum of the squared errors over classes.
        """
        one_hot = np.eye(len(self.classes), dtype=bool)
        truth, called = one_hot[self.codes], one_hot[train._calls(prediction)]
        sensitivity = (truth & called).sum(axis=0) / truth.sum(axis=0)
        specificity = (~truth & ~called).sum(axis=0) / (~truth).sum(axis=0)
        judged, scores = slice(1 if len(self.classes) == 2 else 0, None), ranking(prediction)
        found = {
            "score": auc(self.codes, scores),
            "average_precision": np.mean([*map(average_precision, truth.T[judged], scores.T)]),
            "balanced_accuracy": sensitivity.mean(),
            "sensitivity": sensitivity[judged].mean(),
            "specificity": specificity[judged].mean(),
            "brier": ((np.exp(prediction) - truth)[:, judged] ** 2).sum(axis=1).mean(),
        }
        return {name: float(value) for name, value in found.items()}

    def table(self, prediction: np.ndarray) -> pd.DataFrame:
        """Give the call, and the positive class's `probability` and log-odds, or each class's."""
        table = pd.DataFrame({"predicted": self.classes[self._calls(prediction)]})
        probabilities = np.exp(prediction)
        if len(self.classes) == 2:
            return table.assign(probability=probabilities[:, 1], score=ranking(prediction)[:, 0])
        names = [f"probability_{label}" for label in self.classes]
        return table.join(pd.DataFrame(probabilities, columns=names))

    def of_cohort(self, other: Self) -> Self:
        spelling = {fold_case(label): label for label in self.classes.tolist()}
        theirs = getattr(other, "classes", [])
        if set(map(fold_case, theirs)) != set(spelling):
            raise InputError(
                f"The new cohort's classes are {some(theirs) or 'none'}, but the model's are "
                f"{some(self.classes)}. Give both the same labels."
            )
        return type(self)(other.y.map(fold_case).map(spelling), self.classes)

    def noise(
        self, residuals: np.ndarray, units: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Where each group has one class, draw it from the null model's probabilities."""
        if self.distinct_units(units) > units.max() + 1:
            return super().noise(residuals, units, count, rng)
        expected = (self.targets > 0) - residuals
        expected = np.array([np.bincount(units, row) / np.bincount(units) for row in expected])
        expected = expected / expected.sum(axis=0) if len(expected) > 1 else expected
        uniform, ends = rng.random((count, units.max() + 1)), expected.cumsum(axis=0)[:, None]
        drawn = (ends - expected[:, None] <= uniform) & (uniform < ends)
        return (drawn - expected[:, None])[..., units]

    def comparable(self, prediction: np.ndarray, train: Self) -> np.ndarray:
        return super().comparable(ranking(prediction), train)

    def adjusted_score(self, scores: np.ndarray, residuals: np.ndarray) -> float:
        """Return the AUC with each sample weighted by the size of its residual.

        These overlap weights give the classes the same distribution of the nuisance variables.
        """
        from sklearn.metrics import roc_auc_score

        parts = zip(self.targets, scores.round(9).T, np.abs(residuals) + 1e-12, strict=True)
        return float(np.mean([roc_auc_score(y, s, sample_weight=w) for y, s, w in parts]))

    def _calls(self, prediction: np.ndarray) -> np.ndarray:
        """Call the class whose probability most exceeds its prevalence in these samples."""
        return (prediction - np.log(self.prevalence)).round(12).argmax(axis=1)
