"""Read two settings of the same pages side by side, and find where they first differ."""

import re
from base64 import b64decode
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest
from pathlib import Path

import numpy as np
from PIL import Image
from pypdf import PdfReader

from mlkit.appendix.renderers import notebook

PICTURE = re.compile(r"(?<=data:image/png;base64,)[\w+/=]+")
WORD = re.compile(r"<[^<>]*>|[^\s<]+|<")  # a tag counts as one, since it can hide or add text
SHADES = 32  # of 255: how far rounding on another processor may move a pixel on an edge


def first_gap(found: Path, expected: Path, with_figures: bool) -> str | None:
    """Say where the words of two files first differ or, failing that, which figure does."""
    wanted_words, wanted_figures = _read(expected)
    try:
        words, figures = _read(found)
    except Exception as error:  # each reader has its own errors for a damaged file
        return f"it cannot be read ({type(error).__name__})"
    for place, (word, want) in enumerate(zip_longest(words, wanted_words, fillvalue="")):
        if word != want:
            before = [earlier for earlier in words[:place] if not earlier.startswith("<")]
            return f"after “{' '.join(before[-5:])}” it has “{word}” for “{want}”"
    for number, (figure, drawn) in enumerate(zip(figures, wanted_figures, strict=True), 1):
        if with_figures and (figure.shape != drawn.shape or abs(figure - drawn).max() > SHADES):
            return f"Figure {number} is not the one that the results give"
    return None


def _read(path: Path) -> tuple[list[str], list[np.ndarray]]:
    """Return a form's words and the pixels of its figures, less any cell that the author added."""
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages).split(), []
    text = " ".join(_cells(path)) if path.suffix == ".ipynb" else path.read_text("utf8")
    images = (Image.open(BytesIO(b64decode(picture))) for picture in PICTURE.findall(text))
    figures = [np.asarray(image.convert("RGBA"), np.int16) for image in images]
    return WORD.findall(PICTURE.sub("…", text)), figures


def _cells(path: Path) -> Iterator[str]:
    for cell in notebook.parted(path)[0]:
        yield f"<{cell.cell_type}> {cell.source}"
        for output in cell.get("outputs", []):
            yield output.get("text", "") + output.get("evalue", "")
            for kind, content in sorted(output.get("data", {}).items()):
                yield f"<data:{kind};base64,{content.strip()}>" if kind == "image/png" else content
