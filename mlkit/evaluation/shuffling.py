"""Jobs that shuffle: the labels, to test a score; or held-out features, to weigh them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlkit.errors import InputError
from mlkit.evaluation.design import Design, Fold
from mlkit.evaluation.fold_fitting import Data, log_probabilities, ranking, run_fold
from mlkit.outcomes.metrics import auc
from mlkit.preprocessing import proportions

CELLS_AT_ONCE = 2_000_000


class PermutationTest(NamedTuple):
    """The mean AUC of one repeat, the same with shuffled labels, and how often that was as high."""

    observed: float
    null: np.ndarray
    p: float

    def __repr__(self) -> str:
        return (
            f"AUC {self.observed:.3f}; {len(self.null)} permutations gave {self.null.min():.3f} "
            f"to {self.null.max():.3f}; p = {self.p:.3f}"
        )


def permuted_score(data: Data, design: Design, number: int) -> float:
    """Shuffle the labels, then split, tune and score one repeat exactly as for the real ones."""
    rng = np.random.default_rng([design.seed, number])
    for _ in range(100):  # some shuffles leave a class too few groups to be split
        y = design.permuted(data.y, rng)
        try:
            splits = design.splits(y, repeats=1)
        except InputError:
            continue
        outcomes = [(f, outcome) for f in splits for outcome in run_fold(data, f, y).values()]
        return float(np.mean([auc(data.codes(y)[f.test], ranking(o.logs)) for f, o in outcomes]))
    raise InputError("Shuffled labels cannot be split into these folds. Use fewer folds.")


def importance_in_fold(
    data: Data,
    fold: Fold,
    sets: Mapping[str, Sequence[str]],
    abundances: list[list[str]],
    seed: int,
) -> pd.Series:
    """Return the AUC lost when each set of columns is shuffled among a fold's test samples."""
    [(name, model)] = data.fitted(fold.train, data.y)
    X, codes = data.tables[data.entries[name].table].iloc[fold.test], data.codes(data.y)[fold.test]
    numbers = X.select_dtypes(["number", "bool"]).columns
    text = X.drop(columns=numbers)
    values = X[numbers].to_numpy(float, copy=True)
    for taxa in map(numbers.get_indexer, abundances):  # or counts would move between depths
        values[:, taxa] = proportions(values[:, taxa])
    rng = np.random.default_rng([seed, fold.repeat, fold.fold])

    def scores(shuffled: Sequence[Sequence[str]]) -> np.ndarray:
        """Predict one copy of the test samples for each set, all in one call."""
        copies, words = (
            np.tile(values, (len(shuffled), 1, 1)),
            np.tile(text.to_numpy(object), (len(shuffled), 1, 1)),
        )
        for k, columns in enumerate(shuffled):
            order = rng.permutation(len(X))
            for array, names in [(copies, numbers), (words, text.columns)]:
                chosen = [names.get_loc(column) for column in columns if column in names]
                array[k][:, chosen] = array[k][:, chosen][order]
        rows = len(shuffled) * len(X)
        table = pd.DataFrame(copies.reshape(rows, -1), columns=numbers, copy=False)
        if text.columns.size:
            table = table.join(pd.DataFrame(words.reshape(rows, -1), columns=text.columns))[
                X.columns
            ]
        table.attrs = X.attrs
        logs = log_probabilities(model, table, data.classes)
        return auc(codes, ranking(logs).reshape(len(shuffled), len(X), -1))

    used = _columns_used(model, X.columns)
    names = [name for name, columns in sets.items() if not used.isdisjoint(columns)]
    step = max(1, CELLS_AT_ONCE // X.size)
    shuffled = [scores([sets[n] for n in names[k : k + step]]) for k in range(0, len(names), step)]
    losses = scores([[]]) - np.concatenate([[], *shuffled])
    return pd.Series(losses, names).reindex(list(sets), fill_value=0.0)


def _columns_used(model: object, columns: pd.Index) -> set[str]:
    """Leave out what the model filtered away or gave no weight: shuffling that loses nothing."""
    coefficients = getattr(model, "coef_", None)
    if isinstance(coefficients, pd.DataFrame):
        return set(coefficients.index[coefficients.any(axis=1)])
    features = getattr(getattr(model, "machines_", None), "features", None)
    return set(columns if features is None else features.names)
