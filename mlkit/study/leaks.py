"""Refuse features that are the outcome under another name, coding or scale."""

import numpy as np
import pandas as pd
from scipy.special import gammaln

from mlkit.errors import InputError

COLUMNS_AT_ONCE = 5000
RANK_CORRELATION = 0.995  # rounding takes a transformed copy a little below 1


def refuse_copies(y: pd.Series, table: pd.DataFrame, where: str) -> None:
    """Refuse a column that has the name of `y`, recodes it, or rises or falls exactly with it."""
    copies = table.columns[
        table.columns.astype(str).str.casefold() == str(y.name).casefold()
    ].tolist()
    for start in range(0, table.shape[1], COLUMNS_AT_ONCE):
        part = table.iloc[:, start : start + COLUMNS_AT_ONCE]
        if 2 * y.nunique() <= len(y):
            copies += [
                c for c in _constant_by_value(y, part) if _recodes(y, part[c], table.shape[1])
            ]
        if pd.api.types.is_numeric_dtype(y) and y.nunique() > 5:
            copies += _monotone_in(y, part.select_dtypes("number"), table.shape[1])
    if copies:
        raise InputError(
            f"Column {copies[0]!r} of {where} is the target, {y.name}, or a copy of it. "
            "A model would read the answer from it: remove that column."
        )


def _constant_by_value(y: pd.Series, table: pd.DataFrame) -> list[str]:
    """Screen a wide table quickly, for columns that the first rows show constant by class."""
    numbers = table.iloc[:500].select_dtypes(["number", "bool"])
    values, codes = numbers.to_numpy(np.float32, na_value=np.nan), pd.factorize(y[:500])[0]
    varies = np.zeros(numbers.shape[1], dtype=bool)
    for code in np.unique(codes):
        varies |= np.fmax.reduce(values[codes == code]) > np.fmin.reduce(values[codes == code])
    if not varies.all():
        varies |= np.fmax.reduce(values) == np.fmin.reduce(values)
    return [*numbers.columns[~varies], *table.columns.difference(numbers.columns)]


def _recodes(y: pd.Series, column: pd.Series, columns: int) -> bool:
    """Tell whether values and labels pair off one to one, beyond what chance would allow."""
    pairs = pd.DataFrame({"label": y, "value": column}).dropna()
    counts = pairs.value_counts().to_numpy()
    counts = counts[counts > 0]
    one_to_one = len(counts) == pairs["label"].nunique() == pairs["value"].nunique() > 1
    log_chance = gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(counts.sum() + 1)
    return one_to_one and log_chance + np.log(columns) < np.log(0.01)


def _monotone_in(y: pd.Series, table: pd.DataFrame, columns: int) -> list[str]:
    """Screen on a dozen rows spread over the range of `y`, and then rank all rows."""
    spread = np.unique(np.linspace(0, len(y) - 1, 12).astype(int))
    steps = np.diff(table.iloc[y.to_numpy().argsort()[spread]].to_numpy(float), axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    found = []
    for name in table.columns[(np.minimum(rises, falls) <= 1) & (rises != falls)]:
        ranks = pd.DataFrame({"y": y, "x": table[name]}).dropna().rank()
        is_lucky = gammaln(len(ranks) + 1) < np.log(200 * columns)  # 2 of n! orders are monotone
        if (
            not is_lucky
            and ranks.nunique().min() > 1
            and abs(ranks.corr().iat[0, 1]) > RANK_CORRELATION
        ):
            found.append(name)
    return found
