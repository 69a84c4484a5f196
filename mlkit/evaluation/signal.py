"""One test of whether the features tell more about the outcome than the nuisance variables do.

The outcome is modelled from the nuisance variables, which leaves residuals r, and those variables
are projected out of the features. No label went into the features' kernel, so the held-out
predictions of kernel ridge regression are a fixed matrix times r, and thousands of outcomes drawn
under the null hypothesis cost one matrix product. It is kin to the score tests SKAT and MiRKAT.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from mlkit.errors import some
from mlkit.evaluation.design import Fold
from mlkit.evaluation.statistics import Uncertainty, projected_out
from mlkit.models.kernel_sets import SourceKernels
from mlkit.models.sources import Layout, Source
from mlkit.study import Study

LEVEL = 0.05
MOST_SAMPLES = 3000  # a larger study is tested on this many, which leaves power to spare
MOST_TABLES = 5  # up to this many are each tested alone too, lest one of noise drown the rest
RIDGE = 8.0  # heavy, as suits a signal that is only just there
DRAWS_AT_ONCE, FEATURES_AT_ONCE = 1000, 2000


@dataclass(frozen=True)
class Signal:
    """Whether the features tell more than the nuisance variables, and the adjusted score.

    Attributes
    ----------
    p : float
        The p-value. It is 1 if the outcome is `confounded_with` anything.
    adjusted_for, confounded_with : list of str
        The nuisance variables, and those from which the outcome cannot be told apart.
    score, low, high : float
        The primary model's score, adjusted for them, and its 95% interval.
    """

    p: float
    adjusted_for: list[str]
    confounded_with: list[str]
    score: float
    low: float
    high: float
    raw_score: float
    measure: str
    model: str
    resamples: int

    def __repr__(self) -> str:
        if self.confounded_with:
            return (
                f"The outcome cannot be told apart from {some(self.confounded_with, 8)}, so no "
                "claim can be made about the features."
            )
        than = some(self.adjusted_for, 8)
        if self.p <= LEVEL:
            verdict = f"tell more about the outcome than {than}" if than else "predict the outcome"
        else:
            verdict = "were not shown to " + (f"tell more than {than}" if than else "predict it")
        scored = f"{self.measure} {self.score:.2f} (95% interval {self.low:.2f} to {self.high:.2f})"
        if self.adjusted_for:
            scored = f"adjusted {scored}"
        if round(self.score, 2) != round(self.raw_score, 2):
            scored += f"; unadjusted, {self.raw_score:.2f}"
        return f"The features {verdict} (p = {self.p:.2g}). {self.model}: {scored}."


def sources_of(study: Study, rows: np.ndarray) -> list[Source]:
    """Return some samples' tables as models are shown them."""
    X = study.nuisance.features
    X = X if len(rows) == len(X) else X.iloc[rows]
    return Layout(X, study.blocks, study.kinds).sources(X, new=False)


