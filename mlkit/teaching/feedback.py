"""Write the page that tells a student their marks, question by question."""

import re
from copy import deepcopy

from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_output
from traitlets.config import Config

from mlkit.teaching.execution import STOPPED

HEADING = re.compile(r"^## (.*?)(?: \([\d +]+ points?\))?$", re.MULTILINE)
LOCAL_LINK = re.compile(r"\[([^][]*)\]\((?!https?:|#|attachment:)[^)]*\)")


def page(
    marked: NotebookNode, marks: dict[str, float | None], comments: dict[str, str], total: str
) -> str:
    """Return a marked notebook as HTML, under a table of its marks.

    `marks` and `comments` are by the cell's grade_id, and None is a mark that is still to come.
    """
    notebook, cells, rows, question = deepcopy(marked), [], [], ""
    for cell in notebook.cells:
        role = cell.metadata.get("nbgrader", {})
        name = role.get("grade_id")
        cells.append(cell)
        if cell.cell_type == "code":
            cell.outputs = [_plain(o) for o in cell.outputs if o.get("name") != "stderr"]
        elif not role.get("solution"):
            cell.source = LOCAL_LINK.sub(r"\1", cell.source)  # the page travels alone
            question = next(iter(HEADING.findall(cell.source)), question)
        if name in marks:
            mark = "not marked yet" if marks[name] is None else f"{marks[name]:g}"
            part = "written" if role["solution"] else "checked"
            rows.append(f"| {question} | {part} | {mark} | {role['points']:g} |")
            cells.append(new_markdown_cell(f"**Mark: {mark}** (out of {role['points']:g})"))
            cell.metadata.tags = ["check"] if part == "checked" else []
        if name in comments:
            cells.append(new_markdown_cell(f"**Comment.** {comments[name]}"))
    table = "\n".join(["| Question | Part | Mark | Out of |", "|:--|:--|--:|--:|", *rows])
    notebook.cells = [new_markdown_cell(f"# Your mark: {total}\n\n{table}"), *cells]
    hidden = {"TagRemovePreprocessor": {"remove_input_tags": {"check"}, "enabled": True}}
    exporter = HTMLExporter(Config(hidden), exclude_input_prompt=True, exclude_output_prompt=True)
    return exporter.from_notebook_node(notebook, {"metadata": {"name": "Feedback"}})[0]


def _plain(output: NotebookNode) -> NotebookNode:
    """Replace a traceback, which shows the marker's folders, with its message."""
    if output.output_type != "error":
        return output
    is_ours = output.ename in ("WrongAnswer", STOPPED)
    return new_output(
        "stream", text=output.evalue if is_ours else f"{output.ename}: {output.evalue}"
    )
