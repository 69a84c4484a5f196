"""Fit the text of a deck to its slides, which pandoc sets in one size however long it is."""

from math import ceil
from pathlib import Path

from pptx import Presentation
from pptx.util import Pt

SIZES = [28, 24, 20, 18, 16, 14, 12, 11, 10, 9, 8]
LETTER, LINE = 0.56, 1.4  # a generous width and height, in font sizes


def restyle(path: Path) -> None:
    deck = Presentation(path)
    for slide in deck.slides:
        for shape in slide.shapes:
            if shape.has_text_frame:
                _fit([shape.text_frame], shape.width, shape.height, shape == slide.shapes.title)
            elif getattr(shape, "has_table", False):
                _fit_table(shape)
    deck.save(path)


def _fit(frames: list, width: int, height: int, title: bool = False) -> None:
    lines = [line for f in frames for p in f.paragraphs for line in p.text.splitlines() or [""]]
    code = any(run.font.name == "Courier" for f in frames for p in f.paragraphs for run in p.runs)
    sizes = [size for size in SIZES if _height(lines, width, size, code) <= height] or SIZES[-1:]
    _set(frames, sizes[0], title)


def _height(lines: list[str], width: int, size: int, code: bool) -> float:
    letters = width / Pt(size) / (0.63 if code else LETTER)
    unbroken = lines if code and len(lines) > 1 else " ".join(lines).split()
    if size > 10 and any(len(piece) > letters for piece in unbroken):
        return float("inf")
    return sum(ceil(max(len(line), 1) / letters) for line in lines) * Pt(size) * LINE


def _fit_table(shape) -> None:
    """Share the width by the columns' longest entries, and shrink the text until the rows fit."""
    rows = [list(row.cells) for row in shape.table.rows]
    needs = [
        min(max(len(cell.text) for cell in cells), 45) + 4 for cells in zip(*rows, strict=True)
    ]
    width, height = shape.width, shape.height
    for column, need in zip(shape.table.columns, needs, strict=True):
        column.width = width * need // sum(needs)
    widths = [column.width - Pt(14) for column in shape.table.columns]
    for size in SIZES[3:]:
        cells = (zip(row, widths, strict=True) for row in rows)
        heights = [max(_height([c.text], w, size, False) for c, w in row) + Pt(6) for row in cells]
        if sum(heights) <= height:
            break
    _set([cell.text_frame for row in rows for cell in row], size)


def _set(frames: list, size: int, bold: bool = False) -> None:
    for paragraph in (paragraph for frame in frames for paragraph in frame.paragraphs):
        for run in paragraph.runs:
            run.font.size, run.font.bold = Pt(size), bold or run.font.bold
        paragraph._p.get_or_add_endParaRPr().set("sz", str(100 * size))  # empty lines and cells
        for gap in paragraph._p.findall("{*}br"):
            gap.get_or_add_rPr().set("sz", str(100 * size))
