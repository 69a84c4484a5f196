"""Find the table in a text file or workbook: its separator, its header and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import median_high

import pandas as pd

from mlkit.errors import InputError
from mlkit.io import workbooks
from mlkit.io.files import File, refuse_over
from mlkit.names import as_text, fold_case, look_up
from mlkit.study import cleaning

HEAD = 30  # this many lines decide the layout
LARGE = 500_000  # bytes; a larger file's layout is taken from its top
NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
SAMPLE_ID = re.compile(r"#?(sample[ _.-]?(id|name|identifier)|iid)", re.I)
HASHED_HEADER = re.compile(r"#\s*((otu|sample|feature)?[ _]?id|clade_name|[fi]id)", re.I)
DIRECTIVE = re.compile(r'"?#(q2:|SampleID\b)', re.I)  # QIIME 2's types; MetaPhlAn 2's second header


@dataclass
class Grid:
    """A header, and the lines below it, each with one cell for each name in the header."""

    header: list[str]
    lines: list[str]
    separator: str
    first_line: int = 0
    offset: int = 0  # where the first line starts, in bytes, if these are only the top lines
    types: list[str] = field(default_factory=list)  # each column's, if QIIME 2's line gives them

    def rows(self, most: int | None = None) -> list[list[str]]:
        """Split the first lines, or all of them, into cells."""
        return [cells_of(line, self.separator) for line in self.lines[:most]]


def cells_of(line: str, separator: str) -> list[str]:
    """Split one line into cells, without their stray spaces."""
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return list(map(str.strip, cells))


def grid_of(file: File, sheet: str | None = None, column: str | None = None) -> Grid:
    """Return the table in `file`. `column` is a name that its header is known to hold."""
    is_workbook = file.data.startswith(workbooks.SIGNATURES)
    text = workbooks.sheet_text(file, sheet, column) if is_workbook else file.text
    if "−" in text:  # a typeset minus sign, as in numbers pasted from a document
        text = re.sub(r'([,;\t"] *|\d[eE])−(?=[.,]?\d)', r"\1-", text)
    lines = text.split("\n")
    if text.startswith(("!Series_", '"!Series_')):
        lines = _series_matrix(lines) if column is None else _series_samples(lines)
    separator = _separator([line for line in lines if line.strip()][:HEAD])
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    if '"' in text and any(line.count('"') % 2 for line in lines):
        lines = _unwrapped(lines, separator)
    numbered = [(n, line) for n, line in enumerate(lines, 1) if line.strip(f'{separator}" \xa0')]
    head = [cells_of(line, separator) for _, line in numbered[:HEAD]]
    start = _header_row(head, column)
    header = _full_header(list(map(as_text, head[start])), head[start + 1 :])
    refuse_over(len(header) * len(numbered), "values")
    grid = Grid(header, [], separator)
    for number, line in numbered[start + 1 :]:
        may_be_short = column is not None and number < len(lines)
        if fitted := _fitted(line, number, grid, may_be_short):
            grid.lines.append(fitted)
            grid.first_line = grid.first_line or number
        elif line.lstrip('"').lower().startswith("#q2:types"):
            grid.types = cells_of(line.lower(), separator)
        elif not DIRECTIVE.match(line):
            file.notes.append(f"line {number} was taken for a remark and skipped.")
    if not grid.lines:
        raise InputError("It has a header but no rows. Export it again.")
    return grid


def top_of(file: File) -> Grid | None:
    """Return the top of a large table of plain text, without going through the rest."""
    lines = re.match(rb"(?:[^\0\n]*\n){%d}" % (2 * HEAD), file.data)
    end = lines and file.data.find(b"\n", max(lines.end(), LARGE))
    if end and end > 0 and not file.data.startswith(workbooks.SIGNATURES):
        top = File(file.path)
        top.data = file.data[: end + 1]
        with suppress(InputError):  # the whole file will give the better message
            grid = grid_of(top)
            grid.offset = sum(map(len, top.data.splitlines(keepends=True)[: grid.first_line - 1]))
            return grid if grid.separator != " " and not top.notes else None
    return None


def id_column(header: list[str], chosen: str | None, guesses: list[int]) -> int:
    """Return the position of the IDs: as `chosen`, named like sample IDs, or the first guess."""
    if chosen:
        return header.index(look_up(chosen, header, "column"))
    named = [i for i, name in enumerate(header) if SAMPLE_ID.fullmatch(name)]
    return (named or guesses)[0]


def decimal_mark(cells: Iterable[str], separator: str) -> str:
    """Return the decimal mark of some cells, or refuse one that may be grouping thousands."""
    text = "\n".join(cells)
    if "," not in text and separator != ";":
        return "."
    numbers = re.findall(f"^{NUMBER}$", text, re.M)
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    for marked, is_doubtful in [
        (commas, separator != ";" or len(commas) < len(numbers)),
        (points, separator == ";" and len(points) < len(numbers) or bool(commas)),
    ]:
        grouped = (re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", number) for number in marked)
        if marked and is_doubtful and all(grouped):
            raise InputError(
                f"{marked[0]} may have a decimal mark or a thousands separator. Save the file "
                f'without thousands separators or, if it has none, set decimal = "{marked[0][-4]}".'
            )
    return "," if commas else "."


def with_points(cells: pd.Series) -> pd.Series:
    """Spell each number that has a decimal comma with a point, and leave other text alone."""
    return cells.mask(cells.str.strip().str.fullmatch(NUMBER), cells.str.replace(",", "."))


def _series_matrix(lines: list[str]) -> list[str]:
    """Blank all but the table of a GEO series matrix, so that lines keep their numbers."""
    marks = [n for n, line in enumerate(lines) if "!series_matrix_table_" in line[:30]]
    if len(marks) != 2:
        raise InputError("It has no !series_matrix_table_end line: download it again.")
    return [""] * (marks[0] + 1) + lines[marks[0] + 1 : marks[1]]


def _series_samples(lines: list[str]) -> list[str]:
    """Turn the !Sample_ lines of a GEO series matrix into the lines of a sample sheet."""
    columns: dict[str, dict[int, str]] = {"geo_accession": {}}
    for key, *cells in (cells_of(line, "\t") for line in lines if "!Sample_" in line[:9]):
        for sample, cell in enumerate(cells):
            name = key.removeprefix("!Sample_")
            if name.startswith("characteristics") and ": " in cell:
                name, cell = cell.split(": ", 1)
            columns.setdefault(name, {}).setdefault(sample, cell)
    return pd.DataFrame(columns).to_csv(sep="\t", index=False).splitlines()


def _separator(lines: list[str]) -> str:
    """Return the tab if most lines have one, or else the mark that splits most lines alike."""
    lines = [line for line in lines if not line.startswith("# ")] or lines
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"

    def agreement(mark: str) -> int:
        widths = Counter(len(cells_of(line, mark)) for line in lines if mark in line)
        return max((count for width, count in widths.items() if width > 1), default=0)

    marks = [mark for mark in ";,|" if 2 * sum(mark in line for line in lines) >= len(lines)]
    return max(marks, key=agreement, default=" ")


def _unwrapped(lines: list[str], separator: str) -> list[str]:
    """Put each row on one line, where a quoted cell ran over several."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows: list[str] = []
    for cells in reader:
        if any(cell.partition("\n")[2].count(separator) >= len(cells) for cell in cells):
            raise InputError(f"Line {len(rows) + 1} opens a quotation mark. Close or remove it.")
        wrapped = lines[len(rows) : reader.line_num]
        rows += [" ".join(wrapped)] + [""] * (len(wrapped) - 1)
    return rows


