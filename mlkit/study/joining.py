"""Check that a table and its metadata belong together."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import as_text
from mlkit.study import annotation, cleaning
from mlkit.study.alleles import Alleles

# Each usual way in which one file's IDs come to differ from another's: how to undo it, and why.
MISMATCHES: list[tuple[Callable[[str], str], str]] = [
    (
        partial(re.sub, r"^X(?=\d)", ""),
        "R adds that X when it reads a table: export it again with check.names = FALSE.",
    ),
    (
        partial(re.sub, "^0+", ""),
        "Leading zeros were lost, as in a spreadsheet: format the ID column as text.",
    ),
    (
        partial(re.sub, r"[\W_]", "."),
        "They differ in punctuation; R, for one, turns - and spaces into dots.",
    ),
    (str.casefold, "They differ in letter case: spell them the same way in both."),
]


class NearMatch(NamedTuple):
    """The proportion of an axis's names that are nearly IDs, each with its ID, and the cause."""

    proportion: float
    pairs: dict[str, str]
    cause: str


def matching_axes(table: pd.DataFrame, names: pd.Index) -> dict[str, int]:
    """Count the `names` among the table's "rows" and "columns", omitting an axis that has none."""
    found = (names.isin([as_text(name) for name in axis.tolist()]).sum() for axis in table.axes)
    return {axis: count for axis, count in zip(["rows", "columns"], found, strict=True) if count}


def matching_column(frame: pd.DataFrame, ids: pd.Index) -> Hashable | None:
    """Return the column of text that holds the most `ids`, if any. Numbers match by accident."""
    counts = {}
    for name, column in frame.select_dtypes(["str", "object"]).items():
        cells = column.dropna().map(as_text)
        is_numbers = pd.to_numeric(cells, errors="coerce").notna().all()
        if not is_numbers and 2 * (count := ids.isin(cells).sum()) > min(len(ids), len(cells)):
            counts[name] = count
    return max(counts, key=counts.__getitem__, default=None)


def indexed_to_match(table: pd.DataFrame, ids: pd.Index) -> tuple[pd.DataFrame, list[str]]:
    """Index a table by the column that holds the `ids`, if neither of its axes does."""
    column = None if matching_axes(table, ids) else matching_column(table, ids)
    if column is None:
        return table, []
    old = table.index.to_series()
    if old.name and pd.to_numeric(old, errors="coerce").notna().any():  # it was the first feature
        table = table.reset_index()
    return table.set_index(column), [f"sample IDs came from the column {column}."]


def metadata_to_match(metadata: pd.DataFrame, tables: Collection[pd.DataFrame]) -> pd.DataFrame:
    """Index metadata that has only row numbers by the column that matches every table, if any."""
    are_frames = all(isinstance(frame, pd.DataFrame) for frame in [metadata, *tables])
    if are_frames and isinstance(metadata.index, pd.RangeIndex):
        column, *others = {matching_column(metadata, names_in(table)) for table in tables}
        if column is not None and not others:
            return metadata.set_index(column, drop=False)
    return metadata


def names_in(table: pd.DataFrame) -> pd.Index:
    """Return whatever may be a table's sample IDs: both axes, and its columns of distinct text."""
    text = table.select_dtypes("str")
    columns = [column for _, column in text.iloc[:, :20].items() if column.is_unique]
    names = (name for names in [*table.axes, *columns] for name in names.tolist())
    return pd.Index(list(map(as_text, names))).unique()


def samples_in_rows(
    table: pd.DataFrame, ids: pd.Index, where: str
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Turn `table` so that its rows match `ids`. Return it, its annotation, and remarks."""
    known, notes = None, list[str]()
    if isinstance(table, pd.DataFrame):
        table, notes = indexed_to_match(table, ids)
        axes = matching_axes(table, ids)
        is_unnamed = isinstance(table.columns, pd.RangeIndex)
        rows_win = is_unnamed and axes.get("rows", 0) >= axes.get("columns", 0)
        if not axes:
            raise no_match(where, table, ids)
        if list(axes) == ["columns"]:
            describes = annotation.describing(table, ids)
            table, known = table.loc[:, ~describes].T, table.loc[:, describes]
            notes += [f"{some(known)} was read as annotation."] if known.size else []
        elif len(axes) == 2 and table.index.name != "sample" and not rows_win:
            raise InputError(
                f"Both the rows and the columns of {where} are named like samples. "
                'Put the samples in rows, and name that axis: table.rename_axis("sample").'
            )
    table = cleaning.with_text_ids(table, where)
    _, pairs, cause = _respelt(table.index.difference(ids), ids.difference(table.index))
    if pairs:
        notes.append(f"{len(pairs):,} IDs nearly match the metadata's, and were left out. {cause}")
    return table, pd.DataFrame(index=table.columns) if known is None else known, notes


def no_match(where: str, table: pd.DataFrame, ids: pd.Index) -> InputError:
    """Return the error for a table that shares no ID with the metadata, with the likely cause."""
    rows, columns = (pd.Index([as_text(name) for name in axis], dtype="str") for axis in table.axes)
    guesses = [guess(names, ids) for guess in (_respelt, _affixed) for names in (rows, columns)]
    _, pairs, cause = max(guesses, key=lambda guess: (len(guess[1]), guess[0]))
    found, wanted = some(pairs, 3), some(pairs.values(), 3)
    if not pairs:
        found = f"the rows {some(rows, 3) or 'none'} and the columns {some(columns, 3) or 'none'}"
        wanted, cause = some(ids, 3), "Check that both use the same column of sample IDs (`id`)."
    return InputError(
        f"No sample in {where} is in the metadata. The table has {found}; "
        f"the metadata has {wanted or 'none'}. {cause}"
    )


def _respelt(names: pd.Index, ids: pd.Index) -> NearMatch:
    """Pair names with the IDs from which they differ in one of the usual ways."""
    for simplify, cause in MISMATCHES:
        simplified = {simplify(name): name for name in ids}
        if pairs := {n: simplified[simplify(n)] for n in names if simplify(n) in simplified}:
            return NearMatch(len(pairs) / len(names), pairs, cause)
    return NearMatch(0, {}, "")


def _affixed(names: pd.Index, ids: pd.Index) -> NearMatch:
    """Pair names with IDs, where one side adds the same prefix or suffix to the other."""
    affixes, pairs = _commonest_affixes(names, ids)
    cause = f'Take the IDs out of the names with sample_names = "{affixes}" in study.toml.'
    if not pairs:
        affixes, reverse = _commonest_affixes(ids, names)
        pairs = {name: sample for sample, name in reverse.items()}
        cause = f"The metadata's are {affixes}: choose another column with `id`, or shorten them."
    return NearMatch(len(pairs) / max(len(names), 1), pairs, cause)


def _commonest_affixes(longer: pd.Index, shorter: pd.Index) -> tuple[str, dict[str, str]]:
    """Return a pattern such as `*_R1` that makes several `longer` names of `shorter` ones."""
    tried = filter(None, shorter[:: 1 + len(shorter) // 50])
    splits = (name.partition(part) for part in tried for name in longer.tolist() if part in name)
    for (prefix, suffix), _ in Counter(split[::2] for split in splits).most_common(1):
        pairs = {prefix + name + suffix: name for name in shorter}
        pairs = {name: pairs[name] for name in longer if name in pairs}
        if 2 * len(pairs) > min(len(longer), len(shorter)):
            return f"{prefix}*{suffix}", pairs
    return "", {}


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
