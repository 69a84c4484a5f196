"""Recognise columns that say who a sample is, and not what was measured."""

import re

import numpy as np
import pandas as pd

from mlkit.names import fold_case
from mlkit.study import cleaning

SUBJECTS = "subject|patient|participant|individual|donor|person|volunteer|animal|mouse|family"
SUFFIX = r"[\W_]*(id|identifier|no|nr|num|number|name|code)"
SUBJECT = re.compile(rf"(host[\W_]*)?({SUBJECTS})({SUFFIX})?|[fp]id", re.I)
IDENTIFIER = re.compile(
    rf"{SUBJECT.pattern}|(sample|specimen|record|study|case){SUFFIX}|i?id", re.I
)
BATCH = re.compile(
    r"(.*[\W_])?(batch|run|plate|lane|site|cent(er|re)|cohort|flowcell)([\W_].*)?", re.I
)
FEWEST_NAMES = 5  # a column with fewer values, such as family = yes or no, is a category


def identifying(table: pd.DataFrame, groups: pd.Series | None, categories: bool) -> list[str]:
    """List the columns that name samples or groups, or that hold free text.

    Without `categories` a table may be very wide, so only the columns' names are considered.
    """
    names = [*filter(IDENTIFIER.fullmatch, table.columns.tolist())]
    names += [groups.name] if groups is not None and groups.name in table else []
    found = [name for name in dict.fromkeys(names) if _holds_names(table[name].dropna())]
    if categories:
        found += [n for n in table if n not in found and _identifies(table[n].dropna(), groups)]
    return found


def undeclared_subject(
    columns: pd.DataFrame, y: pd.Series, groups: pd.Series | None
) -> pd.Series | None:
    """Return a column that plainly names subjects, if `groups` would let a subject be divided."""
    for name, column in columns.items():
        values = column[~column.astype(object).map(cleaning.is_missing).to_numpy(bool)]
        units = values.index.to_series() if groups is None else groups[values.index]
        if not _holds_names(values) or units.groupby(values).nunique().max() < 2:
            continue
        if SUBJECT.fullmatch(str(name)):
            return values
        if not BATCH.fullmatch(str(name)) and groups is None and _fixes_outcome(values, y):
            return values
    return None


def _holds_names(values: pd.Series) -> bool:
    is_measured = pd.api.types.is_float_dtype(values) and (values % 1 != 0).any()
    return values.nunique() >= FEWEST_NAMES and not is_measured


def _identifies(values: pd.Series, groups: pd.Series | None) -> bool:
    text = values.map(fold_case)
    text = text[~text.isin(cleaning.MISSING)]
    values = values[text.index]
    names = [values.index.to_series(), *([] if groups is None else [groups.reindex(values.index)])]
    if pd.to_numeric(text.str.replace(",", "."), errors="coerce").notna().mean() >= 0.5:
        spelt_alike = (text.equals(ids.map(fold_case).astype(text.dtype)) for ids in names)
        return _holds_names(values) and any(spelt_alike)
    if pd.api.types.is_datetime64_any_dtype(values):
        return False  # cleaning refuses dates, and asks for ages or durations
    counts = text.value_counts()
    if any(len(level.split()) > 6 for level in counts.index[counts == 1]):
        return True
    pairs_off = (
        len(set(zip(text, ids, strict=True))) == len(counts) == ids.nunique() for ids in names
    )
    too_many = len(counts) > max(8, 1.5 * np.sqrt(len(text)))  # for any level to be learned
    return too_many or (_holds_names(text) and any(pairs_off))


def _fixes_outcome(values: pd.Series, y: pd.Series) -> bool:
    """Tell whether there are many values, each with a few samples that all share an outcome."""
    y, sizes = y[values.index], values.value_counts()
    by_value = y.groupby(values)
    if len(sizes) < 10 or not 1.5 <= sizes.mean() <= 20 or by_value.nunique().max() > 1:
        return False
    chance = (y.value_counts(normalize=True) ** 2).sum() ** (len(values) - len(sizes))
    # A number that the outcome was cut from, as obesity is from BMI, changes it only at the cuts.
    outcomes = by_value.first().to_numpy()
    is_cut = (outcomes[1:] != outcomes[:-1]).sum() < y.nunique()
    return chance < 1e-4 and not (is_cut and pd.api.types.is_numeric_dtype(values))
