"""Permutation importance: the score lost when features are shuffled among held-out samples."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mlkit.evaluation.design import Fold
from mlkit.evaluation.fold_fitting import Job, fold_score
from mlkit.preprocessing import proportions

CELLS_AT_ONCE = 2_000_000
Columns = Sequence[str]


def importance_in_fold(
    job: Job, fold: Fold, sets: Mapping[str, Columns], abundances: list[Columns], seed: int
) -> pd.Series:
    """Return the score lost when each set of columns is shuffled among a fold's test samples."""
    [(name, model)] = job.fitted(fold.train)
    X = _with_proportions(job.tables[job.entries[name].table].iloc[fold.test], abundances)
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


def _with_proportions(X: pd.DataFrame, abundances: list[Columns]) -> pd.DataFrame:
    """Close each abundance table, or shuffling would move counts between depths."""
    closed = [pd.DataFrame(proportions(X[taxa]), X.index, taxa) for taxa in abundances]
    others = X.drop(columns=[taxon for taxa in abundances for taxon in taxa])
    table = pd.concat([others, *closed], axis=1)[X.columns]
    table.attrs = X.attrs
    return table


def _shuffled_copies(
    X: pd.DataFrame, batch: Sequence[Columns], rng: np.random.Generator
) -> pd.DataFrame:
    """Stack a copy of `X` for each set of columns, with that set's rows in a random order."""
    source_rows = np.tile(np.arange(len(X))[:, None], (len(batch), 1, X.shape[1]))
    for rows, columns in zip(source_rows, batch, strict=True):
        rows[:, X.columns.get_indexer(columns)] = rng.permutation(len(X))[:, None]
    source_rows = source_rows.reshape(-1, X.shape[1])

    is_number = X.columns.isin(X.select_dtypes(["number", "bool"]).columns)
    parts = []
    for chosen, dtype in [(is_number, float), (~is_number, object)]:
        cells = np.take_along_axis(X.loc[:, chosen].to_numpy(dtype), source_rows[:, chosen], axis=0)
        parts.append(pd.DataFrame(cells, columns=X.columns[chosen], copy=False))
    table = parts[0] if is_number.all() else pd.concat(parts, axis=1)[X.columns]
    table.attrs = X.attrs
    return table


def _columns_used(model: object, columns: pd.Index) -> set[str]:
    """Leave out what the model filtered away or gave no weight: shuffling that loses nothing."""
    coefficients = getattr(model, "coef_", None)
    if isinstance(coefficients, pd.DataFrame):
        return set(coefficients.index[coefficients.any(axis=1)])
    features = getattr(getattr(model, "fit_", None), "features", None)
    return set(columns if features is None else features.names)
