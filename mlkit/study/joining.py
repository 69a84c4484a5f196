"""Check that a table and its metadata belong together."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import as_text
from mlkit.study import annotation, cleaning
from mlkit.study.alleles import Alleles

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
    return table.index[largest > 0 if kind in ("abundance", "counts") else ~np.isnan(largest)]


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
