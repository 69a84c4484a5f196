"""Divide a feature table into named sources of numbers, the same way for every new table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some, unknown
from mlkit.names import as_text, look_up
from mlkit.preprocessing import Preparation
from mlkit.study import cleaning
from mlkit.study.alignment import Alignment

Blocks = Mapping[str, Any] | str | None
Kinds = Mapping[str, str] | str | None


@dataclass(frozen=True)
class Source:
    """One source's columns as floats, with categories coded as numbers."""

    name: str
    kind: str
    features: pd.Index
    categorical: np.ndarray
    values: np.ndarray

    def rows(self, positions: np.ndarray) -> "Source":
        return replace(self, values=self.values[positions])

    def preparation(self, scaled: bool = True, views: bool = False) -> Preparation:
        """Return the unfitted steps that suit this source."""
        return Preparation(self.kind, scaled, self.categorical, views)

    @property
    def present(self) -> np.ndarray:
        """Flag the samples that have this source."""
        if not np.isnan(self.values[:, 0]).any():
            return np.ones(len(self.values), dtype=bool)
        return ~np.isnan(self.values).all(axis=1)


class Layout:
    """Which columns of the training table form which source, and how its text is coded.

    Sources and their columns are put in order of name, so no result depends on the order given.
    """

    def __init__(self, X: pd.DataFrame, blocks: Blocks, kinds: Kinds) -> None:
        if X.columns.has_duplicates:
            raise InputError(f"Column {some(X.columns[X.columns.duplicated()])} is in X twice.")
        if not isinstance(blocks, Mapping):
            if blocks not in (None, "features"):
                raise InputError(f'blocks must be a dict of columns or "features", not {blocks!r}.')
            blocks = _tables_of(X.columns, kinds)
        if not blocks:
            raise InputError("blocks names no source.")
        self.given_order = [str(name) for name in blocks]
        self.columns = {
            str(name): _columns(X, blocks[name], name) for name in sorted(blocks, key=str)
        }
        text = _text_columns(X)
        self.kinds = {
            name: "clinical" if columns.isin(text).any() else "continuous"
            for name, columns in self.columns.items()
        }
        if isinstance(kinds, str):
            kinds = dict.fromkeys(self.columns, kinds)
        for name, kind in (kinds or {}).items():
            self.kinds[look_up(name, self.columns, "source")] = look_up(
                kind, cleaning.KINDS, "kind"
            )
        clinical = [c for n, cs in self.columns.items() if self.kinds[n] == "clinical" for c in cs]
        typed = {c: cleaning.as_variable(X[c], "X") for c in clinical if c in text}
        self.levels = {
            name: _levels(column)
            for name, column in typed.items()
            if not pd.api.types.is_numeric_dtype(column)
        }
        self.alignments = {
            name: Alignment(name, kind, X[self.columns[name]]) for name, kind in self.kinds.items()
        }

    def sources(self, X: pd.DataFrame, new: bool = True) -> list[Source]:
        """Return the sources in `X`, matching columns by name."""
        if X.columns.has_duplicates:
            raise InputError(f"Column {some(X.columns[X.columns.duplicated()])} is in X twice.")
        return [self._source(X, name, new) for name in self.columns]

    def level_name(self, column: str, code: float) -> str:
        """Spell a category's level as the training table did. A number's code is NaN."""
        return "" if np.isnan(code) else self.levels[column].iloc[int(code)]

    def _source(self, X: pd.DataFrame, name: str, new: bool) -> Source:
        kind, columns = self.kinds[name], self.columns[name]
        table = self.alignments[name].aligned(X) if new else X[columns]
        checked_as = kind
        if kind == "clinical":
            table, checked_as = self._coded(table, name), "continuous"
        values = cleaning.as_table(table, checked_as, f"source {name}").to_numpy()
        if kind != "genotype":  # a genome is too large to copy, and is worked on SNP by SNP
            values = np.array(values, order="C")
        return Source(name, kind, columns, columns.isin(list(self.levels)), values)

    def _coded(self, table: pd.DataFrame, source: str) -> pd.DataFrame:
        for column in _text_columns(table).union(table.columns.intersection(list(self.levels))):
            table[column] = self._numbers(table[column], source)
        return table

    def _numbers(self, column: pd.Series, source: str) -> np.ndarray:
        """Code levels from 0, and a level unseen in training as -1."""
        if column.name not in self.levels:
            return cleaning.as_numbers(column, f"source {source}").to_numpy()
        codes = self.levels[column.name].index.get_indexer([cleaning.level(c) for c in column])
        return np.where([cleaning.is_missing(cell) for cell in column], np.nan, codes)


def _levels(column: pd.Series) -> pd.Series:
    """Return a spelling of each level, indexed in order by what its spellings share."""
    spellings = sorted(set(map(as_text, column.dropna())))
    return pd.Series({cleaning.level(text): text for text in spellings}, dtype=str).sort_index()


def _text_columns(X: pd.DataFrame) -> pd.Index:
    text = cleaning.text_types(X)
    return X.columns[X.dtypes.isin(text)] if text else X.columns[:0]


def _tables_of(columns: pd.Index, kinds: Kinds) -> dict[str, Any]:
    """Without blocks, X is one source, or those that `Study.X` names as `table:feature`."""
    names = list(kinds) if isinstance(kinds, Mapping) and kinds else ["all"]
    if len(names) == 1:
        return {names[0]: slice(None)}
    return {name: columns[columns.astype(str).str.startswith(f"{name}:")] for name in names}


def _columns(X: pd.DataFrame, wanted: Any, source: str) -> pd.Index:
    """Resolve one block's names, positions or slice."""
    if isinstance(wanted, slice):
        wanted = X.columns[wanted]
    named = pd.Index([wanted] if np.isscalar(wanted) else wanted)
    if named.empty:
        raise InputError(f"Source {source} has no column. Give its columns in `blocks`.")
    absent = named[X.columns.get_indexer(named) < 0]
    if len(absent) and named.dtype.kind in "iu" and named.max() < X.shape[1]:
        named = X.columns[named]
    elif len(absent) and isinstance(X.columns, pd.RangeIndex):
        raise InputError(
            f"X has no column {absent[0]!r} for source {source}. Names need a DataFrame: "
            'in a Pipeline, call set_output(transform="pandas").'
        )
    elif len(absent):
        raise unknown(f"column for source {source} called", absent[0], X.columns)
    return named.unique().sort_values()
