"""Refuse new samples that are in other units, or spell their categories otherwise.

Cohorts always differ somewhat, and a model should be tested on that. So the limits here lie well
beyond an ordinary shift of a few standard deviations, or a doubling of the spread.
"""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import binom, quantile

from mlkit.errors import InputError, some
from mlkit.names import fold_case
from mlkit.preprocessing import proportions
from mlkit.study import cleaning
from mlkit.study.depth import SEQUENCED

MARGIN = 0.5  # a value is far if it lies this fraction of the training range beyond that range
SPREAD = 6.0  # the factor by which a feature's spread may grow or shrink
UNSEEN = 0.25  # the proportion of a category's values that may be levels unseen in training
FEW = 5  # with fewer new samples than this, one wild value could be their median


def refuse_other_units(
    trained: pd.DataFrame,
    new: pd.DataFrame,
    source: str,
    kind: str,
    names: tuple[str, str] = ("training samples", "new samples"),
) -> None:
    """Compare two aligned tables, and name each feature that cannot be the same measurement."""
    if kind == "genotype":
        return
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # columns of gaps
        faults = _too_even(trained, new) if kind in SEQUENCED else _misfits(trained, new, kind)
    if faults:
        raise InputError(
            f"The {names[1]} of table {source} are not measured as the {names[0]} were: "
            f"{some((f'[{fault}]' for fault in faults), 4)}. Give them in the same units, with the "
            "same transformation and the same names for categories."
        )


def refuse_mixed_units(table: pd.DataFrame, cohorts: pd.Series, source: str, kind: str) -> None:
    """Check each pooled cohort's numbers against the largest's, as if they were new samples."""
    parts = dict(iter(table.select_dtypes("number").groupby(cohorts)))
    largest = max(parts, key=lambda cohort: len(parts[cohort]))
    reference = parts.pop(largest)
    for cohort, part in parts.items() if len(reference) >= 2 * FEW else ():
        names = (f"{largest} samples", f"{cohort} samples")
        refuse_other_units(reference, part, source, kind, names)


def _too_even(trained: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """Closure removes any unit from abundances, but a logarithm makes all taxa look alike."""
    ours, theirs = (np.fmax.reduce(proportions(table), axis=1) for table in (trained, new))
    if min(len(ours), len(theirs)) < FEW or not np.nanquantile(theirs, 0.75) < np.nanmin(ours):
        return []
    return [
        f"the proportion of the commonest taxon or gene is {_span(theirs)}, and was {_span(ours)}"
    ]


def _misfits(trained: pd.DataFrame, new: pd.DataFrame, kind: str) -> list[str]:
    text = trained.select_dtypes(exclude="number").columns
    coded = trained.columns[trained.nunique() == 2] if kind == "clinical" else text[:0]
    faults = [f for name in text.union(coded) if (f := _unseen_levels(trained[name], new[name]))]
    numbers = trained.columns.drop(text)
    ours = trained[numbers].to_numpy(float)
    theirs = cleaning.as_table(new[numbers], "continuous", "the new samples").to_numpy()
    for j in (
        np.flatnonzero(_displaced(ours, theirs) | _rescaled(ours, theirs)) if ours.size else ()
    ):
        faults.append(f"{numbers[j]} is {_span(theirs[:, j])}, and was {_span(ours[:, j])}")
    return faults


def _unseen_levels(trained: pd.Series, new: pd.Series) -> str:
    ours, theirs = (
        pd.Series([fold_case(v) for v in column if not cleaning.is_missing(v)], dtype=str)
        for column in (trained, new)
    )
    if ours.empty or theirs.empty or (~theirs.isin(ours)).mean() <= UNSEEN:
        return ""
    return f"{trained.name} has {some(sorted(set(theirs)))}, and had {some(sorted(set(ours)))}"


def _displaced(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Flag the features in which most new values are far from every training value."""
    low, high = np.nanmin(ours, axis=0), np.nanmax(ours, axis=0)
    flagged = 2 * _is_far(theirs, low, high).sum(axis=0) > (~np.isnan(theirs)).sum(axis=0)
    if len(theirs) >= FEW or len(ours) < 3:
        return flagged
    # A wide, skewed table has a few far values in any sample. Allow twice the training samples'.
    without_lowest = np.nanmin(np.where(ours == low, np.nan, ours), axis=0)
    without_highest = np.nanmax(np.where(ours == high, np.nan, ours), axis=0)
    is_lone = [(ours == extreme).sum(axis=0) == 1 for extreme in (low, high)]
    inner = np.where(is_lone, [without_lowest, without_highest], [low, high])
    usual = _is_far(ours, *inner).sum(axis=1).max()
    return flagged & (flagged.sum() > 2 * usual)


def _is_far(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Positive measurements can fall by a factor while staying near their range, so test both."""
    margin = np.where(high > low, MARGIN * (high - low), np.inf)
    floor = np.where((low > 0) & (high > low), low * (low / high) ** MARGIN, -np.inf)
    return (values < low - margin) | (values > high + margin) | (values < floor)


def _rescaled(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Flag the features whose middle half has grown or shrunk by `SPREAD`, beyond any chance."""
    quartiles = [quantile(part, [[0.25], [0.75]], nan_policy="omit") for part in (ours, theirs)]
    spreads = [high - low for low, high in quartiles]
    flagged = np.zeros(ours.shape[1], dtype=bool)
    for narrow, wide in [(0, 1), (1, 0)]:
        # With equal spreads, half of the one's values would lie within the other's quartiles.
        values, (low, high) = (ours, theirs)[wide], quartiles[narrow]
        inside = ((low <= values) & (values <= high)).mean(axis=0)
        count = np.minimum(*((~np.isnan(part)).sum(axis=0) for part in (ours, theirs)))
        inside *= len(values) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
        is_sure = binom.cdf(inside * count, count, 0.5) < 1e-3 / ours.shape[1]
        flagged |= is_sure & (spreads[wide] > SPREAD * spreads[narrow]) & (spreads[narrow] > 0)
    return flagged


def _span(values: np.ndarray) -> str:
    return f"{np.nanmin(values):.3g} to {np.nanmax(values):.3g}"