def _header_row(rows: list[list[str]], column: str | None) -> int:
    """Return the position of the header, below any titles and comments."""
    candidates = _table_rows(rows)
    first_plain = next((i for i in candidates if not rows[i][0].startswith("#")), candidates[0])
    comments = [i for i in candidates if i < first_plain]
    if any(rows[i][0] in ("#STRING", "#NUMBER") for i in comments):  # cBioPortal's four comments
        return first_plain
    for i in comments:
        if HASHED_HEADER.fullmatch(rows[i][0]):
            return i
    with_column = [i for i in candidates if column and column.casefold() in map(fold_case, rows[i])]
    for i in with_column:
        if i >= first_plain:
            return i
    as_wide_as_data = [i for i in comments if len(rows[i]) == len(rows[first_plain])]
    if as_wide_as_data and _has_numbers(rows[first_plain]):
        return as_wide_as_data[-1]
    return with_column[0] if with_column else first_plain


def _full_header(header: list[str], below: list[list[str]]) -> list[str]:
    """Add the empty name that a header lacks if most rows have one cell more."""
    longer = [row for row in below if len(row) == len(header) + 1]
    if len(longer) <= len(below) / 2:
        return header
    has_row_names = any(row[-1] for row in longer)  # R writes no name above them
    return ["", *header] if has_row_names else [*header, ""]


def _table_rows(rows: list[list[str]]) -> list[int]:
    """Return the positions of the rows that are full enough to be the table's, without titles."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_high([count for count in filled if count > 1] or [2])
    positions = []
    for i, row in enumerate(rows):
        is_mostly_filled = filled[i] > max(usual / 2, 1)
        is_lone_name = usual == 2 and len(row) == 2 and not row[0]  # above one column of values
        if is_mostly_filled or is_lone_name:
            positions.append(i)
    if not positions:
        raise InputError("It holds no table. Separate columns by tabs, commas or semicolons.")
    while len(positions) > 2 and _is_title(*(rows[i] for i in positions[:3])):
        positions.pop(0)
    return positions


def _has_numbers(row: list[str]) -> bool:
    return any(re.fullmatch(NUMBER, cell) for cell in row[1:])


def _is_title(row: list[str], second: list[str], third: list[str]) -> bool:
    """Tell whether a row stops short of a row of names that has numbers below it."""
    is_short = any(second[max(i for i, cell in enumerate(row) if cell) + 1 :])
    is_names = not _has_numbers(second) and not any(map(cleaning.is_missing, filter(None, second)))
    return is_short and is_names and _has_numbers(third)


def _fitted(line: str, number: int, grid: Grid, may_be_short: bool) -> str | None:
    """Return a line with as many cells as the header has, or None if it is only a remark."""
    width, separator = len(grid.header), grid.separator
    if DIRECTIVE.match(line):
        return None
    unquoted = "".join(line.split('"')[::2]) if '"' in line else line
    is_full = separator in unquoted.rstrip(separator)
    if is_full and unquoted.count(separator) == width - 1:
        return line
    cells = cells_of(line, separator)
    is_comment = cells[0].startswith(("#", "```")) and (len(cells) != width or not any(cells[1:]))
    is_sentence = width > 2 and not any(cells[1:]) and len(cells[0].split()) > 2
    if is_comment or is_sentence:
        return None
    if any(cells[width:]) or (any(grid.header[len(cells) :]) and not may_be_short):
        raise InputError(
            f"Line {number} has {len(cells)} cells, but the header has {width}. The file may be "
            f"truncated, or a cell may hold an unquoted {separator!r}. Export it again."
        )
    quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return separator.join((quoted + ['""'] * width)[:width])
