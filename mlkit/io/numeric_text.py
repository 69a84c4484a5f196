"""Parse a delimited table of numbers, at close to the speed of pandas alone."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO

import pandas as pd

from mlkit.errors import InputError
from mlkit.io.config import TableConfig
from mlkit.io.files import File
from mlkit.io.text_layout import Grid, decimal_mark, grid_of, id_column, top_of, with_points


@dataclass
class TableFile:
    """A table's file, its settings, and what reading it has shown of its features."""

    file: File
    options: TableConfig
    for_study: bool = False  # a Study sorts the samples, and looks for missing-value codes
    features: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each, in order

    @cached_property
    def grid(self) -> Grid:
        """The whole table, with every line checked."""
        return grid_of(self.file, self.options.sheet)

    @cached_property
    def top(self) -> Grid:
        """The header and first lines of a large file, or the whole of a small one."""
        return top_of(self.file) or self.grid

    def starts(self, *names: str) -> bool:
        """Tell whether the header starts with these names, in any letter case."""
        first = [name.casefold() for name in self.top.header[: len(names)]]
        return first == [name.casefold() for name in names]


def delimited(source: TableFile) -> pd.DataFrame:
    """Read a table, indexed by its ID column."""
    header, separator = source.top.header, source.top.separator
    head = source.top.rows(2 + 30_000 // len(header))
    first = next(i for i, name in enumerate(header) if name or any(row[i] for row in head))
    likely = [i for i, name in enumerate(header) if name.casefold() == "sample"]
    key = id_column(header, source.options.id, [*likely, first + _is_numbered(header, head, first)])
    values = [cell for row in head for cell in row[:key] + row[key + 1 :]]
    decimal = source.options.decimal or decimal_mark(values, separator)
    table = _parsed(source, decimal, key)
    for i in table.select_dtypes(["str", "object"]).columns.difference([key]):
        table[i] = with_points(table[i].astype("str")) if decimal == "," else table[i].astype("str")
    unnamed = [i for i, name in enumerate(header) if not name and i != key]
    for i in unnamed:
        if i > key and table[i].notna().any():
            raise InputError(f"Column {i + 1} has values but no name in the header. Give it one.")
    table.index = pd.Index(table[key].str.strip(), name=header[key])
    table = table.drop(columns=[key, *unnamed])
    return table.set_axis([header[i] for i in table.columns.tolist()], axis=1)


def _is_numbered(header: list[str], head: list[list[str]], first: int) -> bool:
    """Tell whether the first column is the row numbers that R or pandas put before the IDs."""
    numbers = [row[first] for row in head]
    counts = any(numbers == [str(start + i) for i in range(len(head))] for start in (0, 1))
    names = {row[first + 1] for row in head if re.search("[A-DF-Za-df-z]", row[first + 1])}
    return not header[first] and counts and len(names - {"NA"}) == len(head)


def _parsed(source: TableFile, decimal: str, key: int) -> pd.DataFrame:
    """Give a large file to pandas as it is, and go through its lines only if it is irregular."""
    top = source.top

    def parse(stream: BytesIO, is_spaced: bool) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=top.separator,
                header=None,
                decimal=decimal,
                converters={key: " {}".format},  # the space keeps an ID such as NA from being lost
                na_values=["", "NA", "NaN", "nan", "null"],
                keep_default_na=False,
                skipinitialspace=is_spaced,
                low_memory=len(top.header) < 5000,  # the faster way for each shape
            )

    if top.offset:
        with suppress(ValueError):
            stream = BytesIO(source.file.data)
            stream.seek(top.offset)
            table = parse(stream, any(top.separator + " " in line for line in top.lines))
            if _is_regular(table, source):
                return table
    return parse(BytesIO("\n".join(source.grid.lines).encode()), True)


def _is_regular(table: pd.DataFrame, source: TableFile) -> bool:
    """Tell whether each row came from one full line. pandas pads a short one in silence."""
    top, data = source.top, source.file.data
    if table.shape[1] != len(top.header) or data.find(b"\0") >= 0:
        return False
    if data.find(b'"', top.offset) >= 0 and data.rstrip().count(b"\n", top.offset) >= len(table):
        return False
    open_ended = table.iloc[:, -1].isna()
    if not open_ended.any():
        return True
    is_full = data.count(top.separator.encode(), top.offset) == table.size - len(table)
    return is_full and bool(table[open_ended].iloc[:, 1:].notna().any(axis=1).all())
