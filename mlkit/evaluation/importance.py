"""Permutation importance: the score lost when features are shuffled among held-out samples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlkit.evaluation.design import Fold
from mlkit.evaluation.fold_fitting import Job, fold_score
from mlkit.preprocessing import proportions

CELLS_AT_ONCE = 4_000_000
CELLS_IN_A_FOLD = 20_000_000  # which sets how many clusters of a wide table are shuffled apart
FEWEST_CLUSTERS, MOST_CLUSTERS = 10, 300
TOGETHER = 0.7  # features this correlated cover for each other, so are shuffled as one
Columns = Sequence[str]


def importance_in_fold(
    job: Job, fold: Fold, sets: Mapping[Any, Columns], compositions: list[Columns], seed: int
) -> pd.Series:
    """Return the score lost when each set of columns is shuffled among a fold's test samples."""
    [(name, model)] = job.fitted(fold.train)
    X = _with_proportions(job.tables[job.entries[name].table].iloc[fold.test], compositions)
    rng = np.random.default_rng([seed, fold.repeat, fold.fold])

    def scores(batch: Sequence[Columns]) -> np.ndarray:
        """Predict one shuffled copy of the test samples for each set, all in one call."""
        prediction = job.outcome.predicted_by(model, _shuffled_copies(X, batch, rng))
        return fold_score(job.outcome, fold, prediction.reshape(len(batch), len(X), -1))

    used = _columns_used(model, X.columns)
    names = [name for name, columns in sets.items() if not used.isdisjoint(columns)]
    step = max(1, CELLS_AT_ONCE // X.size)
    batches = [[sets[n] for n in names[k : k + step]] for k in range(0, len(names), step)]
    shuffled = np.concatenate([[], *map(scores, batches)])
    [intact] = scores([[]])
    return pd.Series(intact - shuffled, names).reindex(list(sets), fill_value=0.0)


def reliance_in_fold(job: Job, fold: Fold, compositions: list[Columns], seed: int) -> pd.DataFrame:
    """Return, for every feature, the score lost with its cluster, and that cluster's size.

    The clusters come from the training samples. Features outside the leading clusters of a wide
    table are shuffled all at once, and share what that loses equally.
    """
    [X] = job.tables.values()
    most = int(
        np.clip(CELLS_IN_A_FOLD / len(fold.test) / X.shape[1], FEWEST_CLUSTERS, MOST_CLUSTERS)
    )
    train = _with_proportions(X.iloc[fold.train], compositions)
    clusters = _leading_clusters(train, job.outcome[fold.train].targets, most)
    sets = X.columns.groupby(clusters)
    losses = importance_in_fold(job, fold, sets, compositions, seed)[clusters].to_numpy()
    sizes, is_rest = np.bincount(clusters)[clusters], clusters == most
    found = {"loss": np.where(is_rest, losses / sizes, losses), "size": np.where(is_rest, 1, sizes)}
    return pd.DataFrame(found, X.columns)


def _leading_clusters(X: pd.DataFrame, targets: np.ndarray, most: int) -> np.ndarray:
    """Number each column's cluster, giving `most` to those that are left over.

    The feature most correlated with the outcome gathers all that are correlated with it, then the
    strongest of the rest does, and so on. Each category stands alone, and goes first.
    """
    is_number = X.columns.isin(X.select_dtypes(["number", "bool"]).columns)
    ranks = np.zeros(X.shape[::-1], dtype=np.float32)
    for start in range(0, X.shape[1], 5000):
        columns = np.flatnonzero(is_number[start : start + 5000]) + start
        part = X.iloc[:, columns].astype(float).rank()
        ranks[columns] = (part - part.mean()).fillna(0).to_numpy().T
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-9
    strength = np.where(is_number, np.abs(ranks @ targets.T.astype(np.float32)).max(axis=1), np.inf)

    clusters, count = np.full(X.shape[1], most), 0
    for leader in np.argsort(-strength.round(3), kind="stable"):
        if clusters[leader] == most and count < most:
            clusters[(np.abs(ranks @ ranks[leader]) > TOGETHER) & (clusters == most)] = count
            clusters[leader], count = count, count + 1
    return clusters


def _with_proportions(X: pd.DataFrame, compositions: list[Columns]) -> pd.DataFrame:
    """Close each table of abundances, or shuffling would move counts between depths."""
    if not compositions:
        return X
    closed = [pd.DataFrame(proportions(X[taxa]), X.index, taxa) for taxa in compositions]
    others = X.drop(columns=[taxon for taxa in compositions for taxon in taxa])
    table = pd.concat([others, *closed], axis=1)[X.columns]
    table.attrs = X.attrs
    return table


def _shuffled_copies(
    X: pd.DataFrame, batch: Sequence[Columns], rng: np.random.Generator
) -> pd.DataFrame:
    """Stack a copy of `X` for each set of columns, with that set's rows in a random order."""
    orders = [rng.permutation(len(X)) for _ in batch]
    numbers = X.select_dtypes(["number", "bool"])
    parts = []
    for part, dtype in [(numbers, float), (X.drop(columns=numbers.columns), object)]:
        copies = np.tile(part.to_numpy(dtype), (len(batch), 1, 1))
        for cells, columns, order in zip(copies, batch, orders, strict=True):
            chosen = part.columns.get_indexer(columns)
            chosen = chosen[chosen >= 0]
            cells[:, chosen] = cells[np.ix_(order, chosen)]
        stacked = copies.reshape(len(batch) * len(X), -1)
        parts.append(pd.DataFrame(stacked, columns=part.columns, copy=False))
    table = parts[0] if parts[1].columns.empty else pd.concat(parts, axis=1)[X.columns]
    table.attrs = X.attrs
    return table


def _columns_used(model: object, columns: pd.Index) -> set[str]:
    """Leave out what the model filtered away or gave no weight: shuffling that loses nothing."""
    coefficients = getattr(model, "coef_", None)
    if isinstance(coefficients, pd.DataFrame):
        return set(coefficients.index[coefficients.any(axis=1)])
    features = getattr(getattr(model, "fit_", None), "features", None)
    return set(columns if features is None else features.names)
