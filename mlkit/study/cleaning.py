"""Turn tables as people type them into tables that can be joined and modelled."""

import re
from collections import Counter
from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from mlkit.errors import InputError, some
from mlkit.names import as_text, distinct_names, fold_case

KINDS = ("abundance", "counts", "genotype", "continuous", "clinical")
INSDC_REASONS = (
    "control sample, sample group, synthetic construct, lab stock, third party data, "
    "data agreement established pre-2023, endangered species, human-identifiable"
)
TCGA_WORDS = (
    "not available, not applicable, not evaluated, unknown, pending, discrepancy, completed, null"
)
MISSING = frozenset(
    ["", "na", "n/a", "nan", "#n/a", "<na>", "null", "."]
    + ["missing", "not applicable", "not collected", "not provided", "restricted access"]  # INSDC
    + [f"missing: {reason}" for reason in INSDC_REASONS.split(", ")]
    + [f"[{word}]" for word in TCGA_WORDS.split(", ")]  # as in cBioPortal
)
MISSING_CODES = (-9999, -999, -99, -9)
GENOTYPE = re.compile(r"(?:([a-hj-z])/?\1)+", re.I)  # Aa or AaBb, but not stage II
STAGE = re.compile(r"\d([a-d]\d?|is)?", re.I)
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = re.compile(rf"\d\d?-{MONTH}(-\d+)?|{MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?", re.I)


def is_missing(value: object) -> bool:
    """Tell whether a cell is empty or holds a usual spelling of "not available"."""
    return bool(pd.isna(value)) or fold_case(value) in MISSING


def without_words(frame: pd.DataFrame, missing: Sequence | None) -> pd.DataFrame:
    """Empty the cells that hold one of the user's own `missing` words or numbers."""
    if not missing:
        return frame
    words = set(map(fold_case, missing))
    numbers = pd.to_numeric(pd.Series(list(words)), errors="coerce").dropna().tolist()
    text = frame.select_dtypes(exclude="number").to_numpy(object).ravel()
    spellings = [cell for cell in pd.unique(text) if fold_case(cell) in words]
    return frame.mask(frame.isin([*numbers, *spellings]))


def missing_codes(values: np.ndarray) -> list[int]:
    """List the codes, such as -999, that lie ten times as far below zero as any other value."""
    if np.fmin.reduce(values, axis=None, initial=0) not in MISSING_CODES:
        return []
    lowest = np.fmin.reduce(values[~np.isin(values, MISSING_CODES)], initial=0)
    return [code for code in MISSING_CODES if code < 10 * lowest and (values == code).any()]


def without_codes(frame: pd.DataFrame, by_column: bool) -> tuple[pd.DataFrame, list[str]]:
    """Empty the cells that hold `missing_codes`, judging each column alone or all together."""
    notes, frame = [], frame.copy(deep=False)
    for name in frame.columns if by_column else [slice(None)]:
        part = frame.loc[:, name]
        numbers = pd.to_numeric(part.astype(object), errors="coerce") if by_column else part
        if codes := missing_codes(numbers.to_numpy(float)):
            if by_column:
                frame[name] = part.mask(numbers.isin(codes))
            else:
                frame = frame.mask(frame.isin(codes))
            place = f" in {name}" if by_column else ""
            notes.append(f"{some(codes)}{place} was read as missing; `missing` overrides this.")
    return frame, notes


def level(value: object) -> str:
    """Return what the spellings of one category share. In AA, Aa and aa, letter case matters."""
    text = as_text(value)
    return text if GENOTYPE.fullmatch(text) else text.casefold()


def with_text_ids(frame: pd.DataFrame, where: str, sort: bool = True) -> pd.DataFrame:
    """Index `frame` by its sample IDs as text, sorted, without its empty unnamed rows."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Give {where} as a DataFrame indexed by sample ID.")
    ids = pd.Index(["" if pd.isna(i) else as_text(i) for i in frame.index], name="sample")
    frame = frame.set_axis(ids)
    if (ids == "").any():
        if len(values := frame[ids == ""].stack().dropna()):
            raise InputError(
                f"A row of {where} has values ({some(values, 3)}) but no sample ID. Give it one, "
                "or remove it."
            )
        frame = frame[ids != ""]
    if frame.index.has_duplicates:
        twice = frame.index[frame.index.duplicated()].unique()
        advice = "Rename or remove one."
        if 2 < len(frame) >= 2 * frame.index.nunique():
            advice = (
                "If another column holds the IDs, name it with `id`. If this is a long table, with "
                'a row for each value, pivot it, or name its columns: long = ["sample", "feature", '
                '"value"].'
            )
        raise InputError(f"Sample ID {some(twice)} is in {where} twice. {advice}")
    return frame.sort_index() if sort else frame


def feature_names(columns: pd.Index) -> tuple[pd.Index, list[str]]:
    """Return distinct names as text, and remarks on those that repeat or look like dates."""
    names, notes = pd.Index([as_text(column) for column in columns.tolist()]), []
    if dates := list(dict.fromkeys(filter(DATE.fullmatch, names.tolist()))):
        notes.append(f"names that a spreadsheet may have made into dates were kept: {some(dates)}.")
    if names.has_duplicates:
        repeated = some(names[names.duplicated()].unique())
        notes.append(f"repeated feature names were numbered: {repeated}.")
        names = pd.Index(distinct_names(names))
    return names, notes


def as_labels(column: pd.Series) -> pd.Series:
    """Give each class its commonest spelling, and mark empty and NA cells as missing."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = column.astype(object)
    present = [cell for cell in cells if not is_missing(cell)]
    if all(isinstance(cell, Real | np.bool_) for cell in present):
        return cells.mask(cells.map(is_missing)).infer_objects()
    counts = Counter(map(as_text, present))
    rarest_first = sorted(counts, key=lambda text: (counts[text], text))
    spelling = {level(text): text for text in rarest_first}
    labels = [None if is_missing(cell) else spelling[level(cell)] for cell in cells]
    return pd.Series(labels, index=column.index, name=column.name, dtype="str")


