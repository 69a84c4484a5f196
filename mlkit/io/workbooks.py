"""Turn one sheet of a workbook into tab-separated text, to be read as any other table is."""

import csv
import re
import warnings
from io import BytesIO, StringIO

from python_calamine import CalamineSheet, CalamineWorkbook

from mlkit.errors import InputError, some
from mlkit.io.files import File, refuse_over
from mlkit.names import as_text, fold_case, look_up

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .xls


def sheet_text(file: File, sheet: str | None, column: str | None) -> str:
    """Return the sheet named, or else the only one with a table (that has `column`)."""
    if file.data.startswith(b"PK"):
        _refuse_vast_sheets(file)
    book = CalamineWorkbook.from_filelike(BytesIO(file.data))
    names = [look_up(sheet, book.sheet_names, "sheet")] if sheet else book.sheet_names
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # Newer calamine wants load_merged_cells=True, which conda-forge's does not accept.
        sheets = {name: _cells(book.get_sheet_by_name(name)) for name in names}
    tables = [name for name, rows in sheets.items() if sum(sum(map(bool, r)) > 1 for r in rows) > 1]
    wanted = [name for name in tables if column and _mentions(sheets[name][:30], column)]
    name, *others = wanted or tables or names[:1]
    if others:
        raise InputError(f"It has the sheets {some([name, *others], 20)}. Choose one with `sheet`.")
    if len(names) > 1:
        file.notes.append(f"the sheet {name} was read.")
    text = StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(sheets[name])
    return text.getvalue()


def _mentions(rows: list[list[str]], name: str) -> bool:
    return fold_case(name) in {cell.casefold() for row in rows for cell in row}


def _cells(sheet: CalamineSheet) -> list[list[str]]:
    """Spell each cell as text. A cell that is merged downwards speaks for each of its rows."""
    rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _refuse_vast_sheets(file: File) -> None:
    """One stray cell in a far corner makes a small workbook vast in memory."""
    archive = file.archive()
    for name in archive.namelist():
        start = archive.open(name).read(4096)
        if corner := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', start):
            width = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
            refuse_over(width * int(corner[2]), "worksheet cells")
