"""Find a student's notebook, and fit their work into an intact copy of the set."""

import json
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from mlkit.errors import some

MISSING = "# This cell was not in the notebook that was handed in."
NEW_CELL = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}


class Unmarkable(Exception):
    """The reason why a submission can be given no mark, not even zero."""


def found(folder: Path, released: NotebookNode) -> NotebookNode:
    """Return the one notebook in `folder`, under any name, that is an attempt at the set."""
    paths = [path for path in sorted(folder.glob("*.ipynb*")) if path.is_file()]
    if not paths:
        raise Unmarkable("No notebook was handed in.")
    notebooks = {path.name: _read(path) for path in paths}
    attempts = {name: nb for name, nb in notebooks.items() if nb and _is_attempt(nb, released)}
    if not attempts:
        corrupt = [name for name, notebook in notebooks.items() if notebook is None]
        if corrupt:
            raise Unmarkable(f"Cannot read {some(corrupt)} as a notebook.")
        raise Unmarkable(f"The questions of this set are not in {some(notebooks)}.")
    distinct = {_sources(notebook): name for name, notebook in attempts.items()}
    worked = [name for text, name in distinct.items() if text != _sources(released)]
    if len(worked) > 1:
        raise Unmarkable(f"There are several attempts: {some(worked)}. Move all but one away.")
    return attempts[worked[0] if worked else min(attempts)]


def restored(submitted: NotebookNode, released: NotebookNode) -> NotebookNode:
    """Return the released set, holding the student's answers and any cells that they added.

    Each of the set's cells appears once, in its place, whatever was deleted or duplicated.
    """
    theirs, added = _sorted_out(submitted, released)
    notebook = deepcopy(released)
    for previous, cell in zip([None, *map(_name, notebook.cells)], notebook.cells, strict=False):
        source, before, after = theirs.get(_name(cell)), added[previous], added[_name(cell)]
        if is_written(cell):  # it may have been written in a new cell, above or below
            own = [] if source in (None, cell.source) else [source]
            texts = [*_take_text(before), *own, *_take_text(after)]
            cell.source = "\n\n".join(texts).strip() or cell.source
        elif _role(cell).get("solution"):  # the released blank would erase an answer given above
            cell.source = MISSING if source is None else source
        elif source is None or source == cell.source:
            continue
        elif _role(cell).get("grade"):  # an edit to a check, which must run before the real one
            before.append(NEW_CELL[cell.cell_type](source))
        elif _role(cell):  # an edit to a given cell, such as another import
            after.insert(0, NEW_CELL[cell.cell_type](source))
        else:
            cell.source = source
    in_order = (c for cell in notebook.cells for c in [cell, *added[_name(cell)]])
    notebook.cells = [*added[None], *in_order]
    return notebook


def is_written(cell: NotebookNode) -> bool:
    """Say whether a cell is an answer that a person has to mark."""
    return bool(_role(cell).get("solution") and _role(cell).get("grade"))


def _sorted_out(
    submitted: NotebookNode, released: NotebookNode
) -> tuple[dict[str, str], dict[str | None, list[NotebookNode]]]:
    """Return the student's text for each of the set's cells, and the cells that they added after.

    Of a duplicated cell, the first copy that was changed counts, and other changed ones are added.
    """
    originals = {_name(cell): cell.source for cell in released.cells}
    theirs: dict[str, str] = {}
    added: dict[str | None, list[NotebookNode]] = {name: [] for name in [None, *originals]}
    place = None
    for cell in submitted.cells:
        name = _name(cell)
        if name in originals and theirs.get(name, originals[name]) == originals[name]:
            theirs[name], place = cell.source, name
        elif name in originals and cell.source in (originals[name], theirs[name]):
            continue
        elif cell.source not in originals.values() and cell.cell_type in NEW_CELL:
            added[place].append(NEW_CELL[cell.cell_type](cell.source))
    return theirs, added


def _take_text(cells: list[NotebookNode]) -> list[str]:
    """Remove the Markdown cells from a list, and return what they say."""
    texts = [cell.source for cell in cells if cell.cell_type == "markdown"]
    cells[:] = [cell for cell in cells if cell.cell_type != "markdown"]
    return texts


def _read(path: Path) -> NotebookNode | None:
    """Return a notebook's cells, with only what marking needs, or None if it is corrupt."""
    try:
        cells = [
            NotebookNode(
                cell_type=str(cell["cell_type"]),
                source="".join(cell["source"]),
                id=str(_name(cell)),
                metadata={},
            )
            for cell in json.loads(path.read_bytes())["cells"]
        ]
    except (ValueError, TypeError, KeyError, AttributeError):
        return None
    return NotebookNode(cells=cells)


def _is_attempt(notebook: NotebookNode, released: NotebookNode) -> bool:
    """Say whether most of the set's answer cells are present. Sets share only a few names."""
    answers = {_name(cell) for cell in released.cells if _role(cell).get("solution")}
    return len(answers & set(map(_name, notebook.cells))) > len(answers) / 2


def _sources(notebook: NotebookNode) -> tuple[str, ...]:
    return tuple(cell.source for cell in notebook.cells)


def _role(cell: NotebookNode) -> dict:
    return cell.get("metadata", {}).get("nbgrader", {})


def _name(cell: NotebookNode) -> str:
    """Return what identifies a cell. A copy of one keeps its grade_id, and gets a new id."""
    return _role(cell).get("grade_id") or cell.get("id", "")
