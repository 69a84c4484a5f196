"""Set the pages as a notebook that shows each section from the stored results."""

from hashlib import sha256
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from mlkit.appendix.renderers import web
from mlkit.appendix.results import read
from mlkit.appendix.text.blocks import Document
from mlkit.teaching import stored

NAME = "appendix.ipynb"
OPENING = """\
This notebook reads the stored results beside it. Set `REFIT = True` to read the study's files and \
fit every model again instead; nothing in the folder is changed either way."""
START = """\
from mlkit import appendix, plots

REFIT = False

results = appendix.refit(".") if REFIT else appendix.read(".")
appendix.show(results, "Title")"""
CLOSING = """\
## Your own analyses

Every table in `results/` is an attribute of `results`, and the functions of `plots`, such as \
`plots.scores`, draw from it. Add your cells below."""
EXAMPLE = 'results.scores.groupby("model", sort=False)["score"].agg(["min", "max"]).round(3)'


def write(document: Document, folder: Path) -> None:
    """Write `appendix.ipynb`, with the outputs that it gives on the results in `folder`."""
    cells = [new_markdown_cell(OPENING), _showing(document, "Title", START)]
    for heading in web.headings(document)[1:]:
        cells += [new_markdown_cell(f"## {heading}")]
        cells += [_showing(document, heading, f'appendix.show(results, "{heading}")')]
    cells += [new_markdown_cell(CLOSING), _example(folder)]
    for count, cell in enumerate(cells):
        cell.id = f"mlkit-{count}"
    (folder / NAME).write_bytes(_as_bytes(cells))


def parted(path: Path) -> tuple[list[nbformat.NotebookNode], int]:
    """Return mlkit's own cells, with `REFIT` as it was written, and count the author's."""
    cells = nbformat.read(path, 4).cells
    own = [cell for cell in cells if cell.get("id", "").startswith("mlkit-")]
    for cell in own:
        if cell.source == START.replace("REFIT = False", "REFIT = True"):
            cell.source = START
    return own, sum(bool(cell.source.strip()) for cell in cells if cell not in own)


def added_cells(path: Path, checksum: str) -> int | None:
    """Count the author's cells, or give None if mlkit's no longer have the notebook's checksum.

    Saving a notebook changes its bytes, so its cells are first written again as mlkit wrote them.
    """
    try:
        own, added = parted(path)
        return added if sha256(_as_bytes(own)).hexdigest() == checksum else None
    except Exception:  # the readers of JSON, notebooks and pictures each have their own errors
        return None


def _showing(document: Document, heading: str, source: str) -> nbformat.NotebookNode:
    shown = web.displays(document, heading)
    outputs = [new_output("display_data", data, metadata=metadata) for data, metadata in shown]
    return new_code_cell(source, outputs=outputs)


def _example(folder: Path) -> nbformat.NotebookNode:
    table = read(folder).scores.groupby("model", sort=False)["score"].agg(["min", "max"]).round(3)
    data = {"text/plain": table.to_string(), "text/html": table.to_html(notebook=True)}
    return new_code_cell(EXAMPLE, outputs=[new_output("execute_result", data)])


def _as_bytes(cells: list[nbformat.NotebookNode]) -> bytes:
    """Write cells as one run from the top leaves them, with no trace of an editor."""
    for cell in cells:
        cell.metadata = {}
    for count, cell in enumerate((cell for cell in cells if cell.cell_type == "code"), 1):
        for numbered in (part for part in [cell, *cell.outputs] if "execution_count" in part):
            numbered.execution_count = count
    notebook = nbformat.v4.new_notebook(cells=cells)
    stored.settle(notebook)
    return nbformat.writes(notebook).encode() + b"\n"