def as_numbers(column: pd.Series, where: str) -> pd.Series:
    """Read a column as numbers, or name the first cell that is not one."""
    cells = column.astype(object)
    cells = cells.mask(cells.map(is_missing).astype(bool))
    numbers = pd.to_numeric(cells, errors="coerce")
    text = cells[numbers.isna() & cells.notna()]
    if len(text):
        raise InputError(
            f"In {where}, sample {text.index[0]} has {text.iloc[0]!r} in column {column.name!r}, "
            "where a number is expected. Type a number, or leave the cell empty if it is missing. "
            'A table with columns of categories has the kind "clinical".'
        )
    return numbers.astype(float)


def as_variable(column: pd.Series, where: str) -> pd.Series:
    """Read a clinical column: numbers if most cells are numbers, otherwise categories."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    if pd.api.types.is_datetime64_any_dtype(column):
        raise InputError(f"Column {column.name!r} of {where} holds dates. Give ages or durations.")
    labels = as_labels(column)
    numeric = pd.to_numeric(labels.dropna(), errors="coerce").notna()
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    is_staged = not numeric.all() and all(STAGE.fullmatch(as_text(v)) for v in labels.dropna())
    if declared or is_staged:
        return labels.map(as_text, na_action="ignore").astype("category")
    return as_numbers(column, where) if numeric.empty or numeric.mean() >= 0.5 else labels


def text_types(frame: pd.DataFrame) -> list:
    """List the types of column that are not numbers, testing each type only once."""
    return [dtype for dtype in frame.dtypes.unique() if not pd.api.types.is_numeric_dtype(dtype)]


def as_table(frame: pd.DataFrame, kind: str, where: str) -> pd.DataFrame:
    """Return `frame` with the types of its kind, or name a cell that the kind cannot hold."""
    if kind == "clinical":
        typed = pd.DataFrame({name: as_variable(frame[name], where) for name in frame})
        _refuse_cell(typed, typed.isin([np.inf, -np.inf]).to_numpy(), where, "which is infinite.")
        return typed
    if text_types(frame):
        frame = _all_numbers(frame, where)
    compact = kind == "genotype" and set(frame.dtypes) <= {np.dtype("f4"), np.dtype("i1")}
    values = frame.to_numpy(dtype=np.float32 if compact else float)
    # The extremes come first, since a mask of a large table takes much memory.
    low, high = (extreme.reduce(values, axis=None, initial=0) for extreme in (np.fmin, np.fmax))
    if np.isinf([low, high]).any():
        advice = "which is infinite. Was it a logarithm of zero?"
        _refuse_cell(frame, np.isinf(values), where, advice)
    if kind in ("abundance", "counts") and low < 0:
        advice = "so it has been transformed already. Give counts or proportions, "
        _refuse_cell(frame, values < 0, where, advice + 'or call its kind "continuous".')
    if kind == "genotype" and (low < 0 or high > 2):
        advice = "but a genotype counts 0, 1 or 2 copies. Leave missing calls empty."
        _refuse_cell(frame, (values < 0) | (values > 2), where, advice)
    return pd.DataFrame(values, frame.index, frame.columns, copy=False)


def _all_numbers(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    """Read every cell as a number in one pass, since a table can have very many columns."""
    cells = frame.to_numpy(dtype=object).ravel("F")
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    for i in np.flatnonzero(np.isnan(numbers) & pd.notna(cells)):
        if not is_missing(cells[i]):
            as_numbers(frame.iloc[:, i // len(frame)], where)  # names the cell
    return pd.DataFrame(numbers.reshape(frame.shape, order="F"), frame.index, frame.columns)


def _refuse_cell(frame: pd.DataFrame, bad: np.ndarray, where: str, advice: str) -> None:
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"In {where}, sample {frame.index[row]} has {frame.iat[row, column]:g} "
            f"in column {frame.columns[column]!r}, {advice}"
        )