def signal_p(study: Study, resamples: int = 9999, seed: int = 0) -> float:
    """Return the p-value of the smallest of several p-values, calibrated on the same draws.

    They are for the held-out correlation from all tables, and from each, which find many weak
    features; for the largest correlation of any one feature, which finds a lone strong one; and
    for the sum of the features' correlations to the sixth power, which lies between the two.
    """
    rng = np.random.default_rng([seed, resamples])
    units = np.arange(len(study.y)) if study.groups is None else pd.factorize(study.groups)[0]
    rows = np.sort(np.argsort(rng.permutation(len(units))[units], kind="stable")[:MOST_SAMPLES])
    outcome, units = study.outcome[rows], pd.factorize(units[rows])[0]
    null = outcome.null_model(study.nuisance.basis[:, rows])
    projected = partial(projected_out, orth(null.basis.T, rcond=1e-9))

    sources = sources_of(study, rows)
    kernel_set = SourceKernels(sources, None, default="views")
    grams = [projected(projected(gram).T) for gram in kernel_set.learn(sources, units).array]
    grams = [gram / max(gram.diagonal().mean(), 1e-9) for gram in grams]
    tested = [np.mean(grams, axis=0), *(grams if 1 < len(grams) <= MOST_TABLES else [])]
    smoothers = [_held_out_smoother(gram, units) for gram in tested]
    tables = (k.features(s) for s, k in zip(sources, kernel_set.members, strict=True))
    blocks = [  # projecting a whole genome at once would take another copy of it
        _unit_columns(projected(table[:, columns]))
        for table in tables
        for columns in gen_batches(table.shape[1], FEATURES_AT_ONCE)
    ]

    def statistics(residuals: np.ndarray) -> np.ndarray:
        """Return (statistics, draws), for residuals shaped (targets, draws, samples)."""
        r = projected(residuals.transpose(0, 2, 1).astype(np.float32))
        r /= np.linalg.norm(r, axis=1, keepdims=True) + 1e-20
        found = []
        for smoother in smoothers:
            predicted = smoother @ r
            lengths = np.linalg.norm(predicted, axis=1) + 1e-20
            found.append((np.sum(predicted * r, axis=1) / lengths).mean(axis=0))
        largest, sixth_powers = np.zeros((2, r.shape[2]), dtype=np.float32)
        for block in blocks:
            squares = np.square(block.T @ r).reshape(-1, r.shape[2])
            np.maximum(largest, squares.max(axis=0), out=largest)
            sixth_powers += np.einsum("ij,ij,ij->j", squares, squares, squares)
        return np.array([*found, largest, sixth_powers ** (1 / 6)])

    counts = np.diff([*range(0, resamples, DRAWS_AT_ONCE), resamples])
    drawn = (null.refitted(outcome.noise(null.residuals, units, count, rng)) for count in counts)
    values = np.hstack([statistics(null.residuals[:, None]), *map(statistics, drawn)])
    ranks = rankdata(-values.astype(float).round(5), method="max", axis=1)
    smallest = ranks.min(axis=0) + ranks.mean(axis=0) / (resamples + 2)  # the others break a tie
    return float(np.mean(smallest <= smallest[0]))


def _held_out_smoother(gram: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return the matrix that gives each group's kernel ridge prediction from the other groups.

    With A the inverse of K + RIDGE I, a group's held-out residuals are its rows of A r, multiplied
    by the inverse of its own block of A.
    """
    inverse = np.linalg.inv(gram + RIDGE * np.eye(len(gram)))
    smoother = np.eye(len(gram))
    for members in pd.Series(units).groupby(units).indices.values():
        smoother[members] -= np.linalg.solve(inverse[np.ix_(members, members)], inverse[members])
    return smoother.astype(np.float32)


def _unit_columns(columns: np.ndarray) -> np.ndarray:
    """Scale each column to length one, unless nothing of it is left."""
    columns = columns.astype(np.float32, copy=False)
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return np.divide(columns, np.where(lengths > 1e-2, lengths, np.inf), out=columns)


def adjusted_score(
    study: Study, predictions: list[tuple[Fold, np.ndarray]], uncertainty: Uncertainty
) -> tuple[float, float, float]:
    """Return a model's score, with its interval, for what the nuisance variables leave.

    Their part is taken out of each repeat's held-out predictions by least squares, and what
    remains is scored, fold by fold, against the outcome's residuals. A model that leant on them
    leaves mostly noise, which R² would punish, so what remains is shrunk as the other folds advise.
    """
    outcome, basis = study.outcome, study.nuisance.basis
    residuals, scores = outcome.null_model(basis).residuals, []
    for repeat in sorted({fold.repeat for fold, _ in predictions}):
        folds = [(fold, found) for fold, found in predictions if fold.repeat == repeat]
        rows = np.concatenate([fold.test for fold, _ in folds])
        pooled = np.vstack(
            [outcome.comparable(found, outcome[fold.train]) for fold, found in folds]
        )
        tested = basis[:, rows].T
        left = pooled - tested @ np.linalg.lstsq(tested, pooled, rcond=1e-9)[0]
        for fold, _ in folds:
            inside = np.isin(rows, fold.test)
            shrinkage = _slopes(left[~inside], residuals[:, rows[~inside]].T).clip(0.01, 1)
            shrunk = left[inside] * shrinkage
            scores.append(outcome[fold.test].adjusted_score(shrunk, residuals[:, fold.test]))

    # The more the nuisance variables explain, the fewer samples' worth is left to judge by.
    left_over = np.sum(residuals**2) / np.sum(outcome.null_model(basis[:1]).residuals ** 2)
    return float(np.mean(scores)), *uncertainty.with_units_times(left_over).interval(scores)


def _slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the least-squares slope through the origin of each column of `y` on that of `x`."""
    return np.sum(x * y, axis=0) / (np.sum(x**2, axis=0) + 1e-300)
