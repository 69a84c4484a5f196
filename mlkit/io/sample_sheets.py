"""Read a sample sheet: CSV, TSV, a workbook, QIIME 2's, cBioPortal's, or a PLINK .fam."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from mlkit.errors import InputError
from mlkit.io.files import File, opened
from mlkit.io.text_layout import NUMBER, Grid, decimal_mark, grid_of, id_column, with_points
from mlkit.names import distinct_names, look_up
from mlkit.study import cleaning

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
    >>> from mlkit.lab import NOTEBOOKS
    >>> read_metadata(NOTEBOOKS / "example_study/samples.xlsx").loc["TS1", "weight"]
    'lean'
    """
    with opened(path) as file:
        return typed(text_cells(file, id, sheet))


def text_cells(file: File, id: str | None, sheet: str | None, target: str = "") -> pd.DataFrame:
    """Return a sample sheet's cells as text, indexed by sample ID."""
    if file.path.suffix.lower() == ".fam":
        rows = [line.split() for line in file.text.split("\n") if line.strip()]
        if any(len(row) != len(PEDIGREE) for row in rows):
            raise InputError("Each line of a .fam file has six columns. Export it again.")
        grid = Grid(PEDIGREE, [" ".join(row) for row in rows], " ")
    else:
        grid = grid_of(file, sheet, target)
    cells = pd.DataFrame(grid.rows(), dtype="str")
    used = [i for i, name in enumerate(grid.header) if name or (cells[i] != "").any()]
    names = [grid.header[i] or f"column {i + 1}" for i in used]
    cells = cells[used].set_axis(names, axis=1)
    if target:
        look_up(target, names, "metadata column")
    cells.columns = pd.Index(distinct_names(names))
    likely = [i for i, name in enumerate(cells) if re.fullmatch("sample|id", name, re.I)]
    distinct = [i for i in likely if cells.iloc[:, i].is_unique]
    id = cells.columns[id_column(names, id, [*distinct, 0])]
    if id != cells.columns[0]:
        file.notes.append(f"sample IDs came from the column {id}.")
    cells = cells.set_index(id, drop=False)
    cells = cleaning.with_text_ids(cells.mask(cells.map(cleaning.is_missing)), file.path.name)
    if "IID" in cells and "PHENOTYPE" in cells:
        cells["PHENOTYPE"] = _phenotypes(cells["PHENOTYPE"])
    cells.attrs = {"separator": grid.separator, "id": id}
    return cells


def typed(
    cells: pd.DataFrame,
    decimal: str | None = None,
    text: Collection[str] = (),
    needed: Collection[str] = (),
) -> pd.DataFrame:
    """Type each column that holds only numbers or dates, apart from those to keep as `text`."""
    columns = dict(cells.items())
    for name in cells.columns.difference([*text, cells.attrs["id"]]):
        try:
            decimal or decimal_mark(cells[name].dropna(), cells.attrs["separator"])
        except InputError:
            if name in needed:
                raise
        else:
            columns[name] = _typed_column(cells[name], decimal)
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


def _phenotypes(codes: pd.Series) -> pd.Series:
    """PLINK codes controls 1, cases 2, and missing 0 or -9. Other values are a measurement."""
    if codes.dropna().isin(["-9", "0", *PHENOTYPES]).all():
        return codes.map(PHENOTYPES).astype("str")
    return codes.mask(codes == "-9")
