"""Check that a table and its metadata belong together."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from mlkit.errors import InputError, some
from mlkit.names import as_text, look_up
from mlkit.study import annotation, cleaning
from mlkit.study.alleles import Alleles

MOST_CLASSES = 10  # a numeric target with more values than this is a measurement

# Each usual way in which one file's IDs come to differ from another's: what to ignore, and why.
MISMATCHES = [
    (
        r"^X(?=\d)",
        "R adds that X when it reads a table: export it again with check.names = FALSE.",
    ),
    (r"^0+", "Leading zeros were lost, as in a spreadsheet: format the ID column as text."),
    (r"[\W_]", "They differ in punctuation; R, for one, turns - and spaces into dots."),
    (
        r"(?i)[_.](profile|metaphlan).*",
        "MetaPhlAn adds each file's suffix: remove it from the IDs.",
    ),
]


def matching_axes(table: pd.DataFrame, names: pd.Index) -> dict[str, int]:
    """Count the `names` among the table's "rows" and "columns", omitting an axis that has none."""
    found = (names.isin([as_text(name) for name in axis.tolist()]).sum() for axis in table.axes)
    return {axis: count for axis, count in zip(["rows", "columns"], found, strict=True) if count}


def samples_in_rows(
    table: pd.DataFrame, ids: pd.Index, where: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Turn `table` so that its rows are the axis that matches `ids`, and set annotation aside."""
    known = None
    if isinstance(table, pd.DataFrame):
        axes = matching_axes(table, ids)
        is_unnamed = isinstance(table.columns, pd.RangeIndex)
        rows_win = is_unnamed and axes.get("rows", 0) >= axes.get("columns", 0)
        if list(axes) == ["columns"]:
            describes = annotation.describing(table, ids)
            table, known = table.loc[:, ~describes].T, table.loc[:, describes]
        elif len(axes) == 2 and table.index.name != "sample" and not rows_win:
            raise InputError(
                f"Both the rows and the columns of {where} are named like samples. "
                'Put the samples in rows, and name that axis: table.rename_axis("sample").'
            )
    table = cleaning.with_text_ids(table, where)
    if not table.index.isin(ids).any():
        raise no_match(where, table.index, ids)
    if table.columns.empty:
        raise InputError(f"There is no feature in {where}.")
    return table, pd.DataFrame(index=table.columns) if known is None else known


def mismatch(found: pd.Index, ids: pd.Index) -> str | None:
    """Return the usual cause, if there is one, for two lists of IDs that nearly match."""
    for ignored, reason in MISMATCHES:
        ours, theirs = ({re.sub(ignored, "", name) for name in side} for side in (found, ids))
        if ours & theirs:
            return reason
    if found.str.casefold().isin(ids.str.casefold()).any():
        return "They differ in letter case: spell them the same way in both."
    return None


def no_match(where: str, found: pd.Index, ids: pd.Index) -> InputError:
    """Return the error for a table that shares no ID with the metadata, with the likely cause."""
    cause = mismatch(found, ids) or "Check that both use the same column of sample IDs (`id`)."
    return InputError(
        f"No sample in {where} is in the metadata. The table has {some(found, 3) or 'none'}; "
        f"the metadata has {some(ids, 3) or 'none'}. {cause}"
    )


def measured(table: pd.DataFrame, kind: str) -> pd.Index:
    """Return the samples that have any value or, for abundances, any reads."""
    if kind == "clinical":
        return table.index[table.notna().to_numpy().any(axis=1)]
    largest = np.fmax.reduce(table.to_numpy(), axis=1)
    return table.index[largest > 0 if kind == "abundance" else ~np.isnan(largest)]


def rows(table: pd.DataFrame, measured: pd.Index, ids: pd.Index) -> pd.DataFrame:
    """Return one row per ID, empty where the sample was not measured."""
    return table.reindex(ids.intersection(measured)).reindex(ids)


def side_by_side(tables: Mapping[str, pd.DataFrame], prefixed: bool) -> pd.DataFrame:
    """Join tables by ID, naming columns `table:feature` if `prefixed`, and keep their alleles."""
    parts = []
    alleles = Alleles({})
    for name, table in tables.items():
        prefix = f"{name}:" if prefixed else ""
        parts.append(table.add_prefix(prefix) if prefixed else table)
        if isinstance(own := table.attrs.get("alleles"), Alleles):
            alleles.counted.update({prefix + snp: allele for snp, allele in own.counted.items()})
            alleles.other.update({prefix + snp: allele for snp, allele in own.other.items()})
    joined = pd.concat(parts, axis=1)
    joined.attrs = {"alleles": alleles} if alleles.counted else {}
    return joined


def is_measurement(y: pd.Series) -> bool:
    """Tell a numeric outcome from classes that are coded as numbers."""
    if not pd.api.types.is_numeric_dtype(y) or y.nunique() <= 2:
        return False
    return y.nunique() > MOST_CLASSES or bool((y % 1 != 0).any())


def classes_of(y: pd.Series, positive: Any) -> tuple[list, Any]:
    """Return the classes, with the positive one last, and the positive class as `y` spells it."""
    classes = [] if is_measurement(y) else sorted(y.unique().tolist())
    if len(classes) == 1:
        raise InputError(f"Every sample left has {y.name} = {classes[0]}: there is only one class.")
    if len(classes) == 2 and positive is None:
        raise InputError(
            f"{y.name} has two classes, {classes[0]} and {classes[1]}. "
            "Name the one that counts as a case with `positive`."
        )
    if positive is None:
        return classes, None
    if len(classes) != 2:
        raise InputError(
            f"`positive` needs two classes, but {y.name} has {some(y.unique(), 12)}. Mend any "
            "misspelt label, choose two with `classes`, or leave `positive` out."
        )
    positive = look_up(positive, classes, f"class of {y.name} called")
    return [label for label in classes if label != positive] + [positive], positive


def refuse_copies(y: pd.Series, table: pd.DataFrame, where: str) -> None:
    """Refuse a column that has the target's name, or is the target in another coding."""
    named = table.columns[table.columns.astype(str).str.casefold() == str(y.name).casefold()]
    codes = pd.factorize(y)[0]
    parts = (table.iloc[:, start : start + 5000] for start in range(0, table.shape[1], 5000))
    suspects = [column for part in parts for column in _few_valued(codes, part)]
    copies = [*named, *(c for c in suspects if _is_recoding(y, table[c], table.shape[1]))]
    if copies:
        raise InputError(
            f"Column {copies[0]!r} of {where} is the target, {y.name}, or a copy of it. "
            "A model would read the answer from it: remove that column."
        )


def _few_valued(codes: np.ndarray, table: pd.DataFrame) -> list[str]:
    """Screen a wide table quickly, for columns that the first rows show constant by class."""
    numbers = table.iloc[:500].select_dtypes(["number", "bool"])
    values, codes = numbers.to_numpy(np.float32, na_value=np.nan), codes[:500]
    varies = np.zeros(numbers.shape[1], dtype=bool)
    for code in np.unique(codes):
        varies |= np.fmax.reduce(values[codes == code]) > np.fmin.reduce(values[codes == code])
    if not varies.all():
        varies |= np.fmax.reduce(values) == np.fmin.reduce(values)
    return [*numbers.columns[~varies], *table.columns.difference(numbers.columns)]


def _is_recoding(y: pd.Series, column: pd.Series, columns: int) -> bool:
    """Tell whether values and labels pair off one to one, beyond what chance would allow."""
    pairs = pd.DataFrame({"label": y, "value": column}).dropna()
    if is_measurement(y):
        return len(pairs) > 5 and bool(
            (pairs["label"].to_numpy() == pairs["value"].to_numpy()).all()
        )
    counts = pairs.value_counts().to_numpy()
    counts = counts[counts > 0]
    one_to_one = len(counts) == pairs["label"].nunique() == pairs["value"].nunique() > 1
    log_chance = gammaln(len(counts) + 1) + gammaln(counts + 1).sum() - gammaln(counts.sum() + 1)
    return one_to_one and log_chance + np.log(columns) < np.log(0.01)
