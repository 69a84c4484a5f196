"""Small functions of arrays, which need nothing of scikit-learn."""

import numpy as np
from numpy.typing import ArrayLike

from mlkit.errors import InputError


def proportions(counts: ArrayLike) -> np.ndarray:
    """Divide each row by its total. A row of zeros stays zero.

    >>> proportions([[1, 3], [0, 0]]).tolist()
    [[0.25, 0.75], [0.0, 0.0]]
    """
    values = np.asarray(counts, dtype=float)
    refuse_negative(values)
    totals = values.sum(axis=1, keepdims=True)
    if np.isnan(totals).any():
        totals = np.nansum(values, axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, 1.0)


def pseudocount(shares: np.ndarray) -> float:
    """Return half the smallest proportion that is not zero."""
    return float(shares[shares > 0].min(initial=1.0)) / 2


def column_means(values: np.ndarray) -> np.ndarray:
    """Average each column over its known values; zero if it has none."""
    means = values.mean(axis=0, dtype=float)
    gaps = np.isnan(means)
    if gaps.any():
        known = ~np.isnan(values)
        means = values.sum(axis=0, where=known, dtype=float) / np.maximum(known.sum(axis=0), 1)
    return means


def filled(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Replace missing values by their column's entry in `means`."""
    gaps = np.isnan(values.min(initial=0))  # quicker than a mask, and takes no memory
    return np.where(np.isnan(values), means.astype(values.dtype), values) if gaps else values


def refuse_negative(values: np.ndarray) -> None:
    """Refuse values that cannot be counts or proportions."""
    if (values < 0).any():
        raise InputError(
            "Negative values in data that should be counts or proportions: "
            "the table has been transformed already. Give the original one."
        )
