"""Read a sample sheet: CSV, TSV, a workbook, QIIME 2's, cBioPortal's, GEO's, or a PLINK .fam."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from mlkit.errors import InputError
from mlkit.io.files import File, opened
from mlkit.io.text_layout import NUMBER, Grid, decimal_mark, grid_of, id_column, with_points
from mlkit.names import distinct_names, look_up
from mlkit.study import cleaning, joining
from mlkit.study.annotation import TOTALS, named

PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
PHENOTYPES = {"1": "control", "2": "case"}


def read_metadata(
    path: str | Path, *, id: str | None = None, sheet: str | None = None
) -> pd.DataFrame:
    """Read a sample sheet, indexed by its sample IDs as they were typed.

    Parameters
    ----------
    path : str or Path
    id : str, optional
        The column of sample IDs: by default one named like `sample_id`, or else the first.
    sheet : str, optional
        The sheet of a workbook that has several.

    Examples
    --------
    >>> from mlkit.teaching.lab import NOTEBOOKS
    >>> read_metadata(NOTEBOOKS / "example_study/samples.xlsx").loc["TS1", "weight"]
    'lean'
    """
    with opened(path) as file:
        return typed(text_cells(file, id, sheet))


def text_cells(
    file: File,
    id: str | None,
    sheet: str | None,
    target: str = "",
    missing: Sequence | None = None,
    to_match: pd.Index | None = None,
) -> pd.DataFrame:
    """Return a sample sheet's cells as text, indexed by the column that holds IDs `to_match`."""
    grid = _pedigree(file) if file.path.suffix.lower() == ".fam" else grid_of(file, sheet, target)
    cells = pd.DataFrame(grid.rows(), dtype="str")
    is_comment = cells[0].str.startswith("#")
    if is_comment.any() and (grid.types or not cells[0].str.fullmatch(r"#\d+").all()):
        file.notes.append(f"rows that start with # were skipped: {is_comment.sum():,}.")
        cells = cells[~is_comment]
    if named(pd.Index(cells[0][-1:]), TOTALS).any():
        file.notes.append(f"{cells[0].iloc[-1]} was set aside as a total.")
        cells = cells[:-1]
    used = [i for i, name in enumerate(grid.header) if name or (cells[i] != "").any()]
    names = [grid.header[i] or f"column {i + 1}" for i in used]
    if target:
        target = look_up(target, names, "metadata column")
    cells = cells[used].set_axis(distinct_names(names), axis=1)
    id = _sample_ids(cells, id or (names[0] if grid.types else None), None if id else to_match)
    if id != cells.columns[0]:
        file.notes.append(f"sample IDs came from the column {id}.")
    cells = cells.set_index(id, drop=False)
    cells = cleaning.without_words(cells.mask(cells.map(cleaning.is_missing)), missing)
    cells = cleaning.with_text_ids(cells, file.path.name)
    if "IID" in cells:
        cells = _without_plink_codes(cells, target)
    categorical = [n for n, t in zip(grid.header, grid.types, strict=False) if t == "categorical"]
    cells.attrs = {"separator": grid.separator, "id": id, "categorical": categorical}
    return cells


def _pedigree(file: File) -> Grid:
    rows = [line.split() for line in file.text.split("\n") if line.strip()]
    if any(len(row) != len(PEDIGREE) for row in rows):
        raise InputError("Each line of a .fam file has six columns. Export it again.")
    return Grid(PEDIGREE, [" ".join(row) for row in rows], " ")


def _sample_ids(cells: pd.DataFrame, chosen: str | None, to_match: pd.Index | None) -> str:
    """Name the column of IDs: the likeliest, unless only another matches the table's names."""
    likely = [i for i, name in enumerate(cells) if re.fullmatch("sample|id", name, re.I)]
    distinct = [i for i in likely if cells.iloc[:, i].is_unique]
    name = cells.columns[id_column(list(cells), chosen, [*distinct, 0])]
    if to_match is None or cells[name].isin(to_match).any():
        return name
    return str(joining.matching_column(cells, to_match) or name)


def typed(
    cells: pd.DataFrame,
    decimal: str | None = None,
    text: Collection[str] = (),
    needed: Collection[str] = (),
) -> pd.DataFrame:
    """Type each column that holds only numbers or dates, apart from those to keep as `text`."""
    columns = dict(cells.items())
    categorical = cells.columns.intersection(cells.attrs["categorical"]).difference(list(text))
    for name in cells.columns.difference([*text, *categorical, cells.attrs["id"]]):
        try:
            decimal or decimal_mark(cells[name].dropna(), cells.attrs["separator"])
        except InputError:
            if name in needed:
                raise
        else:
            columns[name] = _typed_column(cells[name], decimal)
    columns |= {name: cells[name].astype("category") for name in categorical}
    if cells.attrs["id"] not in text:
        del columns[cells.attrs["id"]]
    return pd.DataFrame(columns, index=cells.index)


def _typed_column(cells: pd.Series, decimal: str | None) -> pd.Series:
    cells = cells if decimal == "." else with_points(cells)
    present = cells.dropna()
    is_code = present.str.fullmatch(r"0\d+|\d+E\d+|\d{16,}|.*,.*")
    if present.str.fullmatch(NUMBER).all() and not is_code.any():
        return pd.to_numeric(cells)
    if present.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        return pd.to_datetime(cells, errors="coerce")
    return cells


def _without_plink_codes(cells: pd.DataFrame, target: str) -> pd.DataFrame:
    """PLINK codes a missing value -9, an unknown sex 0, and controls 1, cases 2 and missing 0."""
    cells = cells.mask(cells == "-9")
    if "SEX" in cells and "PAT" in cells:
        cells["SEX"] = cells["SEX"].mask(cells["SEX"] == "0")
    codes = set(cells["PHENOTYPE"].dropna()) if "PHENOTYPE" in cells else set()
    if codes == {"0", "1"} and target == "PHENOTYPE":
        raise InputError(
            "PHENOTYPE holds only 0 and 1. To PLINK 0 means missing, which would leave out "
            f"{(cells[target] == '0').sum():,} samples. Recode 0/1 as 1/2, for control and case."
        )
    if codes and codes <= {"0", *PHENOTYPES}:  # other values are a measurement
        cells["PHENOTYPE"] = cells["PHENOTYPE"].map(PHENOTYPES).astype("str")
    return cells
